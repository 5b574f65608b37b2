//! Maps sequence names one-to-one to file and znode names, and leaves plain ones plain.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use percent_encoding::percent_decode_str;

const LONGEST_FILE_NAME: usize = 255;
/// No percent-encoded text starts with this.
const LONG_FORM: &str = "%%";

pub fn escape(name: &str) -> String {
    let only_dots = name == "." || name == "..";
    let mut escaped = String::new();
    for c in name.chars() {
        // ZooKeeper refuses control characters, the private use area, the specials and all beyond the basic plane.
        if only_dots || matches!(c, '%' | '/' | '\t' | '\u{e000}'..='\u{f8ff}' | '\u{fff0}'..) {
            escaped.extend(c.to_string().bytes().map(percent_encoding::percent_encode_byte));
        } else {
            escaped.push(c);
        }
    }
    if escaped.len() > LONGEST_FILE_NAME { format!("{LONG_FORM}{}", BASE64.encode(name)) } else { escaped }
}

/// `None` for anything that [`escape`] does not give for a valid name.
pub fn unescape(escaped: &str) -> Option<String> {
    let bytes = match escaped.strip_prefix(LONG_FORM) {
        Some(encoded) => BASE64.decode(encoded).ok()?,
        None => percent_decode_str(escaped).collect(),
    };
    crate::name::of_mark(&bytes).filter(|name| escape(name) == escaped).map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_spellings_never_change() {
        let pairs = [
            ("orders", "orders"),
            ("订单", "订单"),
            ("x'y z", "x'y z"),
            (".a", ".a"),
            ("a/b", "a%2Fb"),
            ("..", "%2E%2E"),
            ("5%", "5%25"),
            ("a\tslot 7", "a%09slot 7"),
            ("🙂", "%F0%9F%99%82"),
        ];
        for (name, escaped) in pairs {
            assert_eq!(escape(name), escaped);
        }
        assert_eq!(escape(&"/".repeat(90)), format!("%%{}", "Ly8v".repeat(30)));
    }

    #[test]
    fn every_name_comes_back_from_a_legal_file_name() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let alphabet =
                &['/', '%', '🙂', '.', '2', 'F', 'f', '\u{fffd}', '\u{e000}', '订', ' '][..random.usize(1..=11)];
            let mut name: String = (0..random.usize(1..=128)).filter_map(|_| random.choice(alphabet)).collect();
            while name.len() > 128 {
                name.pop();
            }
            let escaped = escape(&name);
            assert!(
                escaped.len() <= 255 && !escaped.contains(['/', '🙂']) && escaped != "." && escaped != "..",
                "{name:?}"
            );
            assert_eq!(unescape(&escaped), Some(name));
        }
    }

    #[test]
    fn other_spellings_are_no_names() {
        for stray in ["%61", "a%2fb", "%new-1", "%%", "%%YQ", "5%"] {
            assert_eq!(unescape(stray), None, "{stray}");
        }
    }
}
