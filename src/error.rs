//! The one error type, and the status numbers that the C ABI shares with it.

use std::fmt;
use std::sync::Arc;

/// What went wrong. The numbers are the C ABI's status codes, so the list is append-only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum ErrorKind {
    /// A bad argument or name.
    Invalid = 1,
    /// A bad config, bad credentials or a missing privilege.
    Config = 2,
    /// No lease within `timeout`.
    Unavailable = 3,
    /// The sequence has reached `max_id`.
    Exhausted = 4,
    /// The call would have to wait, and may not.
    WouldBlock = 5,
    /// The generator is closed.
    Closed = 6,
    /// What is stored is not a mark.
    Corrupt = 7,
    /// No store knows the name, and `create=false`.
    UnknownSequence = 8,
    /// The generator holds `max_sequences` already.
    Limit = 9,
    /// A panic was caught.
    Internal = 10,
}

/// A failure, with a message that names its cause and never holds a password.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Error {
    #[serde(rename = "status")]
    kind: ErrorKind,
    #[serde(serialize_with = "as_text")]
    message: Arc<str>,
}

fn as_text<S: serde::Serializer>(message: &Arc<str>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(message)
}

/// The result of every fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Makes an error, as a [`Store`](crate::Store) of your own needs to.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string().into() }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The cause and, where there is one, the mend.
    pub fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn config(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Config, message)
    }

    pub(crate) fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn unavailable(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    // Public for the model checker, which compiles the buffer outside this crate.
    #[doc(hidden)]
    pub fn closed() -> Self {
        Self::new(ErrorKind::Closed, "the generator is closed")
    }

    /// Says where the error happened.
    pub(crate) fn at(self, place: impl fmt::Display) -> Self {
        Self::new(self.kind, format_args!("{place}: {}", self.message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
