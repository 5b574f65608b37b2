//! ZooKeeper's error codes, in words, with how far each reaches and whether waiting can help.

use crate::error::{Error, Scope};

pub const OK: i32 = 0;
pub const NO_NODE: i32 = -101;
pub const NO_ACCESS: i32 = -102;
pub const BAD_VERSION: i32 = -103;
pub const NODE_EXISTS: i32 = -110;

/// The error for the `code` that a request about `path` got.
pub fn error_for(code: i32, path: &str) -> Error {
    let cause = |words: &str| format!("{words} (ZooKeeper error {code})");
    let refusal = |scope, words: &str, fix| Error::config(cause(words)).with_scope(scope).with_fix(fix);
    let transient = |scope, words| Error::unavailable(cause(words)).with_scope(scope);
    match code {
        NO_ACCESS => refusal(
            Scope::Name,
            &format!("access to {path} was refused"),
            "check the user and password against the ACL of the node, or of its parent if the node is new",
        ),
        -114 => refusal(
            Scope::Name,
            &format!("the server does not accept the ACL for the new node {path}"),
            "enable digest logins on the server, or make the node by hand",
        ),
        -125 => refusal(Scope::Name, &format!("{path} would exceed a quota"), "raise the quota with setquota"),
        -8 => refusal(Scope::Name, &format!("the server does not accept the path {path}"), "use another name or path"),
        -108 => refusal(
            Scope::Store,
            &format!("{path} would be under an ephemeral node, which can have no children"),
            "name a persistent node in the URL",
        ),
        -115 => refusal(Scope::Store, "the login was refused", "check that the server takes digest logins"),
        -124 => refusal(
            Scope::Store,
            "the server requires a login",
            "give a user and password in the URL; a server that insists on SASL cannot be used",
        ),
        -6 => refusal(Scope::Store, "the server lacks a request that is needed", "use ZooKeeper 3.4 or later"),
        -119 => read_only(),
        -127 => transient(Scope::Store, "the server is overloaded, and dropped the request"),
        -13 | -14 => transient(Scope::Store, "the ensemble is being reconfigured"),
        -3..=-1 => transient(Scope::Connection, "the server had an internal error").with_fix("see the server's log"),
        -4 => transient(Scope::Connection, "the server lost its connection to the leader"),
        -5 => transient(Scope::Connection, "the server could not read the request"),
        -7 | -122 => transient(Scope::Connection, "the request timed out in the server"),
        -12 | -112 => transient(Scope::Connection, "the session has expired"),
        -118 => transient(Scope::Connection, "the session has moved to another server"),
        NO_NODE | BAD_VERSION | NODE_EXISTS => transient(Scope::Name, "another client changed the node meanwhile"),
        _ => transient(Scope::Connection, "the server failed the request").with_fix("see the server's log"),
    }
}

pub fn read_only() -> Error {
    Error::unavailable("the server is read-only, because it is cut off from most of its ensemble")
        .with_scope(Scope::Store)
        .with_fix("bring back a majority of the servers, and list them all in the URL")
}
