//! A sequence's spare folder name, for when Windows cannot give it the usual one.
//!
//! `a:b` becomes `%-a%3Ab.` and a checksum. Because of the prefix, Windows does not take `con` for a device.
//! Because of the checksum, no name ends in a dot or a space, and `Order` differs from `order` in more than
//! case. No usual folder name starts with `%-`.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use percent_encoding::{percent_decode_str, percent_encode_byte};

use crate::store::escape::escape;

const PREFIX: &str = "%-";
/// As in [`escape`], it starts a name that would be too long if it were percent-encoded.
const LONG_FORM: &str = "%%";
/// What is left of a file name's 255 bytes beside the prefix, the dot and the checksum.
const LONGEST_MIDDLE: usize = 255 - PREFIX.len() - 9;

pub fn folder_name(name: &str) -> String {
    let mut middle = String::new();
    for c in escape(name).chars() {
        match c {
            '<' | '>' | ':' | '"' | '\\' | '|' | '?' | '*' | '~' => middle += percent_encode_byte(c as u8),
            c => middle.push(c),
        }
    }
    if middle.len() > LONGEST_MIDDLE {
        middle = format!("{LONG_FORM}{}", BASE64.encode(name));
    }
    format!("{PREFIX}{middle}.{:08x}", crc32fast::hash(name.as_bytes()))
}

/// `None` for anything that [`folder_name`] does not give for a valid name.
pub fn sequence_in(entry: &str) -> Option<String> {
    let (middle, _checksum) = entry.strip_prefix(PREFIX)?.rsplit_once('.')?;
    let bytes = match middle.strip_prefix(LONG_FORM) {
        Some(encoded) => BASE64.decode(encoded).ok()?,
        None => percent_decode_str(middle).collect(),
    };
    crate::name::of_mark(&bytes).filter(|name| folder_name(name) == entry).map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::escape::unescape;

    #[test]
    fn stored_spellings_never_change() {
        assert_eq!(folder_name("con"), "%-con.fdbf975c");
        assert_eq!(folder_name("a:b\tslot 7"), "%-a%3Ab%09slot 7.ad16ec36");
        assert_eq!(folder_name(&":".repeat(90)), format!("%-%%{}.8e0b5a40", "Ojo6".repeat(30)));
    }

    #[test]
    fn every_name_comes_back_from_a_name_that_windows_allows_and_that_is_no_usual_one() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..5_000 {
            let alphabet = &[':', '/', '%', '🙂', '\\', '.', '-', 'F', '*', '订', ' '][..random.usize(1..=11)];
            let mut name: String = (0..random.usize(1..=128)).filter_map(|_| random.choice(alphabet)).collect();
            while name.len() > 128 {
                name.pop();
            }
            let entry = folder_name(&name);
            assert!(entry.len() <= 255 && !entry.contains([':', '/', '\\', '*']), "{entry}");
            assert_eq!((unescape(&entry), sequence_in(&escape(&name))), (None, None));
            assert_eq!(sequence_in(&entry), Some(name));
        }
    }
}
