//! The C ABI. The doc comments here become `include/idgen.h`; its conventions are in `cbindgen.toml`.

#![allow(non_camel_case_types)]

mod cursor;
mod decode;
mod generator;
mod guard;
mod listener;
mod message;
mod pick;
mod queue;
mod seen_names;
mod sequence;
mod snapshot;
mod status;
mod text;
mod view;

pub use cursor::*;
pub use decode::*;
pub use generator::*;
pub use listener::*;
pub use message::*;
pub use pick::*;
pub use queue::*;
pub use sequence::*;
pub use snapshot::*;
pub use status::*;
pub use text::*;
pub use view::*;
