//! Two stores whose marks move together for a while, as they can under other nodes' claims.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use idgen::store::Agreement;
use idgen::{Claim, ErrorKind, Result, Store};

#[derive(Default)]
struct Pair {
    marks: Mutex<[u64; 2]>,
    /// For this many more claims, each store's mark is copied to the other.
    claims_in_step: AtomicU64,
}

struct OneOf(Arc<Pair>, usize);

impl Store for OneOf {
    fn claim(&self, claim: &Claim<'_>, _: Instant) -> Result<u64> {
        let mut marks = self.0.marks.lock().unwrap();
        let start = marks[self.1].max(claim.floor);
        marks[self.1] = claim.lease_from(start).end;
        if self.0.claims_in_step.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_ok() {
            *marks = [marks[0].max(marks[1]); 2];
        }
        Ok(start)
    }
}

fn node_of(pair: &Arc<Pair>) -> impl Fn() -> Result<u64> {
    let [first, second] = [0, 1].map(|index| Box::new(OneOf(pair.clone(), index)));
    let stores = Agreement::new(first, second).without_pauses();
    move || stores.claim(&Claim::new("orders", 1, 10), Instant::now() + Duration::from_secs(60))
}

/// Enough claims for two lost rounds and the test that follows them, but not for six and that test.
const A_WHILE: u64 = 26;

#[test]
fn stores_that_have_granted_a_lease_together_may_move_together_for_a_while() {
    let pair = Arc::default();
    let lease = node_of(&pair);
    assert_eq!(lease().unwrap(), 1);
    pair.claims_in_step.store(A_WHILE, SeqCst);
    assert!(lease().unwrap() > 10);
}

#[test]
fn stores_that_move_together_from_the_start_are_taken_for_one() {
    let pair = Arc::new(Pair { claims_in_step: AtomicU64::new(A_WHILE), ..Pair::default() });
    assert_eq!(node_of(&pair)().unwrap_err().kind(), ErrorKind::Config);
}

#[test]
fn stores_that_become_one_are_found_after_a_few_leases() {
    let pair = Arc::default();
    let lease = node_of(&pair);
    assert_eq!(lease().unwrap(), 1);
    pair.claims_in_step.store(u64::MAX, SeqCst);
    assert_eq!(lease().unwrap_err().kind(), ErrorKind::Config);
    let [mark, _] = *pair.marks.lock().unwrap();
    assert!(mark < 200, "{mark}");
}
