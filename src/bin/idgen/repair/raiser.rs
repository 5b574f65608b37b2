//! Sends one store the claims of a repair, over a few connections at once.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use idgen::internals::{Listing, subject};
use idgen::{Claim, Error, ErrorKind, Result, Role, Scope};

use crate::side_by_side;

/// Progress is shown after this many marks.
const ROUND: usize = 1000;
/// Each connection gets this many of them.
const LARGEST_BATCH: usize = 250;

/// What became of each claim of a list. It ends early after a failure of the whole store.
type Outcomes = Vec<Result<()>>;

/// The repair of one store.
pub struct Raiser<'a> {
    listing: &'a Listing,
    timeout: Duration,
    batch_size: AtomicUsize,
    /// How many of its marks are behind.
    wanted: usize,
    has_failed: bool,
    /// The marks that the store has refused.
    pub refused: Vec<&'a str>,
    pub raised: usize,
    pub problems: Vec<String>,
}

impl<'a> Raiser<'a> {
    pub fn new(listing: &'a Listing, timeout: Duration, wanted: usize) -> Self {
        let (batch_size, refused, problems) = (LARGEST_BATCH.into(), Vec::new(), Vec::new());
        Self { listing, timeout, batch_size, wanted, has_failed: false, refused, raised: 0, problems }
    }

    /// Sends nothing once the whole store has failed.
    pub fn send(&mut self, claims: Vec<Claim<'a>>) {
        let (raises, swaps): (Vec<_>, Vec<_>) = claims.into_iter().partition(|claim| claim.count == 0);
        self.share_out(&raises, Self::raise_in_batches);
        self.share_out(&swaps, Self::swap_each);
    }

    /// It goes on past a name that the store refuses, but not past a failure of the whole store.
    fn share_out(&mut self, claims: &[Claim<'a>], work: fn(&Self, &[Claim<'a>]) -> Outcomes) {
        for round in claims.chunks(ROUND) {
            if self.has_failed {
                return;
            }
            show_progress(&format!("{}: {} of {}", self.listing.role, self.raised, self.wanted));
            let outcomes =
                side_by_side(round.chunks(LARGEST_BATCH), |part| Vec::from_iter(part.iter().zip(work(self, part))));
            for (claim, outcome) in outcomes.into_iter().flatten() {
                match outcome {
                    Ok(()) => self.raised += 1,
                    Err(error) if error.scope() == Scope::Name => {
                        self.refused.push(claim.name);
                        self.problems.push(format!("{}: {error}", subject(claim.name)));
                    }
                    Err(error) if !self.has_failed => {
                        self.has_failed = true;
                        self.problems.push(error.to_string());
                    }
                    Err(_) => {}
                }
            }
        }
    }

    /// A store that answers, but cannot do a whole batch within `timeout`, gets smaller ones.
    fn raise_in_batches(&self, claims: &[Claim<'a>]) -> Outcomes {
        let (store, mut outcomes) = (&self.listing.store, Outcomes::new());
        while outcomes.len() < claims.len() {
            let (rest, size, began) = (&claims[outcomes.len()..], self.batch_size.load(Relaxed), Instant::now());
            let batch = &rest[..size.min(rest.len())];
            let answer = store.raise_each(batch, began + self.timeout);
            let is_whole = answer.as_ref().is_ok_and(|each| each.iter().all(Result::is_ok));
            let took = began.elapsed();
            if !is_whole && batch.len() > 1 && took > self.timeout / 2 && store.probe(self.deadline()).is_ok() {
                self.batch_size.fetch_min(batch.len().div_ceil(4), Relaxed);
                continue;
            }
            if took < self.timeout / 4 && batch.len() == size {
                self.batch_size.store(LARGEST_BATCH.min(2 * size), Relaxed);
            }
            match answer {
                Ok(each) => outcomes.extend(each),
                Err(error) if error.scope() == Scope::Name => outcomes.extend(batch.iter().map(|_| Err(error.clone()))),
                Err(error) => return outcomes.into_iter().chain([Err(error)]).collect(),
            }
        }
        outcomes
    }

    /// Each of these claims fits only on the mark that was listed, and a batch does not tell whether it did.
    fn swap_each(&self, claims: &[Claim<'a>]) -> Outcomes {
        let sent = self.raise_in_batches(claims);
        if sent.iter().any(is_failure_of_the_store) {
            return sent.into_iter().filter(is_failure_of_the_store).collect();
        }
        let reads = Vec::from_iter(claims.iter().map(|claim| Claim::read(claim.name).with_role(claim.role)));
        // Whatever is not seen to be done gets a claim of its own, whose answer tells why.
        let found = self.listing.store.read_each(&reads, self.deadline()).unwrap_or_default();
        let mut outcomes = Outcomes::new();
        for (index, claim) in claims.iter().enumerate() {
            let is_done = found.get(index) == Some(&Ok(Some(claim.max_id)));
            outcomes.push(if is_done { Ok(()) } else { self.swap(claim) });
            if outcomes.last().is_some_and(is_failure_of_the_store) {
                break;
            }
        }
        outcomes
    }

    fn swap(&self, claim: &Claim<'a>) -> Result<()> {
        let Listing { role, store, .. } = self.listing;
        let found = store.claim(claim, self.deadline())?;
        let cause = match claim.role {
            _ if [claim.floor, claim.max_id].contains(&found) => return Ok(()),
            Role::Fingerprint => format!("{role} has just got another fingerprint"),
            _ => format!("a node without its section has just leased from {role}"),
        };
        Err(Error::new(ErrorKind::Config, cause).with_scope(Scope::Name))
    }

    fn deadline(&self) -> Instant {
        Instant::now() + self.timeout
    }
}

fn is_failure_of_the_store(outcome: &Result<()>) -> bool {
    outcome.as_ref().is_err_and(|error| error.scope() != Scope::Name)
}

/// Rewrites one line of a terminal. A log gets nothing.
pub fn show_progress(text: &str) {
    if io::stderr().is_terminal() {
        let _ = write!(io::stderr(), "\r\x1b[K{text}");
    }
}
