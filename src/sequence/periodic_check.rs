//! The event that runs at least once a second, and checks the sequences in use and the store.

use std::sync::Weak;
use std::time::Instant;

use super::{Context, Sequence};
use crate::error::{Error, Result};
use crate::executor::Handler;
use crate::os::PerProcess;
use crate::os::sync::{Mutex, lock};

pub struct PeriodicCheck {
    /// Weak, because the context owns the check.
    context: Weak<Context>,
    /// The sequences to visit. Idle ones are not here, and so cost nothing.
    watched: PerProcess<Mutex<Vec<Sequence>>>,
}

impl PeriodicCheck {
    pub fn new(context: Weak<Context>) -> Self {
        Self { context, watched: PerProcess::default() }
    }

    /// Does nothing after `close`. A sequence owns the context, which owns this list, so one that
    /// stayed on it would never be freed.
    pub fn watch(&self, context: &Context, sequences: impl IntoIterator<Item = Sequence>) {
        let mut watched = lock(self.watched.get_or_make(Mutex::default));
        if !context.is_closed() {
            watched.extend(sequences);
        }
    }

    pub fn take_watched(&self) -> Vec<Sequence> {
        std::mem::take(&mut lock(self.watched.get_or_make(Mutex::default)))
    }
}

impl Handler for PeriodicCheck {
    fn process(&self) -> Result<Option<Error>> {
        let Some(context) = self.context.upgrade() else { return Ok(None) };
        let mut watched = self.take_watched();
        watched.retain(Sequence::check);
        self.watch(&context, watched);
        context.executor().add_threads_for_overdue_events();
        if !context.is_suspended() {
            context.store.maintain(Instant::now() + context.generator_settings.timeout / 4);
        }
        context.log.note_stores(&context);
        Ok(context.store.health().store_down)
    }
}
