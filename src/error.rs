//! The one error type, and the status numbers that the C ABI shares with it.

use std::fmt;
use std::sync::Arc;

use serde::ser::SerializeStruct;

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

/// How far a failure reaches. Retries, the connection pool and `store_down` all follow from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scope {
    /// The store answered, and its trouble is with this sequence alone: a locked row, say, or a key
    /// outside an ACL. The connection is kept, and other sequences go on as before.
    Name,
    /// A request broke off or got no answer. The connection is dropped, and a new one may work.
    Connection,
    /// The store can serve no sequence now: it is unreachable, full or read-only, or refuses the
    /// login. All sequences then share one back-off.
    Store,
}

/// A failure, with a message that names its cause and never holds a password.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    scope: Scope,
    at_init: AtInit,
    /// The cause, and then the fix if there is one. One string keeps an `Error` small.
    message: Arc<str>,
    fix_bytes: u32,
}

/// Whether a failure gets special treatment while a generator opens. See [`Error::crowded`] and
/// [`Error::of_a_lost_store`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum AtInit {
    Ordinary,
    Crowded,
    MayBeALostStore,
}

const BEFORE_FIX: &str = "; ";

/// The result of every fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Makes an error, as a [`Store`](crate::Store) of your own needs to. Its scope starts as
    /// `Connection` for `Unavailable`, `Config` and `Internal`, and as `Name` for the other kinds.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let scope = match kind {
            ErrorKind::Unavailable | ErrorKind::Config | ErrorKind::Internal => Scope::Connection,
            _ => Scope::Name,
        };
        Self { kind, scope, at_init: AtInit::Ordinary, message: message.to_string().into(), fix_bytes: 0 }
    }

    /// Says how far the failure reaches.
    #[must_use]
    pub fn with_scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// Says what the user can do about it, in place of any earlier fix.
    #[must_use]
    pub fn with_fix(self, fix: impl fmt::Display) -> Self {
        let fix = fix.to_string();
        Self { message: [self.cause(), &fix].join(BEFORE_FIX).into(), fix_bytes: fix.len() as u32, ..self }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// How far the failure reaches.
    pub fn scope(&self) -> Scope {
        self.scope
    }

    /// The cause and, where there is one, the fix. It is for people: programs use the other fields.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The message without the fix.
    pub fn cause(&self) -> &str {
        &self.message[..self.message.len() - self.fix().map_or(0, |fix| BEFORE_FIX.len() + fix.len())]
    }

    /// What the user can do about it, if that is known.
    pub fn fix(&self) -> Option<&str> {
        (self.fix_bytes > 0).then(|| &self.message[self.message.len() - self.fix_bytes as usize..])
    }

    /// The error for a server that is up but has no room for another client. A generator that is opening waits
    /// for such a server, though not for one that is down.
    pub(crate) fn crowded(message: impl fmt::Display) -> Self {
        Self { at_init: AtInit::Crowded, ..Self::unavailable(message).with_scope(Scope::Store) }
    }

    pub(crate) fn is_crowded(&self) -> bool {
        self.at_init == AtInit::Crowded
    }

    /// Marks a refusal that can happen even with a correct config, for example because the database has been
    /// dropped. A generator opens in spite of it if its other stores are enough.
    pub(crate) fn of_a_lost_store(self) -> Self {
        Self { at_init: AtInit::MayBeALostStore, ..self }
    }

    /// Whether a store refused our secrets or settings. A missing database, for example, is no sign that they are
    /// wrong.
    pub(crate) fn is_a_refused_login(&self) -> bool {
        self.kind() == ErrorKind::Config && self.at_init != AtInit::MayBeALostStore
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

    pub(crate) fn closed() -> Self {
        Self::new(ErrorKind::Closed, "the generator is closed")
    }

    /// Puts `place`, such as a store's URL, in front of the message.
    pub(crate) fn at(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message).into(), ..self }
    }
}

impl serde::Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Error", 4)?;
        fields.serialize_field("status", &self.kind)?;
        fields.serialize_field("message", self.message())?;
        fields.serialize_field("scope", &self.scope)?;
        fields.serialize_field("fix", &self.fix())?;
        fields.end()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
