//! `format`, `reset` and `zone`.

use idgen::{Config, ErrorKind};

use crate::world::*;

const DAILY: &str = "format='ORD-{date:%Y%m%d}-{n:6}' reset=day";
const HOUR: u64 = 3600 * SECOND;

fn refusal(keys: &str) -> idgen::Result<Config> {
    format!("file:unused [a] {keys}").parse()
}

#[test]
fn each_field_of_a_format_is_written_as_documented() {
    for (keys, text) in [
        ("start=42", "42"),
        ("start=42 format='N{n}'", "N42"),
        ("start=42 format='{{{n:6}}}%'", "{000042}%"),
        ("start=42 format={n:base32}", "000000000001A"),
        ("start=1023 max_id=32767 format={n:base32}", "0ZZ"),
        ("format='订单{date:%y/%j %H:%M}/{n}'", "订单26/359 12:00/1"),
        ("kind=time bits=41,0,0 format='{date:%F}.{n}'", "2026-12-25.220363200000"),
    ] {
        assert_eq!(World::default().node(keys).text(), text);
    }
}

#[test]
fn the_draw_after_999_in_a_width_of_3_is_exhausted_until_the_next_period() {
    for (keys, last, tomorrow) in [
        ("format=A{n:3}", "A999", None),
        ("format={date:%F}-{n:3} reset=day", "2026-12-25-999", Some("2026-12-26-001")),
    ] {
        let node = World::default().node(keys);
        assert_eq!(node.texts(998).unwrap().len(), 998);
        assert_fails(node.texts(2), ErrorKind::Exhausted, "999");
        assert_eq!(node.text(), last);
        assert_fails(node.next_text(), ErrorKind::Exhausted, "999");
        node.set_clock(MIDNIGHT);
        assert_eq!(node.next_text().ok().as_deref(), tomorrow);
    }
}

#[test]
fn each_period_starts_again_at_its_first_millisecond() {
    let new_year = MIDNIGHT + 6 * DAY;
    for (reset, period) in [("hour", "2027-01-01T00"), ("day", "2027-01-01"), ("month", "2027-01"), ("year", "2027")] {
        let world = World::default();
        let node = world.node_at(new_year - 1, &format!("format='{{date:%F %H}} {{n}}' reset={reset} start=5"));
        assert_eq!(node.texts(2).unwrap(), ["2026-12-31 23 5", "2026-12-31 23 6"]);
        node.set_clock(new_year);
        assert_eq!(node.text(), "2027-01-01 00 5");
        node.set_clock(new_year + HOUR - 1);
        assert_eq!(node.text(), "2027-01-01 00 6");
        assert!(world.mark(&format!("a\t{period}")) >= Some(6));
    }
}

#[test]
fn nodes_with_skewed_clocks_draw_across_midnight() {
    let (world, mut texts) = (World::default(), Vec::new());
    let nodes = [(); 3].map(|()| world.node(&format!("{DAILY} step=5")));
    for time in (MIDNIGHT - 3 * SECOND..MIDNIGHT + 3 * SECOND).step_by(50).cycle().take(360) {
        for (node, now) in nodes.iter().zip([time - 2 * SECOND, time, time + 2 * SECOND]) {
            node.set_clock(now);
            texts.push(node.text());
            assert!(texts[texts.len() - 1].starts_with(if now < MIDNIGHT { "ORD-20261225-" } else { "ORD-20261226-" }));
        }
    }
    assert_unique(&texts);
}

#[test]
fn a_node_stops_on_one_day_and_starts_on_the_next_or_on_the_one_before() {
    let world = World::default();
    let draw_at = |now| world.node_at(now, &format!("{DAILY} order=strict")).text();
    let expected = ["ORD-20261225-000001", "ORD-20261226-000001", "ORD-20261225-000002", "ORD-20261226-000002"];
    assert_eq!([NOON, NOON + DAY, NOON, NOON + DAY].map(draw_at), expected);
}

#[test]
fn the_day_is_the_zones() {
    let node = World::default().node_at(NOON + 4 * HOUR - 1, &format!("{DAILY} zone=Asia/Shanghai"));
    let draw_at = |now| {
        node.set_clock(now);
        node.text()
    };
    let expected = ["ORD-20261225-000001", "ORD-20261226-000001", "ORD-20261226-000002"];
    assert_eq!([NOON + 4 * HOUR - 1, NOON + 4 * HOUR, MIDNIGHT].map(draw_at), expected);
}

#[test]
fn no_text_repeats_when_daylight_saving_begins_or_ends() {
    // New York's clocks go back at the first of these times, and forward at the second.
    for change in [1_793_512_800_000, 1_805_007_600_000] {
        for keys in ["format={date:%FT%H%z}/{n} reset=hour", "format={date:%F}/{n} reset=day"] {
            let (world, keys) = (World::default(), format!("{keys} zone=America/New_York order=strict"));
            let times = (change - 4 * HOUR..change + 4 * HOUR).step_by(HOUR as usize / 2);
            let texts: Vec<String> = times.map(|now| world.node_at(now, &keys).text()).collect();
            assert_unique(&texts);
            if keys.contains("%z") {
                assert!(texts[7].contains("T01") && texts[7].contains("-0400") != texts[8].contains("-0400"));
            }
        }
    }
}

#[test]
fn a_format_whose_text_could_come_again_is_refused() {
    for (keys, saying) in [
        ("format={date:%m%d}{n} reset=day", "no year"),
        ("format={date:%Y%d}{n} reset=day", "no month"),
        ("format={date:%Y%m}{n} reset=day", "no day"),
        ("format={date:%F%I}{n} reset=hour", "no hour"),
        ("reset=year", "no year"),
    ] {
        assert_fails(refusal(keys), ErrorKind::Config, saying);
    }
}

#[test]
fn an_integer_draw_gives_the_whole_text_if_that_is_a_number_on_every_day() {
    let node = World::default().node("format={date:%y%m%d}{n:8} reset=day");
    assert_eq!(node.id(), 26122500000001);
    assert_eq!(node.filled(2).unwrap(), [26122500000002, 26122500000003]);
    assert_eq!(node.text(), "26122500000004");
    assert_eq!(node.parts(26122400000777).n, Some(777));
    for format in ["ORD{date:%F}{n:6}", "{date:%Y%m%d}{n:12}", "{date:%d%m%y}{n} max_id=999", "{date:%y%m%e}{n:3}"] {
        let node = World::default().node(&format!("reset=day format={format}"));
        assert_fails(node.next(), ErrorKind::Invalid, "use next_text");
        assert_fails(node.filled(2), ErrorKind::Invalid, "use next_text");
        assert!(node.text().ends_with('1'), "a refused draw costs a number");
    }
}

#[test]
fn the_next_period_is_leased_ahead_so_that_midnight_needs_no_store() {
    let world = World::default();
    let node = world.node_at(MIDNIGHT - HOUR, DAILY);
    node.text();
    node.await_check();
    assert_eq!(world.mark("a\t2026-12-26"), None);
    node.set_clock(MIDNIGHT - SECOND);
    node.text();
    node.await_check();
    world.state().is_down = true;
    node.set_clock(MIDNIGHT);
    assert_eq!(node.try_next_text().unwrap(), "ORD-20261226-000001");
    assert_eq!(node.stats().stalls, 1);
}

#[test]
fn outage_cover_goes_on_across_midnight_and_the_statistics_say_how_far() {
    let world = World::default();
    let node = world.node_at(MIDNIGHT - 3 * SECOND, "format={date:%y%m%d}{n:12} reset=day runway=150s");
    node.filled(100_000).unwrap();
    // At the rate of that burst, the stock is bounded by four times what has been drawn.
    wait_until(|| world.mark("a\t2026-12-26") >= Some(200_000));
    node.await_claims();
    world.state().is_down = true;
    let stock = world.mark("a\t2026-12-26").unwrap();
    assert!(stock <= 400_000);
    let stats = node.stats();
    let today = ((stats.live + stats.standby) as f64 / stats.rate).min(3.0);
    let expected = if today < 3.0 { today } else { 3.0 + stock as f64 / stats.rate };
    assert!((stats.runway_seconds.unwrap() - expected).abs() < 0.01, "{stats:?}");

    node.set_clock(MIDNIGHT);
    let stats = node.stats();
    assert!((stats.runway_seconds.unwrap() - stock as f64 / stats.rate).abs() < 0.01, "{stats:?}");
    assert!((0..stock).all(|_| node.try_next().is_ok()));
}

#[test]
fn what_today_will_not_use_is_not_counted_as_cover() {
    let node = World::default().node_at(MIDNIGHT - 20 * SECOND, &format!("{DAILY} step=900000 runway=0s"));
    node.text();
    wait_until(|| node.stats().runway_seconds == Some(20.0));
}

/// A snapshot of the machine follows a discard, and each copy would issue what was leased in between.
#[test]
fn after_a_discard_the_next_period_is_leased_only_once_somebody_draws() {
    let world = World::default();
    let node = world.node_at(MIDNIGHT - 11 * 60 * SECOND, &format!("{DAILY} step=100 max_step=100"));
    node.text();
    for leased_so_far in [None, Some(100)] {
        node.generator.discard().unwrap();
        node.set_clock(MIDNIGHT - 5 * 60 * SECOND);
        node.await_check();
        assert_eq!(world.mark("a\t2026-12-26"), leased_so_far);
        node.text();
        wait_until(|| world.mark("a\t2026-12-26") > leased_so_far);
    }
}

#[test]
fn a_period_that_is_over_is_dropped_from_memory_and_stays_in_the_store() {
    for draws_on_the_next_day in [true, false] {
        let world = World::default();
        let node = world.node(&format!("{DAILY} step=100"));
        assert_eq!(node.text(), "ORD-20261225-000001");
        node.set_clock(NOON + DAY);
        if draws_on_the_next_day {
            node.text();
        }
        node.await_check();
        // Had the day's buffer been kept, this would be its second number.
        node.set_clock(NOON);
        assert_eq!(node.text(), "ORD-20261225-000101");
    }
}

#[test]
fn advance_is_for_the_present_period() {
    let node = World::default().node(DAILY);
    node.advance(500).unwrap();
    assert_eq!(node.text(), "ORD-20261225-000501");
    node.set_clock(MIDNIGHT);
    assert_eq!(node.text(), "ORD-20261226-000001");
}
