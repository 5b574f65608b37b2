//! idgen's own routes. `docs/openapi.yaml` describes them.

use idgen::{Ask, Pick, Reply};
use serde_json::{Value, json};

use super::answer::{self, Answer, Failure};
use super::request::{Request, name_in};

const LARGEST_COUNT: u32 = 10_000;

pub async fn next(request: &Request<'_>, segment: &str) -> Result<Answer, Failure> {
    let name = name_in(segment)?;
    let [count, date, shard] = parameters(request, &name, ["count", "date", "shard"])?;
    let wrong_count = || {
        Failure::invalid(format_args!("count must be from 1 to {LARGEST_COUNT}"), "give such a number, or leave it out")
    };
    let count = count.map_or(Some(1), |count| count.parse().ok()).filter(|count| (1..=LARGEST_COUNT).contains(count));
    let count = count.ok_or_else(wrong_count)?;
    if date.is_some() && shard.is_some() {
        return Err(Failure::invalid("no sequence has both dates and shards", "give one of the two"));
    }
    let pick = date.map(Pick::date).or(shard.map(Pick::parse_shard)).transpose()?;
    if request.only_looks() {
        return Ok(answer::json(String::new(), None));
    }
    let room = request.room_for(count).await?;
    let Reply::Texts(ids) = request.ask(&name, Ask::Texts(count.into(), pick)).await? else { unreachable!() };
    Ok(answer::json(json!({"ids": ids}).to_string(), room))
}

pub fn decode(request: &Request<'_>, segment: &str) -> Result<Answer, Failure> {
    let name = name_in(segment)?;
    let (given, sequence) =
        (parameters(request, &name, ["text", "id"])?, request.server.generator.peek(name.as_bytes())?);
    let parts = match given {
        [Some(text), None] => sequence.decode_text(text)?,
        [None, Some(id)] => {
            let no_number = |_| Failure::invalid("id is not a number of 63 bits", "for a text, use the parameter text");
            sequence.decode(id.trim().parse().map_err(no_number)?)?
        }
        _ => return Err(Failure::invalid("it needs either text or id", "give one of the two")),
    };
    let mut parts = json!(parts);
    // JavaScript would round them.
    for key in ["id", "n"] {
        parts.get_mut(key).into_iter().for_each(|number| *number = Value::String(number.to_string()));
    }
    Ok(answer::json(parts.to_string(), None))
}

/// Checks the token, and gives the values of `keys`. Any other parameter is refused: a misspelt shard would
/// otherwise get an ID of the wrong one.
fn parameters<'a, const N: usize>(
    request: &'a Request<'_>,
    name: &str,
    keys: [&str; N],
) -> Result<[Option<&'a str>; N], Failure> {
    request.require_token_for(name, None)?;
    if request.has_other_body {
        return Err(Failure::invalid("the body is not a form", "put the parameters in the query, or in a form"));
    }
    for (index, (key, _)) in request.parameters.iter().enumerate() {
        if !keys.contains(&&**key) {
            // The key is not shown, since it may be a token that has slipped there.
            let fix = format!("use only {}; a token goes in the header Authorization", keys.join(", "));
            return Err(Failure::invalid("it has an unknown parameter", &fix));
        }
        if request.parameters[..index].iter().any(|(earlier, _)| earlier == key) {
            return Err(Failure::invalid(format_args!("{key} is given twice"), "keep one"));
        }
    }
    Ok(keys.map(|key| request.parameter(key)))
}
