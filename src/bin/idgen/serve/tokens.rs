//! The file of tokens. No message repeats any of its text.

use std::collections::HashMap;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::{Outcome, read_text};

/// Each token's names, by the token's hash. The time that a lookup takes then says nothing of a token.
pub struct Tokens(HashMap<[u8; 32], Vec<String>>);

pub enum Verdict {
    Allowed,
    UnknownToken,
    OtherNames,
}

impl Tokens {
    pub fn read(path: &Path) -> Outcome<Self> {
        read_text(path)
            .and_then(|text| Self::parse(&text))
            .map_err(|error| format!("{}: {error}", path.display()).into())
    }

    fn parse(text: &str) -> Outcome<Self> {
        let mut tokens: HashMap<_, Vec<String>> = HashMap::new();
        for (number, line) in (1..).zip(text.lines()) {
            let words = Vec::from_iter(line.split_whitespace().take_while(|word| !word.starts_with('#')));
            let Some((token, names)) = words.split_first() else { continue };
            let fault = match names {
                [] => "the token has no names; add those that it may use, or * for all",
                _ if words.iter().any(|word| word.starts_with(['"', '\'']))
                    || token.ends_with([',', ';', ':'])
                    || names.iter().any(|&name| name == "=" || name.contains(',')) =>
                {
                    "write the token and its names with spaces between them, and without quotes"
                }
                _ if !token.is_ascii() => "a token must be ASCII, since it is sent in a header",
                _ if names.iter().any(|name| name.strip_suffix('*').unwrap_or(name).contains('*')) => {
                    "a * may stand only at the end of a name"
                }
                _ => {
                    tokens.entry(hash(token)).or_default().extend(names.iter().map(|&name| name.to_owned()));
                    continue;
                }
            };
            return Err(format!("line {number}: {fault}").into());
        }
        if tokens.is_empty() { Err("the file has no token".into()) } else { Ok(Self(tokens)) }
    }

    pub fn judge(&self, token: Option<&str>, name: &str) -> Verdict {
        let covers =
            |allowed: &String| allowed.strip_suffix('*').map_or(allowed == name, |start| name.starts_with(start));
        match token.and_then(|token| self.0.get(&hash(token))) {
            Some(names) if names.iter().any(covers) => Verdict::Allowed,
            Some(_) => Verdict::OtherNames,
            None => Verdict::UnknownToken,
        }
    }
}

fn hash(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}
