//! MySQL's round trips, and its batches in other systems' tables and where a row or the server refuses.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use idgen::{Claim, Config, ErrorKind, Result, Role, Scope, Store};
use mysql::prelude::Queryable;

use crate::batches::{self, raise, read};
use crate::{Servers, claim, deadline};

const LAYOUTS: [(&str, &str); 5] = [
    ("idgen", "idgen_sequence (name VARBINARY(128) PRIMARY KEY, value BIGINT NOT NULL)"),
    (
        "leaf",
        "leaf_alloc (biz_tag VARCHAR(128) PRIMARY KEY, max_id BIGINT NOT NULL, step INT NOT NULL) CHARSET utf8mb4",
    ),
    (
        "tinyid",
        "tiny_id_info (id BIGINT AUTO_INCREMENT PRIMARY KEY, biz_type VARCHAR(63) NOT NULL UNIQUE, begin_id BIGINT, \
         max_id BIGINT NOT NULL, step INT, delta INT, remainder INT, create_time DATETIME, update_time DATETIME, \
         version BIGINT) CHARSET utf8mb3",
    ),
    (
        "cosid",
        "cosid (name VARCHAR(100) PRIMARY KEY, last_max_id BIGINT UNSIGNED, last_fetch_time BIGINT) CHARSET utf8mb4",
    ),
    ("sequenceinfo", "sequenceinfo (name VARCHAR(50) PRIMARY KEY, value BIGINT) CHARSET utf8mb4"),
];

struct Server {
    address: String,
    admin: mysql::Conn,
    _servers: Servers,
}

impl Server {
    fn start() -> Self {
        let (_servers, urls) = Servers::start(&["mariadb"]);
        let admin = mysql::Conn::new(&*format!("{}?prefer_socket=false", urls[0].replace("app:", "admin:"))).unwrap();
        Self { address: urls[0].split(['@', '/']).nth(3).unwrap().to_owned(), admin, _servers }
    }

    fn sql(&mut self, statement: &str) {
        self.admin.query_drop(statement).unwrap();
    }

    /// Returns its name.
    fn make_table(&mut self, layout: &str) -> &'static str {
        let (_, table) = LAYOUTS.iter().find(|(id, _)| *id == layout).unwrap();
        let name = table.split(' ').next().unwrap();
        self.sql(&format!("DROP TABLE IF EXISTS {name}"));
        self.sql(&format!("CREATE TABLE {table}"));
        name
    }
}

fn open(user: &str, address: &str, layout: &str) -> Box<dyn Store> {
    let url = format!("mysql://{user}:secret@{address}/ids?ssl-mode=DISABLED&layout={layout}");
    url.parse::<Config>().unwrap().open_store().unwrap()
}

fn kinds<T>(outcomes: Vec<Result<T>>) -> Vec<Result<T, ErrorKind>> {
    outcomes.into_iter().map(|outcome| outcome.map_err(|error| error.kind())).collect()
}

/// Relays one connection, and counts how often its client sends after a reply. Gives its own address.
fn count_turns(server: &str, turns: Arc<AtomicUsize>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, server) = (listener.local_addr().unwrap().to_string(), TcpStream::connect(server).unwrap());
    let copy = |mut source: &TcpStream, mut sink: &TcpStream, note: &dyn Fn()| {
        let mut buffer = [0; 65536];
        sink.set_nodelay(true).unwrap();
        while let Ok(length @ 1..) = source.read(&mut buffer) {
            note();
            let _ = sink.write_all(&buffer[..length]);
        }
        let _ = sink.shutdown(Shutdown::Both);
    };
    std::thread::spawn(move || {
        let (client, was_answered) = (listener.accept().unwrap().0, AtomicBool::new(false));
        std::thread::scope(|scope| {
            scope.spawn(|| copy(&server, &client, &|| was_answered.store(true, SeqCst)));
            copy(&client, &server, &|| _ = turns.fetch_add(was_answered.swap(false, SeqCst).into(), SeqCst));
        });
    });
    address
}

fn each_call_keeps_to_its_round_trips(server: &mut Server, layout: &str) {
    let table = server.make_table(layout);
    claim(&*open("app", &server.address, layout), "known", 0, 1);
    let turns = Arc::new(AtomicUsize::new(0));
    let store = open("app", &count_turns(&server.address, turns.clone()), layout);
    store.probe(deadline()).unwrap();
    let takes = |expected: usize, what: &str, call: &dyn Fn() -> bool| {
        turns.store(0, SeqCst);
        assert!(call(), "{what} in {layout}");
        assert_eq!(turns.load(SeqCst), expected, "{what} in {layout}");
    };
    let read_one = |name| store.claim(&Claim::read(name), deadline()).map_err(|error| error.kind());
    let is_missing = |name| read_one(name) == Err(ErrorKind::UnknownSequence);
    takes(1, "a connection's first read", &|| read_one("known") == Ok(1));
    takes(2, "a lease", &|| claim(&*store, "known", 0, 10) == 1);
    // A connection's first new name also looks for other systems' tables.
    claim(&*store, "first", 0, 0);
    takes(3, "a new mark", &|| claim(&*store, "a", 5, 0) == 5);
    takes(4, "a lease of a new name", &|| claim(&*store, "b", 0, 10) == 0);
    takes(2, "a read of a missing mark", &|| is_missing("c"));
    takes(3, "a lease of a name that was just found missing", &|| claim(&*store, "c", 0, 10) == 0);
    takes(1, "the clock", &|| store.unix_ms(deadline()).unwrap().is_some());

    let names = Vec::from_iter((0..1023).map(|number| format!("n{number}")).chain(["known".to_owned()]));
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let floors = Vec::from_iter(names.iter().map(|&name| (name, 100)));
    takes(2, "raise_each", &|| raise(&*store, &floors) == vec![Ok(()); 1024]);
    takes(1, "read_each", &|| read(&*store, &names) == vec![Ok(Some(100)); 1024]);
    let fingerprints = ["f", "g"].map(|name| batches::write_once(name, 7));
    takes(2, "writing values once", &|| store.raise_each(&fingerprints, deadline()) == Ok(vec![Ok(()); 2]));

    server.sql(&format!("CREATE TRIGGER {layout} AFTER UPDATE ON {table} FOR EACH ROW SET @x = 1"));
    takes(2, "a read under a trigger", &|| read_one("known") == Ok(100));
    // A connection's first transaction also limits how long it may stay idle.
    takes(6, "a first lease under a trigger", &|| claim(&*store, "known", 0, 10) == 100);
    takes(5, "a lease under a trigger", &|| claim(&*store, "known", 0, 10) == 110);
    takes(9, "a lease of a new name under a trigger", &|| claim(&*store, "d", 0, 10) == 0);
    server.sql(&format!("DROP TRIGGER {layout}"));
}

#[test]
fn every_layout_takes_batches_and_keeps_to_its_round_trips() {
    let mut server = Server::start();
    for (layout, _) in LAYOUTS {
        each_call_keeps_to_its_round_trips(&mut server, layout);
        let open = || open("app", &server.address, layout);
        batches::a_batch_creates_and_raises_but_never_lowers(&*open());
        batches::a_batch_carries_out_other_claims_as_a_claim_would(&*open());
        batches::batches_race_with_each_other_and_with_leases(&open);
    }
}

#[test]
fn a_batch_fails_only_for_what_a_claim_would() {
    let mut server = Server::start();
    a_missing_table_is_made_only_by_a_raise(&mut server);
    a_bad_row_or_name_fails_alone(&mut server);
    a_trigger_that_refuses_or_lowers_fails_its_row_alone(&mut server);
    a_locked_row_fails_alone_and_can_still_be_read(&mut server);
    tinyid_rows_get_their_share_and_version(&mut server);
    rows_are_raised_without_the_insert_privilege(&mut server);
    a_read_only_server_neither_answers_nor_is_written_to(&mut server);
}

fn a_missing_table_is_made_only_by_a_raise(server: &mut Server) {
    let store = open("app", &server.address, "idgen");
    for _ in 0..2 {
        assert_eq!(read(&*store, &["a", "b"]), [Ok(None), Ok(None)]);
        assert_eq!(server.admin.query::<String, _>("SHOW TABLES").unwrap(), [""; 0]);
        assert_eq!((raise(&*store, &[("a", 1)]), read(&*store, &["a"])), (vec![Ok(())], vec![Ok(Some(1))]));
        server.sql("DROP TABLE idgen_sequence");
    }
}

fn a_bad_row_or_name_fails_alone(server: &mut Server) {
    server.sql("CREATE TABLE sequenceinfo (name VARCHAR(9) PRIMARY KEY, value INT) CHARSET utf8mb3");
    server.sql("INSERT INTO sequenceinfo VALUES ('null', NULL), ('negative', -1), ('orders', 5)");
    let store = open("app", &server.address, "sequenceinfo");
    let (corrupt, invalid) = (ErrorKind::Corrupt, ErrorKind::Invalid);
    let cases = [("null", corrupt), ("negative", corrupt), ("Orders", invalid), ("🙂", invalid)];
    for (name, kind) in cases.into_iter().chain([("space ", invalid), ("far too long", invalid)]) {
        assert_eq!(kinds(raise(&*store, &[("a", 9), (name, 9), ("z", 9)])), [Ok(()), Err(kind), Ok(())], "{name}");
    }
    for (name, kind) in cases {
        assert_eq!(kinds(read(&*store, &["a", name, "new"])), [Ok(Some(9)), Err(kind), Ok(None)], "{name}");
    }
    assert_eq!(kinds(raise(&*store, &[("a", 1 << 40), ("z", 10)])), [Err(ErrorKind::Config), Ok(())]);
    let mut roomy = Claim::new("b", 0, 0).with_role(Role::Own);
    roomy.spare_name_bytes = 9;
    assert_eq!(kinds(store.raise_each(&[roomy], deadline()).unwrap()), [Err(invalid)]);
    let rows: Vec<String> =
        server.admin.query("SELECT CONCAT_WS('=', name, value) FROM sequenceinfo ORDER BY name").unwrap();
    assert_eq!(rows, ["a=9", "negative=-1", "null", "orders=5", "z=10"]);
}

fn a_trigger_that_refuses_or_lowers_fails_its_row_alone(server: &mut Server) {
    server.make_table("idgen");
    let store = open("app", &server.address, "idgen");
    let names = Vec::from_iter((0..100).map(|number| format!("n{number}")));
    let floors = |floor| Vec::from_iter(names.iter().map(|name| (name.as_str(), floor)));
    raise(&*store, &floors(1));
    server.sql(
        "CREATE TRIGGER t BEFORE UPDATE ON idgen_sequence FOR EACH ROW \
         IF NEW.name = 'n7' THEN SIGNAL SQLSTATE '45000'; ELSEIF NEW.name = 'n70' THEN SET NEW.value = 1; END IF",
    );
    let expected = (0..100).map(|number| if [7, 70].contains(&number) { Err(ErrorKind::Config) } else { Ok(()) });
    assert_eq!(kinds(raise(&*store, &floors(9))), Vec::from_iter(expected));
    assert_eq!(read(&*store, &["n6", "n7", "n70", "n71"]), [9, 1, 1, 9].map(|mark| Ok(Some(mark))));
}

fn a_locked_row_fails_alone_and_can_still_be_read(server: &mut Server) {
    server.make_table("idgen");
    let store = open("app", &server.address, "idgen");
    // The first call's time sets how long its connection waits for a lock.
    store.probe(Instant::now() + Duration::from_secs(15)).unwrap();
    raise(&*store, &[("a", 1), ("locked", 1)]);
    server.sql("BEGIN");
    server.sql("UPDATE idgen_sequence SET value = 2 WHERE name = 'locked'");
    assert_eq!(kinds(raise(&*store, &[("a", 9), ("locked", 9)])), [Ok(()), Err(ErrorKind::Unavailable)]);
    assert_eq!(read(&*store, &["a", "locked"]), [Ok(Some(9)), Ok(Some(1))]);
    server.sql("ROLLBACK");
}

fn tinyid_rows_get_their_share_and_version(server: &mut Server) {
    server.make_table("tinyid");
    let store = open("app", &server.address, "tinyid");
    raise(&*store, &[("high", 100), ("low", 1)]);
    let roles = [("high", Role::Sequence), ("low", Role::Sequence), ("new", Role::Seal), ("own", Role::Own)];
    let claims = roles.map(|(name, role)| {
        let mut claim = Claim::new(name, 9, 0).with_role(role);
        (claim.increment, claim.offset) = (4, 3);
        claim
    });
    assert_eq!(store.raise_each(&claims, deadline()), Ok(vec![Ok(()); 4]));
    let query = "SELECT max_id, delta, remainder, version FROM tiny_id_info ORDER BY biz_type";
    let rows: Vec<(u64, u64, u64, u64)> = server.admin.query(query).unwrap();
    assert_eq!(rows, [(100, 1, 0, 0), (9, 1, 0, 1), (9, 4, 3, 0), (9, 1, 0, 0)]);
}

fn rows_are_raised_without_the_insert_privilege(server: &mut Server) {
    server.make_table("idgen");
    server.sql("INSERT INTO idgen_sequence VALUES ('a', 1)");
    server.sql("CREATE USER updater IDENTIFIED BY 'secret'");
    let root = server.admin.query_first::<String, _>("SELECT @@socket").unwrap();
    let mut root = mysql::Conn::new(mysql::OptsBuilder::new().user(Some("root")).socket(root)).unwrap();
    root.query_drop("GRANT SELECT, UPDATE ON ids.idgen_sequence TO updater").unwrap();
    let store = open("updater", &server.address, "idgen");
    assert_eq!(kinds(raise(&*store, &[("a", 9), ("new", 9)])), [Ok(()), Err(ErrorKind::Config)]);
    assert_eq!(read(&*store, &["a", "new"]), [Ok(Some(9)), Ok(None)]);
}

fn a_read_only_server_neither_answers_nor_is_written_to(server: &mut Server) {
    server.make_table("sequenceinfo");
    server.sql("INSERT INTO sequenceinfo VALUES ('a', 1)");
    server.sql("SET GLOBAL read_only = 1");
    for user in ["app", "admin"] {
        let store = open(user, &server.address, "sequenceinfo");
        let raised = store.raise_each(&["a", "new"].map(|name| Claim::new(name, 9, 0)), deadline());
        for error in [raised.unwrap_err(), store.read_each(&[Claim::read("a")], deadline()).unwrap_err()] {
            assert!(error.scope() == Scope::Store && error.message().contains("read-only"), "{error}");
        }
        assert_eq!(Vec::from_iter(store.marks(deadline()).unwrap()), [("a".to_owned(), Ok(1))]);
    }
}
