"""Forks multiprocessing workers in mid-refill, and prints what each process drew."""

import itertools
import json
import multiprocessing
import os

import idgen
from steps import draw_until_mid_refill, reach

generator = idgen.Generator()
orders = generator.sequence("orders")
told_in = set()
generator.set_listener(lambda event: told_in.add(os.getpid()))


def drain_three_segments(results):
    drawn = list(itertools.islice(orders, 150)) + [generator.next("orders") for _ in range(151)]
    assert os.getpid() in told_in
    generator.close()
    results.put(drawn)


context = multiprocessing.get_context("fork")
results = context.SimpleQueue()
children = [context.Process(target=drain_three_segments, args=(results,)) for _ in range(3)]
parent = draw_until_mid_refill(generator, orders)
for child in children:
    child.start()
reach("has forked")
parent += itertools.islice(orders, 301)
for child in children:
    child.join()
    assert child.exitcode == 0
print(json.dumps([parent, *(results.get() for _ in children)]))
