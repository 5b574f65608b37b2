//! The statistics in Prometheus's text format.

use super::{SequenceStats, Stats};

/// A family's name after `idgen_`, its help, and its value. Names that end in `_total` are counters.
type Family<T> = (&'static str, &'static str, fn(&T) -> Option<f64>);

const PER_SEQUENCE: &[Family<SequenceStats>] = &[
    ("ids_issued_total", "IDs handed to callers and cursors.", |s| Some(s.issued as f64)),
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

const PER_GENERATOR: &[Family<Stats>] = &[
    ("store_down", "1 while the store in front of the ledger is skipped.", |s| {
        Some(s.health.store_down.is_some().into())
    }),
    ("store_failures_total", "Failed calls to the store in front of the ledger.", |s| {
        Some(s.health.store_failures as f64)
    }),
    ("repairs_total", "Times that the store was raised to the ledger's mark.", |s| Some(s.health.repairs as f64)),
    ("events_queued", "Events that wait for a thread.", |s| Some(s.executor.queued.len() as f64)),
    ("events_running", "Events under way.", |s| Some(s.executor.running.len() as f64)),
];

impl Stats {
    /// The statistics in Prometheus's text format, version 0.0.4.
    pub fn to_prometheus(&self) -> String {
        // Names hold no control characters, so these two are all that a label must escape.
        let label = |name: &str| format!("{{sequence=\"{}\"}}", name.replace('\\', r"\\").replace('"', "\\\""));
        let sequences: Vec<_> = self.sequences.iter().map(|sequence| (label(&sequence.name), sequence)).collect();
        render(PER_SEQUENCE, &sequences) + &render(PER_GENERATOR, &[(String::new(), self)])
    }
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
