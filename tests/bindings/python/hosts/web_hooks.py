"""gunicorn's config for web_app."""

import os


def post_worker_init(worker):
    os.write(1, b"worker is up\n")


def on_exit(server):
    import web_app

    web_app.report_master()
