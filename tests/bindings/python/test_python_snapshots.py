"""The guide's recipe for snapshots. No copy is made: a copy can repeat only the IDs that the process holds."""

import idgen
import pytest
import snapshot_restore_py as hooks
from support.common import wait_until
from support.snippets import snippets


def held(generator):
    return sum(each["live"] + each["standby"] for each in generator.stats()["sequences"])


def run(registered):
    while registered:
        function, arguments, options = registered.pop()
        function(*arguments, **options)


def test_between_lambdas_hooks_each_id_comes_straight_from_the_store(link, redis, monkeypatch, cleanup):
    monkeypatch.setenv("IDGEN_CONFIG", link.config)
    exec(snippets("docs/guides/snapshots.md", "python")[0], module := {})  # noqa: S102 (the project's own guide)
    ids = cleanup(module["ids"])

    def order():
        return int(module["handler"](None, None)["order"])

    assert (order(), held(ids)) == (1, 99)
    run(hooks.get_before_snapshot())
    wait_until(lambda: link.open == 0)
    for _ in range(3):
        # Another copy draws in between.
        theirs = int(redis.command("INCRBY", "idgen:orders", "1"))
        assert (order(), held(ids)) == (theirs + 1, 0)
    run(hooks.get_after_restore())
    assert order() == theirs + 2
    assert held(ids) > 0


@pytest.mark.parametrize("settings", ["", "increment=2", "reset=day format={date:%y%m%d}{n:6}"])
def test_a_lazy_generator_that_opens_after_suspend_keeps_no_ids(tmp_path, settings):
    with idgen.Generator(f"store=file:{tmp_path}/ids {settings}", lazy=True) as ids:
        ids.suspend()
        assert ids.metrics() == ""
        assert ids.next() < ids.next()
        assert (held(ids), ids.sequence().try_next()) == (0, None)
        ids.resume()
        assert wait_until(ids.sequence().try_next)
    with pytest.raises(idgen.ClosedError):
        ids.suspend()
