//! Decides which names count towards a generator's `max_sequences`. A name that is registered stays registered.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use super::name_table::NameTable;
use crate::error::{Error, ErrorKind, Result};
use crate::observe::SequenceStats;
use crate::os::PerProcess;
use crate::os::sync::{Mutex, MutexGuard, lock};
use crate::sequence::{Context, Sequence};
use crate::{kind, name};

/// A name that has been drawn from, but has not yet given an ID. It may be a typo, or a name that the store
/// refuses. So when the generator is full, candidates that nobody waits for are dropped.
struct Candidate {
    sequence: Sequence,
    callers: usize,
}

type Candidates = HashMap<Box<str>, Candidate>;

pub struct Admission {
    pub names: NameTable,
    /// Its lock also lets one thread at a time add to `names`.
    candidates: PerProcess<Mutex<Candidates>>,
}

impl Admission {
    pub fn new() -> Self {
        Self { names: NameTable::new(), candidates: PerProcess::default() }
    }

    /// Finds or registers the sequence.
    pub fn open(&self, context: &Arc<Context>, name: &[u8]) -> Result<&Sequence> {
        context.ensure_open()?;
        if let Some(sequence) = self.names.get(name) {
            return Ok(sequence);
        }
        let name = name::validate(name)?;
        let mut candidates = self.lock();
        if let Some(sequence) = self.names.get(name.as_bytes()) {
            return Ok(sequence);
        }
        let sequence = self.candidate(context, name, &mut candidates)?.sequence.clone();
        candidates.remove(name);
        Ok(self.names.insert(sequence))
    }

    /// Draws from a name that the caller did not find in `names`, and registers it if the store accepts it.
    pub fn first_draw<T>(
        &self,
        context: &Arc<Context>,
        name: &[u8],
        draw: impl FnOnce(&Sequence) -> Result<T>,
    ) -> Result<T> {
        let sequence = self.begin_draw(context, name)?;
        let drawn = draw(&sequence);
        self.end_draw(&sequence, drawn.as_ref().err().map(Error::kind));
        drawn
    }

    /// Gives the sequence of a name that the caller did not find in `names`. As a candidate, it is not dropped
    /// before [`Admission::end_draw`].
    pub fn begin_draw(&self, context: &Arc<Context>, name: &[u8]) -> Result<Sequence> {
        context.ensure_open()?;
        let name = name::validate(name)?;
        let mut candidates = self.lock();
        if let Some(sequence) = self.names.get(name.as_bytes()) {
            return Ok(sequence.clone());
        }
        let candidate = self.candidate(context, name, &mut candidates)?;
        candidate.callers += 1;
        Ok(candidate.sequence.clone())
    }

    pub fn end_draw(&self, sequence: &Sequence, failure: Option<ErrorKind>) {
        let (name, mut candidates) = (sequence.name(), self.lock());
        // It is gone if another caller has registered it meanwhile.
        let Some(candidate) = candidates.get_mut(name) else { return };
        candidate.callers -= 1;
        match failure {
            None | Some(ErrorKind::Exhausted) => {
                candidates.remove(name);
                self.names.insert(sequence.clone());
            }
            Some(ErrorKind::UnknownSequence) if candidate.callers == 0 => drop(candidates.remove(name)),
            Some(ErrorKind::Unavailable) if !sequence.profile().leasing.create => sequence.rest(),
            // The candidate stays while there is room. It remembers the failure, so its retries burn no IDs.
            Some(_) => {}
        }
    }

    /// The registered sequences, and the candidates that are `wanted`. Some may come twice.
    pub fn sequences(&self, wanted: impl Fn(&Sequence) -> bool) -> impl Iterator<Item = Sequence> {
        let candidates = self.lock().values().map(|each| each.sequence.clone()).filter(wanted).collect::<Vec<_>>();
        candidates.into_iter().chain(self.names.iter().cloned())
    }

    /// The statistics of each sequence that this process has used, by name.
    pub fn stats(&self) -> Vec<SequenceStats> {
        // With `create=false`, a name that has never given an ID may be a typo, and must leave no trace.
        let known = self.sequences(|candidate| candidate.profile().leasing.create);
        let mut sequences: Vec<_> = known.filter_map(|sequence| sequence.stats()).collect();
        sequences.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        sequences.dedup_by(|a, b| a.name == b.name);
        sequences
    }

    /// Finds or makes the candidate of a name that is not registered.
    fn candidate<'a>(
        &self,
        context: &Arc<Context>,
        name: &str,
        candidates: &'a mut Candidates,
    ) -> Result<&'a mut Candidate> {
        let most = context.generator_settings.max_sequences;
        let is_full = |candidates: &Candidates| (self.names.len() + candidates.len()) as u64 >= most;
        if !candidates.contains_key(name) && is_full(candidates) {
            for (_, unwanted) in candidates.extract_if(|_, candidate| candidate.callers == 0) {
                unwanted.sequence.rest();
            }
            if is_full(candidates) {
                let cause = format!("no room for sequence {name:?}: this generator holds {most} already");
                return Err(Error::new(ErrorKind::Limit, cause).with_fix("raise max_sequences"));
            }
        }
        Ok(match candidates.entry(name.into()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Candidate { sequence: kind::open(context, name)?, callers: 0 }),
        })
    }

    fn lock(&self) -> MutexGuard<'_, Candidates> {
        lock(self.candidates.get_or_make(Mutex::default))
    }
}
