//! A digest login whose password may be replaced.
//!
//! ZooKeeper accepts any password at login, and a wrong one shows only when access to a node is denied. A
//! session with a half-written password would also create nodes that the real password cannot use. So a new
//! password from a file counts as accepted only if it can read what the last one could.

use std::sync::Arc;
use std::time::Instant;

use arc_swap::ArcSwapOption;

use super::session::{ClosingBudget, Session};
use crate::config::{Address, Url};
use crate::error::Result;
use crate::store::secrets::{Keyring, Pauses, Source};

/// A refused password is tried again at once. ZooKeeper locks nobody out, and since the old password may still
/// seem to work, a pause could only delay the switch to the new one.
const NO_PAUSES: Pauses = |_| &[0];

pub struct Login {
    user: Option<String>,
    keyring: Keyring<Address>,
    /// A node that was written with the present password. A new password is tested by reading it. The root is
    /// not enough for that, since it may be open to anyone.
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
            // The present password may be the wrong one, so a new one need not be able to read its node.
            self.own_node.store(None);
        }
        may_have_changed
    }

    fn has_a_file(&self) -> bool {
        self.keyring.source().password_file.is_some()
    }
}
