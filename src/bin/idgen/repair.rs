//! `idgen repair`: raises every mark in every store to the highest that any store holds.
//!
//! Each step is a claim for no IDs, which cannot lower a mark, so it is safe beside running nodes
//! and may be broken off at any point. A fingerprint is the exception: it is only copied to where there is none.

use std::io::{self, IsTerminal, Write};
use std::thread;

use idgen::internals::is_fingerprint;
use idgen::{Claim, Config, Error, ErrorKind, Scope};

use crate::sequences::subject;
use crate::survey::{self, Reading};
use crate::{Outcome, deadline};

/// A batch is spread over this many connections, which hides most of the distance to a server.
const CONNECTIONS: usize = 4;
const BATCH: usize = 1000;
/// A store may refuse thousands of names for one reason.
const MOST_PROBLEMS_SHOWN: usize = 20;

pub fn run(config: &Config, out: &mut impl Write) -> Outcome {
    // As a generator's first contact does, this makes the folder of a new `file:` store. The first store is
    // where a move starts from, so a folder that is missing there is a wrong path, and must fail the repair.
    for (_, store) in config.open_each()?.into_iter().skip(1) {
        let _ = store.probe(deadline(config) - config.settings().timeout * 3 / 4);
    }
    let readings = survey::read_all(config)?;
    let comparisons = survey::compare(&readings);
    let mut problems = Vec::from_iter(survey::require_all(&readings).err());
    if problems.is_empty() && comparisons.is_empty() {
        return Err("no store has any mark; if sequences are in use, check the URLs, ?layout= and ?prefix=".into());
    }
    let damaged = comparisons.iter().filter_map(|each| Some((each.name, each.damage?)));
    problems.extend(damaged.map(|(name, (role, error))| match error.kind() {
        ErrorKind::Corrupt if readings.len() > 1 => {
            format!(
                "{role}: {}: {}; remove it there, if another store has the right mark",
                subject(name),
                error.cause()
            )
        }
        _ => format!("{role}: {}: {error}", subject(name)),
    }));
    let disputed = comparisons.iter().filter(|each| each.is_disputed());
    problems.extend(disputed.map(|each| format!("{}; {}", each.describe_dispute(&readings), survey::END_A_DISPUTE)));

    for (index, reading) in readings.iter().enumerate() {
        let behind = comparisons.iter().filter(|each| each.behind.contains(&index));
        let wanted = Vec::from_iter(
            behind.filter_map(|each| Some(claim_for(config, each.name, each.marks[index].unwrap_or(0), each.highest?))),
        );
        let raised = raise_all(config, reading, &wanted, &mut problems);
        let result = match reading.marks {
            Ok(_) => format!("raised {raised} of {} mark(s)", comparisons.len()),
            Err(_) => "down".to_owned(),
        };
        // The other stores are repaired even if nobody reads this, as after `| head -1`.
        let _ = writeln!(out, "{:7}  {}  {result}", reading.role, reading.store.describe()).and_then(|()| out.flush());
    }
    if problems.is_empty() {
        return Ok(());
    }
    if problems.len() > MOST_PROBLEMS_SHOWN {
        let others = problems.split_off(MOST_PROBLEMS_SHOWN).len();
        problems.push(format!("and {others} more"));
    }
    Err(format!("{}\nidgen: the repair is not complete; run it again once this is mended", problems.join("\nidgen: "))
        .into())
}

fn claim_for<'a>(config: &Config, name: &'a str, held: u64, mark: u64) -> Claim<'a> {
    let mut claim = Claim::new(name, mark, 0);
    survey::set_share(config, &mut claim);
    if is_fingerprint(name) && mark > 0 {
        // This fits only on what was listed, so a fingerprint that a node has stored since the listing stays.
        (claim.floor, claim.count, claim.least, claim.max_id) = (held, mark - held, mark - held, mark);
    }
    claim
}

/// Returns how many were raised. It goes on past a name that the store refuses, but not past a
/// failure of the whole store.
fn raise_all(config: &Config, reading: &Reading, wanted: &[Claim<'_>], problems: &mut Vec<String>) -> usize {
    let mut raised = 0;
    for batch in wanted.chunks(BATCH) {
        show_progress(&format!("{}: {raised} of {}", reading.role, wanted.len()));
        let outcomes: Vec<(&str, Option<Error>)> = thread::scope(|scope| {
            let parts = batch.chunks(batch.len().div_ceil(CONNECTIONS));
            let threads = Vec::from_iter(parts.map(|part| scope.spawn(move || raise_each(config, reading, part))));
            threads.into_iter().flat_map(|thread| thread.join().expect("a claim does not panic")).collect()
        });
        raised += outcomes.iter().filter(|(_, failure)| failure.is_none()).count();
        let failures = outcomes.iter().filter_map(|(name, failure)| Some((name, failure.as_ref()?)));
        let (of_names, of_the_store): (Vec<_>, Vec<_>) = failures.partition(|(_, error)| error.scope() == Scope::Name);
        problems.extend(of_names.iter().map(|(name, error)| format!("{}: {error}", subject(name))));
        if let Some((_, error)) = of_the_store.first() {
            problems.push(error.to_string());
            break;
        }
    }
    show_progress("");
    raised
}

fn raise_each<'a>(config: &Config, reading: &Reading, claims: &[Claim<'a>]) -> Vec<(&'a str, Option<Error>)> {
    let mut outcomes = Vec::new();
    for claim in claims {
        let failure = match reading.store.claim(claim, deadline(config)) {
            Ok(stored) if claim.count > 0 && ![claim.floor, claim.max_id].contains(&stored) => {
                let cause = format!("{} has just got another fingerprint", reading.role);
                Some(Error::new(ErrorKind::Config, cause).with_scope(Scope::Name))
            }
            outcome => outcome.err(),
        };
        let ends_the_work = failure.as_ref().is_some_and(|error| error.scope() != Scope::Name);
        outcomes.push((claim.name, failure));
        if ends_the_work {
            break;
        }
    }
    outcomes
}

/// Rewrites one line of a terminal. A log gets nothing.
fn show_progress(text: &str) {
    if io::stderr().is_terminal() {
        let _ = write!(io::stderr(), "\r\x1b[K{text}");
    }
}
