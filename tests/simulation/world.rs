//! The simulated servers and network. Nodes are threads, of which only the one that the seed has
//! picked runs, so a seed always gives the same history.

use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Instant;

use idgen::{Claim, Error, ErrorKind, Result, Store};

/// What may go wrong in a world. Servers are numbered from 0.
#[derive(Clone, Copy, Debug)]
pub struct Faults {
    pub servers: usize,
    /// Servers whose marks are lost and rewound at any moment, also while claims are in flight.
    pub forgetful: &'static [usize],
    /// Servers that go down, and whose requests and replies are lost or late.
    pub unreliable: &'static [usize],
}

/// One atomic change of a server's mark.
type Request = Box<dyn FnOnce(&mut Option<u64>) -> Result<u64> + Send>;

pub struct State {
    pub random: fastrand::Rng,
    allowed: Faults,
    marks: Vec<Option<u64>>,
    snapshots: Vec<Option<u64>>,
    down: Vec<bool>,
    /// Requests whose senders have given up, and that may yet arrive.
    late: Vec<(usize, Request)>,
    pub requests: usize,
    /// The first and last ID of everything that was issued.
    pub issued: Vec<(u64, u64)>,
    pub faults: usize,
    running: Vec<usize>,
    turn: usize,
}

pub struct World {
    state: Mutex<State>,
    turn_changed: Condvar,
}

impl World {
    pub fn new(seed: u64, nodes: usize, allowed: Faults) -> Arc<Self> {
        let state = State {
            random: fastrand::Rng::with_seed(seed),
            allowed,
            marks: vec![None; allowed.servers],
            snapshots: vec![None; allowed.servers],
            down: vec![false; allowed.servers],
            late: Vec::new(),
            requests: 0,
            issued: Vec::new(),
            faults: 0,
            running: (0..nodes).collect(),
            turn: 0,
        };
        Arc::new(Self { state: Mutex::new(state), turn_changed: Condvar::new() })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// Runs a node, which has the world to itself between its requests.
    pub fn run_node(&self, node: usize, work: impl FnOnce()) {
        drop(self.turn_changed.wait_while(self.state(), |state| state.turn != node));
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        let mut state = self.state();
        state.running.retain(|&other| other != node);
        self.pick_next(&mut state);
        drop(state);
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    }

    /// Lets faults and other nodes happen.
    pub fn pass_time(&self) {
        let mut state = self.state();
        let node = state.turn;
        state.inject_fault();
        self.pick_next(&mut state);
        drop(self.turn_changed.wait_while(state, |state| state.turn != node));
    }

    fn pick_next(&self, state: &mut State) {
        if !state.running.is_empty() {
            state.turn = state.running[state.random.usize(..state.running.len())];
            self.turn_changed.notify_all();
        }
    }

    /// The request may be lost or late, and so may its reply.
    pub fn call(
        &self,
        server: usize,
        request: impl FnOnce(&mut Option<u64>) -> Result<u64> + Send + 'static,
    ) -> Result<u64> {
        self.pass_time();
        let mut state = self.state();
        let lost = Err(Error::new(ErrorKind::Unavailable, "lost"));
        state.requests += 1;
        let reliable = !state.allowed.unreliable.contains(&server);
        let reply = match if reliable { u8::MAX } else { state.random.u8(..30) } {
            _ if state.down[server] => lost,
            0 => lost,
            1 => request(&mut state.marks[server]).and(lost),
            2 => {
                state.late.push((server, Box::new(request)));
                lost
            }
            _ => request(&mut state.marks[server]),
        };
        state.faults += usize::from(reply.is_err());
        drop(state);
        self.pass_time();
        reply
    }
}

impl State {
    fn inject_fault(&mut self) {
        let forgetful = self.random.choice(self.allowed.forgetful).copied();
        let unreliable = self.random.choice(self.allowed.unreliable).copied();
        match (self.random.u8(..100), forgetful, unreliable) {
            (0..3, Some(server), _) => self.snapshots[server] = self.marks[server],
            (3..6, Some(server), _) => self.marks[server] = self.snapshots[server],
            (6..8, Some(server), _) => self.marks[server] = None,
            (8..10, _, Some(server)) => self.down[server] = true,
            (10..20, ..) => return self.down.fill(false),
            (20..25, ..) if !self.late.is_empty() => {
                let (server, request) = self.late.swap_remove(self.random.usize(..self.late.len()));
                let _ = request(&mut self.marks[server]);
            }
            _ => return,
        }
        self.faults += 1;
    }
}

/// A server behind the simulated network.
pub struct Remote(pub Arc<World>, pub usize);

impl Store for Remote {
    fn claim(&self, claim: &Claim<'_>, _: Instant) -> Result<u64> {
        let (mut sent, create) = (Claim::new("a", claim.floor, claim.count), claim.create);
        (sent.least, sent.max_id) = (claim.least, claim.max_id);
        self.0.call(self.1, move |mark| {
            let known = mark.or(create.then_some(0)).ok_or(Error::new(ErrorKind::UnknownSequence, "unknown"))?;
            let lease = sent.lease_from(known);
            *mark = Some(lease.end);
            Ok(lease.start)
        })
    }

    fn probe(&self, _: Instant) -> Result<()> {
        self.0.call(self.1, |_| Ok(0)).map(drop)
    }
}
