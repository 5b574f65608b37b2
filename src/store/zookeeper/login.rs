//! A digest login whose password may be replaced.
//!
//! ZooKeeper accepts any password, and only then denies access to nodes. A session with a half-written
//! one would also give new nodes to a login that nobody has. So a password from a file counts as
//! accepted only if it can read what the last one could.

use std::sync::Arc;
use std::time::Instant;

use arc_swap::ArcSwapOption;

use super::session::{ClosingBudget, Session};
use crate::config::{Address, Url};
use crate::error::Result;
use crate::store::secrets::{Keyring, Pauses, Source};

/// ZooKeeper locks nobody out. And since it may seem to accept the old password, a pause could keep the new one waiting.
const NO_PAUSES: Pauses = |_| &[0];

pub struct Login {
    user: Option<String>,
    keyring: Keyring<Address>,
    /// A node that the present password has written. The root may be open to anyone, and so prove nothing.
    own_node: ArcSwapOption<String>,
}

impl Login {
    pub fn new(user: Option<String>, url: &Url) -> Result<Self> {
        let source =
            Source { password: url.password.clone(), password_file: url.password_file.clone(), ..Source::default() };
        Ok(Self { user, keyring: Keyring::new(source, NO_PAUSES)?, own_node: ArcSwapOption::empty() })
    }

    pub fn open(&self, server: &Address, root: &str, closing: &ClosingBudget, deadline: Instant) -> Result<Session> {
        self.keyring.log_in(server, deadline, |attempt| {
            let digest = self.user.as_ref().zip(attempt.secrets.password.as_ref());
            let digest = digest.map(|(user, password)| format!("{user}:{password}"));
            let mut session = Session::open(server, digest.as_deref(), closing, deadline)?;
            if self.has_a_file() {
                session.get(root, deadline)?;
            }
            if let Some(node) = self.own_node.load_full().filter(|_| attempt.are_new) {
                session.get(&node, deadline)?;
            }
            Ok(session)
        })
    }

    pub fn note_access(&self, path: &str) {
        if self.has_a_file() {
            self.own_node.store(Some(Arc::new(path.to_owned())));
        }
    }

    /// Whether a new session might be allowed what `session` was denied.
    pub fn may_have_changed(&self, session: &Session) -> bool {
        let may_have_changed = session.was_denied && self.has_a_file();
        if may_have_changed {
            // The present password is in doubt, so its node must not keep a new one out.
            self.own_node.store(None);
        }
        may_have_changed
    }

    fn has_a_file(&self) -> bool {
        self.keyring.source().password_file.is_some()
    }
}
