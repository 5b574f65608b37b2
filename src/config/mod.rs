//! Reads config text. No message made here repeats text that could be part of a password.

mod dialects;
mod env;
mod passwords;
mod settings;
mod slips;
mod tls_mode;
mod url;
mod values;
mod words;

use std::str::FromStr;

pub use settings::{GeneratorSettings, SequenceSettings, Settings};
pub(crate) use url::{Address, Url};

use crate::error::{Error, Result};
use crate::store::{self, Store, WithLedger};

const MAX_BYTES: usize = 64 * 1024;
const KEYS: [&str; 10] =
    ["store", "ledger", "step", "max_step", "prefetch", "runway", "timeout", "max_id", "create", "max_sequences"];

type AnyStore = Box<dyn Store>;

/// Config text that has been read and checked: `key=value` pairs, or a lone store URL.
///
/// ```
/// let config: idgen::Config = "file:./ids step=50 timeout=2s".parse()?;
/// assert_eq!(config.settings().step, 50);
/// # Ok::<(), idgen::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Config {
    store: Url,
    ledger: Option<Url>,
    settings: Settings,
}

impl Config {
    /// Reads the config text in `$IDGEN_CONFIG`.
    pub fn from_env() -> Result<Self> {
        let text = env::variable("IDGEN_CONFIG").map_err(|error| error.at("no config was given"))?;
        text.parse().map_err(|error: Error| error.at("$IDGEN_CONFIG"))
    }

    /// The tuning keys.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The store that a generator would lease from, ledger included. It connects on first use.
    pub fn open_store(&self) -> Result<Box<dyn Store>> {
        Ok(match self.open_parts()? {
            (store, Some(ledger)) => Box::new(WithLedger::new(store, ledger)),
            (store, None) => store,
        })
    }

    /// The store and the ledger, each by itself: for looking at marks, never for leasing.
    pub fn open_parts(&self) -> Result<(AnyStore, Option<AnyStore>)> {
        let open = |url: &Url| store::open(&url.read_passwords()?);
        let store = open(&self.store).map_err(|error| error.at("store"))?;
        let ledger = self.ledger.as_ref().map(open).transpose().map_err(|error| error.at("ledger"))?;
        Ok((store, ledger))
    }

    fn check_stores(&self, ledger_was_given: bool) -> Result<()> {
        let (store, ledger) = self.open_parts()?;
        match ledger {
            None if !store.is_durable() && !ledger_was_given => Err(Error::config(
                "a Redis store can lose its marks and repeat IDs: add ledger=mysql://..., or ledger=none to accept that",
            )),
            Some(ledger) if !ledger.is_durable() => {
                Err(Error::config("the ledger must be durable, which Redis is not: use mysql://, zk:// or file:"))
            }
            Some(_) if self.ledger.as_ref() == Some(&self.store) => {
                Err(Error::config("the ledger is the store itself: leave it out, or name a second place"))
            }
            _ => Ok(()),
        }
    }
}

impl FromStr for Config {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Error::config(format_args!("the config has {} bytes; the limit is 64 KiB", text.len())));
        }
        let (mut store, mut ledger, mut settings) = (None, None, Settings::default());
        let mut seen = Vec::new();
        for words::Pair { key, value, line } in words::pairs(text)? {
            let place =
                if text.trim_end().contains(['\n', '\r']) { format!("line {line}: {key}") } else { key.clone() };
            let mut apply = || {
                if seen.contains(&key) {
                    return Err(Error::config("the key is given twice; keep one"));
                }
                let value = env::expand(&value)?;
                if value.is_empty() {
                    return Err(Error::config("the value is empty"));
                }
                match key.as_str() {
                    "store" => store = Some(Url::parse(&value)?),
                    "ledger" if value.eq_ignore_ascii_case("none") => {}
                    "ledger" => ledger = Some(Url::parse(&value)?),
                    "step" => settings.step = values::number(&value)?,
                    "max_step" => settings.max_step = values::number(&value)?,
                    "prefetch" => settings.prefetch = values::percentage(&value)?,
                    "runway" => settings.runway = values::duration(&value)?,
                    "timeout" => settings.timeout = values::duration(&value)?,
                    "max_id" => settings.max_id = values::number(&value)?,
                    "create" => settings.create = values::boolean(&value)?,
                    _ => settings.max_sequences = values::number(&value)?,
                }
                Ok(())
            };
            apply().map_err(|error| error.at(place))?;
            seen.push(key);
        }
        settings.split()?;
        let store =
            store.ok_or_else(|| Error::config("the config names no store: add one, such as store=file:./ids"))?;
        let config = Self { store, ledger, settings };
        config.check_stores(seen.iter().any(|key| key == "ledger"))?;
        Ok(config)
    }
}

/// The message for a `word` that is not one of the `known`. It suggests one of them if that is close.
pub(crate) fn unknown(what: &str, word: &str, known: &[&str]) -> Error {
    let plain = word.len() <= 32 && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-+.".contains(c));
    let shown = if plain { format!(" {word:?}") } else { String::new() };
    Error::config(format_args!("unknown {what}{shown}")).with_fix(suggestion(word, known))
}

fn suggestion(word: &str, known: &[&str]) -> String {
    let word = word.to_ascii_lowercase();
    // One slip of the finger in a short word, two in a long one.
    let is_close = |&(distance, known): &(usize, &&str)| distance <= if known.len() < 6 { 1 } else { 2 };
    let distances = known.iter().map(|known| (strsim::osa_distance(&word, &known.to_ascii_lowercase()), known));
    match distances.filter(is_close).min() {
        Some((_, nearest)) => format!("did you mean {nearest:?}? Known: {}", known.join(", ")),
        None if known.is_empty() => "none is known here".to_owned(),
        None => format!("known: {}", known.join(", ")),
    }
}
