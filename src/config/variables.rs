//! Where the values of variables come from: the environment, or a function of the host.

use super::MAX_BYTES;
use crate::error::{Error, Result};

/// Gives a variable's value, if it has one.
pub type LookUp<'a> = &'a dyn Fn(&str) -> Option<Vec<u8>>;

#[derive(Clone, Copy)]
pub enum Variables<'a> {
    Environment,
    /// These are written as Spring's properties are: a name may have any characters, `${name:default}`
    /// has a default, and a value may refer to other variables.
    Host(LookUp<'a>),
}

pub struct Value {
    pub text: String,
    /// Whether the value is an environment variable's. A `${` in such a value is plain text, since a generated
    /// password may contain one.
    pub is_from_environment: bool,
}

impl Variables<'_> {
    pub fn are_the_hosts(self) -> bool {
        matches!(self, Self::Host(_))
    }

    /// The text of a variable that must be set, as it is.
    pub fn require(self, name: &str) -> Result<String> {
        Ok(self.find(name, name)?.ok_or_else(|| self.not_set(name))?.text)
    }

    /// Messages call the variable `shown`.
    pub(super) fn find(self, name: &str, shown: &str) -> Result<Option<Value>> {
        let in_environment = || std::env::var_os(name).map(|text| text.into_encoded_bytes());
        let found = match self {
            Self::Environment => in_environment(),
            Self::Host(look_up) => look_up(name),
        };
        let Some(bytes) = found else { return Ok(None) };
        if bytes.len() > MAX_BYTES {
            return Err(self.wrong(shown, &format!("has {} bytes, and the limit is 64 KiB", bytes.len())));
        }
        // A host's lookup covers the environment too, so only comparing the values tells where this one is from.
        let is_from_environment = in_environment().as_ref() == Some(&bytes);
        let text = String::from_utf8(bytes).map_err(|_| self.wrong(shown, "is not UTF-8"))?;
        Ok(Some(Value { text, is_from_environment }))
    }

    pub(super) fn not_set(self, shown: &str) -> Error {
        self.wrong(shown, "is not set")
    }

    pub(super) fn wrong(self, shown: &str, cause: &str) -> Error {
        let what = if self.are_the_hosts() { "property or variable" } else { "environment variable" };
        Error::config(format_args!("the {what} {shown} {cause}"))
    }
}
