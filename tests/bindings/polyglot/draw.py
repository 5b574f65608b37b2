"""For each line of input, prints one line of IDs, drawn in every way that Python has."""

import sys

import idgen

DRAWS, BATCH = 200, 5
NAME = "订单😀"

with idgen.Generator() as ids:
    orders = ids.sequence(NAME)
    for _ in sys.stdin:
        for _ in range(DRAWS):
            print(ids.next(NAME), orders.next(), next(orders), *orders.reserve(BATCH), end=" ")
        print(flush=True)
