"""What the tests ask of the processes that draw."""

from support.common import wait_until

# Leases of ten, each taken only once the one before it is used up.
ON_DEMAND = "step=10 max_step=10 prefetch=0% runway=0s"
# A process that draws without a pause then always has a lease in flight.
BUSY = "step=10 max_step=10 runway=0s"


def lease(node, name):
    """Makes the node take one new lease, and returns its first ID."""
    node.discard()
    return node.next(name)


def stores_of(node):
    return node.stats()["health"]["stores"]


def wait_until_healed(*nodes):
    def is_healed():
        return all(store["up"] and not store["behind"] for node in nodes for store in stores_of(node))

    wait_until(is_healed, what="every store to be up, and to have the marks that it missed")


def assert_distinct(ids):
    assert len(set(ids)) == len(ids) > 0
