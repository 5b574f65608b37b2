//! Keeps nodes whose settings differ from issuing the same IDs under one name.
//!
//! The first lease of a kind writes two things. One is a fingerprint of its settings, which every
//! later lease compares with its own. The other is a seal: the plain mark is raised to the last ID,
//! so that no plain counter can lease from it again, not even one that knows nothing of kinds. A
//! plain counter therefore need not look for a fingerprint until it finds its mark at the last ID.

use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::marks::{claim_on, label, read_of};
use super::permutation::big_endian;
use crate::config::{Kind, Number, Profile, Share};
use crate::error::{Error, ErrorKind, Result, Scope};
use crate::lease::{Claim, MAX_ID};
use crate::name::{LEAST_FINGERPRINT, is_whole_fingerprint, own_mark};
use crate::os::PerProcess;
use crate::os::sync::{Mutex, lock};
use crate::store::Store;

/// With `order=strict` every draw is a lease, and comparing each time would halve the rate.
const TRUSTED_FOR: Duration = Duration::from_secs(1);

/// The kind that a stored fingerprint stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agreed {
    Time = 1,
    Scrambled = 2,
    Reset = 3,
}

pub struct Fingerprint {
    sequence: String,
    value: u64,
    verified_at: PerProcess<Mutex<Option<Instant>>>,
}

/// None for a counter that leases from its plain mark. The text that is hashed is a stored format.
pub fn of_profile(profile: &Profile) -> Option<u64> {
    let Share { increment, .. } = profile.share;
    let (kind, settings) = match &profile.kind {
        Kind::Time(layout) => {
            let bits = format!("{},{},{}", layout.time_bits, layout.slot_bits, layout.count_bits);
            (Agreed::Time, format!("{bits} {} {}", layout.epoch_ms, layout.tick_ms))
        }
        Kind::Scrambled(key) => {
            let count = profile.share.count_up_to(profile.leasing.max_id);
            (Agreed::Scrambled, format!("{} {increment} {count} {}", profile.share.first(), key.0))
        }
        Kind::Counter => {
            let text = profile.text.as_ref()?;
            // The width is left out, so that it can be raised: texts of different lengths never meet.
            let base = if text.format.number == Number::Base32 { 32 } else { 10 };
            let (zone, [before, after]) = (text.zone.iana_name().unwrap_or("UTC"), &text.format.around);
            (Agreed::Reset, format!("{} {zone} {base}\n{before}\n{after}", text.reset?.name()))
        }
    };
    let hash = Sha256::digest(format!("idgen settings {settings}"));
    // The kind's number, and then 15 digits of the hash, raised to the next number that passes the check.
    let unchecked = kind as u64 * LEAST_FINGERPRINT + big_endian(hash.into_iter().take(8)) % LEAST_FINGERPRINT;
    (unchecked..).find(|&value| is_whole_fingerprint(value))
}

/// None for a kind of a later version.
pub fn agreed_kind(fingerprint: u64) -> Option<Agreed> {
    [Agreed::Time, Agreed::Scrambled, Agreed::Reset]
        .into_iter()
        .find(|&kind| kind as u64 == fingerprint / LEAST_FINGERPRINT)
}

pub fn is_sealed(plain_mark: u64) -> bool {
    plain_mark == MAX_ID
}

/// Tells a plain counter that has been replaced by a kind from one that is used up.
pub fn refuse_if_sealed(store: &dyn Store, sequence: &str, plain_mark: u64, deadline: Instant) -> Result<()> {
    if !is_sealed(plain_mark) || crate::name::require_room_for_own_marks(sequence).is_err() {
        return Ok(());
    }
    match read(store, &own_mark(sequence, label::SETTINGS), deadline) {
        Ok(Some(stored)) if agreed_kind(stored).is_some() => Err(differs(stored, None)),
        Err(error) if error.kind() == ErrorKind::Unavailable => Err(error),
        // Whichever it is, no ID is left.
        _ => Ok(()),
    }
}

impl Fingerprint {
    pub fn new(sequence: &str, profile: &Profile) -> Self {
        let value = of_profile(profile).expect("only kinds with marks of their own ask for a fingerprint");
        Self { sequence: sequence.to_owned(), value, verified_at: PerProcess::default() }
    }

    /// Fails unless the name is this kind's, with these settings, or can become so. `lowest_id` is
    /// the lowest that the kind would issue. `heirs` are marks, with their last number, that are to
    /// go on from the plain one.
    pub fn verify(
        &self,
        store: &dyn Store,
        may_create: bool,
        lowest_id: u64,
        heirs: Option<(&[String], u64)>,
        deadline: Instant,
    ) -> Result<()> {
        let verified_at = self.verified_at.get_or_make(Mutex::default);
        let last_verified = *lock(verified_at);
        if last_verified.is_some_and(|at| at.elapsed() < TRUSTED_FOR) {
            return Ok(());
        }
        let stored = read(store, &self.mark(label::SETTINGS), deadline)?.filter(|&stored| stored != 0);
        stored.map_or(Ok(()), |stored| self.require_same(stored))?;
        // Another process may have died between writing the fingerprint and the seal.
        if stored.is_none() || last_verified.is_none() {
            let look = Claim { create: may_create || stored.is_some(), ..Claim::read(&self.sequence) };
            let plain_mark = store.claim(&look, deadline)?;
            let is_ours = is_sealed(plain_mark)
                && (stored.is_some() || read(store, &self.mark(label::FLOOR), deadline)?.is_some());
            if !is_ours {
                require_above(plain_mark, lowest_id)?;
            }
            if stored.is_none() {
                self.write(store, deadline)?;
            }
            if !is_ours {
                self.seal(store, plain_mark, lowest_id, heirs, deadline)?;
            }
        }
        *lock(verified_at) = Some(Instant::now());
        Ok(())
    }

    /// A claim that fits only on a mark of 0 makes a mark that can be written once.
    fn write(&self, store: &dyn Store, deadline: Instant) -> Result<()> {
        let name = self.mark(label::SETTINGS);
        match store
            .claim(&Claim { least: self.value, max_id: self.value, ..claim_on(&name, 0, self.value) }, deadline)?
        {
            0 => Ok(()),
            stored => self.require_same(stored),
        }
    }

    /// Whoever finds the seal trusts `floor` and the heirs, so those are raised first.
    fn seal(
        &self,
        store: &dyn Store,
        plain_mark: u64,
        lowest_id: u64,
        heirs: Option<(&[String], u64)>,
        deadline: Instant,
    ) -> Result<()> {
        let (floor, mut kept) = (self.mark(label::FLOOR), plain_mark);
        loop {
            let heirs = heirs.filter(|&(_, last)| (1..=last).contains(&kept)).map_or(&[][..], |(names, _)| names);
            for name in heirs.iter().chain([&floor]) {
                store.claim(&claim_on(name, kept, 0), deadline)?;
            }
            // Plain counters may be leasing still, so it fits only while the mark is at most `kept`.
            let all_the_rest = Claim { least: MAX_ID - kept, ..Claim::new(&self.sequence, 0, MAX_ID) };
            let start = store.claim(&all_the_rest, deadline)?;
            if start <= kept || is_sealed(start) {
                return Ok(());
            }
            require_above(start, lowest_id)?;
            if Instant::now() >= deadline {
                let error = Error::unavailable("plain counters keep leasing from it").with_scope(Scope::Name);
                return Err(error.with_fix("stop the nodes that lack its section"));
            }
            // The next try leaves them as much room as they have taken since the first.
            kept = (start + (start - plain_mark)).min(lowest_id - 1);
        }
    }

    /// For a kind whose lowest ID depends on the clock, or on a setting that nodes need not share.
    /// The node that sealed the name has checked only its own.
    pub fn require_above_plain_ids(&self, store: &dyn Store, lowest_id: u64, deadline: Instant) -> Result<()> {
        require_above(read(store, &self.mark(label::FLOOR), deadline)?.unwrap_or(0), lowest_id)
    }

    fn require_same(&self, stored: u64) -> Result<()> {
        if stored == self.value { Ok(()) } else { Err(differs(stored, agreed_kind(self.value))) }
    }

    fn mark(&self, label: &str) -> String {
        own_mark(&self.sequence, label)
    }
}

fn read(store: &dyn Store, mark: &str, deadline: Instant) -> Result<Option<u64>> {
    match store.claim(&read_of(mark), deadline) {
        Err(error) if error.kind() == ErrorKind::UnknownSequence => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn require_above(plain_mark: u64, lowest_id: u64) -> Result<()> {
    if plain_mark < lowest_id.max(1) {
        return Ok(());
    }
    let cause =
        format!("it has leased IDs up to {plain_mark} as a plain counter, and these settings could repeat them");
    Err(refusal(cause, "use a new name, or settings whose IDs all lie above that, such as a higher start"))
}

fn differs(stored: u64, ours: Option<Agreed>) -> Error {
    let describe = |kind| match kind {
        Agreed::Time => ("kind=time", "bits, epoch or tick"),
        Agreed::Scrambled => ("kind=scrambled", "key, start, max_id, increment or offset"),
        Agreed::Reset => ("a reset", "reset, zone or format"),
    };
    let (theirs, keys) = agreed_kind(stored).map_or(("a kind of a later version", ""), describe);
    let cause = match ours.map(|ours| describe(ours).0) {
        Some(ours) if ours == theirs => format!("this node's {keys} differs from that of its first lease"),
        ours => format!("its first lease had {theirs}, but this node has {}", ours.unwrap_or("a plain counter")),
    };
    refusal(format!("{cause}, so IDs could repeat"), "give every node the same section for it, or use a new name")
}

fn refusal(cause: String, fix: &str) -> Error {
    Error::config(cause).with_scope(Scope::Name).with_fix(fix)
}
