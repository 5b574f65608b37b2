//! Finds the route of a request.

use std::borrow::Cow;

use hyper::body::Incoming;
use hyper::{Method, StatusCode};

use super::answer::{self, Answer, Failure};
use super::request::Request;
use super::tinyid::Route;
use super::{Server, health, leaf, own, tinyid};

pub async fn answer(server: &Server, request: hyper::Request<Incoming>) -> Answer {
    let (head, body) = request.into_parts();
    let (outcome, is_trusted) = match Request::read(server, &head, body).await {
        Ok(request) => (route(&request).await, request.is_trusted.get()),
        Err(failure) => (Err(failure), false),
    };
    let answer = outcome.unwrap_or_else(Failure::into_answer);
    // Otherwise a client with no token could keep every connection to itself.
    if is_trusted || server.tokens.is_none() { answer } else { answer::as_the_last(answer) }
}

async fn route(request: &Request<'_>) -> Result<Answer, Failure> {
    // Leaf and tinyid forgive doubled slashes, so their callers' base addresses may end in one.
    let mut path = Cow::from(request.head.uri.path());
    while path.contains("//") {
        path = path.replace("//", "/").into();
    }
    let path = &*path;
    if let Some(key) = path.strip_prefix("/api/segment/get/").and_then(leaf::key_in) {
        return leaf::draw(request, Some(key)).await;
    }
    if path.strip_prefix("/api/snowflake/get/").and_then(leaf::key_in).is_some() {
        return leaf::draw(request, None).await;
    }
    if let Some(route) = path.strip_prefix("/tinyid/id/").and_then(Route::named) {
        return tinyid::draw(request, route).await;
    }
    let is_allowed = matches!(request.head.method, Method::GET | Method::HEAD | Method::POST);
    let wrong_method = || {
        let cause = format_args!("this route does not take {}", request.head.method);
        Failure::new(StatusCode::METHOD_NOT_ALLOWED, "INVALID", cause, "use GET or POST")
    };
    match (path, path.strip_prefix("/v1/sequences/").and_then(|rest| rest.split_once('/'))) {
        ("/livez" | "/readyz" | "/metrics", _) | (_, Some((_, "next" | "decode"))) if !is_allowed => {
            Err(wrong_method())
        }
        (_, Some((name, "next"))) => own::next(request, name).await,
        (_, Some((name, "decode"))) => own::decode(request, name),
        ("/livez", _) => Ok(answer::text("live\n".to_owned(), None)),
        ("/readyz", _) => health::readiness(request.server).await,
        ("/metrics", _) => health::metrics(request).await,
        _ => {
            let fix = "draw from /v1/sequences/NAME/next, with any / in the name written as %2F";
            Err(Failure::new(StatusCode::NOT_FOUND, "NO_ROUTE", "there is no such route", fix))
        }
    }
}
