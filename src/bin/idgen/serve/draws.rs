//! Lets a request wait for the library's queue without holding up the server's thread.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;
use std::thread;

use idgen::{Answer, Ask, Error, ErrorKind, Generator, Queue, Reply, Result};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

/// The IDs that all batches together may hold, from their draw until their clients have taken them.
const MOST_IDS_IN_BATCHES: usize = 1_000_000;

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

    /// A single ID needs no room, so that large batches cannot shut it out.
    pub fn room_for(&self, count: u32) -> Result<Option<OwnedSemaphorePermit>> {
        let is_full = |_| {
            let cause = format_args!("the batches that are being sent hold too many IDs for {count} more");
            Error::new(ErrorKind::Limit, cause).with_fix("try again, or ask for fewer")
        };
        (count > 1).then(|| self.room.clone().try_acquire_many_owned(count).map_err(is_full)).transpose()
    }
}

impl Drop for Draws {
    fn drop(&mut self) {
        self.queue.close();
    }
}
