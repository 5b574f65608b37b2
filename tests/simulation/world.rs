//! The simulated network, and whose turn it is. Nodes are threads, of which only the one that the seed
//! has picked runs, so a seed always gives the same history.

use std::cell::Cell;
use std::fmt::Debug;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use idgen::{Error, ErrorKind, Result, Scope};

use crate::servers::{Marks, Server};

/// What may go wrong in a world. Servers are numbered from 0.
#[derive(Clone, Copy, Debug)]
pub struct Faults {
    pub servers: usize,
    /// Servers whose marks are lost and rewound at any moment, also while claims are in flight.
    pub forgetful: &'static [usize],
    /// Servers that go down or are cut off from a node, and whose requests and replies are lost or late.
    pub unreliable: &'static [usize],
}

/// How often each thing happens, in a thousand chances.
#[derive(Clone, Copy, Debug, Default)]
pub struct Odds {
    /// The next to run is picked anew.
    pub switch: u32,
    /// A request or its reply is lost or late.
    pub loss: u32,
    pub outage: u32,
    /// A node loses its way to one server, which other nodes still reach.
    pub partition: u32,
    pub forgetting: u32,
    /// A process dies just after a request of its own has moved a mark.
    pub crash: u32,
    /// The same, but it only stands still while the others get far ahead.
    pub stall: u32,
    /// One of the two follows a seal, and other nodes lose their way to the sealed server. A name is sealed
    /// only once, so chance alone would seldom leave a seal half done.
    pub broken_seal: u32,
}

#[derive(Default)]
pub struct Node {
    pub cut_off_from: Option<usize>,
    /// Until the node starts its next process, its requests go nowhere.
    pub has_crashed: bool,
    /// It stands still until the world has had this many requests, or no other node can run.
    pub stalled_until: usize,
}

type LateRequest = Box<dyn FnOnce(&mut Server) + Send>;

pub struct State {
    pub random: fastrand::Rng,
    pub odds: Odds,
    allowed: Faults,
    pub servers: Vec<Server>,
    pub nodes: Vec<Node>,
    /// The true time. Only a test moves it.
    pub unix_ms: u64,
    /// Requests whose senders have given up, and that may yet arrive.
    late: Vec<(usize, String, LateRequest)>,
    pub requests: usize,
    /// The first and last ID of everything that was issued.
    pub issued: Vec<(u64, u64)>,
    pub faults: usize,
    /// All that has happened, for whoever must explain a failure.
    pub trace: Vec<String>,
    running: Vec<usize>,
    turn: usize,
}

pub struct World {
    state: Mutex<State>,
    /// One for each node.
    turn_came: Vec<Condvar>,
}

thread_local! {
    /// The node that this thread works for.
    static NODE: Cell<usize> = const { Cell::new(0) };
}

/// Makes the calling thread one of the node's. A generator asks its store on threads of its own.
pub fn act_for(node: usize) {
    NODE.set(node);
}

impl World {
    pub fn new(seed: u64, nodes: usize, allowed: Faults) -> Arc<Self> {
        let state = State {
            random: fastrand::Rng::with_seed(seed),
            odds: Odds { switch: 1000, loss: 100, outage: 20, forgetting: 80, ..Odds::default() },
            allowed,
            servers: (0..allowed.servers).map(|_| Server::default()).collect(),
            nodes: (0..nodes).map(|_| Node::default()).collect(),
            unix_ms: 0,
            late: Vec::new(),
            requests: 0,
            issued: Vec::new(),
            faults: 0,
            trace: Vec::new(),
            running: (0..nodes).collect(),
            turn: 0,
        };
        Arc::new(Self { state: Mutex::new(state), turn_came: (0..nodes).map(|_| Condvar::new()).collect() })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// Waits until it is this thread's node's turn, or the node has stopped running.
    pub fn await_turn(&self) -> MutexGuard<'_, State> {
        let node = NODE.get();
        let must_wait = |state: &mut State| state.turn != node && state.running.contains(&node);
        self.turn_came[node].wait_while(self.state(), must_wait).unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// Says which nodes [`World::run_node`] is about to be called for. At first, that is all of them.
    pub fn expect_nodes(&self, nodes: impl IntoIterator<Item = usize>) {
        let mut state = self.state();
        state.running = nodes.into_iter().collect();
        state.turn = state.running[0];
    }

    /// Runs a node, which has the world to itself between its requests.
    pub fn run_node<T>(&self, node: usize, work: impl FnOnce() -> T) -> T {
        act_for(node);
        drop(self.await_turn());
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        let mut state = self.await_turn();
        state.running.retain(|&other| other != node);
        self.turn_came[node].notify_all();
        self.pick_next(&mut state);
        drop(state);
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    /// Lets faults and other nodes happen.
    pub fn pass_time(&self) {
        let (node, mut state) = (NODE.get(), self.await_turn());
        if !state.running.contains(&node) {
            return;
        }
        state.inject_fault();
        if state.nodes[node].stalled_until > state.requests || state.happens(|odds| odds.switch) {
            self.pick_next(&mut state);
        }
        drop(state);
        drop(self.await_turn());
    }

    fn pick_next(&self, state: &mut State) {
        let is_awake = |&node: &usize| state.nodes[node].stalled_until <= state.requests;
        let awake: Vec<usize> = state.running.iter().copied().filter(is_awake).collect();
        if let Some(&next) = state.random.choice(if awake.is_empty() { &state.running } else { &awake }) {
            state.turn = next;
            self.turn_came[next].notify_all();
        }
    }

    /// One atomic step on a server. The request may be lost or late, and so may its reply.
    pub fn call<T: Debug>(
        &self,
        server: usize,
        what: String,
        request: impl FnOnce(&mut Server) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (node, lost) = (NODE.get(), || Error::new(ErrorKind::Unavailable, "lost"));
        if self.state().nodes[node].has_crashed {
            return Err(lost());
        }
        self.pass_time();
        let mut state = self.await_turn();
        state.requests += 1;
        let is_unreachable = state.servers[server].is_down
            || state.nodes[node].cut_off_from == Some(server)
            || !state.running.contains(&node);
        let is_faulty = state.allowed.unreliable.contains(&server) && state.happens(|odds| odds.loss);
        let what = format!("node {node} to server {server}: {what}");
        let Server { writes, seals, .. } = state.servers[server];
        let (reply, outcome) = match is_faulty.then(|| state.random.u8(..7)) {
            _ if is_unreachable => (Err(lost()), "unreachable".to_owned()),
            Some(0..2) => (Err(lost()), "lost".to_owned()),
            Some(2..4) => {
                (Err(lost()), format!("{}, but the reply is lost", show(&request(&mut state.servers[server]))))
            }
            Some(4..6) => {
                state.late.push((server, what.clone(), Box::new(|server| drop(request(server)))));
                (Err(lost()), "held up".to_owned())
            }
            Some(_) => (Err(lost().with_scope(Scope::Name)), "the row is locked".to_owned()),
            None => {
                let reply = request(&mut state.servers[server]);
                let outcome = show(&reply);
                (reply, outcome)
            }
        };
        state.faults += usize::from(is_unreachable || is_faulty);
        state.trace.push(format!("{what} -> {outcome}"));
        if state.servers[server].seals > seals && state.happens(|odds| odds.broken_seal) {
            state.break_the_seal(node, server);
        } else if state.servers[server].writes > writes {
            state.strike_after_a_write(node);
        }
        drop(state);
        self.pass_time();
        reply
    }
}

fn show<T: Debug>(reply: &Result<T>) -> String {
    reply.as_ref().map_or_else(Error::to_string, |answer| format!("{answer:?}"))
}

impl State {
    pub fn happens(&mut self, odds: impl Fn(&Odds) -> u32) -> bool {
        self.random.u32(..1000) < odds(&self.odds)
    }

    /// Mends the network, and lets no fault happen again. Lost marks stay lost.
    pub fn end_faults(&mut self) {
        self.odds = Odds { switch: self.odds.switch, ..Odds::default() };
        self.servers.iter_mut().for_each(|server| server.is_down = false);
        self.nodes.iter_mut().for_each(|node| node.cut_off_from = None);
        self.trace.push("no faults from here on".to_owned());
    }

    /// A process that dies between two reads leaves what one does that died after the write before them.
    fn strike_after_a_write(&mut self, node: usize) {
        if self.happens(|odds| odds.crash) {
            self.crash(node);
        } else if self.happens(|odds| odds.stall) {
            self.stall(node);
        }
    }

    fn break_the_seal(&mut self, sealer: usize, server: usize) {
        let may_be_cut_off = self.allowed.unreliable.contains(&server);
        for node in &mut self.nodes {
            node.stalled_until = if self.random.u8(..4) > 0 { 0 } else { node.stalled_until };
            node.cut_off_from = (may_be_cut_off && self.random.u8(..4) > 0).then_some(server).or(node.cut_off_from);
        }
        self.nodes[sealer].cut_off_from = None;
        if self.random.bool() {
            self.crash(sealer);
        }
        self.stall(sealer);
    }

    fn crash(&mut self, node: usize) {
        self.nodes[node].has_crashed = true;
        self.note_fault(format!("node {node} crashes"));
    }

    fn stall(&mut self, node: usize) {
        self.nodes[node].stalled_until = self.requests + self.random.usize(10..150);
        self.note_fault(format!("node {node} stalls"));
    }

    fn inject_fault(&mut self) {
        if let Some(&server) = self.random.choice(self.allowed.forgetful)
            && self.happens(|odds| odds.forgetting)
        {
            let what = self.servers[server].forget_or_back_up(&mut self.random);
            self.note_fault(format!("server {server} {what}"));
        }
        if let Some(&server) = self.random.choice(self.allowed.unreliable) {
            if self.happens(|odds| odds.outage) {
                self.servers[server].is_down = true;
                self.note_fault(format!("server {server} goes down"));
            } else if self.happens(|odds| odds.partition) {
                let node = self.random.usize(..self.nodes.len());
                self.nodes[node].cut_off_from = self.random.bool().then_some(server);
                self.faults += 1;
            }
        }
        match self.random.u8(..100) {
            0..10 => self.servers.iter_mut().for_each(|server| server.is_down = false),
            10..15 if !self.late.is_empty() => {
                let (server, what, request) = self.late.swap_remove(self.random.usize(..self.late.len()));
                request(&mut self.servers[server]);
                self.note_fault(format!("arrives late: {what}"));
            }
            _ => {}
        }
    }

    fn note_fault(&mut self, what: String) {
        self.faults += 1;
        self.trace.push(what);
    }

    pub fn marks(&self) -> Vec<&Marks> {
        self.servers.iter().map(|server| &server.marks).collect()
    }
}
