//! Decides which sequences a generator holds.

use std::collections::HashMap;
use std::sync::Arc;

use crate::buffer::Buffer;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::name;
use crate::os::PerProcess;
use crate::registry::Registry;
use crate::sequence::Sequence;
use crate::sync::{Mutex, MutexGuard, lock};

/// A name that has been drawn from, but has not yet given an ID. It may be a typo, or one that the
/// store refuses, so it keeps its place among `max_sequences` only while somebody waits for it.
struct Candidate {
    sequence: Sequence,
    callers: usize,
}

type OnTrial = HashMap<Box<str>, Candidate>;

pub struct Directory {
    pub registry: Registry,
    /// Its lock is also the registry's lock for writing.
    on_trial: PerProcess<Mutex<OnTrial>>,
}

impl Directory {
    pub fn new() -> Self {
        Self { registry: Registry::new(), on_trial: PerProcess::default() }
    }

    /// Finds or registers the sequence.
    pub fn open(&self, engine: &Arc<Engine>, name: &[u8]) -> Result<&Sequence> {
        engine.ensure_open()?;
        if let Some(sequence) = self.registry.get(name) {
            return Ok(sequence);
        }
        let name = name::validate(name)?;
        let mut on_trial = self.lock();
        if let Some(sequence) = self.registry.get(name.as_bytes()) {
            return Ok(sequence);
        }
        let sequence = self.candidate(engine, name, &mut on_trial)?.sequence.clone();
        on_trial.remove(name);
        Ok(self.registry.insert(sequence))
    }

    /// Draws from a name that was not registered a moment ago, and registers it if the store has it.
    pub fn first_draw(&self, engine: &Arc<Engine>, name: &[u8]) -> Result<i64> {
        engine.ensure_open()?;
        let name = name::validate(name)?;
        let mut on_trial = self.lock();
        if let Some(sequence) = self.registry.get(name.as_bytes()) {
            drop(on_trial);
            return sequence.next();
        }
        let candidate = self.candidate(engine, name, &mut on_trial)?;
        candidate.callers += 1;
        let sequence = candidate.sequence.clone();
        drop(on_trial);

        let drawn = sequence.next();

        let mut on_trial = self.lock();
        // It is gone if another caller has registered it meanwhile.
        let Some(candidate) = on_trial.get_mut(name) else { return drawn };
        candidate.callers -= 1;
        match drawn.as_ref().map_err(Error::kind) {
            Ok(_) | Err(ErrorKind::Exhausted) => {
                on_trial.remove(name);
                self.registry.insert(sequence);
            }
            Err(ErrorKind::UnknownSequence) if candidate.callers == 0 => drop(on_trial.remove(name)),
            Err(ErrorKind::Unavailable) if !engine.settings.create => sequence.buffer().rest(),
            // The candidate stays while there is room. It remembers the failure, so its retries burn no IDs.
            Err(_) => {}
        }
        drawn
    }

    /// Every sequence, some perhaps twice.
    pub fn sequences(&self, with_candidates: bool) -> impl Iterator<Item = Sequence> {
        let candidates =
            self.lock().values().filter(|_| with_candidates).map(|each| each.sequence.clone()).collect::<Vec<_>>();
        candidates.into_iter().chain(self.registry.iter().cloned())
    }

    /// Visits every buffer of this process, perhaps twice. One that is added meanwhile starts out empty.
    pub fn for_each_buffer(&self, visit: impl Fn(&Buffer, &Sequence)) {
        for sequence in self.sequences(true) {
            sequence.if_used(|buffer| visit(buffer, &sequence));
        }
    }

    /// Finds or makes the candidate of a name that is not registered.
    fn candidate<'a>(&self, engine: &Arc<Engine>, name: &str, on_trial: &'a mut OnTrial) -> Result<&'a mut Candidate> {
        let most = engine.settings.max_sequences;
        let is_full = |on_trial: &OnTrial| (self.registry.len() + on_trial.len()) as u64 >= most;
        if !on_trial.contains_key(name) && is_full(on_trial) {
            for (_, unwanted) in on_trial.extract_if(|_, candidate| candidate.callers == 0) {
                unwanted.sequence.if_used(Buffer::rest);
            }
            if is_full(on_trial) {
                let cause = format!("no room for sequence {name:?}: this generator holds {most} already");
                return Err(Error::new(ErrorKind::Limit, cause).with_fix("raise max_sequences"));
            }
        }
        let new = || Candidate { sequence: Sequence::new(engine.clone(), name), callers: 0 };
        Ok(on_trial.entry(name.into()).or_insert_with(new))
    }

    fn lock(&self) -> MutexGuard<'_, OnTrial> {
        lock(self.on_trial.get_or_make(Mutex::default))
    }
}
