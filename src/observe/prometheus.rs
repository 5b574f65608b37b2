//! The statistics in Prometheus's text format.

use super::{SequenceStats, Stats, StoreHealth};

/// A family's name after `idgen_`, its help, and its value. Names that end in `_total` are counters.
type Family<T> = (&'static str, &'static str, fn(&T) -> Option<f64>);

const PER_SEQUENCE: &[Family<SequenceStats>] = &[
    ("ids_issued_total", "IDs handed to callers and cursors.", |s| Some(s.issued as f64)),
    ("ids_skipped_total", "IDs given up for crossed claims, strict callers that left, or shards.", |s| {
        Some(s.skipped as f64)
    }),
    ("ids_buffered", "IDs left in the live and standby buffers.", |s| Some((s.live + s.standby) as f64)),
    ("ids_left", "IDs between the last known mark and max_id.", |s| s.range_left.map(|left| left as f64)),
    ("runway_seconds", "How long the buffers last at the measured rate.", |s| {
        Some(s.runway_seconds.unwrap_or(f64::INFINITY))
    }),
    ("step_ids", "Size of the last lease.", |s| Some(s.step as f64)),
    ("waiting_callers", "Callers that are waiting for a lease.", |s| Some(s.waiting as f64)),
    ("stalls_total", "Draws that had to wait for a lease.", |s| Some(s.stalls as f64)),
    ("stall_seconds_total", "Time that draws spent waiting.", |s| Some(s.stall_seconds)),
    ("leases_total", "Claims that succeeded.", |s| Some(s.leases as f64)),
    ("lease_seconds_total", "Time spent in claims that succeeded.", |s| Some(s.lease_seconds)),
    ("lease_failures_total", "Claims that failed.", |s| Some(s.lease_failures as f64)),
];

const PER_STORE: &[Family<StoreHealth>] = &[
    ("store_up", "1 if the store answered the last time that it was asked.", |s| Some(s.up.into())),
    ("store_behind_marks", "Marks that the store has missed and has yet to be handed.", |s| Some(s.behind as f64)),
];

const PER_GENERATOR: &[Family<Stats>] = &[
    ("store_down", "1 while a mirrored store or a ledger's front store is skipped.", |s| {
        Some(s.health.store_down.is_some().into())
    }),
    ("store_failures_total", "Failed calls to mirrored stores or to a ledger's front store.", |s| {
        Some(s.health.store_failures as f64)
    }),
    ("repairs_total", "Times that such a store was found behind, and was raised.", |s| Some(s.health.repairs as f64)),
    ("events_queued", "Events that wait for a thread.", |s| Some(s.executor.queued.len() as f64)),
    ("events_running", "Events under way.", |s| Some(s.executor.running.len() as f64)),
];

impl Stats {
    /// The statistics in Prometheus's text format, version 0.0.4.
    pub fn to_prometheus(&self) -> String {
        let of_sequence = |sequence: &SequenceStats| self.labels(&[("sequence", &sequence.name)]);
        let of_store = |store: &StoreHealth| self.labels(&[("role", &store.role), ("store", &store.store)]);
        render(PER_SEQUENCE, &Vec::from_iter(self.sequences.iter().map(|each| (of_sequence(each), each))))
            + &render(PER_STORE, &Vec::from_iter(self.health.stores.iter().map(|each| (of_store(each), each))))
            + &render(PER_GENERATOR, &[(self.labels(&[]), self)])
    }

    fn labels(&self, own: &[(&str, &str)]) -> String {
        let own = own.iter().map(|(label, value)| format!("{label}={}", quoted(value)));
        let all = Vec::from_iter(own.chain(self.pid_label.map(|pid| format!("pid=\"{pid}\""))));
        if all.is_empty() { String::new() } else { format!("{{{}}}", all.join(",")) }
    }
}

fn quoted(label: &str) -> String {
    format!("\"{}\"", label.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}

fn render<T>(families: &[Family<T>], rows: &[(String, &T)]) -> String {
    let mut text = String::new();
    for (name, help, read) in families {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        text += &format!("# HELP idgen_{name} {help}\n# TYPE idgen_{name} {kind}\n");
        for (labels, row) in rows {
            match read(row) {
                Some(f64::INFINITY) => text += &format!("idgen_{name}{labels} +Inf\n"),
                Some(value) => text += &format!("idgen_{name}{labels} {value}\n"),
                None => {}
            }
        }
    }
    text
}
