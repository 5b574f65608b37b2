//! Reads a ZooKeeper URL: which servers to use, how to log in, and where the nodes are.

use super::login::Login;
use crate::config::{Address, Url};
use crate::error::{Error, Result};
use crate::store::escape::escape;
use crate::store::pool::MAX_CONNECTIONS;

pub struct Options {
    pub servers: Vec<Address>,
    pub login: Login,
    pub root: String,
    pub holds_next: bool,
}

pub fn read(url: &Url) -> Result<Options> {
    url.allow_parameters(&["holds", MAX_CONNECTIONS])?;
    let root = url.path.trim_end_matches('/');
    if root.is_empty()
        || root
            .split('/')
            .skip(1)
            .any(|part| part.is_empty() || part.contains(char::is_control) || escape(part) != part.replace('%', "%25"))
    {
        return Err(Error::config("a ZooKeeper URL needs a legal path for its sequences, as in zk://host:2181/idgen"));
    }
    let user = match (&url.user, url.password.as_deref()) {
        (Some(user), Some(_)) => Some(user.clone()),
        (None, None | Some("")) => None,
        _ => {
            return Err(Error::config(
                "a digest login needs a user and a password, as in zk://user:password@host/idgen",
            ));
        }
    };
    let holds_next = match url.parameter("holds") {
        None | Some("last") => false,
        Some("next") => true,
        Some(_) => return Err(Error::config("the URL parameter holds must be last or next")),
    };
    let servers = url.addresses(2181)?;
    Ok(Options { servers, login: Login::new(user, url)?, root: root.to_owned(), holds_next })
}
