//! Finds, among servers that can stand in for one another, one that serves a request.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::{time_left, time_per_server};
use crate::error::{Error, ErrorKind, Result, Scope};

/// Tries each candidate from `first_to_try` on, and remembers where to start next time. If there
/// are several, each gets only [`time_per_server`].
///
/// An error whose scope is `Name` is an answer too: every server would say the same of that sequence.
pub fn first_that_answers<C, T>(
    candidates: &[C],
    first_to_try: &AtomicUsize,
    deadline: Instant,
    mut attempt: impl FnMut(&C, Instant) -> Result<T>,
) -> Result<T> {
    let (first, time_for_each) = (first_to_try.load(Relaxed), time_per_server(deadline));
    let mut failures = Vec::new();
    for index in (first..first + candidates.len()).map(|index| index % candidates.len()) {
        let end = if candidates.len() > 1 { deadline.min(Instant::now() + time_for_each) } else { deadline };
        match attempt(&candidates[index], end) {
            Err(error) if error.scope() != Scope::Name => failures.push(error),
            answer => return answer,
        }
        first_to_try.store((index + 1) % candidates.len(), Relaxed);
        if time_left(deadline).is_err() {
            break;
        }
    }
    // A server that was not tried, or whose connection only broke, may serve the next request.
    let all_are_out = failures.len() == candidates.len() && failures.iter().all(|error| error.scope() == Scope::Store);
    Err(joined(&failures, if all_are_out { Scope::Store } else { Scope::Connection }))
}

/// One error for several servers. A refusal, such as a wrong password, is reported alone, since the
/// servers that are down would most likely refuse as well.
fn joined(failures: &[Error], scope: Scope) -> Error {
    if let Some(refusal) = failures.iter().find(|error| error.kind() != ErrorKind::Unavailable) {
        return refusal.clone();
    }
    let mut causes = Vec::new();
    for cause in failures.iter().map(Error::cause) {
        if !causes.contains(&cause) {
            causes.push(cause);
        }
    }
    let cause = if causes.is_empty() { "no address to connect to".to_owned() } else { causes.join("; ") };
    let error = if failures.iter().any(Error::is_crowded) { Error::crowded(cause) } else { Error::unavailable(cause) };
    failures.iter().find_map(Error::fix).into_iter().fold(error.with_scope(scope), Error::with_fix)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn far_off() -> Instant {
        Instant::now() + Duration::from_secs(300)
    }

    fn down() -> Error {
        Error::unavailable("down").with_scope(Scope::Store)
    }

    fn search(outcomes: &[Result<()>]) -> Result<()> {
        first_that_answers(outcomes, &AtomicUsize::new(0), far_off(), |outcome, _| outcome.clone())
    }

    #[test]
    fn the_search_starts_at_the_server_that_answered_last() {
        let (first_to_try, mut tried) = (AtomicUsize::new(0), Vec::new());
        for up in ['c', 'c', 'b'] {
            let found = first_that_answers(&['a', 'b', 'c'], &first_to_try, far_off(), |&server, _| {
                tried.push(server);
                if server == up { Ok(server) } else { Err(down()) }
            });
            assert_eq!(found, Ok(up));
        }
        assert_eq!(String::from_iter(tried), "abcccab");
    }

    #[test]
    fn only_a_lone_server_gets_all_the_time() {
        let deadline = far_off();
        assert_eq!(first_that_answers(&[()], &AtomicUsize::new(0), deadline, |(), end| Ok(end)), Ok(deadline));
        let last_of_two =
            first_that_answers(
                &[false, true],
                &AtomicUsize::new(0),
                deadline,
                |&up, end| {
                    if up { Ok(end) } else { Err(down()) }
                },
            );
        assert!(last_of_two.unwrap() < deadline - Duration::from_secs(150));
    }

    #[test]
    fn a_refused_login_is_reported_only_if_no_server_answers() {
        let refused = Error::config("refused").with_scope(Scope::Store);
        assert_eq!(search(&[Err(refused.clone()), Ok(())]), Ok(()));
        assert_eq!(search(&[Err(down()), Err(refused.clone()), Err(down())]), Err(refused));
    }

    #[test]
    fn trouble_with_one_name_ends_the_search() {
        let locked = Error::unavailable("locked").with_scope(Scope::Name);
        assert_eq!(search(&[Err(locked.clone()), Ok(())]), Err(locked));
    }

    #[test]
    fn joined_failures_keep_their_scope_fix_and_crowding() {
        let full = Error::crowded("full").with_fix("make room");
        let error = search(&[Err(down()), Err(full), Err(down())]).unwrap_err();
        assert_eq!(error, Error::crowded("down; full").with_fix("make room"));
        assert_eq!(search(&[Err(down()), Err(Error::unavailable("cut"))]), Err(Error::unavailable("down; cut")));
    }
}
