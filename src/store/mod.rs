//! Where marks are kept: the [`Store`] trait, and the table of built-in stores.

mod agreement;
mod escape;
mod file;
mod memory;
mod mysql;
mod net;
mod pool;
mod redis;
mod secrets;
#[cfg(feature = "zookeeper")]
mod zookeeper;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

pub use agreement::{Agreement, WithLedger};
pub(crate) use agreement::{Quorum, mirror_roles};
pub(crate) use memory::Memory;

use crate::config::{self, Url};
use crate::error::{Error, ErrorKind, Result, Scope};
use crate::lease::Claim;
use crate::observe::Health;

/// Keeps one mark per name, the last ID leased. Only [`Store::claim`] is required.
///
/// A generator calls its store on its own threads, several at once. A forked child inherits the
/// store as it is, so a store of your own must see to its connections and locks there.
pub trait Store: Send + Sync {
    /// Atomically raises the mark to the end of `claim.lease_from(mark)`, durably, and returns that
    /// lease's `start`. Gives up by `deadline`.
    ///
    /// An error is always safe, even if the mark did move. `Unavailable` is retried for as long as
    /// callers wait; any other kind reaches them at once. The error's [`Scope`](crate::Scope) says
    /// whether other sequences should hold back too.
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64>;

    /// [`Store::claim`], for a store that may have a warning to pass on. A generator calls this one.
    fn grant(&self, claim: &Claim<'_>, deadline: Instant) -> Result<Grant> {
        self.claim(claim, deadline).map(|start| Grant::new(start, None))
    }

    /// Gives the marks that the claims name, or `None` for one that is missing, and moves none. The
    /// claims are [`Claim::read`]s, and a name may come twice. A store should answer many in one request.
    ///
    /// No answer may be older than the call, so a replica must not give one. A failure with the scope
    /// `Name` goes into that mark's place, and any other fails the whole call.
    fn read_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<Option<u64>>>> {
        let unless_missing = |read: Result<u64>| match read {
            Err(error) if error.kind() == ErrorKind::UnknownSequence => Ok(None),
            read => read.map(Some),
        };
        one_by_one(claims, |claim| unless_missing(self.claim(claim, deadline)))
    }

    /// Carries out each claim as [`Store::claim`] does: it raises the mark durably, and creates it if it is
    /// missing. The claims have different names. Each one either asks for no IDs, and so only raises the mark
    /// to its floor, or writes a value once, as for a fingerprint. A store should take many in one request.
    ///
    /// Failures are reported as by [`Store::read_each`]. Some marks may have been raised even if the call
    /// fails.
    fn raise_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<()>>> {
        one_by_one(claims, |claim| self.claim(claim, deadline).map(drop))
    }

    /// The time on the store's own clock, in milliseconds since 1970, if it has one that may be read.
    /// `kind=time` uses it to notice that a host's clock is far off. It also keeps a host whose clock is behind
    /// from recording too early a time for a seal.
    fn unix_ms(&self, _deadline: Instant) -> Result<Option<u64>> {
        Ok(None)
    }

    /// For a test's store: the time, in milliseconds since 1970, at which the generator's clock stands still.
    fn fixed_time(&self) -> Option<u64> {
        None
    }

    /// For a test's store: whether every run is to give the same IDs. The generator then uses no random numbers
    /// for slots, counts and UUIDs.
    fn is_repeatable(&self) -> bool {
        false
    }

    /// Checks that the store can be reached, and moves no mark.
    fn probe(&self, _deadline: Instant) -> Result<()> {
        Ok(())
    }

    /// Names the store in messages, without credentials.
    fn describe(&self) -> String {
        "a custom store".to_owned()
    }

    /// Whether its marks are the counters of another program, which may lease from them too.
    fn is_shared(&self) -> bool {
        false
    }

    /// Whether it keeps its marks through a restart or failover, as a ledger must.
    fn is_durable(&self) -> bool {
        true
    }

    /// Every mark, or why what is stored under a name is not one.
    fn marks(&self, _deadline: Instant) -> Result<Marks> {
        Err(Error::invalid("this store cannot list its marks"))
    }

    /// Tries what the first draw of a new sequence does, and looks for settings that put IDs at risk.
    /// It moves no mark and leaves nothing behind.
    fn inspect(&self, deadline: Instant) -> Result<Vec<Risk>> {
        self.probe(deadline).map(|()| Vec::new())
    }

    /// Called by the periodic check, about once a second. Idle connections are closed here.
    fn maintain(&self, _deadline: Instant) {}

    /// The faults that the store has survived without failing a claim. Must not wait.
    fn health(&self) -> Health {
        Health::default()
    }

    /// Drops idle connections, at `discard` and `close`. Must not wait.
    fn disconnect(&self) {}
}

/// The answer to a claim that succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grant {
    /// Where the lease starts.
    pub start: u64,
    /// Something that did not fail the claim, but that the listener should hear of.
    pub warning: Option<Error>,
    /// How many IDs the claim took and had to leave unused, because other nodes' claims overtook it in some
    /// store.
    pub skipped: u64,
}

impl Grant {
    /// Makes a grant.
    pub fn new(start: u64, warning: Option<Error>) -> Self {
        Self { start, warning, skipped: 0 }
    }
}

/// The marks of a store, by name.
pub type Marks = BTreeMap<String, Result<u64>>;

/// Something about a store that puts IDs at risk.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Risk {
    /// What it can lead to.
    pub harm: Harm,
    /// What is wrong.
    pub problem: String,
    /// What to do about it.
    pub mend: String,
}

/// What a [`Risk`] can lead to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Harm {
    /// The store may forget a mark, and so repeat IDs unless a ledger or a mirror has it too.
    LostMarks,
    /// Claims fail.
    FailedClaims,
    /// Perhaps nothing: the set-up is sound or not, depending on something that cannot be seen from
    /// here. `idgen check` shows it as a warning.
    Possible,
}

impl Risk {
    /// Makes a risk.
    pub fn new(harm: Harm, problem: impl Into<String>, mend: impl Into<String>) -> Self {
        Self { harm, problem: problem.into(), mend: mend.into() }
    }

    /// The risk that a failed trial claim shows.
    pub(crate) fn of_failed_trial(what: &str, error: &Error, usual_fix: &str) -> Self {
        Self::new(Harm::FailedClaims, format!("{what}: {}", error.cause()), error.fix().unwrap_or(usual_fix))
    }
}

/// Checks a URL and makes its store, which connects on first use.
type Open = fn(&Url) -> Result<Box<dyn Store>>;

const SCHEMES: &[(&str, Open)] = &[
    ("file", file::open),
    ("memory", memory::open),
    ("redis", redis::open),
    ("rediss", redis::open),
    ("redis+unix", redis::open),
    ("redis+sentinel", redis::open),
    ("rediss+sentinel", redis::open),
    ("redis+cluster", redis::open),
    ("rediss+cluster", redis::open),
    ("mysql", mysql::open),
    #[cfg(feature = "zookeeper")]
    ("zk", zookeeper::open),
    #[cfg(not(feature = "zookeeper"))]
    ("zk", |_| Err(Error::config("this build has no ZooKeeper store; build with the cargo feature \"zookeeper\""))),
];

pub(crate) fn open(url: &Url) -> Result<Box<dyn Store>> {
    if let Some(doubt) =
        url.doubt_about_path.as_ref().filter(|_| url.scheme != "file" || !Path::new(&url.path).is_dir())
    {
        return Err(doubt.clone());
    }
    match SCHEMES.iter().find(|(scheme, _)| *scheme == url.scheme) {
        Some((_, open)) => open(url),
        None => Err(config::unknown(
            "URL scheme",
            &url.scheme,
            &SCHEMES.iter().map(|(scheme, _)| *scheme).collect::<Vec<_>>(),
        )),
    }
}

/// Runs a batch one claim at a time.
fn one_by_one<T>(claims: &[Claim<'_>], mut ask: impl FnMut(&Claim<'_>) -> Result<T>) -> Result<Vec<Result<T>>> {
    claims.iter().map(|claim| one_of_a_batch(ask(claim))).collect()
}

/// A failure with the scope `Name` is that claim's result, and any other failure ends the batch.
fn one_of_a_batch<T>(outcome: Result<T>) -> Result<Result<T>> {
    match outcome {
        Err(error) if error.scope() != Scope::Name => Err(error),
        outcome => Ok(outcome),
    }
}

fn unknown_sequence() -> Error {
    Error::new(ErrorKind::UnknownSequence, "no such sequence, and create=false")
        .with_fix("check the name, or create it with advance")
}

fn corrupt(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Corrupt, what).with_fix(
        "remove it, and run idgen repair if another store has the mark; if none has, advance the sequence above \
             every ID in use before anything draws from it",
    )
}
