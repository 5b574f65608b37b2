//! `/readyz` and `/metrics`. Their work grows with the number of sequences, so it is done off the server's thread.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyper::StatusCode;
use idgen::{Level, Result, Store};
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;

use super::Server;
use super::answer::{self, Answer, Failure};
use super::request::Request;

/// Anybody may ask, and must not be able to load the stores that way.
const VERDICT_LASTS: Duration = Duration::from_secs(1);

pub struct Readiness {
    store: Arc<dyn Store>,
    last: Mutex<Option<(Instant, Result<()>)>>,
}

#[derive(Default)]
pub struct Traffic {
    pub connections: Cell<usize>,
    answers: RefCell<BTreeMap<u16, u64>>,
}

impl Readiness {
    pub fn new(store: Box<dyn Store>) -> Self {
        Self { store: store.into(), last: Mutex::default() }
    }
}

impl Traffic {
    pub fn count(&self, status: StatusCode) {
        *self.answers.borrow_mut().entry(status.as_u16()).or_default() += 1;
    }
}

/// A server that holds IDs is ready even while its stores are down. Otherwise an outage would take all servers
/// out at once, with their buffers full.
pub async fn readiness(server: &Server) -> Result<Answer, Failure> {
    let mut last = server.readiness.last.lock().await;
    if last.as_ref().is_none_or(|(at, _)| at.elapsed() >= VERDICT_LASTS) {
        let (generator, store, timeout) =
            (server.generator.clone(), server.readiness.store.clone(), server.settings.timeout);
        let judge = move || {
            let holds_ids = generator.stats()?.sequences.iter().any(|sequence| sequence.live + sequence.standby > 0);
            if holds_ids { Ok(()) } else { store.probe(Instant::now() + timeout) }
        };
        let verdict = spawn_blocking(judge).await.expect("no store panics");
        match (last.as_ref().is_none_or(|(_, before)| before.is_ok()), &verdict) {
            (true, Err(error)) => server.log.say(Level::Error, format_args!("not ready, with no ID in hand: {error}")),
            (false, Ok(())) => server.log.say(Level::Info, "ready again"),
            _ => {}
        }
        *last = Some((Instant::now(), verdict));
    }
    if last.as_ref().is_some_and(|(_, verdict)| verdict.is_ok()) {
        return Ok(answer::text("ready\n".to_owned(), None));
    }
    // This route needs no token, so it names no store.
    let cause = "the server holds no ID, and too few of its stores answer";
    Err(Failure::new(StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE", cause, "see the server's log"))
}

pub async fn metrics(request: &Request<'_>) -> Result<Answer, Failure> {
    request.require_token_for("/metrics", None)?;
    let (generator, traffic) = (request.server.generator.clone(), &request.server.traffic);
    let mut text =
        spawn_blocking(move || generator.stats().map(|stats| stats.to_prometheus())).await.expect("it only formats")?;
    text += "# HELP idgen_http_connections Clients that are connected.\n# TYPE idgen_http_connections gauge\n";
    text += &format!("idgen_http_connections {}\n", traffic.connections.get());
    text += "# HELP idgen_http_answers_total Answers, by their status.\n# TYPE idgen_http_answers_total counter\n";
    for (status, count) in traffic.answers.borrow().iter() {
        text += &format!("idgen_http_answers_total{{status=\"{status}\"}} {count}\n");
    }
    Ok(answer::text(text, None))
}
