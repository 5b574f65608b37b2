//! Weeks, fiscal years, a period's first and last day, and tenants' names.

use std::collections::HashMap;

use idgen::internals::fingerprint_of;
use idgen::{Config, ErrorKind};

use crate::world::*;

const INVOICES: &str = "format={name}/{from:%Y}-{to:%y}/{n:4} reset=year year_start=4 backdate=60d order=strict";

fn texts_at(keys: &str, times: &[&str]) -> (Vec<String>, Vec<String>) {
    let world = World::default();
    let node = world.node(&format!("{keys} order=strict"));
    let text_at = |time: &&str| {
        node.set_clock(at(time));
        node.text()
    };
    let texts = times.iter().map(text_at).collect();
    (texts, own_marks(&world, "2").into_keys().map(|rest| format!("2{rest}")).collect())
}

fn config(text: &str) -> idgen::Result<Config> {
    format!("memory: {text}").parse()
}

#[test]
fn a_week_runs_from_monday_over_new_year() {
    let times = ["2026-12-27T23:59:59.999", "2026-12-28", "2027-01-01", "2027-01-03T23:59:59.999", "2027-01-04"];
    let (texts, marks) = texts_at("format={date:%G-W%V}/{from:%m%d}-{to:%m%d}/{n} reset=week", &times);
    let last_week = |n| format!("2026-W53/1228-0103/{n}");
    assert_eq!(texts, ["2026-W52/1221-1227/1", &last_week(1), &last_week(2), &last_week(3), "2027-W01/0104-0110/1"]);
    assert_eq!(marks, ["2026-W52", "2026-W53", "2027-W01"]);
}

#[test]
fn a_fiscal_year_goes_on_at_new_year_and_ends_at_its_zones_midnight() {
    let times = ["2026-12-31", "2027-01-01", "2027-03-31T18:29:59.999", "2027-03-31T18:30"];
    let (texts, marks) = texts_at("format={from:%F}..{to:%F}/{n} reset=year year_start=4 zone=Asia/Kolkata", &times);
    let first_year = |n| format!("2026-04-01..2027-03-31/{n}");
    assert_eq!(texts, [&first_year(1), &first_year(2), &first_year(3), "2027-04-01..2028-03-31/1"]);
    assert_eq!(marks, ["2026", "2027"]);
}

#[test]
fn a_period_may_end_on_a_leap_day() {
    assert_eq!(texts_at("format={to:%F}/{n} reset=month", &["2028-02-01"]).0, ["2028-02-29/1"]);
    assert_eq!(texts_at("format={to:%F}/{n} reset=year year_start=3", &["2027-03-01"]).0, ["2028-02-29/1"]);
}

#[test]
fn each_tenant_has_its_name_and_its_numbers() {
    let node = World::default()
        .configured(at("2027-01-15"), &format!("[inv-*] {INVOICES} [inv-eu-*] format=EU{{name}}.{{n}}"));
    let text = |name: &str| node.generator.next_text(name);
    let texts = ["inv-acme", "inv-订单", "inv-acme", "inv-%Y{n}", "inv-eu-acme"].map(|name| text(name).unwrap());
    assert_eq!(
        texts,
        ["acme/2026-27/0001", "订单/2026-27/0001", "acme/2026-27/0002", "%Y{n}/2026-27/0001", "EUacme.1"]
    );
    assert_fails(text("inv-"), ErrorKind::Invalid, "{name} would be empty");
    assert_fails(text(&format!("inv-eu-{}", "x".repeat(106))), ErrorKind::Invalid, "could have 128 bytes");
    let acme = node.generator.sequence("inv-acme").unwrap();
    assert_eq!(acme.describe().longest_text, "acme/2026-27/0001".len());
    assert_fails(acme.decode_text("acne/2026-27/0001"), ErrorKind::Invalid, r#""acne" in the place of "acme""#);
}

#[test]
fn a_tenant_may_get_a_section_of_its_own_but_no_other_name() {
    let (world, keys) = (World::default(), "/{date:%Y}/{n} reset=year order=strict");
    let text = |section: &str| world.configured(NOON, &format!("{section}{keys}")).generator.next_text("inv-acme");
    assert_eq!(text("[inv-*] format={name}").unwrap(), "acme/2026/1");
    assert_eq!(text("[inv-acme] format=acme").unwrap(), "acme/2026/2");
    assert_fails(text("[inv*] format={name}"), ErrorKind::Config, "differs from that of its first lease");
}

#[test]
fn settings_that_give_other_periods_or_texts_have_other_fingerprints() {
    let fingerprint = |keys: &str| fingerprint_of(&config(keys).unwrap().settings().sections.default);
    let resets = ["day", "week", "month", "year", "year year_start=4", "year year_start=5"];
    let all = resets
        .map(|reset| ["date", "from", "to"].map(|day| fingerprint(&format!("format={{{day}:%F}}{{n}} reset={reset}"))));
    assert_unique(all.as_flattened());
    assert_eq!(all[3][0], fingerprint("format={date:%F}{n} reset=year year_start=1 backdate=1d"));
}

#[test]
fn a_wrong_period_or_name_is_refused_with_its_cause() {
    let cases = [
        ("format={date:%Y%V}{n} reset=week", "add {date:%G-W%V}"),
        ("format={date:%Y}{n} reset=year year_start=4", "in the periods 2025 and 2026; add {from:%Y}"),
        ("format={from:%Y%m%d%H}{n} reset=hour", "add {date:%Y%m%d%H}"),
        ("format={from:%Y}{n} reset=month", "add {date:%Y%m}"),
        ("format={from:%Y}{n}", "add a reset"),
        ("format={from:%B}{n} reset=year", "the same length"),
        ("format={date:%F}{n} reset=month year_start=4", "it needs reset=year"),
        ("format={date:%F}{n} reset=year year_start=13", "from 1 to 12"),
        ("format={date:%F}{n} reset=year year_start=April", "4 for April"),
        ("format={date:%F}{n} backdate=1d", "it needs a reset"),
        ("format={date:%F%H}{n} reset=hour backdate=1d", "it needs a reset of a day"),
        ("format={date:%F}{n} reset=day backdate=2m", "such as 60d"),
        ("format={date:%F}{n} reset=day backdate=60", "such as 60d"),
        ("format={date:%F}{n} reset=day backdate=3661d", "at most 3660d"),
        ("format={name}-{n}", "there is no * here"),
        ("[a] format={name}-{n}", "there is no * here"),
        ("[a*] format={name}{n}", "where {name} ends"),
        ("[a*] format={n}{date:%y}{name}", "where {name} ends"),
    ];
    for (keys, cause) in cases {
        assert_fails(config(keys), ErrorKind::Config, cause);
    }
    for keys in
        ["[*] format={name}{n:4}", "[a*] format={name}-{date:%y}{n}", "runway=1d", "format={date:%F%I%p}{n} reset=hour"]
    {
        config(keys).unwrap();
    }
}

/// It holds the config's verdict against a count of its own, made from other years and with no reasoning about fields.
#[test]
fn a_format_is_accepted_exactly_when_no_two_periods_read_alike() {
    let fields = ["%Y", "%y", "%G", "%m", "%d", "%j", "%V", "%W", "%u", "%q", "%C"];
    let resets = ["day", "week", "month", "year", "year year_start=4", "year year_start=12"];
    let (mut random, mut verdicts) = (fastrand::Rng::with_seed(21), [0, 0]);
    while verdicts.iter().any(|&count| count < 25) {
        let mut field = || {
            format!("{{{}:{}}}", random.choice(["date", "date", "from", "to"]).unwrap(), random.choice(fields).unwrap())
        };
        let (format, reset) = ([field(), field(), field()].concat(), random.choice(resets).unwrap());
        // The full date after the number gets it accepted, and is not looked at.
        let twin = config(&format!("format={format}{{n}}{{date:%F}} reset={reset}")).unwrap();
        let (text, mut periods) = (twin.settings().sections.default.text.as_ref().unwrap(), HashMap::new());
        let is_sound = (0..29 * 366).map(|day| at("2061-06-01") + day * DAY).all(|ms| {
            let ([before, _], period) = (text.around_at(&text.time_at(ms)), text.period_at(ms));
            *periods.entry(before).or_insert(period.clone()) == period
        });
        assert_eq!(config(&format!("format={format}{{n}} reset={reset}")).is_ok(), is_sound, "{format} reset={reset}");
        verdicts[usize::from(is_sound)] += 1;
    }
}
