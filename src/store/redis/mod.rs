//! Redis: each mark is a decimal string at the key `<prefix><name>`.

mod connection;
mod routing;

use std::time::Instant;

use redis::{Cmd, InfoDict, cmd};

use super::{Harm, Marks, Risk, Store, unknown_sequence};
use crate::config::Url;
use crate::error::{Error, ErrorKind, Result};
use crate::lease::{Claim, MAX_ID};
use connection::{Connection, decode, not_a_mark};
use routing::Router;

/// Sent whole each time: it is short, and a server can then never have forgotten it.
const CLAIM: &str = include_str!("claim.lua");
/// Tries each command of a claim, and changes nothing: the key is never a sequence's.
const TRIAL: &str =
    "redis.call('GET', KEYS[1]) redis.call('SET', KEYS[1], '0', 'PX', 1) return redis.call('INCRBY', KEYS[1], 0)";

struct Redis {
    router: Router,
    prefix: String,
    label: String,
}

pub fn open(url: &Url) -> Result<Box<dyn Store>> {
    let prefix = url.parameter("prefix").unwrap_or("idgen:").to_owned();
    Ok(Box::new(Redis { router: Router::new(url)?, prefix, label: url.to_string() }))
}

impl Redis {
    fn script(&self, script: &str, name: &str) -> Cmd {
        let mut command = cmd("EVAL");
        command.arg(script).arg(1).arg(format!("{}{name}", self.prefix));
        command
    }

    fn on_each_primary(&self, deadline: Instant, mut work: impl FnMut(&mut Connection) -> Result<()>) -> Result<()> {
        let visited = self
            .router
            .primaries(deadline)
            .and_then(|nodes| nodes.iter().try_for_each(|node| self.router.on(node, deadline, &mut work)));
        visited.map_err(|error| error.at(&self.label))
    }

    fn read_marks(&self, connection: &mut Connection, marks: &mut Marks, deadline: Instant) -> Result<()> {
        let pattern: String = self.prefix.chars().flat_map(|c| ['\\', c]).chain(['*']).collect();
        let mut position = 0u64;
        loop {
            let keys: Vec<Vec<u8>>;
            (position, keys) = connection
                .query(cmd("SCAN").arg(position).arg("MATCH").arg(&pattern).arg("COUNT").arg(1000), deadline)?;
            for key in keys {
                let Some(name) = key.get(self.prefix.len()..).and_then(|name| crate::name::validate(name).ok()) else {
                    continue;
                };
                match decode::<Option<Vec<u8>>>(connection.send(cmd("GET").arg(&key), deadline)?).transpose() {
                    Some(Err(error)) if error.kind() != ErrorKind::Corrupt => return Err(error),
                    // Without a prefix, keys that hold no mark are other programs' data.
                    Some(text) => match text.and_then(|text| mark_in(&text)) {
                        Err(_) if self.prefix.is_empty() => {}
                        mark => drop(marks.insert(name.to_owned(), mark)),
                    },
                    None => {}
                }
            }
            if position == 0 {
                return Ok(());
            }
        }
    }
}

impl Store for Redis {
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        let count = claim.count.min(claim.max_id);
        let mut command = self.script(CLAIM, claim.name);
        command.arg(claim.floor).arg(count).arg(claim.max_id).arg(claim.max_id - count);
        command.arg(claim.first_start_that_fails()).arg(u8::from(claim.create));
        let start = self.router.query::<Option<Vec<u8>>>(&command, deadline);
        start.and_then(|start| mark_in(&start.ok_or_else(unknown_sequence)?)).map_err(|error| error.at(&self.label))
    }

    /// A script, so that a server that could run no claim is found out.
    fn probe(&self, deadline: Instant) -> Result<()> {
        self.router.query::<()>(cmd("EVAL").arg("return 1").arg(0), deadline).map_err(|error| error.at(&self.label))?;
        self.router.discover(deadline);
        Ok(())
    }

    fn describe(&self) -> String {
        self.label.clone()
    }

    fn is_durable(&self) -> bool {
        false
    }

    fn marks(&self, deadline: Instant) -> Result<Marks> {
        let mut marks = Marks::new();
        self.on_each_primary(deadline, |connection| self.read_marks(connection, &mut marks, deadline))?;
        Ok(marks)
    }

    fn inspect(&self, deadline: Instant) -> Result<Vec<Risk>> {
        self.probe(deadline)?;
        let mut risks = Vec::new();
        if let Err(error) = self.router.query::<()>(&self.script(TRIAL, "\u{1}trial"), deadline) {
            risks.push(Risk::new(
                Harm::FailedClaims,
                format!("it takes no writes: {error}"),
                "use a primary with free memory, and allow EVAL, GET, SET and INCRBY on the prefix",
            ));
        }
        self.on_each_primary(deadline, |connection| {
            let info = decode::<InfoDict>(connection.send(cmd("INFO").arg("memory"), deadline)?).ok();
            let setting = |name| info.as_ref().and_then(|info| info.get::<String>(name));
            if let Some(policy) = setting("maxmemory_policy").filter(|policy| policy.starts_with("allkeys")) {
                let problem = format!("maxmemory-policy is {policy}, which can evict marks");
                risks.push(Risk::new(Harm::LostMarks, problem, "set it to noeviction or a volatile-* policy"));
            }
            Ok(())
        })?;
        risks.dedup();
        Ok(risks)
    }

    fn maintain(&self, _deadline: Instant) {
        self.router.trim();
    }

    fn disconnect(&self) {
        self.router.disconnect();
    }
}

fn mark_in(text: &[u8]) -> Result<u64, Error> {
    let mark =
        str::from_utf8(text).ok().and_then(|text| text.parse::<u64>().ok().filter(|mark| mark.to_string() == text));
    mark.filter(|&mark| mark <= MAX_ID).ok_or_else(not_a_mark)
}
