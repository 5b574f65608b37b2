"""Runs what the Python guide, the example and the benchmark show."""

import doctest
import json

from support.common import ROOT
from support.snippets import snippets


def test_the_guides_sessions_give_the_output_that_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = "".join(snippets("docs/python.md", "pycon") + snippets("docs/guides/testing.md", "pycon"))
    session = doctest.DocTestParser().get_doctest(lines, {}, "guide", None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(session)
    assert outcome.attempted > 10
    assert outcome.failed == 0


def test_the_guides_batch_job_numbers_the_rows_of_several_workers(python, tmp_path):
    workers = """
if __name__ == "__main__":
    import json, multiprocessing
    with multiprocessing.get_context("spawn").Pool(3) as pool:
        print(json.dumps(sum(pool.map(partition, [0, 1, 25_000, 25_000]), [])))
"""
    partition = "def partition(size): return list(with_ids([('tea', row) for row in range(size)], 'file:ids'))"
    (tmp_path / "job.py").write_text(snippets("docs/guides/batch.md", "python")[0] + partition + workers)
    rows = json.loads(python("job.py").finish())
    assert len({row[0] for row in rows}) == len(rows) == 50_001 and rows[-1][1:] == ["tea", 24_999]


def test_the_example_goes_on_where_it_stopped(python):
    example = ROOT / "examples" / "orders.py"
    assert python(example, "file:ids").finish() == "order 1\nline 1\nline 2\nline 3\n"
    assert int(python(example, env={"IDGEN_CONFIG": "file:ids"}).finish().split()[1]) > 1


def test_the_benchmark_reports_each_contender_at_one_and_two_threads(python, tmp_path):
    table = python(ROOT / "benches/python/bench.py", "out.json", "--rounds=1", "--seconds=0.01").finish()
    rows = json.loads((tmp_path / "out.json").read_text())
    names = ["Sequence.next", "next(Sequence)", "Generator.next", "Sequence.next, ctypes only"]
    names += ["itertools.count", "uuid_utils.uuid7", "uuid.uuid4"]
    assert [(row["name"], row["threads"]) for row in rows] == [(name, threads) for threads in (1, 2) for name in names]
    assert all(row["ns_per_id"] > 0 and row["name"] in table for row in rows)
