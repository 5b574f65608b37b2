//! Logs in with secrets that may be replaced while the process runs.
//!
//! The files are read again for each new connection. When a password is changed, its file and the server never
//! change at the same moment. So the newest secrets are tried first, and if they fail, those that last worked
//! are tried. Secrets that were refused are not sent again until a pause is over, since a server may lock the
//! account. New ones are tried at once.

mod files;

use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;

use crate::error::{Error, Result};
use crate::os::PerProcess;
use crate::os::sync::{Condvar, Mutex, lock, wait};
pub use files::{Secrets, Source};

/// A login that hangs holds the others up for no longer than this.
const LONGEST_WAIT_FOR_A_TURN: Duration = Duration::from_secs(1);

/// Given a refused login, returns the seconds to pause after the first refusal in a row, after the second, and
/// so on. The last number repeats.
pub type Pauses = fn(&Error) -> &'static [u64];

/// One login's secrets, for all the servers of a store. `K` tells the servers apart.
pub struct Keyring<K> {
    source: Source,
    pauses: Pauses,
    /// What the files held when they could last be read and were valid.
    newest: ArcSwap<Secrets>,
    /// What any server accepted last. A forked child, or a server that is new to us, starts from it.
    accepted: ArcSwap<Secrets>,
    servers: PerProcess<Mutex<LoginsByServer<K>>>,
}

type LoginsByServer<K> = Vec<(K, Arc<ServerLogins>)>;

/// The logins to one server.
struct ServerLogins {
    state: Mutex<LoginState>,
    login_ended: Condvar,
}

struct LoginState {
    accepted: Arc<Secrets>,
    refusal: Option<Refusal>,
    under_way: usize,
    successes: u64,
}

struct Refusal {
    secrets: Arc<Secrets>,
    error: Error,
    earlier_in_a_row: usize,
    pause_ends: Instant,
}

/// What a login is tried with.
pub struct Attempt<'a> {
    pub secrets: &'a Secrets,
    /// Whether these secrets differ from those that last worked, which are tried next if these fail.
    #[cfg_attr(not(feature = "zookeeper"), expect(dead_code))]
    pub are_new: bool,
}

impl<K: PartialEq + Clone> Keyring<K> {
    /// Fails unless every file can be read and is valid.
    pub fn new(source: Source, pauses: Pauses) -> Result<Self> {
        let (source, first) = source.read_first()?;
        let first = Arc::new(first);
        Ok(Self {
            source,
            pauses,
            newest: first.clone().into(),
            accepted: first.into(),
            servers: PerProcess::default(),
        })
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Makes a connection by `connect`, which must fail with `Config` if the secrets are refused.
    pub fn log_in<C>(&self, server: &K, deadline: Instant, connect: impl Fn(Attempt<'_>) -> Result<C>) -> Result<C> {
        let logins = self.logins_to(server);
        let _turn = logins.take_turn(deadline);
        let (newest, damage) = self.read_newest();
        let (accepted, standing_refusal) = logins.verdict_on(&newest);
        let attempt = |secrets: &Arc<Secrets>, are_new| {
            let outcome = connect(Attempt { secrets, are_new });
            match &outcome {
                Ok(_) => {
                    logins.note_success(secrets);
                    self.accepted.store(secrets.clone());
                }
                Err(error) if error.is_a_refused_login() && *secrets == newest => {
                    logins.note_refusal(secrets, error, self.pauses)
                }
                Err(_) => {}
            }
            outcome
        };

        let (was_paused, are_new) = (standing_refusal.is_some(), newest != accepted);
        let mut outcome = standing_refusal.map_or_else(|| attempt(&newest, are_new), Err);
        if outcome.is_err() && are_new {
            match attempt(&accepted, false) {
                // The old secrets are refused now, so the server has changed too. Its earlier refusal of the
                // newest secrets is out of date.
                Err(error) if error.is_a_refused_login() => {
                    lock(&logins.state).accepted = newest.clone();
                    if was_paused {
                        outcome = attempt(&newest, false);
                    }
                }
                with_the_old => outcome = with_the_old,
            }
        }
        outcome.map_err(|error| match damage {
            Some(damage) if error.is_a_refused_login() => {
                error.with_fix(format_args!("mend its file: {}", damage.cause()))
            }
            _ => error,
        })
    }

    /// The secrets as the files have them now, and the reason if a file could not be used.
    fn read_newest(&self) -> (Arc<Secrets>, Option<Error>) {
        let (newest, damage) = self.source.read_again(&self.newest.load_full());
        let newest = Arc::new(newest);
        self.newest.store(newest.clone());
        (newest, damage)
    }

    fn logins_to(&self, server: &K) -> Arc<ServerLogins> {
        let mut servers = lock(self.servers.get_or_make(Mutex::default));
        if let Some((_, logins)) = servers.iter().find(|(known, _)| known == server) {
            return logins.clone();
        }
        let state = LoginState { accepted: self.accepted.load_full(), refusal: None, under_way: 0, successes: 0 };
        let logins = Arc::new(ServerLogins { state: Mutex::new(state), login_ended: Condvar::new() });
        servers.push((server.clone(), logins.clone()));
        logins
    }
}

/// A login that is under way.
struct Turn<'a>(&'a ServerLogins);

impl ServerLogins {
    /// If another login to this server is under way, waits to see how it ends. When the password has changed,
    /// many connections that are opened together then cause only one failed login.
    fn take_turn(&self, deadline: Instant) -> Turn<'_> {
        let began = Instant::now();
        let end = began + (deadline.saturating_duration_since(began) / 4).min(LONGEST_WAIT_FOR_A_TURN);
        let mut state = lock(&self.state);
        let successes = state.successes;
        while state.under_way > 0 && state.successes == successes && Instant::now() < end {
            state = wait(&self.login_ended, state, end.saturating_duration_since(Instant::now()));
        }
        state.under_way += 1;
        Turn(self)
    }

    /// The secrets that last worked on this server, and its refusal of `secrets` if the pause after that is not
    /// over.
    fn verdict_on(&self, secrets: &Secrets) -> (Arc<Secrets>, Option<Error>) {
        let state = lock(&self.state);
        let stands = |refusal: &&Refusal| *refusal.secrets == *secrets && Instant::now() < refusal.pause_ends;
        (state.accepted.clone(), state.refusal.as_ref().filter(stands).map(|refusal| refusal.error.clone()))
    }

    fn note_success(&self, secrets: &Arc<Secrets>) {
        let mut state = lock(&self.state);
        state.refusal.take_if(|refusal| refusal.secrets == *secrets);
        (state.accepted, state.successes) = (secrets.clone(), state.successes + 1);
    }

    fn note_refusal(&self, secrets: &Arc<Secrets>, error: &Error, pauses: Pauses) {
        let (mut state, now, pauses) = (lock(&self.state), Instant::now(), pauses(error));
        // Logins that were refused side by side count as one.
        let last = state.refusal.take().filter(|last| last.secrets == *secrets);
        let earlier_in_a_row = last.map_or(0, |last| last.earlier_in_a_row + usize::from(last.pause_ends <= now));
        let pause_ends = now + Duration::from_secs(pauses[earlier_in_a_row.min(pauses.len() - 1)]);
        state.refusal = Some(Refusal { secrets: secrets.clone(), error: error.clone(), earlier_in_a_row, pause_ends });
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).under_way -= 1;
        self.0.login_ended.notify_all();
    }
}
