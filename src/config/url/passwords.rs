//! Passwords that a URL only points to, with `password_env=NAME` or `password_file=PATH`.

use std::fs;
use std::io::Read;

use super::{Parameter, Url};
use crate::config::{MAX_BYTES, Variables, placeholders};
use crate::error::{Error, Result};

pub const SENTINEL_PASSWORD: &str = "sentinel_password";

/// A parameter that points to a password.
struct PasswordSource {
    parameter: &'static str,
    is_for_sentinels: bool,
    is_file: bool,
}

const SOURCES: [PasswordSource; 4] = [
    PasswordSource { parameter: "password_env", is_for_sentinels: false, is_file: false },
    PasswordSource { parameter: "password_file", is_for_sentinels: false, is_file: true },
    PasswordSource { parameter: "sentinel_password_env", is_for_sentinels: true, is_file: false },
    PasswordSource { parameter: "sentinel_password_file", is_for_sentinels: true, is_file: true },
];

fn sources(url: &Url) -> impl Iterator<Item = &'static PasswordSource> {
    let applies = |source: &&PasswordSource| {
        url.is_of_a_server() && (!source.is_for_sentinels || url.scheme.ends_with("+sentinel"))
    };
    SOURCES.iter().filter(applies)
}

/// The names in [`SOURCES`] that apply to this URL.
pub fn parameters(url: &Url) -> impl Iterator<Item = &'static str> {
    sources(url).map(|source| source.parameter)
}

/// Refuses a URL that gives one login two passwords. Reads nothing.
pub fn check(url: &Url) -> Result<()> {
    for (for_sentinels, in_text) in [(false, url.password.as_deref()), (true, url.parameter(SENTINEL_PASSWORD))] {
        let mut count = usize::from(in_text.is_some_and(|password| !password.is_empty()));
        for source in sources(url).filter(|source| source.is_for_sentinels == for_sentinels) {
            if url.parameter(source.parameter) == Some("") {
                return Err(Error::config(format_args!("the URL parameter {} is empty", source.parameter)));
            }
            count += url.parameters.iter().filter(|parameter| parameter.name == source.parameter).count();
        }
        if count > 1 {
            let whose = if for_sentinels { "the Sentinels'" } else { "the" };
            return Err(Error::config(format_args!("{whose} password is given twice")).with_fix("keep one"));
        }
    }
    Ok(())
}

impl Url {
    /// The same URL, with the password of each variable that it names put in place.
    pub fn read_password_variables(&self, variables: Variables<'_>) -> Result<Self> {
        self.read_passwords(false, |name| read_variable(name, variables))
    }

    /// The same URL, with the password of each file that it names put in place.
    pub fn read_password_files(&self) -> Result<Self> {
        self.read_passwords(true, read_file)
    }

    fn read_passwords(&self, from_files: bool, read: impl Fn(&str) -> Result<String>) -> Result<Self> {
        let mut url = self.clone();
        for source in sources(self).filter(|source| source.is_file == from_files) {
            let Some(place) = self.parameter(source.parameter) else { continue };
            let password = read(place).map_err(|error| error.at(source.parameter))?;
            // ZooKeeper accepts any password, so it would give new nodes to a login that anyone can guess.
            if password.is_empty() && self.scheme == "zk" && self.user.is_some() {
                return Err(Error::config("the password is empty").at(source.parameter));
            }
            url.parameters.retain(|parameter| parameter.name != source.parameter);
            let file = source.is_file.then(|| place.to_owned());
            if source.is_for_sentinels {
                url.sentinel_password_file = file;
                url.parameters.retain(|parameter| parameter.name != SENTINEL_PASSWORD);
                url.parameters.push(Parameter::new(SENTINEL_PASSWORD, &password));
            } else {
                (url.password, url.password_file) = (Some(password), file);
            }
        }
        Ok(url)
    }
}

fn read_variable(name: &str, variables: Variables<'_>) -> Result<String> {
    // Somebody who writes `password_env=$NAME` by mistake puts the password itself here. So the name is shown
    // only if it looks like a variable's.
    let is_usual = name.len() <= 64 && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    let shown = if is_usual { name } else { "that it names" };
    placeholders::password_in(name, shown, variables)
}

pub fn read_file(path: &str) -> Result<String> {
    // Text that does not look like a path may be the password itself.
    let shown = if path.starts_with(['/', '.']) || std::path::Path::new(path).is_absolute() {
        path
    } else {
        "the file that it names"
    };
    let unreadable = |cause: &dyn std::fmt::Display| Error::config(format_args!("cannot read {shown}: {cause}"));
    if !fs::metadata(path).map_err(|error| unreadable(&error))?.is_file() {
        return Err(unreadable(&"it is not a regular file"));
    }
    // The file may have been replaced by a FIFO since that check, and opening one can block.
    let file = crate::os::files::open_without_waiting(path.as_ref());
    let mut bytes = Vec::new();
    file.and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(&error))?;
    if bytes.len() > MAX_BYTES {
        return Err(unreadable(&"it is larger than 64 KiB"));
    }
    let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| unreadable(&"it is not UTF-8 text"))?;
    Ok(text.strip_suffix("\r\n").or_else(|| text.strip_suffix('\n')).unwrap_or(text).to_owned())
}
