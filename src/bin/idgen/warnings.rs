//! Shows the trouble that a lease got past, such as a mirror that is down.

use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use idgen::{Generator, Result};

/// Each warning goes to standard error once.
pub fn show_those_of(generator: &Generator) -> Result<()> {
    let shown = Mutex::new(HashSet::new());
    generator.set_listener(move |event| {
        let Some(warning) = event.warning else { return };
        if shown.lock().unwrap_or_else(PoisonError::into_inner).insert(warning.to_string()) {
            let _ = writeln!(io::stderr(), "idgen: warning: {warning}");
        }
    })
}
