//! What the routes need of a request: its parameters, its token, and draws on its behalf.

use std::borrow::Cow;
use std::cell::Cell;
use std::time::Duration;

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};
use hyper::http::request::Parts;
use hyper::{Method, StatusCode, header};
use idgen::{Ask, Reply};
use percent_encoding::percent_decode_str;

use super::Server;
use super::answer::{Failure, Room};
use super::tokens::Verdict;

const LONGEST_BODY: usize = 4096;
const TIME_FOR_A_BODY: Duration = Duration::from_secs(5);

pub struct Request<'a> {
    pub server: &'a Server,
    pub head: &'a Parts,
    /// Those of the query, and then those of a form.
    pub parameters: Vec<(String, String)>,
    /// Whether it has a body that is not a form.
    pub has_other_body: bool,
    /// Whether it has shown a token that is for its name.
    pub is_trusted: Cell<bool>,
}

impl<'a> Request<'a> {
    pub async fn read(server: &'a Server, head: &'a Parts, body: Incoming) -> Result<Self, Failure> {
        let query = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
        let (parameters, is_trusted) = (query.into_owned().collect(), false.into());
        let mut request = Self { server, head, parameters, has_other_body: false, is_trusted };
        if !body.is_end_stream() {
            let (bytes, content_type) = (read_body(body).await?, request.header(header::CONTENT_TYPE));
            // curl calls whatever it posts a form, JSON included.
            let is_a_form = content_type.to_ascii_lowercase().starts_with("application/x-www-form-urlencoded");
            if is_a_form && !bytes.starts_with(b"{") {
                request.parameters.extend(form_urlencoded::parse(&bytes).into_owned());
            } else {
                request.has_other_body = !bytes.is_empty();
            }
        }
        Ok(request)
    }

    pub fn parameter(&self, key: &str) -> Option<&str> {
        self.parameters.iter().find(|(known, _)| known == key).map(|(_, value)| &**value)
    }

    /// Monitors and proxies ask for the headers alone, and must use up no ID.
    pub fn only_looks(&self) -> bool {
        matches!(self.head.method, Method::HEAD | Method::OPTIONS | Method::TRACE)
    }

    /// `parameter` is a token from the request's parameters, on a route that takes one there.
    pub fn require_token_for(&self, name: &str, parameter: Option<&str>) -> Result<(), Failure> {
        let Some(tokens) = &self.server.tokens else { return Ok(()) };
        let header = self.header(header::AUTHORIZATION).split_once(' ');
        let bearer = header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
        match tokens.judge(bearer.or(parameter), name) {
            Verdict::Allowed => {
                self.is_trusted.set(true);
                Ok(())
            }
            Verdict::UnknownToken => {
                let fix = "send one from the server's file of tokens, in the header Authorization: Bearer TOKEN";
                Err(Failure::new(StatusCode::UNAUTHORIZED, "UNAUTHORIZED", "the token is missing or unknown", fix))
            }
            Verdict::OtherNames => {
                // The name is not shown, since a slip in a URL can make a token a part of it.
                let (cause, fix) = ("the token is not for this name", "add the name to its line in the file of tokens");
                Err(Failure::new(StatusCode::FORBIDDEN, "FORBIDDEN", cause, fix))
            }
        }
    }

    pub async fn room_for(&self, count: u32) -> Result<Room, Failure> {
        Ok(self.server.draws.room_for(count, self.server.settings.timeout).await?)
    }

    pub async fn ask(&self, name: &str, ask: Ask) -> Result<Reply, Failure> {
        Ok(self.server.draws.ask(&self.server.generator, name, ask).await?)
    }

    fn header(&self, name: header::HeaderName) -> &'a str {
        self.head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }
}

async fn read_body(body: Incoming) -> Result<hyper::body::Bytes, Failure> {
    let too_long = || {
        let cause = format_args!("the body has more than {LONGEST_BODY} bytes");
        Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "LIMIT", cause, "send only the parameters")
    };
    if body.size_hint().lower() > LONGEST_BODY as u64 {
        return Err(too_long());
    }
    match tokio::time::timeout(TIME_FOR_A_BODY, Limited::new(body, LONGEST_BODY).collect()).await {
        Ok(Ok(whole)) => Ok(whole.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_long()),
        Ok(Err(error)) => Err(Failure::invalid(error, "send the whole body")),
        Err(_) => {
            let cause = format_args!("the body did not come within {TIME_FOR_A_BODY:?}");
            Err(Failure::new(StatusCode::REQUEST_TIMEOUT, "LIMIT", cause, "send it at once"))
        }
    }
}

/// The name that one segment of a path spells.
pub fn name_in(segment: &str) -> Result<Cow<'_, str>, Failure> {
    let not_utf8 = |_| Failure::invalid("the sequence's name is not UTF-8", "percent-encode its UTF-8 bytes");
    percent_decode_str(segment).decode_utf8().map_err(not_utf8)
}
