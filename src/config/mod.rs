//! Turns config text into plain values, and opens nothing. No message made here repeats text that
//! could be part of a password.

mod dialects;
mod env;
mod hints;
mod keys;
mod passwords;
mod settings;
mod slips;
mod tls_mode;
mod url;
mod values;
mod words;

pub use env::variable;
use hints::suggestion;
pub use hints::unknown;
use keys::{KEYS, Setter};
pub use settings::{GeneratorSettings, SequenceSettings, Settings};
pub use url::{Address, Url};

use crate::error::{Error, Result};

const MAX_BYTES: usize = 64 * 1024;

/// Everything that a config says.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub store: Option<Url>,
    pub ledger: Option<Url>,
    pub mirrors: Vec<Url>,
    /// Whether it says `ledger=none`.
    pub accepts_lost_marks: bool,
    pub generator: GeneratorSettings,
    pub sequences: SequenceSettings,
}

impl Plan {
    pub fn read(text: &str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Error::config(format_args!("the config has {} bytes; the limit is 64 KiB", text.len())));
        }
        let (mut plan, mut seen) = (Self::default(), Vec::new());
        let has_lines = text.trim_end().contains(['\n', '\r']);
        for words::Pair { key, value, line } in words::pairs(text)? {
            let outcome = match seen.contains(&key) && !keys::may_repeat(&key) {
                true => Err(Error::config("the key is given twice; keep one")),
                false => plan.set(&key, &value),
            };
            outcome.map_err(|error| error.at(if has_lines { format!("line {line}: {key}") } else { key.clone() }))?;
            seen.push(key);
        }
        plan.sequences.validate()?;
        plan.generator.validate()?;
        Ok(plan)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let value = env::expand(value)?;
        if value.is_empty() {
            return Err(Error::config("the value is empty"));
        }
        match keys::setter(key)? {
            Setter::Generator(set) => set(self, &value),
            Setter::Sequence(set) => set(&mut self.sequences, &value),
        }
    }
}
