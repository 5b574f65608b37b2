//! The simulated servers and network. Nodes are threads, of which only the one that the seed has
//! picked runs, so a seed always gives the same history.

use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Instant;

use idgen::{Claim, Error, ErrorKind, Result, Store};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Server {
    Redis = 0,
    Ledger = 1,
}

/// One atomic change of a server's mark.
type Request = Box<dyn FnOnce(&mut Option<u64>) -> Result<u64> + Send>;

pub struct State {
    pub random: fastrand::Rng,
    /// Which server's data is lost and rewound. Losing both at once is beyond any protocol.
    forgetful: Server,
    marks: [Option<u64>; 2],
    snapshot: Option<u64>,
    down: [bool; 2],
    /// Requests whose senders have given up, and that may yet arrive.
    late: Vec<(Server, Request)>,
    pub claims_in_flight: usize,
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
    pub fn new(seed: u64, nodes: usize, forgetful: Server) -> Arc<Self> {
        let state = State {
            random: fastrand::Rng::with_seed(seed),
            forgetful,
            marks: [None; 2],
            snapshot: None,
            down: [false; 2],
            late: Vec::new(),
            claims_in_flight: 0,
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
        server: Server,
        request: impl FnOnce(&mut Option<u64>) -> Result<u64> + Send + 'static,
    ) -> Result<u64> {
        self.pass_time();
        let mut state = self.state();
        let lost = Err(Error::new(ErrorKind::Unavailable, "lost"));
        // A ledger can only be repaired from a Redis that has seen every lease.
        let reliable = server == Server::Redis && state.forgetful == Server::Ledger;
        let reply = match if reliable { u8::MAX } else { state.random.u8(..30) } {
            _ if state.down[server as usize] => lost,
            0 => lost,
            1 => request(&mut state.marks[server as usize]).and(lost),
            2 => {
                state.late.push((server, Box::new(request)));
                lost
            }
            _ => request(&mut state.marks[server as usize]),
        };
        state.faults += usize::from(reply.is_err());
        drop(state);
        self.pass_time();
        reply
    }
}

impl State {
    fn inject_fault(&mut self) {
        let forgetful = self.forgetful as usize;
        let may_forget = self.forgetful == Server::Redis || self.claims_in_flight == 0;
        match self.random.u8(..100) {
            0..3 => self.snapshot = self.marks[forgetful],
            3..6 if may_forget => self.marks[forgetful] = self.snapshot,
            6..8 if may_forget => self.marks[forgetful] = None,
            8 => self.down[Server::Ledger as usize] = true,
            9 if self.forgetful == Server::Redis => self.down[Server::Redis as usize] = true,
            10..20 => return self.down = [false; 2],
            20..25 if !self.late.is_empty() => {
                let (server, request) = self.late.swap_remove(self.random.usize(..self.late.len()));
                let _ = request(&mut self.marks[server as usize]);
            }
            _ => return,
        }
        self.faults += 1;
    }
}

/// A server behind the simulated network.
pub struct Remote(pub Arc<World>, pub Server);

impl Store for Remote {
    fn claim(&self, claim: &Claim<'_>, _: Instant) -> Result<u64> {
        let (mut sent, create) = (Claim::new("a", claim.floor, claim.count), claim.create);
        sent.max_id = claim.max_id;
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
