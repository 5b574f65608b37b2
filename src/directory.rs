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

/// Sequences that are being drawn from by name before any store is known to have them, each with
/// its number of callers.
type OnTrial = HashMap<Box<str>, (Sequence, usize)>;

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
        let on_trial = self.lock();
        if let Some(sequence) = self.registry.get(name.as_bytes()) {
            return Ok(sequence);
        }
        let sequence = match on_trial.get(name) {
            Some((sequence, _)) => sequence.clone(),
            None => self.admit(engine, name, &on_trial)?,
        };
        Ok(self.registry.insert(sequence))
    }

    /// Draws from a name that was not registered a moment ago. With `create=false` it is registered
    /// only once it has given an ID, so that mistyped names cannot use up `max_sequences`.
    pub fn first_draw(&self, engine: &Arc<Engine>, name: &[u8]) -> Result<i64> {
        if engine.settings.create {
            return self.open(engine, name)?.next();
        }
        engine.ensure_open()?;
        let name = name::validate(name)?;
        let mut on_trial = self.lock();
        let sequence = match (self.registry.get(name.as_bytes()), on_trial.get(name)) {
            (Some(sequence), _) | (_, Some((sequence, _))) => sequence.clone(),
            _ => self.admit(engine, name, &on_trial)?,
        };
        on_trial.entry(name.into()).or_insert((sequence.clone(), 0)).1 += 1;
        drop(on_trial);

        let drawn = sequence.next();

        let mut on_trial = self.lock();
        // A refill that is still under way would bring IDs, or is being retried, so it must be kept.
        let unknown = drawn.as_ref().is_err_and(|error| error.kind() == ErrorKind::UnknownSequence);
        if !unknown && self.registry.get(name.as_bytes()).is_none() {
            self.registry.insert(sequence);
        }
        if let Some((_, callers)) = on_trial.get_mut(name) {
            *callers -= 1;
            if *callers == 0 {
                on_trial.remove(name);
            }
        }
        drawn
    }

    /// Visits every buffer of this process, perhaps twice. One that is added meanwhile starts out empty.
    pub fn for_each_buffer(&self, visit: impl Fn(&Buffer, &Sequence)) {
        let on_trial: Vec<_> = self.lock().values().map(|(sequence, _)| sequence.clone()).collect();
        for sequence in on_trial.iter().chain(self.registry.iter()) {
            sequence.if_used(|buffer| visit(buffer, sequence));
        }
    }

    fn admit(&self, engine: &Arc<Engine>, name: &str, on_trial: &OnTrial) -> Result<Sequence> {
        let most = engine.settings.max_sequences;
        let unregistered = on_trial.keys().filter(|name| self.registry.get(name.as_bytes()).is_none()).count();
        if (self.registry.len() + unregistered) as u64 >= most {
            let message =
                format!("no room for sequence {name:?}: this generator holds {most} already; raise max_sequences");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(Sequence::new(engine.clone(), name))
    }

    fn lock(&self) -> MutexGuard<'_, OnTrial> {
        lock(self.on_trial.get_or_make(Mutex::default))
    }
}
