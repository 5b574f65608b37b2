//! What Redis's replies mean: a mark, or an error with its scope and fix.

use redis::{FromRedisValue, ServerError, Value};

use crate::error::{Error, Result, Scope};
use crate::lease::MAX_ID;
use crate::store::{corrupt, one_of_a_batch};

/// The states in which a server takes no claim, by their error codes, with the fix for each.
const SERVER_STATES: &[(&str, &str)] = &[
    ("READONLY", "name the primary in the URL, or use redis+sentinel:// to follow failovers"),
    ("MASTERDOWN", "name the primary in the URL, or use redis+sentinel:// to follow failovers"),
    ("OOM", "free some of the server's memory, or raise maxmemory"),
    ("LOADING", "wait for the server to load its data"),
    ("NOREPLICAS", "bring back the replicas, or lower min-replicas-to-write"),
    ("MISCONF", "see in the server's log why it cannot write to its disk"),
    ("BUSY", "wait for the other client's script, or end it with SCRIPT KILL"),
];

pub fn decode<T: FromRedisValue>(reply: Value) -> Result<T> {
    match reply {
        Value::ServerError(error) => Err(classify(&error)),
        reply => redis::from_redis_value(reply)
            .map_err(|error| Error::unavailable(format_args!("unexpected reply: {error}"))),
    }
}

/// Decodes one of several replies. Only trouble that goes beyond its key fails the others too.
pub fn decode_one_of_many<T: FromRedisValue>(reply: Value) -> Result<Result<T>> {
    one_of_a_batch(decode(reply))
}

/// The mark in the reply to a claim or to a `GET`. `None` if there is no key.
pub fn mark_in_reply(reply: Result<Option<Vec<u8>>>) -> Result<Option<u64>> {
    reply?.as_deref().map(mark_in).transpose()
}

fn mark_in(text: &[u8]) -> Result<u64> {
    let mark =
        str::from_utf8(text).ok().and_then(|text| text.parse::<u64>().ok().filter(|mark| mark.to_string() == text));
    mark.filter(|&mark| mark <= MAX_ID).ok_or_else(not_a_mark)
}

fn not_a_mark() -> Error {
    corrupt("its key does not hold a number from 0 to 2^63-1")
}

pub fn is_redirect(error: &ServerError) -> bool {
    ["MOVED", "ASK"].contains(&error.code())
}

/// Whether the server is at `maxclients`. It says so as soon as a client connects, so the error looks
/// like the reply to whichever command was sent first.
pub fn is_full(error: &ServerError) -> bool {
    error.details().is_some_and(|text| text.starts_with("max number of clients"))
}

/// Whether `AUTH` failed because the default user needs no password. Redis 6 changed the words.
pub fn has_no_password(error: &ServerError) -> bool {
    let text = error.details().unwrap_or_default();
    text.starts_with("AUTH <password> called without any password")
        || text.starts_with("Client sent AUTH, but no password")
}

pub fn is_unknown_command(error: &ServerError) -> bool {
    error.details().is_some_and(|text| text.starts_with("unknown command") || text.starts_with("unsupported command"))
}

/// Gives a server's error its kind, scope and fix. The text has to be read, because many errors share
/// the code `ERR`, and `NOPERM` covers both a denied key and a denied command.
pub fn classify(error: &ServerError) -> Error {
    let text = format!("{} {}", error.code(), error.details().unwrap_or_default());
    // Before Redis 7, an error in a script has the code ERR, and its own code inside the text.
    let has_code = |code: &str| text.split([' ', '-']).any(|word| word == code);
    let has = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
    let refusal = |cause: &str, scope, fix: &str| Error::config(cause).with_scope(scope).with_fix(fix);

    // Denials come first, because their text may quote a key, and a key may hold any of the other words.
    if has(&["permissions to access", "can't access"]) {
        refusal(&text, Scope::Name, "add the sequence's key to the user's ACL")
    } else if error.code() == "NOPERM" || has(&["ACL failure in script", "can't run this command"]) {
        refusal(&text, Scope::Store, "add the command to the user's ACL")
    } else if ["NOAUTH", "WRONGPASS", "DENIED"].contains(&error.code()) {
        refusal(&text, Scope::Store, "check the user and its password")
    } else if is_unknown_command(error) && has(&["SENTINEL"]) {
        refusal("the server is not a Sentinel", Scope::Store, "check the port, which is usually 26379")
    } else if is_unknown_command(error) || has(&["Unknown Redis command", "Unknown command"]) {
        let cause = "the server lacks a command that is needed, such as EVAL";
        refusal(cause, Scope::Store, "for a Sentinel, use redis+sentinel://")
    } else if has(&["cluster support disabled"]) {
        refusal("the server is not part of a cluster", Scope::Store, "use redis://")
    } else if is_redirect(error) {
        refusal("the server is part of a cluster, and another node has the key", Scope::Name, "use redis+cluster://")
    } else if has_code("NOTAMARK") || has_code("WRONGTYPE") {
        not_a_mark()
    } else if has_code("TRYAGAIN") || has(&["Hash slot not served"]) {
        Error::unavailable(&text).with_scope(Scope::Name)
    } else if has_code("CLUSTERDOWN") {
        Error::unavailable(&text).with_scope(Scope::Store).with_fix("bring back the cluster's failed nodes")
    } else if let Some((_, fix)) = SERVER_STATES.iter().find(|(code, _)| has_code(code)) {
        Error::unavailable(&text).with_scope(Scope::Store).with_fix(fix)
    } else {
        Error::unavailable(&text)
    }
}
