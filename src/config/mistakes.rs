//! Recognises common damage to config text from env files, YAML and word processors, to undo it or to explain it.

use super::KEYS;
use crate::error::{Error, Result};

const CURLY_QUOTES: [char; 7] = ['“', '”', '„', '‘', '’', '«', '»'];
/// The keys that show a mistake when they follow a comma in a path. The other keys are everyday words, which a
/// real path such as `/ids/app=shop,zone=a` may contain.
const KEYS_THAT_NO_PATH_HAS: &[&str] = &[
    "store",
    "ledger",
    "mirror",
    "timeout",
    "max_sequences",
    "step",
    "max_step",
    "prefetch",
    "runway",
    "max_id",
    "create",
];

/// The text between two quotes that enclose all of it.
pub fn inside_quotes(text: &str) -> Option<&str> {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote));
    ['"', '\''].into_iter().find_map(inside)
}

/// Docker's `--env-file` keeps the quotes around a whole config, which are taken off here.
///
/// The quotes stay if the text starts with a folder or ZooKeeper URL. All of `"file:ids step=5"` may be the path
/// of a store that exists, and reading it as two pairs would restart its sequences in a new place. [`check_path`]
/// reports such a path instead.
pub fn without_outer_quotes(text: &str) -> &str {
    let is_config = |inside: &&str| {
        let scheme = inside.split(':').next().unwrap_or_default().to_ascii_lowercase();
        let mut later_words = inside.split(char::is_whitespace).skip(1);
        starts_with_key(inside.trim_start())
            || (!["file", "zk"].contains(&&*scheme) && later_words.any(starts_with_key))
    };
    inside_quotes(text.trim()).filter(is_config).unwrap_or(text)
}

/// Refuses a URL's path that runs on into the pairs after it, as in `ids,step=5`. `path` is not yet decoded.
pub fn check_path(path: &str) -> Result<()> {
    let path = path.replace("\\n", " ");
    let after_a_space = path.split(char::is_whitespace).skip(1).any(starts_with_key);
    let after_a_comma = path.split([',', ';']).skip(1).any(|text| starts_with_one_of(KEYS_THAT_NO_PATH_HAS, text));
    if after_a_space || after_a_comma {
        return Err(Error::config("the URL's path runs on into a key=value pair").with_fix(
            "separate pairs with spaces, and put no quotes around the whole config (docker --env-file keeps them); if \
             the path is meant, write its = as %3D",
        ));
    }
    Ok(())
}

/// An error that explains the mistake, if `text` starts with a known one where a pair should be.
pub fn in_place_of_pair(text: &str) -> Option<Error> {
    let word = text.split(|c: char| c == '=' || c.is_whitespace()).next().unwrap_or_default();
    let (cause, fix) = match word {
        "export" | "IDGEN_CONFIG" | "IDGEN_CONFIG:" => {
            ("this is a line that sets a variable, not config text", "leave out export and IDGEN_CONFIG=")
        }
        "\\" => ("a backslash does not continue a line", "leave it out, since pairs may be on lines of their own"),
        "-" | "---" | ">" | ">-" | "|" | "|-" => ("this is YAML, not config text", "write only key=value pairs"),
        _ if word.starts_with(['&', '?']) => {
            ("a URL seems to be cut by white space, as YAML's folded lines are", "keep each URL on one line")
        }
        _ => return curly_quote(word),
    };
    Some(Error::config(cause).with_fix(fix))
}

pub fn curly_quote(text: &str) -> Option<Error> {
    let error = || Error::config("a curly quote is not a quote here").with_fix("use ' or \"");
    text.starts_with(CURLY_QUOTES).then(error)
}

/// What looks wrong about a user or password, for an error message. The value is still used as it is, since it
/// may be right.
pub fn in_credential(text: &str) -> Option<&'static str> {
    if text.ends_with(['\r', '\n']) {
        Some("ends in a line break")
    } else if text.starts_with('\u{feff}') {
        Some("starts with a byte order mark")
    } else if inside_quotes(text).is_some() || (text.starts_with(CURLY_QUOTES) && text.ends_with(CURLY_QUOTES)) {
        Some("has quotes around it")
    } else {
        None
    }
}

pub fn starts_with_key(text: &str) -> bool {
    starts_with_one_of(&KEYS, text)
}

fn starts_with_one_of(keys: &[&str], text: &str) -> bool {
    text.split_once('=').is_some_and(|(key, _)| keys.iter().any(|known| known.eq_ignore_ascii_case(key.trim_end())))
}
