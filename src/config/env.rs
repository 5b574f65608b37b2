//! Fills `${VAR}` in a value from the environment.

use std::env::{self, VarError};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::error::{Error, Result};

/// A colon stays, so that one variable can hold `user:password`.
const IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b':');

pub fn variable(name: &str) -> Result<String> {
    env::var(name).map_err(|error| match error {
        VarError::NotPresent => Error::config(format_args!("the environment variable {name} is not set")),
        VarError::NotUnicode(_) => Error::config(format_args!("the environment variable {name} is not UTF-8")),
    })
}

/// In a URL's credentials or parameters a variable stands for its exact text, whatever characters
/// that has. `$${` is a plain `${`.
pub fn expand(value: &str) -> Result<String> {
    let (mut expanded, mut rest) = (String::new(), value);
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
            Error::config("a variable is written ${NAME}, in letters, digits and '_'; write a plain ${ as $${")
        })?;
        let text = variable(name)?;
        let is_part =
            expanded.contains("://") && (rest.contains('@') || (expanded.contains('?') && expanded.ends_with('=')));
        if is_part {
            expanded.extend(utf8_percent_encode(&text, IN_URL));
        } else {
            expanded += &text;
        }
    }
    Ok(expanded + rest)
}
