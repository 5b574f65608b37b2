"""Numbers an order and its lines. Run as: python examples/orders.py file:./ids"""

import logging
import sys

import idgen


def main() -> None:
    logging.basicConfig()
    config = sys.argv[1] if len(sys.argv) > 1 else None  # None means $IDGEN_CONFIG
    with idgen.Generator(config) as ids:
        ids.set_listener(idgen.log_events())
        print("order", ids.next("orders"))
        for line in ids.sequence("order-lines").reserve(3):
            print("line", line)


if __name__ == "__main__":
    try:
        main()
    except idgen.Error as error:
        sys.exit(f"orders: {error}")
