//! The settings that nodes have for one name: each kind, and each change that `docs/kinds.md` allows.

pub const SECOND: i64 = 1000;
pub const HOUR: i64 = 3600 * SECOND;
pub const DAY: i64 = 24 * HOUR;
pub const YEAR: i64 = 365 * DAY;
/// The end of 2022-10-01 in UTC.
const MIDNIGHT: u64 = 1_664_668_800_000;
/// The start of 2024 in UTC, which is a Monday too.
const NEW_YEAR: u64 = 1_704_067_200_000;

const SCRAMBLED: &str = "kind=scrambled key=0123456789abcdef";
/// So few slots and counts that two nodes in one tick of one slot are sure to collide.
const TIME: &str = "kind=time bits=41,3,1";
/// The lowest ID of that layout at midnight. Its epoch is the start of 2020.
const TIME_AT_MIDNIGHT: u64 = (MIDNIGHT - 1_577_836_800_000) << 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Drawn {
    AsText,
    AsNumbers,
    /// Each history picks one of the two.
    EitherWay,
}

#[derive(Clone, Copy)]
pub enum Picks {
    Nothing,
    /// The numbers of shards to choose among. Every share of the story must have IDs in each.
    Shards(&'static [i64]),
    /// Today, or one of the three days before it.
    Dates,
}

#[derive(Clone)]
pub struct Story {
    /// The sections of a plain counter that a kind takes over from. Half of the histories begin with IDs
    /// of it in use, and nodes go on starting with it while the others roll out.
    pub plain: Vec<String>,
    /// The sections that the other nodes choose among.
    pub sections: Vec<String>,
    pub drawn: Drawn,
    /// How many numbers the plain counter reserves at a time, if it is to get far quickly.
    pub stride: Option<i64>,
    /// How wrong a wrong clock can be.
    pub clock_errors: &'static [i64],
    /// False if the manual lets a section be refused for good.
    pub must_be_served: bool,
    /// When its histories begin, give or take a few seconds.
    pub midnight: u64,
    /// What half of its draws ask for.
    pub picks: Picks,
}

impl Story {
    /// Every section is `common` and one of `variants`.
    fn of(common: &str, variants: &[&str]) -> Self {
        Self {
            plain: Vec::new(),
            sections: variants.iter().map(|variant| format!("{common} {variant}")).collect(),
            drawn: Drawn::EitherWay,
            stride: None,
            clock_errors: &[5 * SECOND, -5 * SECOND, HOUR / 6, -HOUR / 6, DAY, -DAY, -2 * DAY, YEAR, -YEAR],
            must_be_served: true,
            midnight: MIDNIGHT,
            picks: Picks::Nothing,
        }
    }

    fn after(self, plain: &[&str]) -> Self {
        Self { plain: plain.iter().map(|&keys| keys.to_owned()).collect(), ..self }
    }

    fn drawn(self, drawn: Drawn) -> Self {
        Self { drawn, ..self }
    }

    fn may_be_refused(self) -> Self {
        Self { must_be_served: false, ..self }
    }

    /// The plain counter is about to reach the kind's IDs. Whichever comes first must shut the other out.
    fn closing_in(self, plain_start: u64, stride: i64) -> Self {
        let story = self.after(&[&format!("start={plain_start}")]).drawn(Drawn::AsNumbers).may_be_refused();
        Self { stride: Some(stride), ..story }
    }
}

/// A low `max_id` makes a claim large for its range, and the stores are then read first.
pub fn counters() -> Story {
    let variants = ["", "max_id=2000", "start=30", "increment=3 offset=1", "increment=3 offset=2", "order=strict"];
    Story::of("format=C{n:8}", &variants)
}

pub fn strict_counters() -> Story {
    Story::of("order=strict", &["", "max_id=900", "increment=2 offset=2"]).drawn(Drawn::AsNumbers)
}

pub fn resets_as_text() -> Story {
    let variants = ["format={date:%FT%H}/{n}", "format={date:%FT%H}/{n:3}", "format={date:%FT%H}/{n:5} start=9"];
    Story::of("reset=hour zone=Asia/Shanghai", &variants).drawn(Drawn::AsText)
}

pub fn resets_in_digits() -> Story {
    let variants = [
        "format={date:%y%m%d}{n:3}",
        "format={date:%y%m%d}{n:4} start=7 max_id=5000",
        "format={date:%y%m%d}{n} max_id=99999 increment=2 offset=2",
        "format={date:%y%m%d}{n:3} order=strict",
        "format={date:%y%m%d}{n:3} order=strict increment=3",
    ];
    Story::of("reset=day", &variants)
}

/// As numbers, 01 10 22 2001 and 11 02 22 001 are the same. The second day is 232 days before the first.
pub fn widths_behind_a_leading_zero() -> Story {
    let story = Story::of("reset=day", &["format={date:%d%m%y}{n:3}", "format={date:%d%m%y}{n:4} start=2001"]);
    Story { clock_errors: &[-232 * DAY], ..story.drawn(Drawn::AsNumbers).may_be_refused() }
}

pub fn scrambled() -> Story {
    let variants = ["format=U{n:6}", "format=U{n:6}-{date:%Y}", "format=U{n:6}-{date:%Y} zone=Asia/Shanghai"];
    Story::of(SCRAMBLED, &variants)
}

pub fn time() -> Story {
    Story::of(
        TIME,
        &["", "slots=0-3 runway=10m", "slots=2-7 max_id=30000000000000", "format={date:%F}/{n} zone=Asia/Shanghai"],
    )
}

pub fn time_with_a_host_far_ahead() -> Story {
    Story { clock_errors: &[HOUR / 6, YEAR], ..Story::of(TIME, &["slots=0-3 runway=10m"]) }
}

/// Settings that are in the fingerprint, on a name that none has yet.
pub fn rivals() -> [Story; 2] {
    let resets = Story::of("format={date:%y%m%d%H}{n:4}", &["reset=day", "reset=hour"]);
    [resets, Story::of("kind=time", &["bits=41,3,1", "bits=41,2,2"])].map(Story::may_be_refused)
}

pub fn plain_to_daily() -> Story {
    let plain = ["format={date:%y%m%d}{n:6}", "format={date:%y%m%d}{n:6} increment=2 zone=Asia/Shanghai"];
    Story::of("format={date:%y%m%d}{n:6} reset=day", &["", "order=strict"]).after(&plain).drawn(Drawn::AsText)
}

pub fn plain_to_hourly() -> Story {
    let format = "format={date:%y%m%d%H}{n:3}";
    Story::of(format, &["reset=hour"]).after(&[format]).drawn(Drawn::AsText)
}

/// The plain counter's leases are so large that it may fill the width while it is being sealed.
pub fn nearly_full_plain_to_daily() -> Story {
    let plain = ["format={date:%y%m%d}{n:3} step=300 max_step=300"];
    Story::of("format={date:%y%m%d}{n:3}", &["reset=day"]).after(&plain).drawn(Drawn::AsText).may_be_refused()
}

pub fn plain_to_ids_far_above() -> [Story; 3] {
    let scrambled = Story::of(SCRAMBLED, &["start=1000001 max_id=2000000"]);
    let reset = Story::of("reset=day", &["format={date:%y%m%d}{n:4}"]);
    [scrambled, reset, Story::of(TIME, &[""])].map(|story| story.after(&["", "order=strict"]).drawn(Drawn::AsNumbers))
}

pub fn plain_close_to_scrambled() -> Story {
    Story::of(SCRAMBLED, &["start=1000001 max_id=2000000"]).closing_in(1, 600_000)
}

pub fn plain_close_to_time() -> Story {
    Story::of(TIME, &[""]).closing_in(TIME_AT_MIDNIGHT - 500_000, 300_000)
}

pub fn plain_close_to_a_reset() -> Story {
    Story::of("reset=day", &["format={date:%y%m%d}{n:3}"]).closing_in(221_000_000, 700)
}

pub fn shards() -> [Story; 3] {
    let counters = Story::of("", &["", "max_id=9000", "increment=5 offset=1", "increment=5 offset=2", "order=strict"]);
    let time = Story::of("kind=time bits=41,3,2", &["", "slots=0-3 runway=10m"]);
    [(counters, &[2, 3, 16][..]), (strict_counters(), &[3, 7]), (time, &[2, 3, 4])]
        .map(|(story, shards)| Story { picks: Picks::Shards(shards), ..story.drawn(Drawn::AsNumbers) })
}

/// Each period ends at the history's midnight. The sequence's name is `a`, and its section is `[*]`.
pub fn earlier_dates() -> [Story; 4] {
    let story = |keys: &str, midnight| {
        let story = Story::of(keys, &["", "order=strict", "increment=2 offset=2"]);
        Story { midnight, picks: Picks::Dates, ..story }
    };
    [
        story("format={date:%y%m%d}{n:4} reset=day backdate=3d", NEW_YEAR),
        story("format={from:%y%m%d}{n:4} reset=week backdate=3d", NEW_YEAR),
        story("format={name}/{from:%Y}-{to:%y}/{n:4} reset=year year_start=10 backdate=3d", MIDNIGHT - DAY as u64)
            .drawn(Drawn::AsText),
        story("format={date:%Y}/{n:4} reset=year backdate=3d", NEW_YEAR).drawn(Drawn::AsText),
    ]
}

pub fn plain_to_earlier_dates() -> Story {
    let story = Story::of("format={date:%y%m%d}{n:6} reset=day backdate=3d", &["", "order=strict"]);
    Story { picks: Picks::Dates, ..story.after(&["format={date:%y%m%d}{n:6}"]).drawn(Drawn::AsText) }
}
