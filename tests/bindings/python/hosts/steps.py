"""Lets a test hold a host at a step until the store is in the state that it wants."""

import os


def reach(step, write=os.write, read=os.read):
    """The defaults keep it working while the interpreter tears its modules down."""
    write(1, f"{step}\n".encode())
    read(0, 1)


def draw_until_mid_refill(generator, sequence):
    """Returns the IDs drawn, with some left in the buffer and the refill held up at the store."""
    drawn = [sequence.next()]
    reach("has drawn")
    while not generator.stats()["sequences"][0]["refilling"]:
        drawn.append(sequence.next())
    reach("is refilling")
    return drawn
