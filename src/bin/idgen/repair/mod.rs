//! `idgen repair`: raises every mark in every store to the highest that any store holds.

mod raiser;

use std::io::Write;

use idgen::Config;
use idgen::internals::Repair;

use crate::{Outcome, deadline, listings, side_by_side};
use raiser::{Raiser, show_progress};

/// A store may refuse thousands of names for one reason.
const MOST_PROBLEMS_SHOWN: usize = 20;

pub fn run(config: &Config, out: &mut impl Write) -> Outcome {
    // As a generator's first contact does, this makes the folder of a new `file:` store. The first store is
    // where a move starts from, so a folder that is missing there is a wrong path, and must fail the repair.
    for (_, store) in config.open_each()?.into_iter().skip(1) {
        let _ = store.probe(deadline(config) - config.settings().timeout * 3 / 4);
    }
    let listings = listings::read_all(config)?;
    let survey = listings::survey(config, &listings);
    let mut problems = Vec::from_iter(listings::require_all(&listings).err());
    if problems.is_empty() && survey.marks.is_empty() {
        return Err("no store has any mark; if sequences are in use, check the URLs, ?layout= and ?prefix=".into());
    }

    let mut repair = Repair::new(&survey);
    let raisers = side_by_side(listings.iter().enumerate(), |(store, listing)| {
        let behind = survey.marks.iter().filter(|mark| mark.behind.contains(&store)).count();
        let mut raiser = Raiser::new(listing, config.settings().timeout, behind);
        raiser.send(repair.marks_for(store));
        raiser.send(repair.seals_for(store, &raiser.refused));
        raiser
    });
    let mut raised = Vec::from_iter(raisers.iter().map(|raiser| raiser.raised));
    repair.problems.extend(raisers.into_iter().flat_map(|raiser| raiser.problems));
    repair.finish_seals(&*config.open_store()?, &mut raised);
    show_progress("");

    for (listing, raised) in listings.iter().zip(raised) {
        let result = match listing.marks {
            Ok(_) => format!("raised {raised} of {} mark(s)", survey.marks.len()),
            Err(_) => "down".to_owned(),
        };
        // The verdict stands even if nobody reads this, as after `| head -1`.
        let _ = writeln!(out, "{:7}  {}  {result}", listing.role, listing.store.describe());
    }
    problems.extend(repair.problems);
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
