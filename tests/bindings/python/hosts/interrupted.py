"""Makes the call that the argument names on a stalled store, expects Ctrl-C, and then goes on drawing."""

import asyncio
import signal
import sys

import idgen
from steps import reach

# A shell that starts the tests in the background makes them ignore SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)
generator = idgen.Generator()
orders = generator.sequence("orders")
calls = {
    "open": idgen.Generator,
    "lazy open": lambda: idgen.Generator(lazy=True).next(),
    "next by name": lambda: generator.next("users"),
    "next": orders.next,
    "next_async": lambda: asyncio.run(orders.next_async()),
    "reserve": lambda: orders.reserve(5),
    "take": lambda: orders.take(5),
    "next_text": orders.next_text,
    "next_text by name": lambda: generator.next_text("users"),
    "next_text_async": lambda: asyncio.run(orders.next_text_async()),
    "advance": lambda: orders.advance(5),
}
reach("is open")
try:
    calls[sys.argv[1]]()
except KeyboardInterrupt:
    reach("was interrupted")
    print(orders.next())
