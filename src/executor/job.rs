//! One submitted event, and the steps that every event goes through.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::{Dispatch, Span, dispatcher};

use super::{Lane, ListenerSlot};
use crate::error::{Error, Result};
use crate::observe::{Event, EventStats, Phase};
use crate::os::panics;

/// Supplies the work of an event; the executor does the rest.
pub trait Handler: Send + Sync {
    /// What the event is about, for the listener and the statistics.
    fn name(&self) -> &str {
        ""
    }

    /// Whether the listener hears of the event.
    fn is_announced(&self) -> bool {
        true
    }

    /// Does the work, and may return a warning.
    fn process(&self) -> Result<Option<Error>>;

    /// Called when `process` failed or panicked.
    fn on_failure(&self, _error: &Error) {}
}

#[derive(Clone)]
pub struct Job {
    pub lane: Lane,
    pub number: u64,
    pub submitted: Instant,
    handler: Arc<dyn Handler>,
    /// The tracing subscriber and span of the thread that submitted it.
    submitter: (Dispatch, Span),
}

impl Job {
    pub fn new(lane: Lane, number: u64, handler: Arc<dyn Handler>) -> Self {
        let submitter = (dispatcher::get_default(Dispatch::clone), Span::current());
        Self { lane, number, submitted: Instant::now(), handler, submitter }
    }

    /// Runs the work in its span, between the two calls of the listener.
    pub fn run(&self, listener: &ListenerSlot) {
        let (dispatch, parent) = &self.submitter;
        dispatcher::with_default(dispatch, || {
            let (event_type, name, number) = (self.lane.event_type, self.handler.name(), self.number);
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
            let listener = self.handler.is_announced().then_some(listener);
            listener.inspect(|listener| listener.notify(&before));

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
            let after = Event { phase: Phase::After, duration: began.elapsed(), error, warning, ..before };
            listener.inspect(|listener| listener.notify(&after));
        });
    }

    pub fn stats(&self, pool: &'static str) -> EventStats {
        EventStats {
            event_type: self.lane.event_type,
            name: self.handler.name().to_owned(),
            number: self.number,
            pool,
            age_seconds: self.submitted.elapsed().as_secs_f64(),
        }
    }
}
