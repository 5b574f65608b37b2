//! Lets a request wait for the library's queue without holding up the server's thread.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use idgen::{Answer, Ask, Error, ErrorKind, Generator, Queue, Reply, Result};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

/// The IDs that all large batches together may hold, from their draw until their clients have taken them.
const MOST_IDS_IN_BATCHES: usize = 1_000_000;
/// A batch of up to this many needs no room, so that large ones cannot shut it out.
const SMALL_BATCH: u32 = 1000;

pub struct Draws {
    queue: Arc<Queue>,
    /// By tag.
    waiting: Arc<Mutex<HashMap<u64, oneshot::Sender<Result<Reply>>>>>,
    last_tag: Cell<u64>,
    room: Arc<Semaphore>,
}

impl Draws {
    pub fn start() -> Self {
        let room = Arc::new(Semaphore::new(MOST_IDS_IN_BATCHES));
        let draws = Self { queue: Arc::default(), waiting: Arc::default(), last_tag: Cell::new(0), room };
        let (queue, waiting) = (draws.queue.clone(), draws.waiting.clone());
        thread::spawn(move || {
            while let Ok(Some(Answer { tag, reply, .. })) = queue.wait(None) {
                let request = waiting.lock().remove(&tag);
                // Its client may have been cut off, which leaves a gap.
                request.map(|request| request.send(reply));
            }
        });
        draws
    }

    pub async fn ask(&self, generator: &Generator, name: &str, ask: Ask) -> Result<Reply> {
        let tag = self.last_tag.replace(self.last_tag.get() + 1);
        let answer = {
            // Locked first, since the answer may come before the question has returned.
            let mut waiting = self.waiting.lock();
            if let Some(reply) = generator.ask(&self.queue, name, ask, tag)? {
                return Ok(reply);
            }
            let (sender, answer) = oneshot::channel();
            waiting.insert(tag, sender);
            answer
        };
        answer.await.unwrap_or_else(|_| Err(Error::new(ErrorKind::Closed, "the server is stopping")))
    }

    /// Waits, for at most `time`, until a large batch fits into the server's memory.
    pub async fn room_for(&self, count: u32, time: Duration) -> Result<Option<OwnedSemaphorePermit>> {
        if count <= SMALL_BATCH {
            return Ok(None);
        }
        let room = tokio::time::timeout(time, self.room.clone().acquire_many_owned(count)).await;
        room.map(|room| room.ok()).map_err(|_| {
            let cause = format_args!("other batches, which are being drawn or sent, left no room for {count} IDs");
            Error::new(ErrorKind::Limit, cause).with_fix(format_args!("try again, or ask for at most {SMALL_BATCH}"))
        })
    }
}

impl Drop for Draws {
    fn drop(&mut self) {
        self.queue.close();
    }
}
