//! One seeded history: nodes start, draw and crash under faults, and then the faults end.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use idgen::{ErrorKind, Pick, Sequence};
use jiff::Timestamp;

use super::process::Process;
use super::record::{Ids, Record};
use super::stories::{DAY, Drawn, HOUR, Picks, SECOND, Story};
use crate::Protocol;
use crate::world::{Faults, Odds, World};

const NODES: usize = 3;
/// The one host whose clock can be far off.
const WRONG_HOST: usize = 0;
/// The host that is last to get a new config.
const PLAIN_HOST: usize = 2;

pub struct Outcome {
    /// The first promise that was broken.
    pub problem: Option<String>,
    pub trace: Vec<String>,
    pub draws: usize,
    pub faults: usize,
}

struct History<'a> {
    story: &'a Story,
    faults: Faults,
    protocol: Protocol,
    world: Arc<World>,
    is_drawn_as_text: bool,
    host_is_wrong: bool,
    stores_are_wrong: bool,
    clock_errors: [Arc<AtomicI64>; NODES],
    record: Mutex<Record>,
    problem: Mutex<Option<String>>,
}

pub fn run(story: &Story, faults: Faults, protocol: Protocol, seed: u64) -> Outcome {
    // Set-ups that share a seed would otherwise all get the same odds and clocks.
    let mut random =
        Rng::with_seed(format!("{faults:?}").bytes().fold(seed, |sum, byte| sum.wrapping_mul(31) ^ u64::from(byte)));
    let world = World::new(random.u64(..), NODES, faults);
    let (host_is_wrong, stores_are_wrong) = (random.u8(..3) > 0, random.u8(..4) == 0);
    let history = History {
        story,
        faults,
        protocol,
        world,
        is_drawn_as_text: story.drawn == Drawn::AsText || (story.drawn == Drawn::EitherWay && random.bool()),
        host_is_wrong,
        // If every clock that it can read is behind, a kind cannot know which dates the plain counter has printed.
        stores_are_wrong: stores_are_wrong && (story.plain.is_empty() || !host_is_wrong),
        clock_errors: Default::default(),
        record: Mutex::default(),
        problem: Mutex::default(),
    };
    history.set_the_scene(&mut random);
    let survivors = history.run_with_faults(&mut random);
    history.run_without_faults(survivors, &mut random);

    let mut state = history.world.state();
    let marks = format!("the marks at the end: {:?}", state.marks());
    state.trace.push(marks);
    let (problem, draws) = (history.problem.lock().unwrap().take(), history.record.lock().unwrap().draws);
    Outcome { problem, trace: std::mem::take(&mut state.trace), draws, faults: state.faults }
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

impl History<'_> {
    fn set_the_scene(&self, random: &mut Rng) {
        let mut state = self.world.state();
        (state.odds, state.unix_ms) = (Odds::default(), self.story.midnight - random.u64(..10_000));
        for server in state.servers.iter_mut().filter(|_| self.stores_are_wrong) {
            server.clock_error_ms = pick(random, self.story.clock_errors);
        }
        drop(state);
        if let Some(keys) = random.choice(&self.story.plain).filter(|_| random.bool()) {
            self.alone(1, || drop(self.draw(1, &self.start(1, keys, false), random)));
        }
    }

    /// Each history has its own odds. One in which a few things go wrong often finds more than one with a
    /// little of everything.
    fn run_with_faults(&self, random: &mut Rng) -> Vec<Option<Process>> {
        let mut state = self.world.state();
        state.odds = Odds {
            switch: pick(random, &[30, 150, 600]),
            loss: pick(random, &[0, 20, 100]),
            outage: pick(random, &[0, 0, 10]),
            partition: pick(random, &[0, 10, 50]),
            forgetting: pick(random, &[3, 15, 60]),
            crash: pick(random, &[20, 60, 150]),
            stall: pick(random, &[0, 60, 200]),
            broken_seal: pick(random, &[300, 700]),
        };
        for node in &mut state.nodes {
            node.stalled_until = pick(random, &[0, 0, 200]);
            node.cut_off_from = random.choice(self.faults.unreliable).copied().filter(|_| random.u8(..4) == 0);
        }
        // A plain node that has not finished when the seal begins is the one that can do harm.
        if !self.story.plain.is_empty() && random.u8(..4) > 0 {
            state.nodes[PLAIN_HOST].stalled_until = 400;
        }
        drop(state);
        self.world.expect_nodes(0..NODES);
        std::thread::scope(|scope| {
            let spawn = |node| {
                let mut random = random.fork();
                scope.spawn(move || self.world.run_node(node, || self.live_again_and_again(node, &mut random)))
            };
            Vec::from_iter((0..NODES).map(spawn)).into_iter().map(|thread| thread.join().unwrap()).collect()
        })
    }

    /// Gives the node's last process, unless that has crashed.
    fn live_again_and_again(&self, node: usize, random: &mut Rng) -> Option<Process> {
        let is_restless = node == WRONG_HOST && self.story.sections[0].contains("kind=time") && random.bool();
        let (lives, most_steps) = if is_restless { (10, 1) } else { (3, 5) };
        self.set_clock(node, random);
        let mut live = |life| {
            let is_plain = node == PLAIN_HOST || (life == 0 && random.u8(..8) == 0);
            let keys = random.choice(&self.story.plain).filter(|_| is_plain);
            let keys = keys.or(random.choice(&self.story.sections)).unwrap();
            let process = self.start(node, keys, random.bool());
            for _ in 0..random.u8(1..=most_steps) {
                if process.is_alive() {
                    self.step(node, &process, random);
                }
            }
            process
        };
        (0..lives - 1).for_each(|life| drop(live(life)));
        Some(live(lives - 1)).filter(Process::is_alive)
    }

    fn step(&self, node: usize, process: &Process, random: &mut Rng) {
        self.world.pass_time();
        match random.u8(..100) {
            0..20 => self.wait(random.i64(1..3)),
            20..30 => self.wait(random.i64(0..3 * SECOND)),
            // The manual gives plain nodes a day to stop.
            30..32 if self.world.state().unix_ms < self.story.midnight + DAY as u64 / 2 => {
                self.wait(random.i64(HOUR..3 * HOUR))
            }
            32..36 => self.set_clock(node, random),
            36..40 => process.discard(),
            40..55 => process.maintain(),
            _ => {}
        }
        // Nobody can know what a plain counter prints whose clock is days ahead.
        if self.story.plain.contains(&process.keys) {
            self.clock_errors[node].fetch_min(HOUR, SeqCst);
        }
        drop(self.draw(node, process, random));
    }

    /// Nodes with right clocks must be served now: those that have lived through the faults, and new ones.
    fn run_without_faults(&self, survivors: Vec<Option<Process>>, random: &mut Rng) {
        self.world.state().end_faults();
        // Only the stores' clocks can tell the sound nodes from a wrong host.
        let is_owed = self.story.must_be_served && !(self.host_is_wrong && self.stores_are_wrong);
        let mut serve = |node: usize, process: Process| {
            self.wait(30 * SECOND);
            process.maintain();
            let is_owed = is_owed && node != WRONG_HOST && self.story.sections.contains(&process.keys);
            if let Err(error) = self.draw(node, &process, random)
                && is_owed
            {
                self.report(Err(format!("not served: {error}")));
            }
        };
        for (node, survivor) in survivors.into_iter().enumerate() {
            survivor.into_iter().for_each(|process| self.alone(node, || serve(node, process)));
        }
        for keys in &self.story.sections {
            self.alone(1, || serve(1, self.start(1, keys, false)));
        }
    }

    fn alone(&self, node: usize, work: impl FnOnce()) {
        self.world.expect_nodes([node]);
        self.world.run_node(node, work);
    }

    fn start(&self, node: usize, keys: &str, is_buffered: bool) -> Process {
        let store = (self.protocol)(&self.world, self.faults);
        Process::start(&self.world, node, store, &self.clock_errors[node], keys, is_buffered)
    }

    fn wait(&self, ms: i64) {
        self.world.await_turn().unix_ms += ms as u64;
    }

    /// A right clock is up to a second off.
    fn set_clock(&self, node: usize, random: &mut Rng) {
        let error_ms = match node == WRONG_HOST && self.host_is_wrong && random.u8(..5) > 0 {
            true => pick(random, self.story.clock_errors),
            false => pick(random, &[0, 0, 0, 1, -1, SECOND, -SECOND]),
        };
        self.clock_errors[node].store(error_ms, SeqCst);
    }

    fn draw(&self, node: usize, process: &Process, random: &mut Rng) -> idgen::Result<()> {
        let (count, strict_before) = (random.usize(1..4), self.record.lock().unwrap().strict.clone());
        let stride = self.story.stride.filter(|_| self.story.plain.contains(&process.keys));
        let (picked, (shard, shards)) = self.choose_a_pick(node, process, random);
        let outcome = process.call(|sequence| match (stride, picked) {
            (Some(stride), _) => sequence.reserve(stride).map(|run| Ids::Runs(vec![run.into_inner()])),
            (_, Some(pick)) if self.is_drawn_as_text => sequence.texts_by(pick, count).map(Ids::Texts),
            (_, Some(pick)) => sequence.next_by(pick).map(|id| Ids::Runs(vec![(id, id)])),
            _ if self.is_drawn_as_text => sequence.texts(count).map(Ids::Texts),
            _ => numbers(sequence, count),
        });
        let mut state = self.world.await_turn();
        let clock = Timestamp::from_millisecond(state.unix_ms as i64 + self.clock_errors[node].load(SeqCst)).unwrap();
        let shown = outcome.as_ref().map_or_else(|error| format!("no ID: {error}"), |ids| format!("{ids:?}"));
        state.trace.push(format!("node {node}, whose clock reads {clock}, gets {shown}"));
        drop(state);

        let ids = outcome.inspect_err(|error| {
            let is_a_bug = matches!(error.kind(), ErrorKind::Internal | ErrorKind::Corrupt | ErrorKind::Invalid);
            self.report(if is_a_bug { Err(format!("{:?}: {error}", error.kind())) } else { Ok(()) });
        })?;
        let mut record = self.record.lock().unwrap();
        self.report(record.add(&ids));
        for id in in_digits(&ids) {
            self.report(if id % shards == shard { Ok(()) } else { Err(format!("{id} is not in {shard}/{shards}")) });
            if process.keys.contains("order=strict") {
                let n = process.sequence.decode(id).unwrap().n.unwrap();
                self.report(record.add_strict(&strict_before, id - n, n));
            }
            if !process.keys.contains("reset") && !process.keys.contains("scrambled") && !self.is_drawn_as_text {
                let last = process.last_id.replace(id);
                self.report(if id > last { Ok(()) } else { Err(format!("disorder: {id} came after {last}")) });
            }
        }
        Ok(())
    }

    /// Also gives the shard that the IDs must be in.
    fn choose_a_pick(&self, node: usize, process: &Process, random: &mut Rng) -> (Option<Pick>, (i64, i64)) {
        match self.story.picks {
            Picks::Shards(choices) if random.bool() => {
                let shards = pick(random, choices);
                let shard = random.i64(0..shards);
                (Some(Pick::shard(shard, shards).unwrap()), (shard, shards))
            }
            Picks::Dates if process.keys.contains("backdate") && random.bool() => {
                let now = self.world.state().unix_ms as i64 + self.clock_errors[node].load(SeqCst);
                let day = Timestamp::from_millisecond(now - random.i64(0..=3) * DAY).unwrap().strftime("%F");
                (Some(Pick::date(&day.to_string()).unwrap()), (0, 1))
            }
            _ => (None, (0, 1)),
        }
    }

    fn report(&self, check: Result<(), String>) {
        if let Err(problem) = check {
            self.world.state().trace.push(format!("!!! {problem}"));
            self.problem.lock().unwrap().get_or_insert(problem);
        }
    }
}

fn numbers(sequence: &Sequence, count: usize) -> idgen::Result<Ids> {
    let mut ids = vec![0; count];
    if count == 1 {
        ids[0] = sequence.next()?
    } else {
        sequence.fill(&mut ids)?
    }
    Ok(Ids::Runs(ids.into_iter().map(|id| (id, id)).collect()))
}

/// The IDs that are numbers, or texts of digits alone.
fn in_digits(ids: &Ids) -> Vec<i64> {
    match ids {
        Ids::Texts(texts) => texts.iter().filter_map(|text| text.parse().ok()).collect(),
        Ids::Runs(runs) => runs.iter().map(|&(first, _)| first).collect(),
    }
}
