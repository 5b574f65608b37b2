//! Redis's batches and clock, where keys are damaged, an ACL refuses, or the server is a replica.

use idgen::{Claim, Config, ErrorKind, Role, Scope, Store};

use crate::batches::{self, raise, read};
use crate::{Servers, deadline};

struct Redis {
    _servers: Servers,
    url: String,
    admin: redis::Connection,
}

impl Redis {
    fn start() -> Self {
        let (_servers, mut urls) = Servers::start(&["redis"]);
        let url = urls.remove(0);
        Self { _servers, admin: redis::Client::open(&*url).unwrap().get_connection().unwrap(), url }
    }

    fn run(&mut self, command: &str) -> redis::Value {
        redis::Cmd::new().arg(Vec::from_iter(command.split(' '))).query(&mut self.admin).unwrap()
    }

    fn open(&self, login: &str, query: &str) -> Box<dyn Store> {
        let config = format!("store={}{query} ledger=none", self.url.replace("//", &format!("//{login}")));
        config.parse::<Config>().unwrap().open_store().unwrap()
    }
}

#[test]
fn a_damaged_or_refused_key_fails_alone_wherever_it_stands() {
    let mut redis = Redis::start();
    redis.run("ACL SETUSER app on >secret ~idgen:a* +eval +get +set +incrby");
    redis.run("SET idgen:a-text words");
    redis.run("LPUSH idgen:a-list 1");
    let store = redis.open("app:secret@", "");
    let (corrupt, refused) = (Some(ErrorKind::Corrupt), Some(ErrorKind::Config));
    let mut cases = [("a", None), ("a-text", corrupt), ("b", refused), ("a-list", corrupt)];
    for floor in 1..=4 {
        let kinds = cases.map(|(_, kind)| kind);
        let raised = raise(&*store, &cases.map(|(name, _)| (name, floor)));
        assert_eq!(Vec::from_iter(raised.iter().map(|each| each.as_ref().err().map(|error| error.kind()))), kinds);
        let marks =
            read(&*store, &cases.map(|(name, _)| name)).into_iter().map(|mark| mark.map_err(|error| error.kind()));
        assert_eq!(Vec::from_iter(marks), kinds.map(|kind| kind.map_or(Ok(Some(floor)), Err)));
        cases.rotate_left(1);
    }
}

#[test]
fn a_replica_answers_no_read() {
    let mut redis = Redis::start();
    redis.run("ACL SETUSER app on >secret ~idgen:a* +eval +get +set +incrby");
    redis.run("SET idgen:a 5");
    // Its own port stands for a primary that it never syncs with.
    let port = redis.url.rsplit(':').next().unwrap().to_owned();
    redis.run(&format!("REPLICAOF 127.0.0.1 {port}"));
    for (login, first) in
        ["", "app:secret@"].into_iter().flat_map(|login| ["a", "a-missing", "b"].map(|first| (login, first)))
    {
        let error = redis.open(login, "").read_each(&[first, "a2"].map(Claim::read), deadline()).unwrap_err();
        assert_eq!((error.kind(), error.scope()), (ErrorKind::Unavailable, Scope::Store), "{error}");
    }
}

#[test]
fn the_clock_is_read_only_if_the_acl_allows_it() {
    let mut redis = Redis::start();
    redis.run("ACL SETUSER app on >secret ~idgen:* +eval");
    assert_eq!(redis.open("app:secret@", "").unix_ms(deadline()), Ok(None));
    assert_eq!(redis.run("ACL LOG"), redis::Value::Array(Vec::new()));
    redis.run("ACL SETUSER app resetkeys ~idgen:orders* +time");
    assert!(redis.open("app:secret@", "").unix_ms(deadline()).unwrap().is_some());
}

#[test]
fn the_role_and_not_the_name_decides_whether_a_key_holds_the_next_id() {
    let redis = Redis::start();
    let store = redis.open("", "?holds=next");
    let roles = [("a\tb", Role::Sequence), ("b", Role::Seal), ("c", Role::Own), ("d", Role::Fingerprint)];
    store.raise_each(&roles.map(|(name, role)| Claim::new(name, 7, 0).with_role(role)), deadline()).unwrap();
    assert_eq!(read(&*store, &roles.map(|(name, _)| name)), [8, 8, 7, 7].map(|number| Ok(Some(number))));
}

#[test]
#[ignore = "make test-proxies installs twemproxy, and runs this"]
fn batches_and_the_clock_work_behind_twemproxy() {
    let (_servers, urls) = Servers::start(&["twemproxy"]);
    let open = || format!("store={} ledger=none", urls[0]).parse::<Config>().unwrap().open_store().unwrap();
    batches::a_batch_creates_and_raises_but_never_lowers(&*open());
    batches::a_large_batch_keeps_its_order(&*open());
    batches::batches_race_with_each_other_and_with_leases(&open);
    assert!(open().unix_ms(deadline()).unwrap().is_some());
}
