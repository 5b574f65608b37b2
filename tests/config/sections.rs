//! Sections, and the keys of each kind.

use idgen::internals::{Kind, Layout, Profile, Share, fingerprint_of};
use idgen::{Config, ErrorKind, Generator, MAX_ID};

use crate::{read, refusal};

const KEY: &str = "hunter-hunter-hunter";

fn profile(settings: &str, name: &str) -> Profile {
    let text = format!("file:x {settings}");
    let config = text.parse::<Config>().unwrap_or_else(|error| panic!("{text:?}: {error}"));
    Profile::clone(&config.settings().sections.profile_of(name))
}

fn layout(settings: &str) -> Layout {
    match profile(&format!("[a] kind=time {settings}"), "a").kind {
        Kind::Time(layout) => layout,
        other => panic!("{other:?}"),
    }
}

#[test]
fn every_key_of_a_counter_is_read_in_a_section() {
    let text = "[a] step=5 max_step=50 prefetch=25% runway=2s max_id=900 create=false start=10 increment=3 offset=2";
    let Profile { leasing, share, kind, text: format } = profile(text, "a");
    assert_eq!((leasing.step, leasing.max_step, leasing.prefetch, leasing.runway.as_secs()), (5, 50, 0.25, 2));
    assert_eq!(
        (leasing.max_id, leasing.create, leasing.is_strict, kind, format),
        (900, false, false, Kind::Counter, None)
    );
    assert_eq!((share, share.first()), (Share { start: 10, increment: 3, offset: 2 }, 11));
    assert_eq!(profile(text, "b"), Profile::default());
    assert!(profile("[a] ORDER=Strict", "a").leasing.is_strict);
}

#[test]
fn every_key_of_time_is_read() {
    let Layout { time_bits, slot_bits, count_bits, epoch_ms, tick_ms, chosen_slots } =
        layout("bits=38,8,7 epoch=2024-02-29 tick=10ms slots=128-255");
    assert_eq!((time_bits, slot_bits, count_bits, tick_ms), (38, 8, 7, 10));
    assert_eq!((epoch_ms, chosen_slots), (1_709_164_800_000, Some(128..=255)));
    assert_eq!(profile("[a] kind=time bits=38,8,7 tick=10ms", "a").leasing.max_id, (1 << 53) - 1);
    assert_eq!((layout("slots=7").slots(), layout("tick=0.5s").tick_ms), (7..=7, 500));
    for epoch in ["1577203200000", "2019-12-24T16:00:00Z", "2019-12-25T00:00:00+08:00", "'2019-12-24 16:00'"] {
        assert_eq!(layout(&format!("epoch={epoch}")).epoch_ms, 1_577_203_200_000, "{epoch}");
    }
}

#[test]
fn every_key_of_text_is_read() {
    const FIVE_PM_ON_CHRISTMAS_DAY: u64 = 1_798_218_000_000;
    for (reset, period) in [("year", "2026"), ("month", "2026-12"), ("Day", "2026-12-26"), ("hour", "2026-12-26T01")] {
        let settings = format!("[a] format='{{{{5%}}}} {{date:%Y%m%d%H}}-{{n:4}}!' reset={reset} zone=asia/shanghai");
        let Profile { leasing, text: Some(text), .. } = profile(&settings, "a") else { panic!("it has no format") };
        assert_eq!(text.around_at(&text.time_at(FIVE_PM_ON_CHRISTMAS_DAY)), ["{5%} 2026122601-", "!"]);
        assert_eq!((text.period_at(FIVE_PM_ON_CHRISTMAS_DAY).unwrap(), leasing.max_id), (period.to_owned(), 9999));
        assert_eq!(text.zone.iana_name(), Some("Asia/Shanghai"));
        let labels =
            ["2026", "2026-12", "2026-12-26", "2026-12-26T01", "2026-13", "2026-02-30", "26", "2026-1", "订单", ""];
        assert_eq!(Vec::from_iter(labels.into_iter().filter(|label| text.reset.unwrap().is_period(label))), [period]);
    }
}

#[test]
fn the_defaults_are_the_documented_ones() {
    assert_eq!(
        read("file:x start=1 increment=1 offset=1 order=trend kind=counter format={n} reset=never"),
        read("file:x")
    );
    assert_eq!(layout("bits=41,10,12 epoch=2020-01-01 tick=1ms slots=all"), layout(""));
    let fingerprint = |zone| fingerprint_of(&profile(&format!("format={{date:%Y}}{{n}} reset=year {zone}"), "a"));
    assert_eq!(fingerprint("zone=utc"), fingerprint(""));
}

#[test]
fn the_exact_name_wins_and_then_the_longest_prefix() {
    let sections = ["[*] start=2", "[in*] start=3", "[invoice-*] start=4", "[invoice-7] start=5", "['in*'] start=6"];
    let starts = [
        ("x", 2),
        ("Invoice-7", 2),
        ("in", 3),
        ("invoice", 3),
        ("invoice-70", 4),
        ("invoice-7", 5),
        ("in*", 6),
        ("in*x", 3),
    ];
    for turn in 0..sections.len() {
        let text = [&sections[turn..], &sections[..turn]].concat().join(" ");
        starts.iter().for_each(|&(name, start)| assert_eq!(profile(&text, name).share.start, start, "{name}: {text}"));
    }
}

#[test]
fn any_name_can_have_a_section_and_a_message_spells_it_as_a_config_does() {
    for name in ["订单", "a/b.c:{d}", "a b*", "a]", "x'y", "a\"b\\c", "k=v,w", "${X}", "#1", "“a”", "e\u{301} \u{a0}"]
    {
        let quoted = format!("[\"{}\"]", name.replace('\\', "\\\\").replace('"', "\\\""));
        assert_eq!(profile(&format!("{quoted} start=9"), name).share.start, 9, "{name}");
        let message = refusal(&format!("file:x {quoted} start=x"));
        let shown = message.strip_prefix("line 1: ").and_then(|rest| rest.split_once(": start")).unwrap().0;
        assert_eq!(profile(&format!("{shown} start=9"), name).share.start, 9, "{message}");
    }
}

#[test]
fn a_section_inherits_the_defaults_and_nothing_from_other_sections() {
    let text = format!("step=7 start=100 key={KEY} [a*] max_id=500 [ab] start=5 [c] [t] kind=time [u] kind=scrambled");
    let numbers = |name| {
        let Profile { leasing, share, .. } = profile(&text, name);
        (leasing.step, share.start, leasing.max_id)
    };
    assert_eq!(["ax", "ab", "c"].map(numbers), [(7, 100, 500), (7, 5, MAX_ID), (7, 100, MAX_ID)]);
    assert_eq!((profile(&text, "t").share, profile(&text, "u").kind.name()), (Share::ALL, "scrambled"));
    assert_eq!(profile("kind=time [a] kind=counter", "a"), Profile::default());
}

#[test]
fn any_layout_of_the_same_sections_reads_the_same() {
    let settings =
        |text: &str| text.parse::<Config>().unwrap_or_else(|error| panic!("{text:?}: {error}")).settings().clone();
    let plain = settings("file:x [a] kind=time slots=1-5 [b-*] format=[{n}]");
    for text in [
        "file:x\n[a]\nkind=time\nslots=1-5\n\n[b-*]\nformat=[{n}]\n",
        "\u{feff}file:x\r\n[ a ] # ours\r\n\tKind = TIME\r\n\tslots = '1-5'\r\n[b-*]#too\r\nformat = \"[{n}]\"",
        "file:x [b-*]format=[{n}] [\"a\"]slots=1-5 kind=time",
        "\"store=file:x [a] kind=time slots=1-5 [b-*] format='[{n}]'\"",
    ] {
        assert_eq!(settings(text), plain, "{text:?}");
    }
}

#[test]
fn a_refusal_names_its_section_and_line() {
    // The settings on line 4, those to blame on line 5, and the cause.
    let scrambled = &*format!("kind=scrambled key={KEY}");
    let cases = [
        ("", "knid=time", "did you mean \"kind\""),
        ("", "kind=snowflake", "unknown kind"),
        ("", "kind=", "the value is empty"),
        ("", "kind: time", "needs '='"),
        ("start=1", "start=2", "given twice"),
        ("", "store=file:y", "whole generator"),
        ("", "ledger=none", "whole generator"),
        ("", "mirror=file:y", "whole generator"),
        ("", "timeout=1s", "whole generator"),
        ("", "max_sequences=5", "whole generator"),
        ("", "start=0", "start must be from 1"),
        ("", "increment=0", "increment must be from 1"),
        ("", "max_id=0", "max_id must be from 1"),
        ("", "max_step=0", "max_step must be from 1"),
        ("max_step=5", "step=6", "above max_step"),
        ("", "prefetch=101%", "0% to 100%"),
        ("", "runway=9000h", "at most a year"),
        ("", "create=no", "true or false"),
        ("increment=2", "offset=3", "above increment"),
        ("max_id=5", "start=6", "the first ID would be 6"),
        ("format={n:3}", "start=1000", "the last is 999"),
        ("", "order=total", "unknown order"),
        ("order=strict", "step=5", "no buffer"),
        ("kind=time", "order=strict", "only a counter"),
        (scrambled, "order=strict", "only a counter"),
        ("", "bits=41,10,12", "needs kind=time"),
        ("", "epoch=2020-01-01", "needs kind=time"),
        ("", "tick=1ms", "needs kind=time"),
        ("", "slots=1", "needs kind=time"),
        ("kind=time", "start=5", "has no counter"),
        ("kind=time", "increment=2", "has no counter"),
        ("kind=time", "bits=41,10", "widths of time"),
        ("kind=time", "bits=0,10,12", "widths of time"),
        ("kind=time", "bits=42,10,12", "add up to 64"),
        ("kind=time", "epoch=1577836800", "Unix milliseconds"),
        ("kind=time", "epoch=01/02/2020", "a date in UTC"),
        ("kind=time", "epoch=2020-01-01T00:00[Asia/Tokyo]", "a date in UTC"),
        ("kind=time", "epoch=1969-12-31", "before 1970"),
        ("kind=time", "epoch=2999-01-01", "after this host's time"),
        ("kind=time", "tick=1.5ms", "whole number of milliseconds"),
        ("kind=time", "tick=2s", "from 1ms to 1s"),
        ("kind=time", "slots=9-1", "a range of slots"),
        ("kind=time", "slots=0-1024", "the last slot is 1023"),
        ("kind=time", "max_id=2147483647", "above 2147483647 already"),
        ("kind=time", "max_id=9223372036854775808", "max_id must be from 1"),
        ("kind=time", "format={n:9}", "above 999999999 already"),
        ("", "kind=scrambled", "needs a key"),
        ("kind=scrambled", "key=short", "at least 16 bytes"),
        ("kind=scrambled", "key=${IDGEN_NEVER_SET}", "is not set"),
        ("", "key=0123456789abcdef", "needs kind=scrambled"),
        ("", "format=ORD", "has no {n}"),
        ("", "format={n}{n}", "two numbers"),
        ("", "format={n", "no partner"),
        ("", "format={id}", "unknown field"),
        ("", "format={n:20}", "from 1 to 19"),
        ("", "format={uuid7}", "add kind=time"),
        ("", "format='\t{n}'", "control character"),
        ("", "format={date:yyyyMMdd}{n}", "no strftime field"),
        ("", "format={date:%Y%!}{n}", "not a strftime pattern"),
        ("", "format={date:%F%F%F%F%F%F%F%F%F%F%F}{n}", "129 bytes"),
        ("", "reset=fortnight", "unknown period"),
        ("", "reset=day", "shows no year"),
        ("kind=time format={date:%Y}{n}", "reset=year", "only a counter"),
        ("", "zone=UTC", "has no {date"),
        ("format={date:%Y}{n}", "zone=+08:00", "IANA name"),
        ("format={date:%Y}{n}", "zone=localtime", "IANA name"),
        ("format={date:%Y}{n}", "zone=Etc/Unknown", "IANA name"),
    ];
    for (earlier, blamed, cause) in cases {
        let message = refusal(&format!("file:x\n[first] start=5\n[ours-*]\n{earlier}\n{blamed}\n[last]"));
        assert!(message.starts_with("line 5: [ours-*]: ") && message.contains(cause), "{blamed}: {message}");
    }
}

#[test]
fn a_bad_section_or_a_default_that_does_not_suit_one_is_named() {
    let too_long = format!("\n[{}] kind=time", "x".repeat(101));
    let cases = [
        ("\n[a]\n['a']", "line 3: [a]: the section is given twice"),
        ("\n[a b]", "line 2: expected ]"),
        ("\n[a", "line 2: expected ]"),
        ("\n[]", "line 2: a sequence name has 1 to 128 bytes"),
        ("\n[*a]", "line 2: a section's name has one of"),
        ("\n[a,b]", "line 2: a section's name has one of"),
        ("\n[“a”]", "line 2: a curly quote"),
        ("\n[a]*", "line 2: text follows a section's ]"),
        (&too_long, "at most 100 bytes"),
        ("\nmax_id=2147483647\n[m] kind=time", "line 2: [m]: the IDs of kind=time are above"),
        ("\nincrement=2\n[m] kind=time", "line 2: [m]: increment and offset do not keep the sites"),
        ("\norder=strict\n[m] kind=time", "line 2: [m]: only a counter"),
        ("\nslots=1-5\n[a] start=2", "line 2: slots: the key does nothing here"),
    ];
    for (text, cause) in cases {
        let message = refusal(&format!("file:x{text}"));
        assert!(message.contains(cause), "{text:?}: {message}");
    }
}

#[test]
fn a_format_whose_text_could_repeat_is_refused() {
    let cases = [
        ("%m%d", "reset=day", "shows no year"),
        ("%G%m%d", "reset=day", "shows no year"),
        ("%%Y%m", "reset=year", "shows no year"),
        ("%Y%d", "reset=day", "shows no month"),
        ("%Y%M%d", "reset=day", "shows no month"),
        ("%Y%W", "reset=month", "shows no month"),
        ("%Y%m%a", "reset=day", "shows no day"),
        ("%Y%m%d%I", "reset=hour", "shows no hour"),
    ];
    let uneven = ["%-d", "%-m", "%-H", "%-j", "%B", "%A", "%Z", "%Q", "%:::z", "%f", "%.f", "%n"];
    for (date, settings, cause) in cases.into_iter().chain(uneven.map(|date| (date, "", "the same length"))) {
        let message = refusal(&format!("file:x [a] format={{date:{date}}}{{n}} {settings}"));
        assert!(message.contains(cause), "{date}: {message}");
    }
}

#[test]
fn a_format_that_is_accepted_tells_every_period_from_the_others() {
    let fields =
        ["%Y", "%y", "%G", "%m", "%b", "%d", "%e", "%j", "%H", "%I", "%k", "%F", "%D", "%R", "%z", "%V", "%-d"];
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(8), 0);
    while accepted < 40 {
        let date: String = (0..random.usize(1..6)).filter_map(|_| random.choice(fields)).collect();
        let reset = ["hour", "day", "month", "year"][accepted % 4];
        let zone = random.choice(["UTC", "Asia/Shanghai", "America/New_York", "Australia/Lord_Howe"]).unwrap();
        let settings = format!("format={{date:{date}}}{{n}} reset={reset} zone={zone}");
        let Ok(config) = format!("file:x {settings}").parse::<Config>() else { continue };
        accepted += 1;
        let text = config.settings().sections.default.text.as_ref().unwrap();
        let mut periods = std::collections::HashMap::new();
        // Every hour from just before one new year until after the next, and then every 25th for years.
        for ms in (0..9000).chain((9000..60_000).step_by(25)).map(|hour| 1_798_500_000_000 + hour * 3_600_000) {
            let ([before, _], period) = (text.around_at(&text.time_at(ms)), text.period_at(ms));
            assert_eq!(before.len() + 19, text.longest(MAX_ID), "{settings}");
            assert_eq!(periods.entry(before).or_insert(period.clone()), &period, "{settings}");
        }
    }
}

#[test]
fn a_narrow_range_shrinks_the_default_step() {
    let cases = [
        ("max_id=2147483647", 1000),
        ("max_id=1000000", 100),
        ("max_id=1000", 1),
        ("format={n:6}", 99),
        ("start=2147383648 max_id=2147483647", 10),
        ("max_id=1000000 increment=4", 25),
        ("max_id=1000 step=500", 500),
        ("max_step=10", 10),
    ];
    for (settings, step) in cases {
        assert_eq!(profile(&format!("[a] {settings}"), "a").leasing.step, step, "{settings}");
    }
}

#[test]
fn no_slip_around_a_key_shows_it() {
    let forms =
        ["kind=scrambled key={}", "[a] kind=scrambled key='{}'", "[a] key={}", "[a] kye={}", "[a] key: {}", "key=\n{}"];
    let marks = ["", " ", "=", ",", "'", "\"", "#", "@", "/", "+", "${", "\\", " [", "]", "\n"];
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..20_000 {
        let rest: String = (0..random.usize(..3)).flat_map(|_| [random.choice(marks).unwrap(), "hunter"]).collect();
        let text = format!("file:x {}", random.choice(forms).unwrap().replace("{}", &format!("{KEY}{rest}")));
        let shown = text.parse::<Config>().map_or_else(|error| error.to_string(), |config| format!("{config:?}"));
        assert!(!shown.contains("hunter"), "{text:?}: {shown}");
    }
    assert!(!refusal("mysql://app:x [hunter] y@h/d").contains("hunter"));
}

#[test]
fn a_generator_shows_its_key_nowhere() {
    let folder = tempfile::tempdir().unwrap();
    let open =
        |key| Generator::open(&format!("file:{} [a] kind=scrambled key={key}", folder.path().display())).unwrap();
    let (ours, other) = (open(KEY), open("another-hunter-key"));
    let (sequence, _) = (ours.sequence("a").unwrap(), ours.next("a").unwrap());
    let error = other.next("a").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
    let stats = [&ours, &other].map(|generator| generator.stats().unwrap());
    let reports = stats.each_ref().map(|stats| stats.to_json() + &stats.to_prometheus());
    let shown = format!("{ours:?} {sequence:?} {error:?} {stats:?} {reports:?}");
    assert!(shown.contains("differs") && !shown.contains("hunter"), "{shown}");
}

#[test]
fn what_version_1_0_accepted_still_gives_plain_counters() {
    for text in [
        "file:x max_id=1",
        "file:x step=1000 max_step=1000 max_id=5 runway=0s prefetch=0%",
        "file:x step=9223372036854775807 max_step=9223372036854775807",
        "file:/ids/[eu]/kind=time",
        "'file:/ids/a [b]'",
        "file:/ids/app=shop,zone=a;key=b",
        "store = redis://[::1]:6379?prefix=[a] ledger = none # [b] kind=time",
        "mysql://app:[key]=x@h/d",
    ] {
        let config = text.parse::<Config>().unwrap_or_else(|error| panic!("{text:?}: {error}"));
        let profile = config.settings().sections.profile_of("b");
        assert_eq!((&profile.kind, profile.share, &profile.text), (&Kind::Counter, Share::ALL, &None), "{text:?}");
    }
    assert!(refusal("\"file:x [a] kind=time\"").contains("runs on into a key=value pair"));
}

#[test]
fn any_section_is_read_or_refused() {
    let numbers = ["0", "1", "2", "63", "1000", "9223372036854775807", "18446744073709551615"];
    let pairs = "[a] [b*] kind=time kind=scrambled key=0123456789abcdef order=strict reset=day reset=hour start=# \
                 increment=# offset=# max_id=# step=# max_step=# bits=#,#,# slots=#-# epoch=# tick=#ms format={n:#} \
                 format={date:%#Y}{n} format={date:%F%H}{n:base32} format={uuid7} zone=Europe/Berlin";
    let (pairs, mut random) = (Vec::from_iter(pairs.split(' ')), fastrand::Rng::with_seed(10));
    for _ in 0..50_000 {
        let mut text =
            (0..random.usize(1..6)).fold("file:x".to_owned(), |text, _| text + " " + random.choice(&pairs).unwrap());
        while text.contains('#') {
            text = text.replacen('#', random.choice(numbers).unwrap(), 1);
        }
        assert!(text.parse::<Config>().err().is_none_or(|error| error.kind() == ErrorKind::Config), "{text:?}");
    }
}

#[test]
fn a_stray_percent_sign_cannot_pass_for_the_day() {
    assert!(refusal("file:x reset=day format={date:%Y-%m%-%d}-{n:4}").contains("a % has no letter"));
}

#[test]
fn both_passes_of_the_hour_that_daylight_saving_repeats_count_in_one_mark() {
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
    // At these times New York's clocks go back by an hour, Lord Howe's by half an hour and Troll's by two.
    let changes = [
        ("America/New_York", 1_793_512_800),
        ("Australia/Lord_Howe", 1_806_764_400),
        ("Antarctica/Troll", 1_792_890_000),
    ];
    for (zone, change) in changes {
        let folder = tempfile::tempdir().unwrap();
        let keys = format!("format={{date:%FT%H}}/{{n}} reset=hour zone={zone} timeout=60s");
        let config: Config = format!("file:{} {keys}", folder.path().display()).parse().unwrap();
        let now = std::sync::Arc::new(AtomicU64::new(0));
        let clock = {
            let now = now.clone();
            move || now.load(SeqCst)
        };
        let node =
            idgen::Generator::with_clock(config.open_store().unwrap(), config.settings().clone(), clock).unwrap();
        let (mut texts, mut hours) = (std::collections::HashSet::new(), std::collections::BTreeMap::new());
        for second in (change - 3 * 3600..change + 3 * 3600).step_by(1800) {
            now.store(second * 1000, SeqCst);
            let text = node.sequence("a").unwrap().next_text().unwrap();
            *hours.entry(text[..13].to_owned()).or_insert(0) += 1;
            assert!(texts.insert(text), "{zone}");
        }
        assert!(hours.values().any(|&draws| draws > 2), "no hour of {zone} came twice");
    }
}
