"""Times INSERT ... SELECT into InnoDB with idgen_nextval beside MariaDB's own NEXTVAL, in turns."""

import argparse
import statistics
import time

from sql.engines import PluginServer, Session

BASELINE = "NEXTVAL, default cache of 1,000"
# Every round has new sequences, so that idgen pays for growing its step from the default.
SOURCES = {
    "idgen_nextval, default config": "idgen_nextval('round{round}')",
    BASELINE: "NEXTVAL(usual)",
    "NEXTVAL, cache of 1,000,000": "NEXTVAL(cached)",
    "no sequence (the row's number)": "seq",
}
# Room for the whole table, so that the disk does not drown the difference.
SERVER_OPTIONS = ("--innodb-buffer-pool-size=512M", "--innodb-log-file-size=512M", "--innodb-log-buffer-size=16M")


def time_insert(sql: Session, expression: str, rows: int) -> float:
    sql("CREATE OR REPLACE TABLE orders (id BIGINT PRIMARY KEY, n INT) ENGINE = InnoDB")
    began = time.perf_counter()
    sql(f"INSERT INTO orders SELECT {expression}, seq FROM seq_1_to_{rows}")
    seconds = time.perf_counter() - began
    if (found := sql("SELECT COUNT(*), MIN(id), MAX(id) FROM orders")) != [(rows, 1, rows)]:
        raise RuntimeError(f"{expression} gave the wrong count, first and last: {found}")
    return seconds


def measure(sql: Session, rows: int, rounds: int) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {label: [] for label in SOURCES}
    labels = list(SOURCES)
    for number in range(rounds):
        sql("CREATE OR REPLACE SEQUENCE usual")
        sql("CREATE OR REPLACE SEQUENCE cached CACHE 1000000")
        for label in labels:
            times[label].append(time_insert(sql, SOURCES[label].format(round=number), rows))
        labels.append(labels.pop(0))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=8)
    options = parser.parse_args()
    if min(options.rows, options.rounds) < 1:
        parser.error("--rows and --rounds must be at least 1")

    with PluginServer("store={own}", *SERVER_OPTIONS) as server, Session(server.create_functions()) as sql:
        version = sql.value("SELECT VERSION()")
        times = measure(sql, options.rows, options.rounds)

    print(f"\n{options.rows:,} rows into {version}, which is also idgen's store. Medians of {options.rounds} rounds.\n")
    print("| ID from | seconds | fastest to slowest | time relative to NEXTVAL |\n|---|---|---|---|")
    for label, own in times.items():
        ratio = statistics.median(mine / theirs for mine, theirs in zip(own, times[BASELINE], strict=True))
        print(f"| {label} | {statistics.median(own):.2f} | {min(own):.2f} to {max(own):.2f} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
