//! Splits config text into pairs and sections.

use super::sections::{ONLY_IN_QUOTES, Selector};
use super::url::{is_go_address, is_in_scheme};
use super::{KEYS, Variables, mistakes, placeholders, suggestion, unknown};
use crate::error::{Error, Result};
use crate::name;

pub struct Pair {
    /// One of [`KEYS`].
    pub key: String,
    pub value: String,
    pub line: usize,
}

pub struct Section {
    pub selector: Selector,
    pub line: usize,
    pub pairs: Vec<Pair>,
}

/// Gives the pairs before the first section, and the sections.
pub fn split(text: &str, variables: Variables<'_>) -> Result<(Vec<Pair>, Vec<Section>)> {
    let text = mistakes::without_outer_quotes(text.trim_start_matches('\u{feff}')).replace("\r\n", "\n");
    let several_lines = text.trim_end().contains(['\n', '\r']);
    let (mut top, mut sections) = (Vec::new(), Vec::<Section>::new());
    // Whether the last pair is a URL whose `@` may be yet to come, because its password has a space.
    let mut after_url = false;
    for (mut rest, line) in text.split(['\n', '\r']).zip(1..) {
        loop {
            rest = rest.trim_start();
            if rest.is_empty() || rest.starts_with('#') {
                break;
            }
            let previous: Option<&Pair> = sections.last().map_or(&top, |section| &section.pairs).last();
            let may_be_in_password = after_url && stray_at_sign(rest);
            let locate = |error: Error, section: Option<&Section>| {
                let error = if may_be_in_password { split_url() } else { error };
                match section.filter(|_| !may_be_in_password) {
                    Some(section) => error.at(format_args!("line {line}: {}", section.selector)),
                    None if several_lines => error.at(format_args!("line {line}")),
                    None => error,
                }
            };
            if rest.starts_with('[') {
                let selector = next_selector(&mut rest).map_err(|error| locate(error, None))?;
                sections.push(Section { selector, line, pairs: Vec::new() });
                continue;
            }
            let follows_secret = previous.is_some_and(|pair| pair.key == "key" || has_password_parameter(&pair.value));
            let (key, value) =
                next_pair(&mut rest, follows_secret, variables).map_err(|error| locate(error, sections.last()))?;
            after_url = value.contains("://") && !value.contains('@');
            sections.last_mut().map_or(&mut top, |section| &mut section.pairs).push(Pair { key, value, line });
        }
    }
    Ok((top, sections))
}

/// Reads `[name]`, `[prefix*]` or `["any name"]`, and moves `text` past it.
fn next_selector(text: &mut &str) -> Result<Selector> {
    let wrong = |cause: &str| Error::config(cause).with_fix(r#"write [name], [prefix*], or ["any name"] in quotes"#);
    let mut rest = text[1..].trim_start();
    if let Some(mistake) = mistakes::curly_quote(rest) {
        return Err(mistake);
    }
    let selector = if rest.starts_with(['"', '\'']) {
        Selector::Exact(next_quoted(&mut rest)?)
    } else {
        let word;
        (word, rest) = rest.split_at(rest.find(|c: char| c == ']' || c.is_whitespace()).unwrap_or(rest.len()));
        let prefix = word.strip_suffix('*');
        if prefix.unwrap_or(word).contains(ONLY_IN_QUOTES) {
            return Err(wrong("a section's name has one of * [ , = $ or a quote"));
        }
        prefix.map_or_else(|| Selector::Exact(word.to_owned()), |prefix| Selector::Prefix(prefix.to_owned()))
    };
    *text = rest.trim_start().strip_prefix(']').ok_or_else(|| wrong("expected ] after a section's name"))?;
    // The brackets may be part of a secret that has a space, so the name is not shown.
    if text.starts_with(|c: char| !c.is_whitespace() && !"#[".contains(c)) && !mistakes::starts_with_key(text) {
        return Err(
            Error::config("text follows a section's ]").with_fix("put a space there, and quote a value that has one")
        );
    }
    match &selector {
        Selector::Prefix(prefix) if prefix.is_empty() => {}
        Selector::Exact(name) | Selector::Prefix(name) => drop(name::validate(name.as_bytes()).map_err(Error::config)?),
    }
    Ok(selector)
}

fn split_url() -> Error {
    Error::config("a URL seems to be cut by white space or a quote")
        .with_fix("percent-encode its password (a space is %20)")
}

/// Whether an `@` comes before any other URL does, and so ends a password that began earlier.
fn stray_at_sign(text: &str) -> bool {
    text.split("://").next().is_some_and(|head| head.contains('@'))
}

fn has_password_parameter(url: &str) -> bool {
    url.split_once('?').is_some_and(|(_, query)| query.to_ascii_lowercase().contains("passw"))
}

/// A key that `follows_secret` is not shown: it may be the rest of a secret that has a space.
fn unknown_key(key: &str, follows_secret: bool) -> Error {
    if !follows_secret {
        return unknown("key", key, &KEYS);
    }
    Error::config("unknown key after a URL with a password, or after key=").with_fix(format_args!(
        "write a space in a password as %20, and quote a key that has one; {}",
        suggestion(key, &KEYS)
    ))
}

/// Moves `text` past the pair, unless it fails.
fn next_pair(text: &mut &str, follows_secret: bool, variables: Variables<'_>) -> Result<(String, String)> {
    let mut rest = *text;
    if let Some(mistake) = mistakes::in_place_of_pair(rest) {
        return Err(mistake);
    }
    let key = if starts_with_url(rest) {
        "store".to_owned()
    } else {
        let (key, after) = split_key(rest).ok_or_else(|| not_a_pair(rest))?;
        if !KEYS.contains(&key.to_ascii_lowercase().as_str()) {
            return Err(unknown_key(key, follows_secret));
        }
        rest = after.trim_start();
        let another_pair = split_key(rest).is_some_and(|(key, _)| KEYS.contains(&key.to_ascii_lowercase().as_str()));
        if rest.len() < after.len() && (rest.starts_with(['#', '[']) || another_pair) {
            rest = after;
        }
        key.to_ascii_lowercase()
    };
    let value = next_value(&mut rest, variables).map_err(|error| error.at(&key))?;
    *text = rest;
    Ok((key, value))
}

/// Whether `text` starts with a URL that has no `store=` before it. A lone `${VAR}` counts, since it can stand
/// for nothing else. So does an address in Go's form, so that the URL parser can explain what is wrong with it.
fn starts_with_url(text: &str) -> bool {
    let text = text.strip_prefix(['"', '\'']).unwrap_or(text);
    let after_scheme = text.trim_start_matches(is_in_scheme);
    let scheme = &text[..text.len() - after_scheme.len()];
    let is_key = KEYS.contains(&scheme.to_ascii_lowercase().replace('-', "_").as_str());
    let before_value = text.split(|c: char| c == '=' || c.is_whitespace()).next().unwrap_or_default();
    text.starts_with("${") || (after_scheme.starts_with(':') && !is_key) || is_go_address(before_value)
}

/// Splits `key = rest`.
fn split_key(text: &str) -> Option<(&str, &str)> {
    let (key, rest) = text.split_at(text.find(|c: char| c == '=' || c.is_whitespace())?);
    Some((key, rest.trim_start().strip_prefix('=')?))
}

fn not_a_pair(text: &str) -> Error {
    let word = text.split(|c: char| c == ':' || c.is_whitespace()).next().unwrap_or_default();
    match KEYS.iter().find(|key| key.eq_ignore_ascii_case(word)) {
        Some(key) => Error::config(format_args!("{key} needs '=' and a value, as in {key}=...")),
        None => Error::config("found a word that is neither key=value nor a URL such as file:./ids")
            .with_fix("quote a value that has spaces, and write a unit right after its number"),
    }
}

/// A word, or text in quotes.
fn next_value(text: &mut &str, variables: Variables<'_>) -> Result<String> {
    if let Some(mistake) = mistakes::curly_quote(text) {
        return Err(mistake);
    }
    if !text.starts_with(['"', '\'']) {
        let value;
        (value, *text) = text.split_at(placeholders::end_of_word(text, variables));
        return Ok(value.to_owned());
    }
    let value = next_quoted(text)?;
    if text.starts_with(|c: char| !c.is_whitespace()) {
        return Err(
            Error::config("text follows the closing quote").with_fix("write a quote inside quotes as \\' or \\\"")
        );
    }
    Ok(value)
}

/// Reads the quoted string at the start of `text`. Inside it, a backslash escapes the quote or another backslash.
fn next_quoted(text: &mut &str) -> Result<String> {
    let (mut value, mut chars) = (String::new(), text.chars());
    let quote = chars.next().unwrap_or_default();
    loop {
        match chars.next() {
            None => return Err(Error::config("a quote is not closed on its line")),
            Some('\\') if chars.as_str().starts_with([quote, '\\']) => value.extend(chars.next()),
            Some(c) if c == quote => break,
            Some(c) => value.push(c),
        }
    }
    *text = chars.as_str();
    Ok(value)
}
