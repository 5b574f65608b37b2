//! A simulated server, and the [`Store`] through which a node reaches it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use idgen::{Claim, Error, ErrorKind, MAX_ID, Result, Scope, Store};

use crate::world::World;

pub type Marks = BTreeMap<String, u64>;

#[derive(Default)]
pub struct Server {
    pub marks: Marks,
    backup: Marks,
    pub is_down: bool,
    pub clock_error_ms: i64,
    /// How many claims have made or moved a mark.
    pub writes: usize,
    /// How many of those have sealed one.
    pub seals: usize,
}

impl Server {
    fn claim(&mut self, claim: &Claim<'_>) -> Result<u64> {
        let held = self.marks.get(claim.name).copied();
        let mark = held.or(claim.create.then_some(0)).ok_or(Error::new(ErrorKind::UnknownSequence, "missing"))?;
        let lease = claim.lease_from(mark);
        if held != Some(lease.end) {
            self.marks.insert(claim.name.to_owned(), lease.end);
            self.writes += 1;
            self.seals += usize::from(lease.end == MAX_ID);
        }
        Ok(lease.start)
    }

    /// Says what it did.
    pub fn forget_or_back_up(&mut self, random: &mut fastrand::Rng) -> String {
        match random.u8(..9) {
            0..3 => {
                self.backup = self.marks.clone();
                "is backed up".to_owned()
            }
            3..6 => {
                self.marks = self.backup.clone();
                "is restored".to_owned()
            }
            6 => {
                self.marks.clear();
                "is emptied".to_owned()
            }
            _ => {
                let evicted = random.choice(self.marks.keys()).cloned().unwrap_or_default();
                self.marks.remove(&evicted);
                format!("evicts {evicted:?}")
            }
        }
    }
}

/// A claim that owns its name, so that it can arrive after its sender has gone.
struct Sent(String, Claim<'static>);

impl Sent {
    fn new(claim: &Claim<'_>) -> Self {
        let mut numbers = Claim::new("", claim.floor, claim.count);
        (numbers.least, numbers.max_id, numbers.create) = (claim.least, claim.max_id, claim.create);
        Self(claim.name.to_owned(), numbers)
    }

    fn arrive(&self, server: &mut Server) -> Result<u64> {
        let mut claim = self.1;
        claim.name = &self.0;
        server.claim(&claim)
    }

    fn describe(&self) -> String {
        let Self(name, Claim { floor, count, least, max_id, create, .. }) = self;
        match (floor, count, create) {
            (0, 0, false) => format!("read {name:?}"),
            (_, 0, _) => format!("raise {name:?} to {floor}"),
            _ => format!("claim {least} to {count} of {name:?} above {floor}, up to {max_id}"),
        }
    }
}

/// A server behind the simulated network.
pub struct Remote(pub Arc<World>, pub usize);

impl Remote {
    /// Half of the batches go in two requests, so that other nodes and faults can come between them.
    fn batch(&self, claims: &[Claim<'_>]) -> Result<Vec<Result<Option<u64>>>> {
        let cut = self.0.await_turn().random.usize(..=2 * claims.len()).min(claims.len());
        let mut answers = Vec::new();
        for part in [&claims[..cut], &claims[cut..]].into_iter().filter(|part| !part.is_empty()) {
            let sent: Vec<Sent> = part.iter().map(Sent::new).collect();
            let what = sent.iter().map(Sent::describe).collect::<Vec<_>>().join(", ");
            let arrive =
                move |server: &mut Server| Ok(Vec::from_iter(sent.iter().map(|each| each.arrive(server).ok())));
            match self.0.call(self.1, what, arrive) {
                Ok(marks) => answers.extend(marks.into_iter().map(Ok)),
                Err(error) if error.scope() == Scope::Name => answers.extend(vec![Err(error); part.len()]),
                Err(error) => return Err(error),
            }
        }
        Ok(answers)
    }
}

impl Store for Remote {
    fn claim(&self, claim: &Claim<'_>, _: Instant) -> Result<u64> {
        let sent = Sent::new(claim);
        self.0.call(self.1, sent.describe(), move |server| sent.arrive(server))
    }

    fn read_each(&self, claims: &[Claim<'_>], _: Instant) -> Result<Vec<Result<Option<u64>>>> {
        assert!(claims.iter().all(|claim| (claim.floor, claim.count, claim.create) == (0, 0, false)), "{claims:?}");
        self.batch(claims)
    }

    fn raise_each(&self, claims: &[Claim<'_>], _: Instant) -> Result<Vec<Result<()>>> {
        assert!(claims.iter().all(|claim| claim.count == 0 && claim.create), "{claims:?}");
        Ok(self.batch(claims)?.into_iter().map(|raised| raised.map(drop)).collect())
    }

    fn unix_ms(&self, _: Instant) -> Result<Option<u64>> {
        let error_ms = self.0.call(self.1, "clock error".to_owned(), |server| Ok(server.clock_error_ms))?;
        Ok(Some(self.0.state().unix_ms.saturating_add_signed(error_ms)))
    }

    fn probe(&self, _: Instant) -> Result<()> {
        self.0.call(self.1, "probe".to_owned(), |_| Ok(()))
    }
}
