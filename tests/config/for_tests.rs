//! `store=memory:`, and a service's config as a test reads it.

use idgen::{Config, ErrorKind, Generator};

use crate::refusal;

const SERVICE: &str = "
    store  = redis://:${IDGEN_NEVER_SET}@cache
    mirror = mysql://app@db/ids?password_file=/never/made
    mirror = ${IDGEN_NEVER_SET}
    create = false
    [orders]  start=5000
    [coupons] kind=scrambled key=${IDGEN_NEVER_SET} max_id=99999999
";

fn open(text: &str, now: Option<&str>) -> Generator {
    Generator::from_config(&Config::for_test(text, now).unwrap()).unwrap()
}

fn fixed_time(now: &str, zones: &[&str]) -> idgen::Result<String> {
    let sections = String::from_iter(zones.iter().map(|zone| format!(" [{zone}] zone={zone} format={{date:%F}}{{n}}")));
    let store = format!("memory:?now={now}{sections}").parse::<Config>()?.open_store()?;
    Ok(jiff::Timestamp::from_millisecond(store.fixed_time().unwrap() as i64).unwrap().to_string())
}

#[test]
fn a_services_sections_work_without_its_secrets_and_alike_in_every_run() {
    let run = || {
        let ids = open(SERVICE, None);
        ["orders", "orders", "other", "coupons"].map(|name| ids.next(name).unwrap())
    };
    assert_eq!([run(), run()], [[5000, 5001, 1, 29_186_755]; 2]);
}

#[test]
fn a_key_that_is_set_is_used() {
    let key = "0123456789abcdef";
    let given = Config::for_test_with(SERVICE, None, |_| Some(key.to_owned())).unwrap();
    let plain = Generator::open(&format!("memory: kind=scrambled key={key} max_id=99999999")).unwrap();
    assert_eq!(Generator::from_config(&given).unwrap().next("coupons"), plain.next("coupons"));
}

#[test]
fn a_slip_in_a_section_fails_the_test_too() {
    for (text, cause) in
        [("[a] strat=5", "start"), ("[a] start=${IDGEN_NEVER_SET}", "not set"), ("[a] store=file:x", "whole")]
    {
        assert!(Config::for_test(text, None).unwrap_err().message().contains(cause), "{text}");
    }
}

#[test]
fn memory_itself_keeps_create_false() {
    let ids = Generator::open("memory:// ledger=none create=false").unwrap();
    assert_eq!(ids.next("a").unwrap_err().kind(), ErrorKind::UnknownSequence);
    ids.sequence("a").unwrap().advance(7).unwrap();
    assert_eq!(ids.next("a"), Ok(8));
}

#[test]
fn memory_stands_alone() {
    for text in ["memory: ledger=file:x", "file:x ledger=memory:", "memory: mirror=file:x", "file:x mirror=memory:"] {
        assert!(refusal(text).contains("neither be nor have"), "{text}");
    }
    for (text, cause) in [
        ("memory:ids", "no host, path or name"),
        ("memory://host", "no host, path or name"),
        ("memory:?nwo=2026-12-25", "did you mean \"now\""),
        ("memory:?now=25.12.2026", "expected a date"),
        ("memory:?now=1969-12-31", "before 1970"),
        ("memory:?now=2019-12-31 kind=time", "before the epoch"),
        ("store=memory", "expected a URL"),
    ] {
        assert!(refusal(text).contains(cause), "{text}: {}", refusal(text));
    }
}

#[test]
fn a_time_without_an_offset_is_what_the_sections_show() {
    let (east, west) = ("Pacific/Auckland", "America/New_York");
    let cases: [(&str, &[&str], &str); 7] = [
        ("2026-12-25", &[], "2026-12-25T00:00:00Z"),
        ("2026-12-25", &[east], "2026-12-25T00:00:00Z"),
        ("2026-12-25", &[east, west], "2026-12-25T05:00:00Z"),
        ("2026-12-25T23:59", &[], "2026-12-25T23:59:00Z"),
        ("2026-12-25T23:59", &[west], "2026-12-26T04:59:00Z"),
        ("2026-12-25T12:00:00+08:00", &[east, west], "2026-12-25T04:00:00Z"),
        ("2026-12-25T12:00:00Z", &[west], "2026-12-25T12:00:00Z"),
    ];
    for (now, zones, time) in cases {
        assert_eq!(fixed_time(now, zones).unwrap(), time, "{now} in {zones:?}");
    }
    assert!(fixed_time("2026-12-25T12:00", &[east, west]).unwrap_err().message().contains("no offset"));
    let a_day_apart = ["Pacific/Kiritimati", "Pacific/Honolulu"];
    assert!(fixed_time("2026-12-25", &a_day_apart).unwrap_err().message().contains("never that date"));
}

#[test]
fn a_tests_time_wins_over_the_urls() {
    let time = |now| Config::for_test("memory:?now=1970-01-02", now).unwrap().open_store().unwrap().fixed_time();
    assert_eq!([time(None), time(Some("1970-01-03"))], [Some(86_400_000), Some(172_800_000)]);
}

#[test]
fn every_kind_gives_the_same_ids_at_a_fixed_time() {
    let sections = "[events] kind=time [keys] kind=time format={uuid7} \
                    [invoices] format={date:%Y%m%d}-{n:4} reset=day zone=America/New_York";
    // One date is in the past and one in the future, whenever the test runs.
    for (date, digits) in [("2021-12-25", "20211225"), ("2071-12-25", "20711225")] {
        let run = || {
            let ids = open(sections, Some(date));
            let texts =
                ["invoices", "invoices", "events", "events", "keys", "keys"].map(|name| ids.next_text(name).unwrap());
            let time = ids.sequence("events").unwrap().decode(texts[2].parse().unwrap()).unwrap().time;
            assert_eq!(time, Some(format!("{date}T05:00:00.000Z")));
            texts
        };
        let first = run();
        assert_eq!(first[..2], [format!("{digits}-0001"), format!("{digits}-0002")]);
        assert_eq!(first, run());
    }
}

#[test]
fn a_burst_on_a_clock_that_stands_still_runs_on_into_later_ticks() {
    // With four IDs a tick, the burst outlasts the first lease of time.
    let run = || {
        let ids = open("timeout=60s kind=time bits=41,10,2", Some("2026-12-25"));
        Vec::from_iter((0..13_000).map(|_| ids.next("events").unwrap()))
    };
    let [first, second] = [run, run].map(std::thread::spawn).map(|run| run.join().unwrap());
    assert!(first.is_sorted_by(|a, b| a < b) && first == second);
}
