//! Leaf's two routes.

use hyper::StatusCode;
use idgen::{Ask, Reply};

use super::answer::{self, Answer, Failure};
use super::request::{Request, name_in};

/// The last segment of a path, and whether a slash follows it.
#[derive(Clone, Copy)]
pub struct Key<'a>(&'a str, bool);

/// As in Leaf, a slash at the end and anything after a `;` are no part of the key.
pub fn key_in(rest: &str) -> Option<Key<'_>> {
    let (segment, after) = rest.split_once('/').map_or((rest, None), |(segment, after)| (segment, Some(after)));
    let key = segment.split(';').next().filter(|key| !key.is_empty() && after.is_none_or(str::is_empty));
    key.map(|key| Key(key, after.is_some()))
}

/// Without a key it draws for the Snowflake route. Every failure of a draw has the status 500, as in Leaf.
pub async fn draw(request: &Request<'_>, key: Option<Key<'_>>) -> Result<Answer, Failure> {
    id(request, key).await.map(|id| answer::text(id, None)).map_err(|mut failure| {
        if !failure.is_about_a_token() {
            failure.http = StatusCode::INTERNAL_SERVER_ERROR;
        }
        failure
    })
}

async fn id(request: &Request<'_>, key: Option<Key<'_>>) -> Result<String, Failure> {
    let spelt = key.map(|Key(segment, _)| name_in(segment)).transpose()?;
    let name = match (&spelt, key) {
        // Leaf takes what follows the last dot for a file's extension. Its callers of `a.b` have had the IDs of
        // `a`, and could get one of those again from any other sequence.
        (Some(name), Some(Key(_, false))) => name.rsplit_once('.').map_or(&**name, |(tag, _)| tag),
        (Some(name), _) => name,
        (None, _) => request.server.snowflake.as_deref().ok_or_else(|| {
            Failure::invalid("no sequence stands behind this route", "start the server with --snowflake NAME")
        })?,
    };
    request.require_token_for(name, request.parameter("token"))?;
    if request.only_looks() {
        return Ok(String::new());
    }
    let Reply::Id(id) = request.ask(name, Ask::Next).await? else { unreachable!() };
    Ok(itoa::Buffer::new().format(id).to_owned())
}
