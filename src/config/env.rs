//! Fills `${VAR}` in a value from the environment.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::MAX_BYTES;
use super::slips::inside_quotes;
use crate::error::{Error, Result};

/// A colon stays, so that one variable can hold `user:password`.
const IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b':');

pub fn variable(name: &str) -> Result<String> {
    variable_shown_as(name, name)
}

/// [`variable`], with `shown` for its name in messages.
pub fn variable_shown_as(name: &str, shown: &str) -> Result<String> {
    let wrong = |cause: &str| Error::config(format_args!("the environment variable {shown} {cause}"));
    let text = std::env::var_os(name).ok_or_else(|| wrong("is not set"))?;
    if text.len() > MAX_BYTES {
        return Err(wrong(&format!("has {} bytes, and the limit is 64 KiB", text.len())));
    }
    text.into_string().map_err(|_| wrong("is not UTF-8"))
}

/// In a URL's credentials or parameters a variable stands for its exact text, whatever characters
/// that has. Elsewhere it loses what env files leave on it: a line break at its end and, if it is
/// the whole value, the quotes around it. `$${` is a plain `${`.
pub fn expand(value: &str) -> Result<String> {
    let (mut expanded, mut rest) = (String::new(), value);
    let mut bytes_from_variables = 0;
    while let Some((before, reference)) = rest.split_once("${") {
        expanded += before;
        if before.ends_with('$') {
            expanded.push('{');
            rest = reference;
            continue;
        }
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let name;
        (name, rest) = reference.split_once('}').filter(|(name, _)| is_name(name)).ok_or_else(|| {
            Error::config("a variable is written ${NAME}, in letters, digits and '_'")
                .with_fix("write a plain ${ as $${")
        })?;
        let text = variable(name)?;
        bytes_from_variables += text.len();
        if bytes_from_variables > MAX_BYTES {
            return Err(Error::config("the value's variables together hold more than the limit of 64 KiB"));
        }
        let line = text.trim_end_matches(['\r', '\n']);
        if is_credential_or_parameter(&expanded, rest) {
            expanded.extend(utf8_percent_encode(&text, IN_URL));
        } else if expanded.is_empty() && rest.is_empty() {
            expanded += inside_quotes(line).unwrap_or(line);
        } else {
            expanded += line;
        }
    }
    Ok(expanded + rest)
}

/// Judges a variable by the text `before` and `after` it.
fn is_credential_or_parameter(before: &str, after: &str) -> bool {
    let precedes_host = || after.split('?').next().is_some_and(|head| head.contains('@'));
    before.contains("://") && if before.contains('?') { before.ends_with('=') } else { precedes_host() }
}
