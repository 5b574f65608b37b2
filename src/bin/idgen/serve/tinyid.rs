//! tinyid's routes. As in tinyid, a draw that fails has the status 200.

use hyper::StatusCode;
use hyper::header::HeaderValue;
use idgen::internals::Kind;
use idgen::{Ask, Reply};
use serde_json::json;

use super::answer::{self, Answer, Failure, Room};
use super::request::Request;

/// A larger batch is cut to this, as in tinyid. So is a segment.
const LARGEST_BATCH: u32 = 100_000;
/// A client asks for its next segment once it has used one part in this many.
const LOADING_PART: i64 = 5;

#[derive(Clone, Copy)]
pub struct Route {
    is_for_a_segment: bool,
    /// Whether the answer is numbers and commas, and not JSON.
    is_simple: bool,
}

impl Route {
    pub fn named(name: &str) -> Option<Self> {
        let name = name.strip_suffix('/').unwrap_or(name);
        let (name, is_simple) = name.strip_suffix("Simple").map_or((name, false), |name| (name, true));
        let is_for_a_segment = name == "nextSegmentId";
        (is_for_a_segment || name == "nextId").then_some(Self { is_for_a_segment, is_simple })
    }
}

pub async fn draw(request: &Request<'_>, route: Route) -> Result<Answer, Failure> {
    let batch_size =
        request.parameter("batchSize").map(str::trim).filter(|size| !size.is_empty() && !route.is_for_a_segment);
    let not_an_int = |_| Failure::invalid("batchSize is not a number of 32 bits", "give one such as 100");
    let count = batch_size.map_or(Ok(1), str::parse::<i32>).map_err(not_an_int)?.clamp(0, LARGEST_BATCH as i32);
    Ok(match (data(request, route, count as u32).await, route.is_simple) {
        (Ok((numbers, room)), true) => answer::text(numbers, room),
        (Ok((data, room)), false) => answer::json(format!(r#"{{"data":{data},"code":200,"message":""}}"#), room),
        (Err(failure), true) => {
            // The body must stay empty, but whoever looks for the cause needs to find it.
            let (mut empty, cause) = (answer::text(String::new(), None), failure.message().replace('"', "'"));
            let in_ascii = String::from_iter(cause.chars().map(|c| if matches!(c, ' '..='~') { c } else { '?' }));
            empty.headers_mut().insert("idgen-error", HeaderValue::from_str(&in_ascii).expect("it is printable"));
            empty
        }
        (Err(failure), false) => {
            let (code, message) =
                if failure.is_about_a_token() { (5, "token is error".to_owned()) } else { (6, failure.message()) };
            answer::json(format!(r#"{{"data":null,"code":{code},"message":{}}}"#, json!(message)), None)
        }
    })
}

async fn data(request: &Request<'_>, route: Route, count: u32) -> Result<(String, Room), Failure> {
    let name = request.parameter("bizType").unwrap_or_default();
    request.require_token_for(name, request.parameter("token"))?;
    if route.is_for_a_segment && !request.only_looks() {
        let [current, loading, max, delta, remainder] = segment(request, name).await?;
        let fields =
            json!({"currentId": current, "loadingId": loading, "maxId": max, "delta": delta, "remainder": remainder});
        let data =
            if route.is_simple { format!("{current},{loading},{max},{delta},{remainder}") } else { fields.to_string() };
        return Ok((data, None));
    }
    let (ids, room) = fill(request, name, if request.only_looks() { 0 } else { count }).await?;
    let array = serde_json::to_string(&ids).expect("they are numbers");
    Ok((if route.is_simple { array.trim_matches(['[', ']']).to_owned() } else { array }, room))
}

/// The client issues the IDs above `current` and up to `max` that leave `remainder` when they are divided by `delta`.
async fn segment(request: &Request<'_>, name: &str) -> Result<[i64; 5], Failure> {
    let profile = request.server.settings.sections.profile_of(name);
    let is_a_plain_counter = profile.kind == Kind::Counter && !profile.has_marks_of_its_own();
    let delta = match i32::try_from(profile.share.increment) {
        _ if !is_a_plain_counter => Err("its IDs are not those of a plain counter"),
        _ if profile.leasing.is_strict => Err("it has order=strict"),
        delta => delta.map(i64::from).map_err(|_| "its increment is above what tinyid's client can hold"),
    };
    let refuse = |why| Failure::invalid(format_args!("the sequence gives no segment: {why}"), "use /tinyid/id/nextId");
    let (delta, mut count) = (delta.map_err(refuse)?, profile.leasing.step.min(LARGEST_BATCH.into()) as i64);
    let (first, last) = loop {
        match request.ask(name, Ask::ReserveShare(count)).await {
            // The last IDs below `max_id` come in smaller segments.
            Err(failure) if failure.http == StatusCode::CONFLICT && count > 1 => count /= 2,
            Ok(Reply::Range(ids)) => break ids.into_inner(),
            other => return Err(other.expect_err("a reservation gives a range")),
        }
    };
    Ok([first - 1, first + (last - first) / LOADING_PART, last, delta, first % delta])
}

async fn fill(request: &Request<'_>, name: &str, count: u32) -> Result<(Vec<i64>, Room), Failure> {
    // Even a fill of none would give the name a place in the generator.
    if count == 0 {
        return Ok((Vec::new(), None));
    }
    let room = request.room_for(count).await?;
    let Reply::Ids(ids) = request.ask(name, Ask::Fill(count.into())).await? else { unreachable!() };
    Ok((ids, room))
}
