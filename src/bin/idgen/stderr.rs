//! Writes to standard error in whole lines, since it may be the same file as standard output.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use idgen::{Generator, Result};

/// The work goes on whether or not anybody can be told.
pub fn say(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Holds back what other threads say, for as long as `write` has a line of standard output half written.
pub fn hold_back_during<T>(write: impl FnOnce() -> T) -> T {
    let _held = io::stderr().lock();
    write()
}

/// Shows the trouble that a lease got past, such as a mirror that is down. Each warning is shown once.
pub fn show_warnings_of(generator: &Generator) -> Result<()> {
    let shown = Mutex::new(HashSet::new());
    generator.set_listener(move |event| {
        let Some(warning) = event.warning else { return };
        if shown.lock().unwrap_or_else(PoisonError::into_inner).insert(warning.to_string()) {
            say(format_args!("idgen: warning: {warning}"));
        }
    })
}
