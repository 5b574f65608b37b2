//! Tries a claim on a Redis store, and looks for settings that lose marks.

use std::time::Instant;

use redis::{InfoDict, cmd};

use super::connection::Node;
use super::{Redis, TRIAL_NAME};
use crate::error::{Error, ErrorKind, Result, Scope};
use crate::lease::Claim;
use crate::store::{Harm, Risk};

/// A Cluster spreads keys by their hash, so it takes several trial keys to reach each node.
const TRIALS_PER_CLUSTER_NODE: usize = 8;
const MOST_TRIALS: usize = 256;

impl Redis {
    pub(super) fn find_risks(&self, deadline: Instant) -> Result<Vec<Risk>> {
        let primaries = self.router.primaries(deadline)?;
        let trials = if primaries.len() > 1 { MOST_TRIALS.min(primaries.len() * TRIALS_PER_CLUSTER_NODE) } else { 1 };
        let failure = (0..trials).find_map(|number| self.try_claim(number, deadline).err());
        let mut risks = Vec::from_iter(failure.map(|error| self.risk_of(&error, deadline)));
        risks.extend(primaries.iter().filter_map(|node| self.eviction_risk(node, deadline)));
        risks.dedup();
        Ok(risks)
    }

    /// Runs the real script on a trial key. The key expires in a millisecond instead of being deleted,
    /// since the ACL need not allow `DEL`.
    fn try_claim(&self, number: usize, deadline: Instant) -> Result<()> {
        let mut command = self.claim_command(&Claim::new(&format!("{TRIAL_NAME}{number}"), 0, 1));
        self.router.query(command.arg("PX").arg(1), deadline)
    }

    fn risk_of(&self, error: &Error, deadline: Instant) -> Risk {
        let is_key_refused = error.scope() == Scope::Name && error.kind() == ErrorKind::Config;
        // An ACL may list the sequences one by one, and then rightly refuses the trial's key.
        if is_key_refused && self.read_marks(deadline).is_ok_and(|marks| marks.values().any(Result::is_ok)) {
            let risk = Risk::of_failed_trial("it serves only some names", error, "allow the whole prefix");
            return Risk { harm: Harm::Possible, ..risk };
        }
        let usual_fix = "use a primary with free memory, and allow EVAL, GET, SET and INCRBY on the prefix";
        Risk::of_failed_trial("it takes no writes", error, usual_fix)
    }

    /// `None` also if the policy cannot be seen: an ACL or a proxy may keep `INFO` from us.
    fn eviction_risk(&self, node: &Node, deadline: Instant) -> Option<Risk> {
        let connections = &self.router.connections;
        let info: InfoDict =
            connections.on(node, deadline, |node| node.query(cmd("INFO").arg("memory"), deadline)).ok()?;
        let policy = info.get::<String>("maxmemory_policy").filter(|policy| policy.starts_with("allkeys"))?;
        let problem = format!("maxmemory-policy is {policy}, which can evict marks");
        Some(Risk::new(Harm::LostMarks, problem, "set it to noeviction or a volatile-* policy"))
    }
}
