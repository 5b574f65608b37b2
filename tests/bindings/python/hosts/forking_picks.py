"""Draws for a shard and for a date, forks, and prints what the parent and its children then draw."""

import datetime
import json
import multiprocessing

import idgen

ids = idgen.Generator()
invoices, day = ids.sequence("inv-acme"), datetime.datetime.now(datetime.UTC).date() - datetime.timedelta(2)


def draw(_=None):
    in_shard = [ids.sequence(name).next_in_shard(5, 16) for name in ("plain", "time")]
    return [*in_shard, invoices.decode(invoices.next_text_on(day))["n"]]


drawn = [draw()]
with multiprocessing.get_context("fork").Pool(3) as pool:
    of_children = pool.map_async(draw, range(30))
    drawn += [draw() for _ in range(10)] + of_children.get()
print(json.dumps(drawn))
