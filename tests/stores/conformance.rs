//! What every store must do, run against real servers.

mod batches;
mod mysql_batches;
mod redis_batches;
#[cfg(feature = "zookeeper")]
mod zookeeper_batches;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use idgen::{Claim, Config, ErrorKind, Generator, MAX_ID, Store};

/// Disposable servers, which stop when their input closes.
enum Servers {
    Own(Child),
    /// Under Wine, where no server runs, `tests/dist` starts them for whoever sends their names to its port.
    Asked {
        _open: TcpStream,
    },
}

impl Servers {
    fn start(names: &[&str]) -> (Self, Vec<String>) {
        let (servers, output): (_, Box<dyn Read>) = match std::env::var("IDGEN_TEST_SERVERS") {
            Ok(address) => {
                let mut stream = TcpStream::connect(address).unwrap();
                writeln!(stream, "{}", names.join(" ")).unwrap();
                (Self::Asked { _open: stream.try_clone().unwrap() }, Box::new(stream))
            }
            Err(_) => {
                let mut command = Command::new("python3");
                command.arg("tests/support/serve.py").args(names).stdin(Stdio::piped()).stdout(Stdio::piped());
                let mut child = command.spawn().expect("python3 runs the test servers");
                let output = child.stdout.take().unwrap();
                (Self::Own(child), Box::new(output))
            }
        };
        let urls: Vec<_> = BufReader::new(output).lines().take(names.len()).map(Result::unwrap).collect();
        assert_eq!(urls.len(), names.len(), "{names:?} did not start; `make deps` installs the servers");
        (servers, urls)
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        if let Self::Own(child) = self {
            let _ = child.wait();
        }
    }
}

fn deadline() -> Instant {
    Instant::now() + Duration::from_secs(60)
}

fn claim(store: &dyn Store, name: &str, floor: u64, count: u64) -> u64 {
    store.claim(&Claim::new(name, floor, count), deadline()).unwrap()
}

fn conforms(config: &str) {
    let parsed: Config = format!("{config} step=7 timeout=60s").parse().unwrap();
    let store = parsed.open_store().unwrap();
    store.probe(deadline()).unwrap();
    an_unknown_name_leaves_no_trace(&*store, &parsed);
    a_mark_only_rises(&*store);
    marks_are_exact_up_to_the_last_id(&*store);
    a_clamped_lease_reports_its_true_start(&*store);
    a_claim_that_does_not_fit_moves_nothing(&*store);
    seeded_claims_follow_the_formula(&*store);
    names_are_compared_byte_for_byte(&*store, &parsed);
    racing_nodes_get_disjoint_leases(&parsed);
    a_generator_goes_on_above_the_last_one(&parsed);
    batches::conform(&parsed);
}

fn an_unknown_name_leaves_no_trace(store: &dyn Store, config: &Config) {
    let mut strict = Claim::new("unknown", 7, 5);
    strict.create = false;
    assert_eq!(store.claim(&strict, deadline()).unwrap_err().kind(), ErrorKind::UnknownSequence);
    assert!(config.open_parts().unwrap().0.marks(deadline()).unwrap().is_empty());
    assert_eq!(claim(store, "unknown", 0, 0), 0);
    assert_eq!(store.claim(&strict, deadline()), Ok(7), "a claim of nothing creates the name");
}

fn a_mark_only_rises(store: &dyn Store) {
    for (floor, count, start) in
        [(0, 10, 0), (0, 10, 10), (5, 0, 20), (100, 0, 100), (0, 1, 100), (500, 2, 500), (0, 0, 502)]
    {
        assert_eq!(claim(store, "rising", floor, count), start);
    }
}

fn marks_are_exact_up_to_the_last_id(store: &dyn Store) {
    let beyond_doubles = (1 << 53) + 1;
    assert_eq!(claim(store, "exact", beyond_doubles, 2), beyond_doubles);
    assert_eq!(claim(store, "exact", 0, 1), beyond_doubles + 2);
    assert_eq!(claim(store, "exact", MAX_ID - 3, 1), MAX_ID - 3);
    assert_eq!(claim(store, "exact", 0, MAX_ID), MAX_ID - 2);
    assert_eq!(claim(store, "exact", 0, 1), MAX_ID);
    assert_eq!(claim(store, "exact", 0, 0), MAX_ID);
}

fn a_clamped_lease_reports_its_true_start(store: &dyn Store) {
    let mut capped = Claim::new("capped", 0, 60);
    capped.max_id = 100;
    assert_eq!([(); 3].map(|()| store.claim(&capped, deadline()).unwrap()), [0, 60, 100]);
    assert_eq!(claim(store, "capped", 0, 50), 100);
    assert_eq!(
        [(); 2].map(|()| store.claim(&capped, deadline()).unwrap()),
        [150, 150],
        "a lower max_id lowers no mark"
    );
}

fn a_claim_that_does_not_fit_moves_nothing(store: &dyn Store) {
    let mut whole = Claim::new("whole", 0, 60);
    whole.max_id = 100;
    for (least, start, mark) in [(101, 0, 0), (60, 0, 60), (41, 60, 60), (40, 60, 100), (1, 100, 100)] {
        whole.least = least;
        assert_eq!((store.claim(&whole, deadline()), claim(store, "whole", 0, 0)), (Ok(start), mark), "{least}");
    }
}

fn seeded_claims_follow_the_formula(store: &dyn Store) {
    let mut random = fastrand::Rng::with_seed(3);
    let mut mark = 0;
    for bits in (1..=63).flat_map(|bits| [bits; 2]) {
        let mut number = || random.u64(..1 << bits);
        let mut claim = Claim::new("seeded", number(), number());
        claim.max_id = number().max(1);
        let start = u64::max(mark, claim.floor);
        assert_eq!(store.claim(&claim, deadline()), Ok(start), "{claim:?} on {mark}");
        mark = start.max((start + claim.count).min(claim.max_id));
    }
}

fn names_are_compared_byte_for_byte(store: &dyn Store, config: &Config) {
    let long = [
        "x".repeat(128),
        "X".repeat(128),
        ":".repeat(128),
        "/".repeat(128),
        "🙂".repeat(32),
        "🙂".repeat(25) + "\tcount",
    ];
    let short = [
        "Order",
        "order",
        "order ",
        "订单",
        "a/b",
        "a%2Fb",
        ".",
        "..",
        "x'y",
        "a\\\"b",
        "{tag}*",
        "é",
        "e\u{301}",
        "%new-1",
        "zookeeper",
        "con",
        "NUL.txt",
        "a:b",
        "order.",
        "ORDERS~1",
        // The library's own marks.
        "order\tslot 7",
        "order\t2026-12-25T08",
        "order%09slot 7",
        "a/b\tsettings",
    ];
    let names: Vec<(&str, u64)> = short.into_iter().chain(long.iter().map(String::as_str)).zip(1..).collect();
    for &(name, count) in &names {
        assert_eq!(claim(store, name, 0, count), 0, "{name:?}");
    }
    let (store, ledger) = config.open_parts().unwrap();
    for part in [store].into_iter().chain(ledger) {
        let marks = part.marks(deadline()).unwrap();
        names.iter().for_each(|&(name, count)| assert_eq!(marks[name], Ok(count), "{name:?}"));
    }
}

fn racing_nodes_get_disjoint_leases(config: &Config) {
    let node = |count: u64| {
        let store = config.open_store().unwrap();
        (0..25).map(|_| claim(&*store, "raced", 0, count)).map(|start| (start, start + count)).collect::<Vec<_>>()
    };
    let mut leases: Vec<_> = std::thread::scope(|scope| {
        let nodes = [1, 1, 50, 50, 10_000, 3].map(|count| scope.spawn(move || node(count)));
        nodes.into_iter().flat_map(|node| node.join().unwrap()).collect()
    });
    leases.sort_unstable();
    assert!(leases.windows(2).all(|pair| pair[0].1 <= pair[1].0), "{leases:?}");
}

fn a_generator_goes_on_above_the_last_one(config: &Config) {
    let draw = || {
        let generator = Generator::from_config(config).unwrap();
        (0..50).map(|_| generator.next("drawn").unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(draw(), Vec::from_iter(1..=50));
    assert!(draw()[0] > 50);
}

#[test]
fn file() {
    let folder = tempfile::tempdir().unwrap();
    conforms(&format!("file:{}/made/on/demand", folder.path().display()));
}

#[test]
fn memory() {
    conforms("memory:");
}

macro_rules! on_servers {
    ($($test:ident: $store:literal $(, $ledger:literal)?;)*) => {$(
        #[test]
        fn $test() {
            let (_servers, urls) = Servers::start(&[$store $(, $ledger)?]);
            conforms(&format!("store={} ledger={}", urls[0], urls.get(1).map_or("none", String::as_str)));
        }
    )*};
}

on_servers! {
    redis: "redis";
    redis_on_a_socket: "redis-unix";
    redis_with_an_acl: "redis-acl";
    redis_over_tls: "redis-tls";
    sentinel: "sentinel";
    cluster: "cluster";
    mysql: "mariadb";
    mysql_on_a_socket: "mariadb-unix";
    mysql_over_tls: "mariadb-tls";
    mysql_as_ledger: "redis", "mariadb";
}

#[cfg(feature = "zookeeper")]
on_servers! {
    zookeeper: "zookeeper";
    zookeeper_with_a_login_as_ledger: "redis", "zookeeper-digest";
}
