//! Reading a text back.

use fastrand::Rng;
use idgen::{Config, Decoded, ErrorKind};

use crate::world::*;

const ORDERS: &str = "format=ORD-{date:%Y%m%d}-{n:6} reset=day";

fn json(keys: &str, text: &str) -> String {
    World::default().node(keys).decode_text(text).unwrap().to_json()
}

#[test]
fn a_text_gives_its_kind_and_its_parts() {
    let order = r#"{"kind":"counter","n":7,"period":"2026-12-26","date":"2026-12-26"}"#;
    assert_eq!(json(ORDERS, "ORD-20261226-000007"), order);
    assert_eq!(json(ORDERS, "\u{a0} ORD-20261226-000007\r\n"), order);
    assert_eq!(json("", " 42"), r#"{"kind":"counter","id":42,"n":42}"#);
    let fiscal = "format={from:%Y}-{to:%y}/{n:4} reset=year year_start=4";
    assert_eq!(json(fiscal, "2099-00/0031"), r#"{"kind":"counter","n":31,"period":"2099"}"#);
    let daily = World::default().node("format={date:%d%m%y}{n:3} reset=day");
    assert_eq!(daily.parts(10_127_007), daily.decode_text("010127007").unwrap());
    assert_eq!(daily.parts(10_127_007).period.unwrap(), "2027-01-01");
}

#[test]
fn a_text_reads_back_where_daylight_saving_skips_a_part_of_an_hour_or_a_days_start() {
    for (time, keys) in [
        ("2027-09-25T14:05", "format={date:%F%H}-{n} reset=hour zone=Pacific/Chatham"),
        ("2027-09-25T14:05", "format={date:%F%R}-{n} zone=Pacific/Chatham"),
        ("2027-09-05T04:10", "format={to:%l}{date:%F%H}-{n} reset=hour zone=America/Santiago"),
    ] {
        let node = World::default().node_at(at(time), keys);
        assert_eq!(node.decode_text(&node.text()).unwrap().n, Some(1), "{keys}");
    }
}

#[test]
fn base32_forgives_case_and_the_letters_that_look_like_digits() {
    for text in ["T-01Z1", "T-o1z1", "T-OIZL", "T-0iZl"] {
        assert_eq!(json("format=T-{n:base32} max_id=1000000", text), r#"{"kind":"counter","id":2017,"n":2017}"#);
    }
}

#[test]
fn a_uuid_gives_its_id_in_either_case() {
    let node = World::default().node("kind=time format={uuid7}");
    let (uuid, next_id) = (node.text(), node.id());
    let parts = node.decode_text(&uuid.to_uppercase()).unwrap();
    assert_eq!((parts.kind, parts.id, parts.unix_ms), ("time", Some(next_id - 1), Some(NOON)));
}

#[test]
fn a_text_that_the_sequence_cannot_give_is_refused_with_the_reason() {
    let (scrambled, uuids) = (format!("kind=scrambled {KEY} start=1000 format=U{{n:4}}"), "kind=time format={uuid7}");
    let cases = [
        (ORDERS, "", "too short"),
        (ORDERS, "ORD-20261226-7", r#"look like "ORD-20261225-000001": it is too short"#),
        (ORDERS, "ORD-20261226-0000007", "too long"),
        (ORDERS, &"9".repeat(100_000), "has 100000 bytes"),
        (ORDERS, "INV-20261226-000007", r#""INV-" in the place of "ORD-""#),
        (ORDERS, "ORD-20260230-000007", "no day or time"),
        (ORDERS, "ORD-2026122６-0007", "other characters"),
        (ORDERS, "ORD–20261226-000007", "not ASCII"),
        (ORDERS, "ORD-20261226-000000", "run from 1 to 999999"),
        (ORDERS, "ORD-20261226-+00007", "'+' is not a digit"),
        ("", "007", "begins with a 0"),
        ("", "A7", "it has no format"),
        ("", "9223372036854775808", "run from 1 to"),
        ("format={date:%a%F}/{n}", "Mon2026-12-25/1", "no day or time"),
        ("format={date:%FT%R}/{n} zone=America/New_York", "2026-03-08T02:30/1", "no day or time"),
        ("format={date:%T%.3f}/{n}", "12:00:00.1x3/1", "in the place of %.3f"),
        ("format={from:%Y}-{to:%y}/{n} reset=year year_start=4", "2026-28/1", "no day or time"),
        ("format={from:%F}/{n} reset=week", "2026-12-25/1", "no day or time"),
        ("format={date:%G-W%V}/{n} reset=week", "2027-W53/1", "no day or time"),
        ("format=T{n} increment=10 offset=3", "T14", "increment=10 offset=3 leaves out"),
        (&scrambled, "U0999", "start=1000"),
        ("format={n:base32}", "000000000000U", "'U' is not in Crockford's"),
        ("format={n:base32}", "ZZZZZZZZZZZZZ", "too large"),
        ("kind=time format={date:%Y}-{n}", "2026-4194304000", "not that of its ID"),
        (uuids, "019b5a3c-7e00-4000-8000-000000000000", "version 7"),
        (uuids, "019b5a3c7-e00-7000-8000-000000000000", "not a UUID"),
        (uuids, "+19b5a3c-7e00-7000-8000-000000000000", "not a UUID"),
        (uuids, "00000000-0001-7000-8000-000000000000", "no tick of this layout"),
    ];
    for (keys, text, reason) in cases {
        let world = World::default();
        assert_fails(world.node(keys).decode_text(text), ErrorKind::Invalid, reason);
        assert_eq!(world.state().marks.len(), 0);
    }
}

/// The settings of a sequence, which may not make sense together.
fn random_keys(random: &mut Rng) -> String {
    let fields: Vec<&str> =
        "%Y %y %G %g %C %q %m %b %^b %d %e %j %a %u %w %V %U %W %F %D %H %k %I %l %p %P %M %S %R %T \
        %X %s %3f %.3f %N %z %:z %_m %5Y %F %Y%m%d %y%j %G%V %F%H %%%d"
            .split_whitespace()
            .collect();
    let scrambled = format!("kind=scrambled {KEY} start=77");
    let kinds = ["", "increment=7 offset=3", &scrambled, "kind=time", "kind=time bits=38,8,7 tick=10ms"];
    let resets = ["reset=hour", "reset=day", "reset=week", "reset=month", "reset=year", "reset=year year_start=7"];
    let (days, kind) = match random.bool() {
        true => (&["date", "date", "from", "to"][..], random.choice(resets).unwrap()),
        false => (&["date"][..], random.choice(kinds).unwrap()),
    };
    let mut side = || -> String {
        let count = random.usize(..4);
        let mut piece = || match random.u8(..3) {
            0 => random.choice(["-", " ", "7", "A", "订", "%", "{{", "o"]).unwrap().to_owned(),
            _ => format!("{{{}:{}}}", random.choice(days).unwrap(), random.choice(&fields).unwrap()),
        };
        (0..count).map(|_| piece()).collect()
    };
    let (before, after) = (side(), side());
    let number = random.choice(["{n}", "{n:7}", "{n:19}", "{n:base32}", "{uuid7}"]).unwrap();
    let zones = ["UTC", "Asia/Kolkata", "America/New_York", "America/Santiago", "Australia/Lord_Howe"];
    let zone = if [&before, &after].iter().any(|side| side.contains(':')) { random.choice(zones) } else { None };
    format!("{kind} format='{before}{number}{after}' {}", zone.map(|zone| format!("zone={zone}")).unwrap_or_default())
}

#[test]
fn every_text_of_every_format_reads_back() {
    let mut formats = 0;
    for seed in seeds(700) {
        let mut random = Rng::with_seed(seed);
        let keys = random_keys(&mut random);
        let Ok(config) = format!("memory: {keys}").parse::<Config>() else { continue };
        formats += 1;
        let (profile, node) = (&config.settings().sections.default, World::default().node(&keys));
        // New Year, the two changes of clocks in New York and in Santiago, and any time at all.
        let edges =
            [NEW_YEAR, at("2027-03-14T07:00"), at("2027-04-04T03:00"), at("2027-09-05T04:00"), at("2027-11-07T06:00")];
        let mut times = Vec::from_iter(edges.map(|edge| edge - 2 * HOUR + random.u64(..4 * HOUR)));
        times.push(NOON + random.u64(..20 * YEAR));
        times.sort_unstable();
        for now in times {
            node.set_clock(now);
            let text = node.text();
            node.set_clock(now + random.u64(..3 * YEAR));
            let parts = node.decode_text(&text).unwrap_or_else(|error| panic!("IDGEN_SEED={seed}, {keys}: {error}"));
            node.set_clock(now);
            let (later, format) = (node.decode_text(&node.text()).unwrap(), profile.text.clone().unwrap_or_default());
            let day = parts.date.as_ref().map(|_| format.time_at(parts.unix_ms.unwrap_or(now)).date().to_string());
            assert_eq!((&parts.period, &parts.date), (&format.period_at(now), &day), "{text:?} of {keys}");
            let number = |parts: &Decoded| parts.n.or(parts.id).unwrap();
            let begins_a_tick = later.count == Some(0) && later.unix_ms > parts.unix_ms;
            assert!(
                number(&parts) + profile.share.increment as i64 == number(&later) || begins_a_tick,
                "{text:?} of {keys}"
            );
            assert!(parts.unix_ms.is_none_or(|ms| ms.abs_diff(now) <= 10), "{text:?} of {keys}");
        }
    }
    assert!(formats * 4 > seeds(700).count(), "only {formats} formats were accepted");
}
