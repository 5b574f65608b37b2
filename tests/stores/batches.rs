//! What every store's `read_each`, `raise_each` and `unix_ms` must do.

use std::time::{SystemTime, UNIX_EPOCH};

use idgen::{Claim, Config, MAX_ID, Result, Role, Store};

use crate::{claim, deadline};

pub fn conform(config: &Config) {
    let open = || config.open_parts().unwrap().0;
    let store = open();
    assert_eq!((read(&*store, &[]), raise(&*store, &[])), (vec![], vec![]));
    a_batch_creates_and_raises_but_never_lowers(&*store);
    a_batch_carries_out_other_claims_as_a_claim_would(&*store);
    a_large_batch_keeps_its_order(&*store);
    batches_race_with_each_other_and_with_leases(&open);
    the_clock_is_this_machines_and_leaves_nothing_behind(&*store);
}

pub fn read(store: &dyn Store, names: &[&str]) -> Vec<Result<Option<u64>>> {
    store.read_each(&Vec::from_iter(names.iter().map(|name| Claim::read(name))), deadline()).unwrap()
}

pub fn raise(store: &dyn Store, floors: &[(&str, u64)]) -> Vec<Result<()>> {
    let claims = Vec::from_iter(floors.iter().map(|&(name, floor)| Claim::new(name, floor, 0)));
    store.raise_each(&claims, deadline()).unwrap()
}

pub fn a_batch_creates_and_raises_but_never_lowers(store: &dyn Store) {
    claim(store, "low", 5, 0);
    claim(store, "high", 500, 0);
    let floors =
        [("new", 7), ("low", 50), ("zero", 0), ("high", 50), ("x'y,\"订单\tslot 7", (1 << 53) + 1), ("last", MAX_ID)];
    let names = floors.map(|(name, _)| name);
    for _ in 0..2 {
        assert_eq!(read(store, &names), [None, Some(5), None, Some(500), None, None].map(Ok));
    }
    for _ in 0..2 {
        assert_eq!(raise(store, &floors), vec![Ok(()); 6]);
        assert_eq!(read(store, &names), [7, 50, 0, 500, (1 << 53) + 1, MAX_ID].map(|mark| Ok(Some(mark))));
    }
    assert_eq!((claim(store, "new", 0, 3), claim(store, "low", 0, 3)), (7, 50));
    assert_eq!(read(store, &["low", "new"]), [Ok(Some(53)), Ok(Some(10))]);
}

/// The claim that gives a mark `value`, if it is missing or 0.
pub fn write_once(name: &str, value: u64) -> Claim<'_> {
    let mut claim = Claim::new(name, 0, value).with_role(Role::Fingerprint);
    (claim.least, claim.max_id) = (value, value);
    claim
}

pub fn a_batch_carries_out_other_claims_as_a_claim_would(store: &dyn Store) {
    let names = ["unwritten", "blank", "one", "above", "raised", "leased"];
    raise(store, &[("blank", 0), ("one", 1), ("above", 99), ("raised", 1), ("leased", 70)]);
    let mut claims = names.map(|name| write_once(name, 50));
    (claims[4], claims[5]) = (Claim::new("raised", 50, 0), Claim::new("leased", 0, 5));
    assert_eq!(store.raise_each(&claims, deadline()), Ok(vec![Ok(()); 6]));
    assert_eq!(read(store, &names), [50, 50, 1, 99, 50, 75].map(|mark| Ok(Some(mark))));
}

/// It is a little larger than any store's request, and has the longest names.
pub fn a_large_batch_keeps_its_order(store: &dyn Store) {
    let names = Vec::from_iter((0..1100).map(|number| format!("{:x>128}", number * 7 % 1100)));
    let floors = Vec::from_iter(names.iter().map(String::as_str).zip(1..));
    assert_eq!(raise(store, &floors[..1030]), vec![Ok(()); 1030]);
    let marks = read(store, &Vec::from_iter(names.iter().map(String::as_str)));
    assert_eq!(marks, Vec::from_iter((1..=1100).map(|mark| Ok((mark <= 1030).then_some(mark)))));
}

pub fn batches_race_with_each_other_and_with_leases(open: &(dyn Fn() -> Box<dyn Store> + Sync)) {
    let names = Vec::from_iter((0..40).map(|number| format!("contested {number}")));
    let names = Vec::from_iter(names.iter().map(String::as_str));
    std::thread::scope(|scope| {
        for node in 0..3 {
            let mut names = names.clone();
            scope.spawn(move || {
                let (store, mut random) = (open(), fastrand::Rng::with_seed(node));
                for floor in (1..=5).map(|round| round * 1000 + node) {
                    random.shuffle(&mut names);
                    assert_eq!(
                        raise(&*store, &Vec::from_iter(names.iter().map(|&name| (name, floor)))),
                        vec![Ok(()); 40]
                    );
                    assert!(read(&*store, &names).into_iter().all(|mark| mark.unwrap() >= Some(floor)));
                }
            });
        }
        let store = open();
        let starts = Vec::from_iter((0..25).map(|_| claim(&*store, names[0], 0, 10)));
        assert!(starts.windows(2).all(|pair| pair[0] + 10 <= pair[1]), "{starts:?}");
    });
    assert_eq!(read(&*open(), &names[1..]), vec![Ok(Some(5002)); 39]);
}

fn the_clock_is_this_machines_and_leaves_nothing_behind(store: &dyn Store) {
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64;
    let (marks, before) = (store.marks(deadline()), now());
    match store.unix_ms(deadline()).unwrap() {
        // A file system's clock moves in steps.
        Some(time) => assert!((before - 50..=now()).contains(&time), "{time} is not {before}"),
        // The tests' ACL is the least that the manual asks for, and only that user has database 3.
        None => assert!(store.describe().ends_with("/3"), "{} has no clock", store.describe()),
    }
    assert_eq!(store.marks(deadline()), marks);
}
