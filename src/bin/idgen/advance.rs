//! `idgen advance`.

use std::io::{self, Write};
use std::ops::RangeInclusive;

use idgen::internals::{Kind, Profile, fingerprint_of, label, own_mark};
use idgen::{Claim, Config, ErrorKind, Generator, MAX_ID, Result, Store};

use crate::sequences::{counting_label, far_future_ms, now_ms, slot_in, subject};
use crate::{Outcome, deadline, warnings};

/// Says what it did on standard error, so that a misspelt name or too low a floor is noticed.
pub fn run(config: &Config, name: &str, floor: i64, label: Option<&str>) -> Outcome {
    let generator = Generator::from_config(config)?;
    warnings::show_those_of(&generator)?;
    let sequence = generator.sequence(name)?;
    let (store, profile) = (config.open_store()?, config.settings().sections.profile_of(name));
    let read = |mark: &str| store.claim(&Claim::read(mark), deadline(config));
    let Some(label) = label else {
        let usual_mark = || counting_label(profile, now_ms()).map_or(name.to_owned(), |label| own_mark(name, label));
        let first_mark = usual_mark();
        let before = read(&first_mark);
        sequence.advance(floor)?;
        // A period may have ended meanwhile.
        let mark = usual_mark();
        tell(&mark, floor as u64, (mark == first_mark).then_some(before), read(&mark));
        return Ok(());
    };

    let mark = own_mark(name, label);
    let allowed = allowed_floors(profile, label).map_err(|cause| format!("{}: {cause}", subject(name)))?;
    let floor = u64::try_from(floor).ok().filter(|floor| allowed.range.contains(floor)).ok_or_else(|| {
        let (first, last) = allowed.range.clone().into_inner();
        format!("{}: it holds {}, from {first} to {last}, not {floor}", subject(&mark), allowed.meaning)
    })?;
    require_same_settings(config, &*store, name, profile)?;
    let before = read(&mark);
    let after = store.claim(&Claim::new(&mark, floor, 0), deadline(config))?;
    tell(&mark, floor, Some(before), Ok(after));
    // This brings back a fingerprint and a seal that were lost too. It comes last, so that under
    // `create=false` nothing can draw before the mark is up.
    Ok(sequence.advance(0)?)
}

struct Floors {
    meaning: &'static str,
    range: RangeInclusive<u64>,
}

/// A mark cannot be lowered again, and a floor in the wrong unit may protect nothing, so both ends are checked.
fn allowed_floors(profile: &Profile, label: &str) -> Result<Floors, String> {
    let (max_id, now) = (profile.leasing.max_id, now_ms());
    let numbers = |meaning| Ok(Floors { meaning, range: profile.share.start - 1..=max_id });
    let reset = profile.text.as_ref().and_then(|text| text.reset);
    let known = match (&profile.kind, reset) {
        (Kind::Counter, None) => {
            return Err("this config makes it a plain counter, which has one mark; leave out --mark".into());
        }
        _ if label == label::SETTINGS => {
            return Err("a fingerprint is never raised; the next lease stores one if there is none".into());
        }
        (Kind::Time(_), _) if label == label::FLOOR => return Err("to raise its floor, leave out --mark".into()),
        _ if label == label::FLOOR => return Ok(Floors { meaning: "the last plain ID", range: 0..=MAX_ID }),
        (Kind::Scrambled(_), _) if label == label::COUNT => return numbers("the highest n that idgen decode gives"),
        (Kind::Counter, Some(reset)) if reset.is_period(label) => return numbers("the period's highest {n}"),
        (Kind::Time(layout), _) if slot_in(label).is_some_and(|slot| slot <= layout.last_slot()) => {
            let last = layout.tick_at(far_future_ms(profile, now)).min(layout.last_tick(max_id));
            return Ok(Floors { meaning: "ticks since the epoch", range: 0..=last });
        }
        (Kind::Time(layout), _) => format!("one from 'slot 0' to 'slot {}'", layout.last_slot()),
        (Kind::Scrambled(_), _) => label::COUNT.to_owned(),
        (Kind::Counter, Some(_)) => format!("a period, such as {}", counting_label(profile, now).unwrap_or_default()),
    };
    Err(format!("it has no mark {label:?}; give {known}"))
}

fn require_same_settings(config: &Config, store: &dyn Store, name: &str, profile: &Profile) -> Outcome {
    match store.claim(&Claim::read(&own_mark(name, label::SETTINGS)), deadline(config)) {
        Ok(stored) if stored != 0 && Some(stored) != fingerprint_of(profile) => {
            Err(format!("{}: its first lease had other settings; use the section that its nodes have", subject(name))
                .into())
        }
        Err(error) if error.kind() != ErrorKind::UnknownSequence => Err(error.into()),
        _ => Ok(()),
    }
}

fn tell(mark: &str, floor: u64, before: Option<Result<u64>>, after: Result<u64>) {
    let is = after.as_ref().map_or(format!("at least {floor}"), u64::to_string);
    let change = match before {
        Some(Ok(before)) if after.is_ok_and(|after| after == before) => {
            format!("the mark was {before} already, and was not lowered")
        }
        Some(Ok(before)) => format!("the mark was {before} and is {is}"),
        Some(Err(error)) if error.kind() == ErrorKind::UnknownSequence => format!("it is new, and its mark is {is}"),
        _ => format!("the mark is {is}"),
    };
    // The mark has moved, whether or not anybody can be told.
    let _ = writeln!(io::stderr(), "{}: {change}", subject(mark));
}
