"""A WSGI app for gunicorn's gevent worker. /next draws an ID, and any other path counts the requests that wait."""

import logging

import idgen

logging.basicConfig(level=logging.DEBUG, filename="log")
generator = idgen.Generator()
generator.set_listener(idgen.log_events())


def app(environ, start_response):
    start_response("200 OK", [])
    if environ["PATH_INFO"] == "/next":
        return [b"%d" % generator.next("orders")]
    return [b"%d" % sum(sequence["waiting"] for sequence in generator.stats()["sequences"])]
