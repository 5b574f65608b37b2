"""A WSGI app whose import leaves a refill under way for `gunicorn --preload` to fork."""

import itertools
import json
import os

import idgen
from steps import draw_until_mid_refill

generator = idgen.Generator()
generator.set_listener(idgen.log_events())
orders = generator.sequence("orders")
drawn_by_master = draw_until_mid_refill(generator, orders)


def app(environ, start_response):
    start_response("200 OK", [("Content-Type", "application/json")])
    return [json.dumps({"pid": os.getpid(), "ids": list(itertools.islice(orders, 301))}).encode()]


def report_master():
    print(json.dumps(drawn_by_master + list(itertools.islice(orders, 301))), flush=True)
