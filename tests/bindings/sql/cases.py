"""What both engines are tested with."""

from concurrent.futures import ThreadPoolExecutor

CONNECTIONS = 16

# Calls, and the cause that each one's error must name.
BAD_CALLS = [
    ("idgen_nextval(NULL)", "name is NULL"),
    ("idgen_nextval('')", "name.*(empty|1 to 128)"),
    (f"idgen_nextval('{'x' * 129}')", "longer than 128 bytes"),
    ("idgen_nextval(x'610062')", "NUL byte"),
    ("idgen_nextval(x'610a62')", "control"),
    ("idgen_nextval(x'ff')", "UTF-8"),
    ("idgen_nexttext(NULL)", "name is NULL"),
    ("idgen_nexttext(x'610062')", "NUL byte"),
    (f"idgen_nexttext('{'y' * 129}')", "longer than 128 bytes"),
    ("idgen_setval(NULL, 1)", "name is NULL"),
    ("idgen_setval('bad', NULL)", "floor is NULL.*COALESCE"),
    ("idgen_setval('bad', -1)", "whole number"),
    ("idgen_setval('bad', 1.5)", "whole number"),
    ("idgen_setval('bad', '')", "whole number"),
    ("idgen_setval('bad', '12abc')", "whole number"),
    ("idgen_setval('bad', 9223372036854775808)", "whole number"),
    (f"idgen_setval('bad', '{'1' * 500}')", "whole number"),
    ("idgen_setval(100, 'bad')", "whole number"),
]

ODD_NAMES = ["订单", "a/b", "..", "x'y", "%s%n", "Case", "case", "case ", "x" * 128]


def draw_beside(insert, host, name):
    """Runs `insert(number)` for every connection at once, and returns what a C host drew meanwhile."""
    drawn = host.draw(name, 100)
    with ThreadPoolExecutor(CONNECTIONS) as threads:
        inserts = [threads.submit(insert, number) for number in range(CONNECTIONS)]
        while not all(each.done() for each in inserts):
            drawn += host.draw(name, 100)
        for each in inserts:
            each.result()
    return drawn


def assert_shared_one_sequence(inserted, drawn):
    assert len(set(inserted + drawn)) == len(inserted) + len(drawn)
    assert any(min(inserted) < id_ < max(inserted) for id_ in drawn), "the host did not draw meanwhile"
