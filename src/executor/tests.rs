use std::sync::mpsc::{Receiver, Sender, channel};

use super::*;
use crate::error::{Error, ErrorKind};

const POOLS: &[ThreadPool] = &[
    ThreadPool { name: "foreground", usual_threads: 4, most_threads: 8 },
    ThreadPool { name: "background", usual_threads: 2, most_threads: 2 },
];
const URGENT: Lane = Lane { event_type: EventType::Check, pool: 0, priority: 0 };
const NORMAL: Lane = Lane { priority: 1, ..URGENT };
const BACKGROUND: Lane = Lane { pool: 1, priority: 2, ..URGENT };

/// Says when it starts and when it has failed, and ends when it is told how.
struct Scripted {
    label: usize,
    log: Sender<(usize, Option<ErrorKind>)>,
    script: Arc<Mutex<Receiver<bool>>>,
}

impl Handler for Scripted {
    fn process(&self) -> Result<Option<Error>> {
        self.log.send((self.label, None)).unwrap();
        let succeeds = lock(&self.script).recv().unwrap_or(true);
        assert!(succeeds, "told to panic");
        Ok(None)
    }

    fn on_failure(&self, error: &Error) {
        self.log.send((self.label, Some(error.kind()))).unwrap();
    }
}

#[test]
fn events_run_by_priority_then_in_order_and_a_panic_reaches_the_failure_hook() {
    let executor = Executor::new(POOLS, Arc::default(), Duration::from_secs(3600));
    let ((log, logged), (finish, script)) = (channel(), channel());
    let script = Arc::new(Mutex::new(script));
    let submit =
        |label, lane| executor.submit(lane, Arc::new(Scripted { label, log: log.clone(), script: script.clone() }));
    assert_eq!(executor.stats().threads, 0, "threads start lazily");
    for (label, lane) in [NORMAL; 4].into_iter().chain([BACKGROUND; 2]).enumerate() {
        submit(label, lane).unwrap();
        assert_eq!(logged.recv(), Ok((label, None)));
    }

    let promoted = submit(11, BACKGROUND).unwrap();
    submit(12, NORMAL).unwrap();
    submit(13, NORMAL).unwrap();
    submit(10, URGENT).unwrap();
    executor.promote(promoted, BACKGROUND, NORMAL);
    let mut order = Vec::new();
    while order.len() < 4 {
        finish.send(false).unwrap();
        let (failed, kind) = logged.recv().unwrap();
        assert_eq!(kind, Some(ErrorKind::Internal));
        // The two background threads have nothing left to start.
        if !(4..6).contains(&failed) {
            order.push(logged.recv().unwrap().0);
        }
    }
    assert_eq!(order, [10, 11, 12, 13]);

    drop(finish);
    executor.shut_down();
    assert_eq!(submit(14, NORMAL).unwrap_err().kind(), ErrorKind::Closed);
}
