//! Fills in each `${NAME}` of a value.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::MAX_BYTES;
use super::mistakes::inside_quotes;
use super::variables::{Value, Variables};
use crate::error::{Error, Result};

/// A colon stays, so that one variable can hold `user:password`.
const IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b':');
/// Bounds the stack that placeholders within placeholders take.
const DEEPEST: usize = 32;

/// Replaces each placeholder in `value`. In a URL's credentials or parameters, a variable's text is kept exactly,
/// by percent-encoding it. Elsewhere, what env files tend to add is removed: a line break at the end and, if the
/// variable is the whole value, quotes around it. `$${` is a plain `${`.
///
/// The inner error means that a variable is not set.
pub fn fill(value: &str, variables: Variables<'_>) -> Result<Result<String>> {
    let (mut filler, mut filled) = (Filler::new(variables), String::new());
    match filler.fill(value, "", &mut filled) {
        Err(error) if filler.lacks_a_variable => Ok(Err(error)),
        outcome => outcome.map(|()| Ok(filled)),
    }
}

/// The password that `password_env=name` stands for. Messages call the variable `shown`.
pub fn password_in(name: &str, shown: &str, variables: Variables<'_>) -> Result<String> {
    let value = variables.find(name, shown)?.ok_or_else(|| variables.not_set(shown))?;
    Filler::new(variables).exact_value(Some(name.to_owned()), value)
}

/// Expands a config that consists of one placeholder, such as `${ORDER_IDS:file:ids step=5}`, to the config that
/// it stands for. This applies only to a host's variables.
pub fn whole_config(text: &str, variables: Variables<'_>) -> Result<String> {
    let (mut filler, mut text) = (Filler::new(variables), text.to_owned());
    while variables.are_the_hosts()
        && let Some(inside) = text.trim_start_matches('\u{feff}').trim().strip_prefix("${")
        && let Some((placeholder, "")) = Placeholder::split(inside)
    {
        let (name, value) = filler.require(&placeholder)?;
        filler.enter(name)?;
        text = value.text;
    }
    Ok(text)
}

/// Where the first word of `text` ends. White space in a host's placeholder does not end it.
pub fn end_of_word(text: &str, variables: Variables<'_>) -> usize {
    let mut rest = text;
    while variables.are_the_hosts()
        && let Some((before, inside)) =
            rest.split_once("${").filter(|(before, _)| !before.contains(char::is_whitespace))
        && let Some(after) =
            if before.ends_with('$') { Some(inside) } else { Placeholder::split(inside).map(|(_, after)| after) }
    {
        rest = after;
    }
    text.len() - rest.len() + rest.find(char::is_whitespace).unwrap_or(rest.len())
}

/// `${name}` or `${name:default}`. Either part may hold placeholders of its own.
struct Placeholder<'a> {
    name: &'a str,
    default: Option<&'a str>,
}

impl<'a> Placeholder<'a> {
    /// Splits the text after a `${` at the brace that closes it.
    fn split(text: &'a str) -> Option<(Self, &'a str)> {
        let (mut depth, mut colon) = (0, None);
        for (index, byte) in text.bytes().enumerate() {
            match byte {
                b'{' => depth += 1,
                b':' if depth == 0 => colon = colon.or(Some(index)),
                b'}' if depth > 0 => depth -= 1,
                b'}' => {
                    let (name, default) = (&text[..colon.unwrap_or(index)], colon.map(|colon| &text[colon + 1..index]));
                    return Some((Self { name, default }, &text[index + 1..]));
                }
                _ => {}
            }
        }
        None
    }

    fn is_allowed_with(&self, variables: Variables<'_>) -> bool {
        let is_plain = self.default.is_none() && self.name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        !self.name.is_empty() && (is_plain || variables.are_the_hosts())
    }
}

/// Fills in one value.
struct Filler<'a> {
    variables: Variables<'a>,
    /// The variables whose values are being filled in, from the outermost. `None` is a default or a name.
    open: Vec<Option<String>>,
    bytes_from_variables: usize,
    lacks_a_variable: bool,
}

impl<'a> Filler<'a> {
    fn new(variables: Variables<'a>) -> Self {
        Self { variables, open: Vec::new(), bytes_from_variables: 0, lacks_a_variable: false }
    }

    /// Appends `text` to `filled`, with its placeholders replaced. `after` is the text that will follow, which
    /// tells whether a placeholder is in a URL's credentials.
    fn fill(&mut self, text: &str, after: &str, filled: &mut String) -> Result<()> {
        let mut rest = text;
        while let Some((before, inside)) = rest.split_once("${") {
            *filled += before;
            if before.ends_with('$') {
                filled.push('{');
                rest = inside;
                continue;
            }
            let found = Placeholder::split(inside).filter(|(found, _)| found.is_allowed_with(self.variables));
            let placeholder;
            (placeholder, rest) = found.ok_or_else(|| self.malformed())?;
            let (name, value) = self.require(&placeholder)?;
            let (line, after) = (value.text.trim_end_matches(['\r', '\n']), [rest, after].concat());
            if is_credential_or_parameter(filled, &after) {
                filled.extend(utf8_percent_encode(&self.exact_value(name, value)?, IN_URL));
            } else if !value.is_from_environment {
                // It may be a URL with a placeholder for its password.
                self.within(name, |filler| filler.fill(line, &after, filled))?;
            } else if filled.is_empty() && after.is_empty() {
                *filled += inside_quotes(line).unwrap_or(line);
            } else {
                *filled += line;
            }
        }
        *filled += rest;
        Ok(())
    }

    fn exact_value(&mut self, name: Option<String>, value: Value) -> Result<String> {
        if value.is_from_environment { Ok(value.text) } else { self.within(name, |filler| filler.exact(&value.text)) }
    }

    /// Fills in a password. A `${` that leads to no variable stays, since it may be part of the password.
    fn exact(&mut self, text: &str) -> Result<String> {
        let (mut filled, mut rest) = (String::new(), text);
        while let Some((before, inside)) = rest.split_once("${")
            && let Some((placeholder, after)) = Placeholder::split(inside)
        {
            match self.find(&placeholder)? {
                Some((name, value)) => filled.extend([before, &self.exact_value(name, value)?]),
                None => filled += &rest[..rest.len() - after.len()],
            }
            rest = after;
        }
        Ok(filled + rest)
    }

    /// The variable's name and value, or else the default, which has no name.
    fn find(&mut self, placeholder: &Placeholder<'_>) -> Result<Option<(Option<String>, Value)>> {
        let name = self.within(None, |filler| filler.exact(placeholder.name))?;
        let Some(value) = self.variables.find(&name, shown(placeholder.name))? else {
            return Ok(placeholder
                .default
                .map(|text| (None, Value { text: text.to_owned(), is_from_environment: false })));
        };
        self.bytes_from_variables += value.text.len();
        if self.bytes_from_variables > MAX_BYTES {
            return Err(Error::config("the value's variables together hold more than the limit of 64 KiB"));
        }
        Ok(Some((Some(name), value)))
    }

    fn require(&mut self, placeholder: &Placeholder<'_>) -> Result<(Option<String>, Value)> {
        let found = self.find(placeholder)?;
        self.lacks_a_variable = found.is_none();
        found.ok_or_else(|| self.variables.not_set(shown(placeholder.name)))
    }

    fn within<T>(&mut self, name: Option<String>, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.enter(name)?;
        let outcome = work(self);
        self.open.pop();
        outcome
    }

    fn enter(&mut self, name: Option<String>) -> Result<()> {
        if let Some(name) = name.as_ref().filter(|_| self.open.contains(&name)) {
            return Err(self.variables.wrong(shown(name), "refers to itself"));
        }
        if self.open.len() > DEEPEST {
            return Err(Error::config(format_args!("placeholders are nested more than {DEEPEST} deep")));
        }
        self.open.push(name);
        Ok(())
    }

    fn malformed(&self) -> Error {
        let cause = match self.variables {
            Variables::Environment => {
                "a variable is written ${NAME}, in letters, digits and '_', and only Spring knows defaults"
            }
            Variables::Host(_) => "a variable is written ${name} or ${name:default}",
        };
        Error::config(cause).with_fix("write a plain ${ as $${")
    }
}

/// An odd name is not shown, since it may be part of a password.
fn shown(name: &str) -> &str {
    if name.chars().all(|c| c.is_alphanumeric() || "_.-[]${}".contains(c)) { name } else { "that it names" }
}

/// Whether a variable is in a URL's credentials or is a parameter's value, judging by the text around it.
fn is_credential_or_parameter(before: &str, after: &str) -> bool {
    let precedes_host = || after.split('?').next().is_some_and(|head| head.contains('@'));
    before.contains("://") && if before.contains('?') { before.ends_with('=') } else { precedes_host() }
}
