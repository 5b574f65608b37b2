//! A snapshot of what a generator holds and does. Counts are of this process alone.

use serde::Serialize;

use super::EventType;
use crate::error::Error;

/// The statistics of a generator. `idgen_stats` gives this as JSON, with the same field names.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// Where ranges are leased, without credentials.
    pub store: String,
    /// How the stores are doing.
    pub health: Health,
    /// Every sequence that this process has used, by name.
    pub sequences: Vec<SequenceStats>,
    /// The executor's threads and events.
    pub executor: ExecutorStats,
    /// The config's `timeout`, for bindings that queue callers of their own.
    pub timeout_seconds: f64,
    /// The process's ID, if the config asks for it as a label of the metrics.
    #[serde(skip)]
    pub(crate) pid_label: Option<u32>,
}

/// What this process has seen of its stores. The totals count faults that need not fail a claim: those of
/// mirrored stores, or of the front store before a ledger.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Health {
    /// Why such a store is being skipped, while one is.
    pub store_down: Option<Error>,
    /// Failed calls to such stores.
    pub store_failures: u64,
    /// Times that such a store was found behind the others, and was raised.
    pub repairs: u64,
    /// Each store, in the config's order.
    pub stores: Vec<StoreHealth>,
}

/// What this process has seen of one store. It learns from its own leases, so an idle process may not notice a fault.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StoreHealth {
    /// `store`, `ledger`, or `mirror1` to `mirror4`.
    pub role: String,
    /// Its URL, without credentials.
    pub store: String,
    /// Whether it answered the last time that it was asked.
    pub up: bool,
    /// Why it is not up.
    pub error: Option<Error>,
    /// Marks that it has missed, and that this process has yet to hand to it.
    pub behind: u64,
    /// Failed calls to it. For a lone store, the sequences count them instead.
    pub failures: u64,
    /// Times that it was found behind, and was raised.
    pub repairs: u64,
}

impl StoreHealth {
    pub(crate) fn new(role: &str, store: String, error: Option<Error>) -> Self {
        Self { role: role.to_owned(), store, up: error.is_none(), error, behind: 0, failures: 0, repairs: 0 }
    }
}

/// The statistics of one sequence.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct SequenceStats {
    /// The sequence's name.
    pub name: String,
    /// IDs handed to callers and cursors.
    pub issued: u64,
    /// IDs left in the live segment.
    pub live: u64,
    /// IDs in the standby buffer.
    pub standby: u64,
    /// The mark that this process's last claim left.
    pub mark: Option<u64>,
    /// IDs between that mark and `max_id`.
    pub range_left: Option<u64>,
    /// The size of the last lease.
    pub step: u64,
    /// IDs taken per second.
    pub rate: f64,
    /// How long the buffers last at that rate; none while the rate is zero.
    pub runway_seconds: Option<f64>,
    /// Callers that are waiting now.
    pub waiting: u64,
    /// Whether a refill is queued or running.
    pub refilling: bool,
    /// Draws that had to wait.
    pub stalls: u64,
    /// Their total wait.
    pub stall_seconds: f64,
    /// Claims that succeeded.
    pub leases: u64,
    /// Their total time.
    pub lease_seconds: f64,
    /// Claims that failed.
    pub lease_failures: u64,
    /// Whether the last claim failed.
    pub failing: bool,
    /// The last failure, also after recovery.
    pub last_error: Option<Error>,
    /// `counter`, `time` or `scrambled`.
    pub kind: &'static str,
    /// IDs that this process leased and gave up, although no claim failed: other nodes' claims crossed its own, a
    /// draw for a shard passed over them, or with `order=strict` the caller had stopped waiting.
    pub skipped: u64,
}

impl SequenceStats {
    /// Adds the figures that only ever rise.
    pub(crate) fn add_totals(&mut self, other: &Self) {
        self.issued += other.issued;
        self.skipped += other.skipped;
        self.stalls += other.stalls;
        self.stall_seconds += other.stall_seconds;
        self.leases += other.leases;
        self.lease_seconds += other.lease_seconds;
        self.lease_failures += other.lease_failures;
    }
}

/// What the executor is doing.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ExecutorStats {
    /// Its threads, in all pools.
    pub threads: u64,
    /// Events that wait for a thread, in the order that they will run in each pool.
    pub queued: Vec<EventStats>,
    /// Events under way.
    pub running: Vec<EventStats>,
}

/// A queued or running event.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EventStats {
    /// The kind of work.
    #[serde(rename = "type")]
    pub event_type: EventType,
    /// The sequence, or empty.
    pub name: String,
    /// The number that a listener sees.
    pub number: u64,
    /// The pool that runs it.
    pub pool: &'static str,
    /// Time since it was submitted.
    pub age_seconds: f64,
}

impl Stats {
    /// The statistics as one JSON object.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("statistics hold only strings, numbers and lists")
    }
}
