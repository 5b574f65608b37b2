//! A store's URL. The `url` crate cannot read a list of hosts, or a relative `file:` path.

mod dialects;
mod passwords;
mod tls_mode;

use std::fmt;

use percent_encoding::percent_decode_str;

use super::{mistakes, suggestion, unknown};
use crate::error::{Error, Result};
pub use dialects::is_go_address;
pub use passwords::read_file as read_password_file;

const ENCODE_PASSWORD: &str = "percent-encode special characters in a password (/ is %2F, ? is %3F, @ is %40, & is %26), \
                               or give it with ?password_env=NAME or ?password_file=PATH";

/// `scheme://user:password@host:port,host:port/path?name=value`, decoded. Prints without
/// credentials or parameters.
#[derive(Clone, Default, PartialEq)]
pub struct Url {
    pub scheme: String,
    pub user: Option<String>,
    pub password: Option<String>,
    /// The files that the password and the Sentinels' password have been read from.
    pub password_file: Option<String>,
    pub sentinel_password_file: Option<String>,
    hosts: Vec<(String, Option<u16>)>,
    pub path: String,
    /// Why the path looks like a mistake, if it does. A folder that exists under that path is still used, since
    /// it may hold marks.
    pub doubt_about_path: Option<Error>,
    parameters: Vec<Parameter>,
}

#[derive(Clone, PartialEq)]
struct Parameter {
    /// In lower case.
    pub name: String,
    pub value: String,
    /// Whether it comes right after a password. Its name is then never shown, since it may be the rest of a
    /// password that contains `&`.
    pub follows_password: bool,
}

impl Parameter {
    pub fn new(name: &str, value: &str) -> Self {
        Self { name: name.to_owned(), value: value.to_owned(), follows_password: false }
    }
}

/// Where a server listens.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

impl Url {
    /// Also translates the URLs of other clients. It opens no file: see [`Url::read_password_files`].
    pub fn parse(text: &str) -> Result<Self> {
        if text.contains(char::is_control) {
            return Err(Error::config("the URL has a control character, such as a line break"));
        }
        let text = dialects::plain_url(text)?;
        let is_scheme = |scheme: &str| !scheme.is_empty() && scheme.chars().all(is_in_scheme);
        let (scheme, rest) = text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).ok_or_else(|| {
            Error::config(
                "expected a URL, such as file:./ids, redis://host:6379 or mysql://user:password@host/database",
            )
        })?;
        let mut url = Self { scheme: scheme.to_ascii_lowercase(), ..Self::default() };
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut path = rest;
        if url.scheme == "file" && rest.strip_prefix("//").is_some_and(starts_with_drive) {
            path = &rest[2..];
        } else if let Some(rest) = rest.strip_prefix("//") {
            let authority;
            (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            if url.scheme != "file" && (path.contains('@') || query.split('&').any(has_stray_at_sign)) {
                return Err(Error::config("the URL has an @ after its host").with_fix(ENCODE_PASSWORD));
            }
            url.read_authority(authority)?;
        } else if starts_with_drive(text) {
            return Err(Error::config(r"a folder needs file: before its path, as in file:C:\ids"));
        } else if url.is_of_a_server() {
            return Err(Error::config("expected // after the URL's scheme, as in mysql://user:password@host/database"));
        }
        url.doubt_about_path = mistakes::check_path(path).err();
        url.path = decode(path)?;
        url.read_query(query)?;
        dialects::translate(&mut url)?;
        passwords::check(&url)?;
        Ok(url)
    }

    fn read_query(&mut self, query: &str) -> Result<()> {
        let mut follows_password = false;
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            let (name, value) = parameter.split_once('=').ok_or_else(|| {
                let error = Error::config("a URL parameter is written name=value");
                if follows_password { error.with_fix(ENCODE_PASSWORD) } else { error }
            })?;
            // A URL that was copied out of XML has `&amp;` between its parameters.
            let name = name.strip_prefix("amp;").unwrap_or(name).to_ascii_lowercase();
            let is_password = name.ends_with("password") || name == "passwd";
            self.parameters.push(Parameter { name, value: decode(value)?, follows_password });
            follows_password = is_password;
        }
        Ok(())
    }

    fn read_authority(&mut self, authority: &str) -> Result<()> {
        let (credentials, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) =
            credentials.split_once(':').map_or((credentials, None), |(user, password)| (user, Some(password)));
        self.user = Some(decode(user)?).filter(|user| !user.is_empty());
        self.password = password.map(decode).transpose()?;
        if !hosts.is_empty() {
            self.hosts = hosts.split(',').map(host_and_port).collect::<Result<_>>()?;
        }
        Ok(())
    }

    pub fn is_memory(&self) -> bool {
        self.scheme == "memory"
    }

    fn is_of_a_server(&self) -> bool {
        self.scheme != "file" && !self.is_memory()
    }

    pub fn has_host(&self) -> bool {
        !self.hosts.is_empty()
    }

    /// The URL's hosts with their ports. Fails if there is none.
    pub fn addresses(&self, default_port: u16) -> Result<Vec<Address>> {
        if self.hosts.is_empty() {
            return Err(Error::config(format_args!("the {}:// URL names no host", self.scheme)));
        }
        Ok(self
            .hosts
            .iter()
            .map(|(host, port)| Address { host: host.clone(), port: port.unwrap_or(default_port) })
            .collect())
    }

    pub fn only_address(&self, default_port: u16) -> Result<Address> {
        let several = |_| Error::config(format_args!("a {}:// URL takes one host", self.scheme));
        <[Address; 1]>::try_from(self.addresses(default_port)?).map(|[address]| address).map_err(several)
    }

    /// Refuses parameters that are unknown, repeated or (but for `prefix` and a password) empty.
    pub fn allow_parameters(&self, known: &[&str]) -> Result<()> {
        for (index, Parameter { name, value, follows_password }) in self.parameters.iter().enumerate() {
            if !known.contains(&name.as_str()) {
                let known: Vec<&str> =
                    known.iter().copied().chain(passwords::parameters(self).map(|name| name as &str)).collect();
                return Err(match follows_password {
                    true => Error::config("unknown URL parameter right after the password")
                        .with_fix(format_args!("write an & in a password as %26; {}", suggestion(name, &known))),
                    false => unknown("URL parameter", name, &known),
                });
            }
            if self.parameters[..index].iter().any(|earlier| earlier.name == *name) {
                return Err(Error::config(format_args!("the URL parameter {name} is given twice")).with_fix("keep one"));
            }
            if value.is_empty() && !["prefix", passwords::SENTINEL_PASSWORD].contains(&name.as_str()) {
                return Err(Error::config(format_args!("the URL parameter {name} is empty")));
            }
        }
        Ok(())
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.iter().find(|parameter| parameter.name == name).map(|parameter| parameter.value.as_str())
    }
}

/// Whether `text` starts like the Windows path `C:\ids`.
fn starts_with_drive(text: &str) -> bool {
    matches!(text.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

pub fn is_in_scheme(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '+' || c == '-'
}

/// An `@` in the query suggests that a password contains `?`, so that the URL was split in the wrong place. Only
/// the value of a login parameter, such as `user=`, may have one.
fn has_stray_at_sign(parameter: &str) -> bool {
    let login =
        "user username password passwd password_file sentinel_username sentinel_password sentinel_password_file";
    let name = parameter.split('=').next().unwrap_or_default().trim_start_matches("amp;");
    parameter.contains('@') && !dialects::is_among(login, name)
}

fn host_and_port(text: &str) -> Result<(String, Option<u16>)> {
    let (host, port) = match text.rsplit_once(':') {
        Some((host, port)) if !text.ends_with(']') => (host, Some(port)),
        _ => (text, None),
    };
    let in_brackets = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
    let valid = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c) || (in_brackets.is_some() && c == ':');
    let host = in_brackets.unwrap_or(host);
    if host.is_empty() || !host.chars().all(valid) {
        return Err(
            Error::config("the URL's host is not a name, an IPv4 address or [an IPv6 one]").with_fix(ENCODE_PASSWORD)
        );
    }
    let wrong_port = || Error::config("the URL's port is not a number from 1 to 65535").with_fix(ENCODE_PASSWORD);
    let port = port.map(|port| port.parse().ok().filter(|&port| port > 0).ok_or_else(wrong_port));
    Ok((host.to_owned(), port.transpose()?))
}

fn decode(text: &str) -> Result<String> {
    let decoded = percent_decode_str(text).decode_utf8().ok().filter(|decoded| !decoded.contains('\0'));
    decoded
        .map(String::from)
        .ok_or_else(|| Error::config("a %-escape in the URL is not UTF-8 text").with_fix("write a plain % as %25"))
}

fn bracketed(host: &str) -> String {
    if host.contains(':') { format!("[{host}]") } else { host.to_owned() }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", bracketed(&self.host), self.port)
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |(host, port): &(String, Option<u16>)| {
            bracketed(host) + &port.map(|port| format!(":{port}")).unwrap_or_default()
        };
        let hosts = self.hosts.iter().map(show).collect::<Vec<_>>().join(",");
        write!(f, "{}:{}{hosts}{}", self.scheme, if self.is_of_a_server() { "//" } else { "" }, self.path)?;
        // Stores put this text before their errors, so a refused login comes with its likely cause.
        let credentials = [
            ("user", self.user.as_deref()),
            ("password", self.password.as_deref()),
            ("Sentinels' password", self.parameter("sentinel_password")),
        ];
        credentials.into_iter().try_for_each(|(what, text)| match text.and_then(mistakes::in_credential) {
            Some(oddity) => write!(f, " (the {what} {oddity})"),
            None => Ok(()),
        })
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
