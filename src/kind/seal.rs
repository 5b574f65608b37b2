//! The seal: how a kind takes a name over from a plain counter without repeating its IDs.
//!
//! A kind raises the plain mark to the last ID, so that no plain counter can lease from it again, not
//! even one that knows nothing of kinds. That erases the record of the last plain ID, so:
//!
//! 1. The mark `floor` is raised, in enough stores, to what the plain mark is in any of them.
//! 2. Each store is sealed by itself, by a claim that fits only while its plain mark is at most that.
//!
//! Every plain lease was granted by enough stores, and so by one of those that are sealed, before its
//! seal. **Once enough stores are sealed, `floor` is therefore at or above every plain ID.** That holds
//! only if nothing else writes a seal, so neither a round, nor a missed mark, nor `repair` copies one.

use std::time::Instant;

use super::fingerprint::{differs, kind_of, refusal};
use super::marks::{claim_on, label, read_of};
use super::reset;
use crate::config::{Kind, Profile};
use crate::error::{Error, ErrorKind, Result, Scope};
use crate::lease::{Claim, MAX_ID, Role};
use crate::name::{own_mark, require_room_for_own_marks};
use crate::os::Clock;
use crate::store::Store;

pub fn is_sealed(plain_mark: u64) -> bool {
    plain_mark == MAX_ID
}

/// Fails if the plain mark is a seal, which means that a kind has taken the name over. A counter that is merely
/// used up has the same mark, but no fingerprint.
pub fn refuse_if_sealed(store: &dyn Store, sequence: &str, plain_mark: u64, deadline: Instant) -> Result<()> {
    if !is_sealed(plain_mark) || require_room_for_own_marks(sequence).is_err() {
        return Ok(());
    }
    match store.claim(&read_of(&own_mark(sequence, label::SETTINGS)), deadline) {
        Ok(stored) if kind_of(stored).is_some() => Err(differs(stored, None)),
        // If the fingerprint cannot be read, the claim fails. A counter that mistook a seal for its own last ID
        // would copy it to other stores with its next claim.
        Err(error) if !matches!(error.kind(), ErrorKind::UnknownSequence | ErrorKind::Invalid) => Err(error),
        _ => Ok(()),
    }
}

/// Seals the stores that a node has left unsealed, for `repair`. `profile` must be the one that the
/// name's fingerprint stands for.
pub fn finish_seal(store: &dyn Store, sequence: &str, profile: &Profile, deadline: Instant) -> Result<()> {
    let seal = Seal { store, sequence, profile, clock: &Clock::default(), deadline };
    let seen = seal.read_marks()?;
    // Only a node can judge whether a seal should begin.
    if seen.has_begun { seal.finish(seen, MAX_ID) } else { Ok(()) }
}

/// What the stores hold of a name, read in one request.
#[derive(Clone, Copy)]
pub struct Seen {
    pub fingerprint: Option<u64>,
    /// The highest plain mark that is not sealed, or the seal if all are. `None` for a new name.
    pub plain_mark: Option<u64>,
    /// Whether any store is sealed.
    pub has_begun: bool,
    pub floor: Option<u64>,
    pub sealed_ms: Option<u64>,
    pub count: Option<u64>,
    pub width: Option<u64>,
}

impl Seen {
    pub fn is_sealed(&self) -> bool {
        self.plain_mark.is_some_and(is_sealed)
    }
}

/// One lease's work on the seal of one name.
pub struct Seal<'a> {
    pub store: &'a dyn Store,
    pub sequence: &'a str,
    pub profile: &'a Profile,
    pub clock: &'a Clock,
    pub deadline: Instant,
}

impl Seal<'_> {
    pub fn mark(&self, label: &str) -> String {
        own_mark(self.sequence, label)
    }

    pub fn read_marks(&self) -> Result<Seen> {
        let labels: &[&str] = match self.profile.kind {
            Kind::Time(_) => &[label::SETTINGS, label::FLOOR],
            Kind::Scrambled(_) => &[label::SETTINGS, label::FLOOR, label::COUNT],
            Kind::Counter => &[label::SETTINGS, label::FLOOR, label::SEALED, label::WIDTH],
        };
        let names: Vec<String> = labels.iter().map(|label| self.mark(label)).collect();
        let plain = [Role::Seal, Role::Sequence].map(|role| Claim::read(self.sequence).with_role(role));
        let reads: Vec<Claim<'_>> = plain.into_iter().chain(names.iter().map(|name| read_of(name))).collect();
        let marks = self.store.read_each(&reads, self.deadline)?.into_iter().collect::<Result<Vec<_>>>()?;
        let own =
            |wanted| labels.iter().position(|&label| label == wanted).and_then(|place| marks[plain.len() + place]);
        Ok(Seen {
            fingerprint: own(label::SETTINGS).filter(|&stored| stored != 0),
            plain_mark: marks[0],
            has_begun: marks[1].is_some_and(is_sealed),
            floor: own(label::FLOOR),
            sealed_ms: own(label::SEALED),
            count: own(label::COUNT),
            width: own(label::WIDTH).filter(|&stored| stored != 0),
        })
    }

    /// Seals every store that answers. `lowest_id` is the lowest ID that the kind would issue. If plain counters
    /// reach it before any store is sealed, this fails and the name stays plain.
    pub fn finish(&self, mut seen: Seen, lowest_id: u64) -> Result<()> {
        let first_mark = seen.plain_mark.unwrap_or(0);
        while !seen.is_sealed() {
            let plain_mark = seen.plain_mark.unwrap_or(0);
            if !seen.has_begun {
                require_above(plain_mark, lowest_id)?;
            }
            // Plain counters may still be leasing, and the seal fails if they pass `floor` first. So each try
            // sets `floor` ahead of the plain mark, by as many IDs as they have leased since the first try.
            let with_headroom = plain_mark + plain_mark.saturating_sub(first_mark);
            let recorded = with_headroom.min(self.headroom_limit(plain_mark, lowest_id));
            self.record_last_plain_id(recorded, &seen)?;
            let all_the_rest = Claim { least: MAX_ID - recorded, ..Claim::new(self.sequence, 0, MAX_ID) };
            let start = self.store.claim(&all_the_rest.with_role(Role::Seal), self.deadline)?;
            if start <= recorded || is_sealed(start) {
                break;
            }
            if Instant::now() >= self.deadline {
                let error = Error::unavailable("plain counters keep leasing from it").with_scope(Scope::Name);
                return Err(error.with_fix("stop the nodes that lack its section"));
            }
            seen = self.read_marks()?;
        }
        Ok(())
    }

    /// The highest value that headroom may raise `floor` to. At `lowest_id`, or at a reset's `max_id`, `floor`
    /// would shut the kind out. Past the width of `{n}`, it would wrongly say that the plain counter cannot have
    /// had the reset's format.
    fn headroom_limit(&self, plain_mark: u64, lowest_id: u64) -> u64 {
        let reset = self.profile.text.as_ref().filter(|text| text.reset.is_some());
        let bounds = reset.into_iter().flat_map(|text| [self.profile.leasing.max_id - 1, text.format.number.limit()]);
        bounds.filter(|&bound| bound >= plain_mark).fold(lowest_id.saturating_sub(1).max(plain_mark), u64::min)
    }

    /// Raises `floor` and, for a reset, `sealed` and the marks of the next periods. A node that finds the seal
    /// trusts these marks, so they are raised before it. They are raised even if they seem high enough, since
    /// perhaps only one store has that value.
    fn record_last_plain_id(&self, last_plain_id: u64, seen: &Seen) -> Result<()> {
        let mut marks = Vec::from_iter(seen.sealed_ms.map(|sealed_ms| (self.mark(label::SEALED), sealed_ms)));
        if last_plain_id > 0 && self.profile.kind == Kind::Counter {
            // A store may come back from an outage unsealed, with a plain mark that `floor` covers already. The
            // seal then keeps its old time, so that today's numbers do not jump.
            let is_news = !seen.has_begun || Some(last_plain_id) > seen.floor;
            let times = match seen.sealed_ms.filter(|_| !is_news) {
                Some(sealed_ms) => [sealed_ms; 2],
                None => self.times_of_seal(last_plain_id)?,
            };
            let periods = reset::periods_to_raise(self.profile, last_plain_id, times);
            marks = Vec::from_iter(periods.iter().map(|period| (self.mark(period), last_plain_id)));
            marks.push((self.mark(label::SEALED), times[1].max(seen.sealed_ms.unwrap_or(0))));
            // These go first. Once `floor` is raised, the next node takes this plain mark as dealt with.
            self.raise(&std::mem::take(&mut marks))?;
        }
        marks.push((self.mark(label::FLOOR), last_plain_id.max(seen.floor.unwrap_or(0))));
        self.raise(&marks)
    }

    fn raise(&self, marks: &[(String, u64)]) -> Result<()> {
        let raises: Vec<Claim<'_>> = marks.iter().map(|(name, floor)| claim_on(name, *floor, 0)).collect();
        self.store.raise_each(&raises, self.deadline)?.into_iter().collect()
    }

    /// The host's time, and the later of that and the stores'. A time that is too early could repeat IDs, and one
    /// that is too late only makes more periods start high.
    fn times_of_seal(&self, last_plain_id: u64) -> Result<[u64; 2]> {
        let host_ms = self.clock.unix_ms();
        let stores_ms = self.store.unix_ms(self.deadline)?.unwrap_or(host_ms);
        reset::require_clocks_to_agree(self.profile, last_plain_id, [host_ms, stores_ms])?;
        Ok([host_ms, host_ms.max(stores_ms).min(MAX_ID)])
    }
}

pub fn require_above(plain_mark: u64, lowest_id: u64) -> Result<()> {
    if plain_mark < lowest_id.max(1) {
        return Ok(());
    }
    let cause =
        format!("it has leased IDs up to {plain_mark} as a plain counter, and these settings could repeat them");
    Err(refusal(cause, "use a new name, or settings whose IDs all lie above that, such as a higher start"))
}
