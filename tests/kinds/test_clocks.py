"""What has gone wrong with other generators' clocks, on real processes."""

import json
import signal
import socket
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from time import time_ns

import pytest
from support.common import RELEASE, wait_until
from support.hosts import Failure, Shell, under_faketime
from support.idgen_command import run

NOON = 1_798_200_000_000  # 2026-12-25T12:00:00Z
EPOCH = 1_577_836_800_000
SECOND, DAY, YEAR = 1000, 86_400_000, 365 * 86_400_000
DAILY = "format=ORD-{date:%Y%m%d}-{n:6} reset=day"


def time_of(id_):
    return (id_ >> 22) + EPOCH


def slot_of(id_):
    return id_ >> 12 & 1023


def rises(ids):
    return ids == sorted(set(ids))


def is_unique(ids):
    return len(set(ids)) == len(ids)


def draw_at(host, time, count=4096):
    """By default a whole tick's worth, so that two processes in one tick of one slot would collide."""
    host.set_clock(time)
    return host.draw("a", count)


def text_at(host, time):
    host.set_clock(time)
    return host.next_text("a")


def test_the_clock_steps_back_and_returns_to_a_used_millisecond(host_at):
    host = host_at(NOON, "kind=time")
    ids = [id_ for time in (NOON, NOON + 1, NOON - 5, NOON, NOON + 1, NOON - DAY) for id_ in draw_at(host, time, 3000)]
    assert rises(ids) and time_of(ids[0]) == NOON and time_of(ids[-1]) < NOON + 10
    assert time_of(*draw_at(host, NOON + 50, 1)) == NOON + 50


def test_the_clock_is_set_back_while_the_process_is_down(host_at):
    ids = []
    for time in (NOON, NOON, NOON - 1):
        with host_at(time, "kind=time slots=0-2") as host:
            ids += host.draw("a", 5000)
    assert is_unique(ids) and {slot_of(id_) for id_ in ids} == {0, 1, 2}


def test_the_clock_jumps_a_year_ahead_and_comes_back(host_at):
    wrong = host_at(NOON, "kind=time slots=0-1")
    own = [id_ for time in (NOON, NOON + YEAR, NOON + 1) for id_ in draw_at(wrong, time)]
    right = host_at(NOON, "kind=time slots=0-1")
    others = draw_at(right, NOON) + draw_at(right, NOON + YEAR)
    assert rises(own) and time_of(others[0]) == NOON and is_unique(own + others)


def test_a_host_a_year_ahead_of_its_stores_is_named_and_leaves_the_others_their_slots(any_store, host_at, shell):
    store, keys, began = f"{any_store} timeout=30s", "kind=time slots=0-15", time_ns() // 10**6
    fast = [host_at(began + YEAR, keys, store) for _ in range(4)]
    ids = [host.next("a") for host in fast]
    sound = shell(f"{store} [a] {keys}").next("a")

    assert {(slot_of(id_), time_of(id_)) for id_ in ids[:2]} == {(14, began + YEAR), (15, began + YEAR)}
    assert all(slot_of(id_) < 14 and abs(time_of(id_) - began) < 120 * SECOND for id_ in [*ids[2:], sound])
    assert is_unique([*ids, sound])
    named = f'the host "{socket.gethostname()}"'
    for host in fast:
        wait_until(lambda host=host: any(named in event["message"] for event in host.events()), what="a warning")
    report = run(f"{store} [a] {keys}", "check")[1]
    assert named in report and "2 slot(s) are held far in the future" in report


def test_processes_with_the_same_pid_host_name_config_and_clock_start_at_once(clockless, cleanup):
    config = f"{clockless} timeout=30s [a] kind=time slots=0-15"
    clock = [f"{name}={value}" for name, value in under_faketime(FAKETIME="2026-12-25 12:00:00", TZ="UTC").items()]
    # libfaketime names shared memory after the pid, so each process has a /dev/shm of its own too.
    launcher = ["unshare", "--map-root-user", "--pid", "--mount", "--kill-child", "sh", "-ec"]
    launcher += ['[ $$ = 1 ]; mount -t tmpfs tmpfs /dev/shm; exec env "$@"', "sh", *clock]
    hosts = [cleanup(Shell(config, launcher=launcher)) for _ in range(16)]
    with ThreadPoolExecutor(len(hosts)) as threads:
        drawn = list(threads.map(lambda host: host.fill("a", 5000), hosts))
    assert {(time_of(ids[0]), slot_of(ids[0])) for ids in drawn} == {(NOON, slot) for slot in range(16)}
    assert is_unique([id_ for ids in drawn for id_ in ids])


def test_more_restarts_than_there_are_slots(host_at):
    ids = []
    for life in range(30):
        with host_at(NOON + life * SECOND, "kind=time slots=0-7 runway=2s") as host:
            ids += host.draw("a", 10)
    assert rises(ids)


def test_with_every_slot_held_a_draw_says_when_one_frees(host_at, clockless):
    keys = "kind=time slots=5 runway=2s"
    with host_at(NOON, keys) as crashed:
        crashed.next("a")
    host = host_at(NOON + SECOND, keys, f"{clockless} timeout=2s")
    with pytest.raises(Failure, match=r"UNAVAILABLE.*frees in 2.0 s, at 2026-12-25T12:00:03.000Z"):
        host.next("a")
    assert time_of(*draw_at(host, NOON + 3 * SECOND, 1)) == NOON + 3 * SECOND


def test_a_holder_is_frozen_past_its_lease(host_at):
    frozen = host_at(NOON, "kind=time slots=0-1")
    slot = slot_of(frozen.next("a"))
    frozen.process.send_signal(signal.SIGSTOP)
    ids = host_at(NOON + DAY, f"kind=time slots={slot}").draw("a", 4096)
    frozen.set_clock(NOON + DAY)
    frozen.process.send_signal(signal.SIGCONT)
    ids += frozen.draw("a", 4096)
    assert is_unique(ids) and slot_of(ids[-1]) == 1 - slot


@pytest.mark.parametrize("per_tick", [1, 2])
def test_slow_or_paired_draws_are_even_over_16_shards(host_at, per_tick):
    host = host_at(NOON, "kind=time")
    shards = [id_ % 16 for tick in range(1600) for id_ in draw_at(host, NOON + tick, per_tick)]
    assert all(40 < shards.count(shard) / per_tick < 160 for shard in range(16))


@pytest.mark.parametrize(
    "keys, ends, last",
    [
        ("slots=1023", EPOCH + 2**41, 2**63 - 1),
        ("slots=255 bits=38,8,7 tick=10ms", EPOCH + 10 * 2**38, 2**53 - 1),
    ],
)
def test_the_last_tick_of_a_layout(host_at, keys, ends, last):
    with pytest.raises(Failure, match="EXHAUSTED.*its bits of time end") as failure:
        host_at(ends - 1, f"kind=time {keys}").draw("a", 5000)
    ids = failure.value.ids
    assert rises(ids) and ids[0] > 0 and ids[-1] == last
    as_javascript_reads_them = [int(number) for number in json.loads(json.dumps(ids), parse_int=float)]
    assert (as_javascript_reads_them == ids) == (last < 2**53)


def test_the_hosts_zone_does_not_change_the_epoch(host_at):
    for zone in ("UTC", "CST-8", "PST8"):
        host = host_at(NOON, "kind=time epoch=2020-01-01", TZ=zone)
        id_ = host.next("a")
        assert (time_of(id_), host.decode("a", id_)["time"]) == (NOON, "2026-12-25T12:00:00.000Z")


def test_uuid7_is_valid_holds_the_time_and_sorts(host_at):
    hosts = [host_at(NOON, "kind=time format={uuid7}") for _ in range(2)]
    drawn = [[], []]
    for time in (NOON, NOON + 1, NOON + DAY, NOON):
        for host, texts in zip(hosts, drawn, strict=True):
            host.set_clock(time)
            texts += host.texts("a", 1500)
    assert rises(drawn[0]) and rises(drawn[1]) and is_unique(drawn[0] + drawn[1])
    for text in drawn[0]:
        parsed = uuid.UUID(text)
        assert (parsed.version, parsed.variant, str(parsed)) == (7, uuid.RFC_4122, text)
    assert [uuid.UUID(text).int >> 80 for text in drawn[0][::1500]] == [NOON, NOON + 1, NOON + DAY, NOON + DAY]


def test_processes_with_skewed_clocks_draw_across_midnight(host_at):
    midnight, texts = NOON + DAY // 2, []
    hosts = {skew: host_at(NOON, f"{DAILY} step=5 runway=0s") for skew in (-2 * SECOND, 0, 2 * SECOND)}
    for time in range(midnight - 3 * SECOND, midnight + 3 * SECOND, 100):
        for skew, host in hosts.items():
            texts.append(text_at(host, time + skew))
            assert texts[-1].startswith("ORD-20261225-" if time + skew < midnight else "ORD-20261226-")
    assert is_unique(texts)


def test_a_process_stops_on_one_day_and_starts_on_the_next(host_at):
    texts = []
    for time in (NOON, NOON + DAY, NOON):
        with host_at(time, f"{DAILY} step=10") as host:
            texts.append(host.next_text("a"))
    assert texts == ["ORD-20261225-000001", "ORD-20261226-000001", "ORD-20261225-000011"]


@pytest.mark.parametrize("hosts_zone", ["UTC", "PST8"])
def test_the_day_is_the_zones_and_not_the_hosts(host_at, hosts_zone):
    host = host_at(NOON, f"{DAILY} zone=Asia/Shanghai", TZ=hosts_zone)
    times = ["2026-12-25T15:59:59.999Z", "2026-12-25T16:00:00Z", "2026-12-26T08:00:00Z"]
    expected = ["ORD-20261225-000001", "ORD-20261226-000001", "ORD-20261226-000002"]
    assert [text_at(host, time) for time in times] == expected


def test_the_hour_that_daylight_saving_repeats(host_at):
    host = host_at(NOON, "format={date:%FT%H%z}/{n} reset=hour zone=America/New_York order=strict")
    expected = ["2026-11-01T01-0400/1", "2026-11-01T01-0500/2", "2026-11-01T02-0500/1"]
    assert [text_at(host, f"2026-11-01T0{hour}:30:00Z") for hour in (5, 6, 7)] == expected


def test_zones_work_with_no_zone_files(tmp_path):
    script = """for folder in /usr/share/zoneinfo /usr/share/lib/zoneinfo /etc/zoneinfo; do
            if [ -d $folder ]; then mount -t tmpfs tmpfs $folder; fi
        done
        exec env -u TZDIR TZ=UTC faketime -m --exclude-monotonic -f '2026-07-01 12:00:00' "$@" next a"""
    config = f"file:{tmp_path} [a] format={{date:%R%z}}/{{n}} zone=Australia/Eucla"
    command = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-ec",
        script,
        "sh",
        RELEASE / "idgen",
        "--config",
        config,
    ]
    assert subprocess.check_output(command, text=True) == "20:45+0845/1\n"
