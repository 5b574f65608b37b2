//! Answers and failures, as HTTP.

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{self, HeaderValue};
use hyper::{Response, StatusCode};
use idgen::{Error, ErrorKind};
use serde_json::{Value, json};
use tokio::sync::OwnedSemaphorePermit;

pub type Answer = Response<Full<Bytes>>;

/// A batch's share of the server's memory.
pub type Room = Option<OwnedSemaphorePermit>;

/// A body that gives its room back once the client has taken it.
struct Sending(String, #[expect(dead_code, reason = "it is only dropped")] Room);

impl AsRef<[u8]> for Sending {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

pub fn text(body: String, room: Room) -> Answer {
    with_type("text/plain;charset=UTF-8", body, room)
}

pub fn json(body: String, room: Room) -> Answer {
    with_type("application/json", body, room)
}

fn with_type(content_type: &'static str, body: String, room: Room) -> Answer {
    let is_large = room.is_some();
    let bytes = if is_large { Bytes::from_owner(Sending(body, room)) } else { body.into() };
    let mut answer = Response::new(Full::new(bytes));
    answer.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    // A cache that kept an answer would hand its IDs out again.
    answer.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    if is_large { as_the_last(answer) } else { answer }
}

/// Has the connection closed after this answer. Its client then has only a short time to take it.
pub fn as_the_last(mut answer: Answer) -> Answer {
    answer.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    answer
}

pub struct Failure {
    pub http: StatusCode,
    /// For programs: one of the library's statuses, or one that only HTTP has.
    status: Value,
    cause: String,
    fix: String,
}

impl Failure {
    pub fn new(http: StatusCode, status: &str, cause: impl ToString, fix: &str) -> Self {
        Self { http, status: status.into(), cause: cause.to_string(), fix: fix.to_owned() }
    }

    pub fn invalid(cause: impl ToString, fix: &str) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "INVALID", cause, fix)
    }

    pub fn is_about_a_token(&self) -> bool {
        matches!(self.http, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
    }

    pub fn message(&self) -> String {
        format!("{}; {}", self.cause, self.fix)
    }

    pub fn into_answer(self) -> Answer {
        let Self { http, status, cause, fix } = self;
        let mut answer = json(json!({"error": {"status": status, "cause": cause, "fix": fix}}).to_string(), None);
        let hint = match http {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            StatusCode::METHOD_NOT_ALLOWED => Some((header::ALLOW, "GET, HEAD, POST")),
            StatusCode::SERVICE_UNAVAILABLE => Some((header::RETRY_AFTER, "1")),
            _ => None,
        };
        answer.headers_mut().extend(hint.map(|(name, value)| (name, HeaderValue::from_static(value))));
        *answer.status_mut() = http;
        answer
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let (http, usual_fix) = match error.kind() {
            ErrorKind::Invalid => (StatusCode::BAD_REQUEST, "correct the request"),
            // The library's own message speaks of `create=false`, which the server may have set.
            ErrorKind::UnknownSequence => {
                let fix = "check its spelling, or make it with idgen advance NAME 0. Unless the config says \
                           create=false, a section of its own or --allow-new-names does that too";
                return Self::new(StatusCode::NOT_FOUND, "UNKNOWN_SEQUENCE", "no store knows the sequence", fix);
            }
            ErrorKind::Exhausted => (StatusCode::CONFLICT, "raise max_id or the width of {n}, or use a new name"),
            ErrorKind::Unavailable | ErrorKind::WouldBlock | ErrorKind::Closed | ErrorKind::Limit => {
                (StatusCode::SERVICE_UNAVAILABLE, "try again, on another server if there is one, or for fewer IDs")
            }
            _ => (StatusCode::INTERNAL_SERVER_ERROR, "run idgen check with the server's config"),
        };
        let fix = error.fix().unwrap_or(usual_fix).replace("next_text", "/v1/sequences/NAME/next");
        Self { http, status: json!(error.kind()), cause: error.cause().to_owned(), fix }
    }
}
