//! Draws for an earlier date.

use idgen::{Ask, ErrorKind, Pick, Queue, Reply, Result};

use crate::world::*;

const DAILY: &str = "format={date:%F}/{n} reset=day backdate=3d";

fn on(node: &Node, date: &str) -> Result<String> {
    node.next_text_by(Pick::date(date)?)
}

#[test]
fn it_goes_on_with_that_days_period_and_prints_that_date() {
    let keys = "format={from:%Y}-{to:%y}/{date:%m%d}/{n:4} reset=year year_start=4 backdate=60d order=strict";
    let node = World::default().node_at(at("2027-03-31"), keys);
    assert_eq!(node.text(), "2026-27/0331/0001");
    node.set_clock(at("2027-04-05"));
    assert_eq!(node.text(), "2027-28/0405/0001");
    assert_eq!(on(&node, "2027-03-30").unwrap(), "2026-27/0330/0002");
    assert_eq!(on(&node, "2027-04-01").unwrap(), "2027-28/0401/0002");
    assert_eq!((node.text(), node.stats().issued), ("2027-28/0405/0003".to_owned(), 5));
}

#[test]
fn it_buffers_nothing_even_where_other_draws_do() {
    let world = World::default();
    let nodes = [world.node(DAILY), world.node(DAILY)];
    for n in 1..=6 {
        assert_eq!(on(&nodes[n % 2], "2026-12-24").unwrap(), format!("2026-12-24/{n}"));
    }
    assert_eq!([nodes[0].text(), on(&nodes[0], "2026-12-25").unwrap()], ["2026-12-25/1", "2026-12-25/1001"]);
    nodes[0].await_check();
    assert_eq!((world.mark("a\t2026-12-24"), world.mark("a\t2026-12-25")), (Some(6), Some(1001)));
    assert_fails(nodes[0].try_next_by(Pick::date("2026-12-24").unwrap()), ErrorKind::Invalid, "not a number");
}

#[test]
fn a_format_in_digits_gives_numbers_of_its_share() {
    let node =
        World::default().node_at(NEW_YEAR, "format={date:%y%m%d}{n:3} reset=day backdate=1d increment=2 offset=2");
    let yesterday = Pick::date("2026-12-31").unwrap();
    assert_eq!(node.next_by(yesterday).unwrap(), 261_231_002);
    assert_eq!(node.texts_by(yesterday, 2).unwrap(), ["261231004", "261231006"]);
    assert_fails(node.try_next_by(yesterday), ErrorKind::WouldBlock, "may not");
}

#[test]
fn the_days_allowed_move_at_the_zones_midnight_whatever_daylight_saving_does() {
    // New York's clocks went forward on 14 March, so these three days have 71 hours.
    let node = World::default().node_at(at("2027-03-16T03:59:59.999"), &format!("{DAILY} zone=America/New_York"));
    assert_eq!(on(&node, "2027-03-12").unwrap(), "2027-03-12/1");
    assert_fails(on(&node, "2027-03-11"), ErrorKind::Invalid, "is before 2027-03-12");
    assert_fails(on(&node, "2027-03-16"), ErrorKind::Invalid, "it is 2027-03-15 in America/New_York");
    node.set_clock(node.now() + 1);
    assert_fails(on(&node, "2027-03-12"), ErrorKind::Invalid, "is before 2027-03-13");
    assert_eq!((on(&node, "2027-03-16").unwrap(), node.stats().issued), ("2027-03-16/1".to_owned(), 2));
}

#[test]
fn a_request_that_waits_over_midnight_keeps_its_number() {
    let (world, queue) = (World::default(), Queue::new());
    let node = world.node_at(NEW_YEAR - 1, DAILY);
    world.state().hold = Some("2026-12-28");
    assert_eq!(queue.ask(&node, Ask::NextTextBy(Pick::date("2026-12-28").unwrap()), 0).unwrap(), None);
    wait_until(|| world.state().held == 1);
    node.set_clock(NEW_YEAR);
    node.text();
    world.state().hold = None;
    assert_eq!(queue.wait(None).unwrap().unwrap().reply.unwrap(), Reply::Text("2026-12-28/1".to_owned()));
}

#[test]
fn closing_releases_a_caller_that_waits() {
    let world = World::default();
    let node = world.node(DAILY);
    world.state().is_down = true;
    std::thread::scope(|scope| {
        let caller = scope.spawn(|| on(&node, "2026-12-24"));
        wait_until(|| node.stats().stalls == 1);
        node.generator.close();
        assert_fails(caller.join().unwrap(), ErrorKind::Closed, "closed");
    });
}

#[test]
fn a_day_of_the_plain_counter_starts_above_its_texts() {
    let world = World::default();
    let (plain, daily) = ("format={date:%y%m%d}{n:4} step=10", "format={date:%y%m%d}{n:4} reset=day backdate=3d");
    assert_eq!(world.node_at(NOON - 2 * DAY, plain).text(), "2612230001");
    assert_eq!(on(&world.node(daily), "2026-12-23").unwrap(), "2612230011");
    // The second release kept no time of its seals.
    world.state().marks.remove("a\tsealed");
    assert_fails(on(&world.node(daily), "2026-12-22"), ErrorKind::Config, "--mark sealed");
    assert_eq!(world.mark("a\t2026-12-22"), None);
}

#[test]
fn no_number_of_an_earlier_date_is_a_plain_id() {
    let world = World::default();
    world.node("").advance(26_122_400).unwrap();
    let node = world.node("format={date:%y%m%d}{n:2} reset=day backdate=3d");
    assert_eq!(node.id(), 26_122_501);
    assert_eq!(node.next_by(Pick::date("2026-12-24").unwrap()).unwrap(), 26_122_401);
    assert_fails(node.next_by(Pick::date("2026-12-23").unwrap()), ErrorKind::Config, "up to 26122400");

    // In a year from April, January's numbers lie below December's.
    let world = World::default();
    world.node("").advance(260_200).unwrap();
    let node = world.node("format={from:%y}{date:%m}{n:2} reset=year year_start=4");
    assert_eq!(node.id(), 261_201);
    node.set_clock(NEW_YEAR);
    assert_fails(node.next(), ErrorKind::Config, "up to 260200");
}

#[test]
fn a_wrong_date_is_refused_and_moves_no_mark() {
    for date in ["", "yesterday", "2026-02-30", "25.12.2026", "2026-12-25T23:00+09:00", "2026-1-5"] {
        assert_fails(Pick::date(date), ErrorKind::Invalid, "is not a date of the calendar");
    }
    let cases = [
        (DAILY, "2026-12-21", "is before 2026-12-22"),
        (DAILY, "2026-12-26", "in the future"),
        (DAILY, "0000-01-01", "is before"),
        (DAILY, "9999-12-31", "in the future"),
        ("format={date:%F}/{n} reset=day", "2026-12-25", "it has no backdate"),
        ("format={date:%F}/{n}", "2026-12-25", "it has no backdate"),
        ("kind=time", "2026-12-25", "it has no backdate"),
    ];
    for (keys, date, cause) in cases {
        let world = World::default();
        let node = world.node(keys);
        assert_fails(on(&node, date), ErrorKind::Invalid, cause);
        node.await_claims();
        assert_eq!(world.state().marks.len(), 0);
    }
}
