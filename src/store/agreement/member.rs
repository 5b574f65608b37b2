//! One store among several, with what this process knows of it: whether it is down, and what it missed.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};
use std::time::{Duration, Instant};

use crate::error::{Error, ErrorKind, Result, Scope};
use crate::lease::{Claim, Role};
use crate::observe::StoreHealth;
use crate::os::PerProcess;
use crate::os::sync::{Mutex, MutexGuard, lock};
use crate::store::{Grant, Store};

const LONGEST_PAUSE_AFTER_SILENCE: Duration = Duration::from_secs(30);

pub struct Member {
    pub role: String,
    pub store: Box<dyn Store>,
    state: PerProcess<Mutex<State>>,
}

#[derive(Default)]
struct State {
    down: Option<Error>,
    answered_at: Option<Instant>,
    /// When the periodic check first found the store silent, and when it last did.
    silence: Option<(Instant, Instant)>,
    /// The mark of the last request that failed. The periodic check reads it to see whether the store is back.
    failed_name: Option<(String, Role)>,
    failures: u64,
    repairs: u64,
    /// By name, the end of the latest lease that was granted without this store.
    missed: BTreeMap<String, (u64, Role)>,
    /// The name whose missed mark was sent last. Names take turns, so that one locked row cannot hold up the
    /// rest.
    last_handed: String,
    /// By name, how many waits in a row for other nodes' claims to reach this store have timed out; see
    /// `order.rs`.
    timed_out_waits: BTreeMap<String, u8>,
    /// Until then, no claim gives way to other nodes' claims at this store.
    gives_way_again_at: Option<Instant>,
}

/// Whether a store that failed like this should be sent the missed mark later. It should if it is down or the
/// row is locked, since both pass. A store that refuses the name is left alone until the name's next lease,
/// which warns of the refusal.
pub fn will_take_the_mark_later(failure: &Error) -> bool {
    failure.scope() != Scope::Name || failure.kind() == ErrorKind::Unavailable
}

impl Member {
    pub fn new(role: String, store: Box<dyn Store>) -> Self {
        Self { role, store, state: PerProcess::default() }
    }

    pub fn grant(&self, claim: &Claim<'_>, deadline: Instant) -> Result<Grant> {
        let grant = self.store.grant(claim, deadline);
        let grant = self.note(grant.and_then(|grant| claim.checked_lease(grant.start).map(|_| grant)));
        let grant = grant.inspect_err(|_| self.note_failed_name(claim))?;
        let mut state = self.state();
        if state.missed.get(claim.name).is_some_and(|&(missed, _)| missed <= grant.start) {
            state.missed.remove(claim.name);
            // This is our repair only if our floor raised the mark. A higher start means that another node did
            // it.
            state.repairs += u64::from(grant.start == claim.floor);
        }
        Ok(grant)
    }

    pub fn read_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<Option<u64>>>> {
        self.note_batch(claims, self.store.read_each(claims, deadline))
    }

    pub fn raise_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<()>>> {
        self.note_batch(claims, self.store.raise_each(claims, deadline))
    }

    pub fn unix_ms(&self, deadline: Instant) -> Result<Option<u64>> {
        self.note(self.store.unix_ms(deadline))
    }

    pub fn probe(&self, deadline: Instant) -> Result<()> {
        self.note(self.store.probe(deadline))
    }

    pub fn why_down(&self) -> Option<Error> {
        self.state().down.clone()
    }

    /// Makes the next periodic check try this store even if it has been silent. A caller needs its answer.
    pub fn ask_again_soon(&self) {
        self.state().silence = None;
    }

    pub fn answered_within(&self, time: Duration) -> bool {
        self.state().answered_at.is_some_and(|at| at.elapsed() < time)
    }

    /// Counts a repair, unless the name is in `missed`. That repair is counted when the store takes the mark.
    pub fn count_repair(&self, name: &str) {
        let mut state = self.state();
        state.repairs += u64::from(!state.missed.contains_key(name));
    }

    pub fn note_missed(&self, claim: &Claim<'_>, mark: u64) {
        let mut state = self.state();
        let (missed, _) = state.missed.entry(claim.name.to_owned()).or_insert((0, claim.role));
        *missed = mark.max(*missed);
    }

    pub fn timed_out_waits(&self, name: &str) -> u8 {
        self.state().timed_out_waits.get(name).copied().unwrap_or(0)
    }

    pub fn count_timed_out_wait(&self, name: &str) {
        *self.state().timed_out_waits.entry(name.to_owned()).or_default() += 1;
    }

    pub fn reset_timed_out_waits(&self, name: &str) {
        self.state().timed_out_waits.remove(name);
    }

    pub fn is_worth_giving_way_at(&self) -> bool {
        self.state().gives_way_again_at.is_none_or(|at| at <= Instant::now())
    }

    /// One wait in vain may have a cause that passes, such as a node that died. If another begins soon after it, the
    /// claims of every name stop giving way here for `rest`. Nodes that do not use this store then cannot hold them
    /// up all the time.
    pub fn note_giving_way_in_vain(&self, began: Instant, rest: Duration) {
        let mut state = self.state();
        state.gives_way_again_at = Some(match state.gives_way_again_at {
            Some(at) if began < at => at,
            Some(at) if began < at + rest => Instant::now() + rest,
            _ => Instant::now(),
        });
    }

    /// Finds out whether a store that was down is back, and spends about `time` sending it the marks that it
    /// missed.
    ///
    /// The longer a store stays silent, the less often it is tried. Each try holds up the periodic check, and
    /// leaves a broken login behind, which MySQL counts against this host. A lease that needs the store still
    /// asks at once.
    pub fn catch_up(&self, time: Duration, uses_real_time: bool) {
        let (began, silence) = (Instant::now(), self.state().silence);
        if silence.is_some_and(|(since, last)| began - last < (last - since).min(LONGEST_PAUSE_AFTER_SILENCE)) {
            return;
        }
        self.hand_over_missed_marks(began, time);
        let mut state = self.state();
        let was_silent = uses_real_time && state.down.is_some() && began.elapsed() >= time / 2;
        state.silence = was_silent.then(|| (silence.map_or(began, |(since, _)| since), Instant::now()));
    }

    fn hand_over_missed_marks(&self, began: Instant, time: Duration) {
        let missed = self.state().missed.len();
        if missed == 0 && self.why_down().is_some() {
            // A claim is a better test than a probe. A probe passes on a store that takes no writes, and it
            // would make a new, empty folder in the place of one that has vanished.
            let failed_name = self.state().failed_name.clone();
            match failed_name {
                Some((name, role)) => drop(self.grant(&Claim::read(&name).with_role(role), began + time)),
                None => drop(self.probe(began + time)),
            }
        }
        for (name, (mark, role)) in (0..missed).map_while(|_| self.next_missed()) {
            // Each mark gets the whole of `time`, so that a long list cannot make a healthy store look down.
            match self.grant(&Claim::new(&name, mark, 0).with_role(role), Instant::now() + time) {
                Err(error) if error.scope() != Scope::Name => return,
                Err(error) if !will_take_the_mark_later(&error) => drop(self.state().missed.remove(&name)),
                _ => {}
            }
            if began.elapsed() >= time {
                return;
            }
        }
    }

    pub fn health(&self) -> StoreHealth {
        let state = self.state();
        StoreHealth {
            behind: state.missed.len() as u64,
            failures: state.failures,
            repairs: state.repairs,
            ..StoreHealth::new(&self.role, self.store.describe(), state.down.clone())
        }
    }

    fn next_missed(&self) -> Option<(String, (u64, Role))> {
        let mut state = self.state();
        let mut later = state.missed.range::<String, _>((Excluded(&state.last_handed), Unbounded));
        let (name, mark) = later.next().or(state.missed.first_key_value()).map(|(name, mark)| (name.clone(), *mark))?;
        state.last_handed.clone_from(&name);
        Some((name, mark))
    }

    fn note_batch<T>(&self, claims: &[Claim<'_>], outcome: Result<Vec<Result<T>>>) -> Result<Vec<Result<T>>> {
        let answers = self.note(outcome).inspect_err(|_| self.note_failed_name(&claims[0]))?;
        assert_eq!(answers.len(), claims.len(), "a store must answer each claim of a batch");
        self.state().failures += u64::from(answers.iter().any(Result::is_err));
        Ok(answers)
    }

    fn note_failed_name(&self, claim: &Claim<'_>) {
        self.state().failed_name = Some((claim.name.to_owned(), claim.role));
    }

    /// Records whether the store is up. A store that refuses one name has answered, and so is up.
    fn note<T>(&self, outcome: Result<T>) -> Result<T> {
        let failure = outcome.as_ref().err().filter(|error| error.kind() != ErrorKind::UnknownSequence);
        let mut state = self.state();
        state.failures += u64::from(failure.is_some());
        state.down = failure.filter(|error| error.scope() != Scope::Name).cloned();
        if state.down.is_none() {
            (state.answered_at, state.silence) = (Some(Instant::now()), None);
        }
        outcome
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(self.state.get_or_make(Mutex::default))
    }
}
