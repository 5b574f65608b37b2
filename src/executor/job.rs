//! One submitted event, and the steps that every event goes through.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::{Dispatch, Span, dispatcher};

use super::event::Pool;
use super::{Event, EventType, Handler, ListenerSlot, Phase};
use crate::panics;
use crate::stats::EventStats;

#[derive(Clone)]
pub struct Job {
    pub event_type: EventType,
    pub number: u64,
    pub submitted: Instant,
    handler: Arc<dyn Handler>,
    submitter: (Dispatch, Span),
}

impl Job {
    pub fn new(event_type: EventType, number: u64, handler: Arc<dyn Handler>) -> Self {
        let submitter = (dispatcher::get_default(Dispatch::clone), Span::current());
        Self { event_type, number, submitted: Instant::now(), handler, submitter }
    }

    pub fn pool(&self) -> Pool {
        if self.handler.may_hang() { Pool::Hanging } else { self.event_type.pool() }
    }

    /// Where it stands in its pool's queue: by priority, then first in, first out.
    pub fn rank(&self) -> (u8, u64) {
        (self.event_type.priority(), self.number)
    }

    /// Runs the work in its span, between the two calls of the listener.
    pub fn run(&self, listener: &ListenerSlot) {
        let (dispatch, parent) = &self.submitter;
        dispatcher::with_default(dispatch, || {
            let (event_type, name, number) = (self.event_type, self.handler.name(), self.number);
            let _span = tracing::debug_span!(parent: parent, "idgen_event", ?event_type, name, number).entered();
            let queued = self.submitted.elapsed();
            let before = Event {
                event_type,
                phase: Phase::Before,
                name,
                number,
                queued,
                duration: Duration::ZERO,
                error: None,
                warning: None,
            };
            listener.tell(&before);

            let began = Instant::now();
            let outcome = panics::contain(|| self.handler.process());
            if let Err(error) = &outcome {
                tracing::warn!(%error, "event failed");
                let _ = panics::contain(|| {
                    self.handler.on_failure(error);
                    Ok(())
                });
            }

            let (error, warning) = (outcome.as_ref().err(), outcome.as_ref().ok().and_then(Option::as_ref));
            listener.tell(&Event { phase: Phase::After, duration: began.elapsed(), error, warning, ..before });
        });
    }

    pub fn stats(&self) -> EventStats {
        EventStats {
            event_type: self.event_type,
            name: self.handler.name().to_owned(),
            number: self.number,
            pool: self.pool().name(),
            age_seconds: self.submitted.elapsed().as_secs_f64(),
        }
    }
}
