//! Reads numbers, durations, percentages and booleans.

use std::time::Duration;

use crate::error::{Error, Result};

pub fn number(text: &str) -> Result<u64> {
    if !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(wrong(text, "a whole number above 0 in plain digits, such as 1000"));
    }
    text.parse().map_err(|_| Error::config("the number is too large"))
}

pub fn duration(text: &str) -> Result<Duration> {
    let expected = "a duration with a unit (ms, s, m, h or d), such as 5s";
    let (amount, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(text.len()));
    let seconds = match unit.to_ascii_lowercase().as_str() {
        "ms" => 0.001,
        "s" => 1.0,
        "m" => 60.0,
        "h" => 3600.0,
        "d" => 86_400.0,
        _ => return Err(wrong(text, expected)),
    };
    let amount = decimal(amount).ok_or_else(|| wrong(text, expected))?;
    Duration::try_from_secs_f64(amount * seconds).map_err(|_| Error::config("the duration is too long"))
}

/// As a fraction of 1.
pub fn percentage(text: &str) -> Result<f64> {
    let percent = text.strip_suffix('%').and_then(decimal);
    percent.map(|percent| percent / 100.0).ok_or_else(|| wrong(text, "a percentage, such as 10%"))
}

pub fn boolean(text: &str) -> Result<bool> {
    text.to_ascii_lowercase().parse().map_err(|_| wrong(text, "true or false"))
}

fn decimal(text: &str) -> Option<f64> {
    text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.').then(|| text.parse().ok())?
}

/// Shows the text only if it looks like a number, since a mistake can put a secret under any key.
fn wrong(text: &str, expected: &str) -> Error {
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%');
    let harmless = !digits.is_empty()
        && text.len() <= digits.len() + 3
        && digits.chars().all(|c| c.is_ascii_digit() || "+-.,_".contains(c));
    Error::config(if harmless { format!("expected {expected}, not {text:?}") } else { format!("expected {expected}") })
}
