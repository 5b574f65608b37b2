//! A store for tests: its marks are in this process's memory, so every run starts from nothing.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use super::{Harm, Marks, Risk, Store, unknown_sequence};
use crate::config::{NOW, Url};
use crate::error::{Error, Result, Scope};
use crate::lease::Claim;
use crate::os::sync::{Mutex, lock};
use crate::os::{Clock, PerProcess};

/// Its clones share their marks.
#[derive(Clone)]
pub struct Memory {
    marks: Arc<PerProcess<Mutex<BTreeMap<String, u64>>>>,
    fixed_time: Option<u64>,
}

pub fn open(url: &Url) -> Result<Box<dyn Store>> {
    if url.has_host() || url.user.is_some() || url.password.is_some() || !url.path.trim_matches('/').is_empty() {
        return Err(Error::config("a memory: store has no host, path or name").with_fix("write just memory:"));
    }
    url.allow_parameters(&[NOW])?;
    Ok(Box::new(Memory::new(None)))
}

impl Memory {
    pub fn new(fixed_time: Option<u64>) -> Self {
        let marks = Arc::new(PerProcess::default());
        marks.get_or_make(Mutex::default);
        Self { marks, fixed_time }
    }

    /// A forked child has only a copy of the marks, so it would lease the same ranges as its parent.
    fn own_marks(&self) -> Result<&Mutex<BTreeMap<String, u64>>> {
        self.marks.get().ok_or_else(|| {
            Error::config("memory: belongs to the process that opened it, and a forked child would repeat its IDs")
                .with_scope(Scope::Store)
                .with_fix("share a folder, as in file:./ids, or open another generator in the child")
        })
    }
}

impl Store for Memory {
    fn claim(&self, claim: &Claim<'_>, _deadline: Instant) -> Result<u64> {
        let mut marks = lock(self.own_marks()?);
        let mark = marks.get(claim.name).copied().or(claim.create.then_some(0));
        let lease = claim.lease_from(mark.ok_or_else(|| unknown_sequence().at(self.describe()))?);
        marks.insert(claim.name.to_owned(), lease.end);
        Ok(lease.start)
    }

    fn unix_ms(&self, _deadline: Instant) -> Result<Option<u64>> {
        Ok(Some(self.fixed_time.unwrap_or_else(|| Clock::default().unix_ms())))
    }

    fn fixed_time(&self) -> Option<u64> {
        self.fixed_time
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn probe(&self, _deadline: Instant) -> Result<()> {
        self.own_marks().map(drop)
    }

    fn describe(&self) -> String {
        "memory:".to_owned()
    }

    fn is_durable(&self) -> bool {
        false
    }

    fn marks(&self, _deadline: Instant) -> Result<Marks> {
        Ok(lock(self.own_marks()?).iter().map(|(name, &mark)| (name.clone(), Ok(mark))).collect())
    }

    fn inspect(&self, deadline: Instant) -> Result<Vec<Risk>> {
        self.probe(deadline)?;
        let problem = "memory: keeps nothing, so every process and every run issues the same IDs";
        Ok(vec![Risk::new(Harm::LostMarks, problem, "outside tests, use mysql://, zk:// or file:")])
    }
}

impl std::fmt::Debug for Memory {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Memory").field("fixed_time", &self.fixed_time).finish_non_exhaustive()
    }
}
