//! Turns config text into plain values, and opens nothing. No message made here repeats text that
//! could be part of a password.
//!
//! `words` splits the text, `plan` goes through it with the table in `keys`, and `draft` checks each
//! section's keys against each other to make a [`Profile`].

mod draft;
mod fixed_time;
mod format;
mod hints;
mod keys;
mod layout;
mod mistakes;
mod period;
mod placeholders;
mod plan;
mod profile;
mod repeats;
mod sections;
mod settings;
mod text;
mod url;
mod values;
mod variables;
mod words;

pub use fixed_time::NOW;
pub use format::{Day, Number, Piece};
use hints::suggestion;
pub use hints::unknown;
use keys::KEYS;
pub use layout::{Layout, utc};
pub use period::Reset;
pub use plan::{Plan, Purpose};
pub use profile::{Kind, Profile, Secret, Share};
pub use sections::{Sections, Selector};
pub use settings::{GeneratorSettings, SequenceSettings, Settings};
pub use text::{LONGEST_TEXT, Text};
pub use url::{Address, Url, read_password_file};
pub use variables::Variables;

const MAX_BYTES: usize = 64 * 1024;
