//! Redis: each mark is a decimal string at the key `<prefix><name>`.

mod batch;
mod cluster;
mod connection;
mod inspect;
mod listing;
mod replies;
mod router;
mod sentinel;
mod stream;
mod url;

use std::time::Instant;

use redis::{Cmd, cmd};

use super::pool::Pool;
use super::{Marks, Risk, Store, unknown_sequence};
use crate::config::Url;
use crate::error::{Result, Scope};
use crate::lease::Claim;
use connection::Connections;
use replies::mark_in_reply;
use router::{Router, Topology};

/// The script is sent whole each time: it is short, and a server can then never have forgotten it.
const CLAIM: &str = include_str!("claim.lua");
const CLOCK: &str = include_str!("clock.lua");
/// Names the keys of probes and trials. No sequence can have it, because of its control character.
const TRIAL_NAME: &str = "\u{1}trial";

struct Redis {
    router: Router,
    prefix: String,
    /// Whether other programs take the number in a key as their next ID.
    holds_next: bool,
    label: String,
}

pub fn open(url: &Url) -> Result<Box<dyn Store>> {
    let url::Options { topology, login, prefix, holds_next } = url::read(url)?;
    let router = Router { topology, connections: Connections { pool: Pool::new(url)?, login } };
    Ok(Box::new(Redis { router, prefix, holds_next, label: url.to_string() }))
}

impl Redis {
    fn key(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    fn claim_command(&self, claim: &Claim<'_>) -> Cmd {
        let count = claim.count.min(claim.max_id);
        let mut command = cmd("EVAL");
        command.arg(CLAIM).arg(1).arg(self.key(claim.name));
        command.arg(claim.floor).arg(count).arg(claim.max_id).arg(claim.max_id - count);
        command.arg(claim.first_start_that_fails()).arg(u8::from(claim.create));
        // No other program reads the library's own marks, and a fingerprint or a slot's end must be exact.
        command.arg(if self.holds_next && !claim.role.is_own() { "next" } else { "last" });
        command
    }

    /// A script that uses no key.
    fn keyless_script(&self, script: &str, may_be_a_proxy: bool) -> Cmd {
        // A proxy needs a key to pick a server by. twemproxy also refuses a script that has no argument.
        let key = may_be_a_proxy.then(|| self.key(TRIAL_NAME));
        cmd("EVAL").arg(script).arg(usize::from(key.is_some())).arg(key).arg(0).clone()
    }

    fn may_be_a_proxy(&self) -> bool {
        matches!(self.router.topology, Topology::Lone(_))
    }
}

impl Store for Redis {
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        let start = mark_in_reply(self.router.query(&self.claim_command(claim), deadline));
        start.and_then(|start| start.ok_or_else(unknown_sequence)).map_err(|error| error.at(&self.label))
    }

    fn read_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<Option<u64>>>> {
        self.in_batches(claims, |batch| self.read_batch(batch, deadline))
    }

    fn raise_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<()>>> {
        let starts = self.in_batches(claims, |batch| self.claim_each(batch, deadline))?;
        let is_raised = |start: Option<u64>| start.map(drop).ok_or_else(|| unknown_sequence().at(&self.label));
        Ok(starts.into_iter().map(|start| start.and_then(is_raised)).collect())
    }

    /// Asks by a script, since twemproxy answers `TIME` by hanging up.
    fn unix_ms(&self, deadline: Instant) -> Result<Option<u64>> {
        let ask = |with_key| self.router.query::<Option<(u64, u64)>>(&self.keyless_script(CLOCK, with_key), deadline);
        let time = match ask(self.may_be_a_proxy()) {
            // An ACL that lists the keys one by one refuses the trial key, so the script is sent again without
            // it.
            Err(error) if error.scope() == Scope::Name => ask(false).unwrap_or(None),
            time => time.map_err(|error| error.at(&self.label))?,
        };
        Ok(time.and_then(|(seconds, micros)| seconds.checked_mul(1000)?.checked_add(micros / 1000)))
    }

    /// Runs an empty script, so that a server or user that may run none is found at `init`.
    fn probe(&self, deadline: Instant) -> Result<()> {
        match self.router.query::<()>(&self.keyless_script("return 1", self.may_be_a_proxy()), deadline) {
            Err(error) if error.scope() != Scope::Name => return Err(error.at(&self.label)),
            // A server that refuses only this key has still answered.
            _ => self.router.discover(deadline),
        }
        Ok(())
    }

    fn describe(&self) -> String {
        self.label.clone()
    }

    fn is_shared(&self) -> bool {
        self.holds_next || ["", "cosid:"].contains(&&*self.prefix)
    }

    fn is_durable(&self) -> bool {
        false
    }

    fn marks(&self, deadline: Instant) -> Result<Marks> {
        self.read_marks(deadline).map_err(|error| error.at(&self.label))
    }

    fn inspect(&self, deadline: Instant) -> Result<Vec<Risk>> {
        self.probe(deadline)?;
        self.find_risks(deadline).map_err(|error| error.at(&self.label))
    }

    fn maintain(&self, _deadline: Instant) {
        self.router.connections.pool.trim();
    }

    fn disconnect(&self) {
        self.router.connections.pool.clear();
    }
}
