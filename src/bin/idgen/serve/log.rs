//! The server's log, on standard error. A thread of its own writes it, so that a full pipe stops no request.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;
use std::time::Duration;

use idgen::{Answer, Generator, Level, Queue, Reply};
use jiff::Timestamp;

use crate::stderr;

/// Lines beyond these are dropped while standard error takes none.
const MOST_UNWRITTEN: usize = 1000;

pub struct Log {
    lines: SyncSender<String>,
    of_the_library: Arc<Queue>,
}

/// Its channel closes once the last line has been written.
pub struct Writer(Receiver<()>);

impl Log {
    pub fn start(generator: &Generator) -> (Self, Writer) {
        let ((lines, unwritten), (is_writing, has_ended)) = (sync_channel::<String>(MOST_UNWRITTEN), sync_channel(0));
        thread::spawn(move || {
            unwritten.iter().for_each(stderr::say);
            drop(is_writing);
        });
        let log = Self { lines, of_the_library: Arc::default() };
        generator.log_to(Some((&log.of_the_library, 0)));
        let (queue, lines) = (log.of_the_library.clone(), log.lines.clone());
        thread::spawn(move || {
            while let Ok(Some(Answer { reply: Ok(Reply::LogLine(level, line)), .. })) = queue.wait(None) {
                add(&lines, level, line);
            }
        });
        (log, Writer(has_ended))
    }

    pub fn say(&self, level: Level, line: impl Display) {
        add(&self.lines, level, line);
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        self.of_the_library.close();
    }
}

impl Writer {
    /// Waits a moment for the lines of a [`Log`] that has been dropped.
    pub fn finish(self) {
        let _ = self.0.recv_timeout(Duration::from_secs(1));
    }
}

fn add(lines: &SyncSender<String>, level: Level, line: impl Display) {
    let _ = lines.try_send(format!("{:.3} {} {line}", Timestamp::now(), format!("{level:?}").to_uppercase()));
}
