//! Reads a login's password and TLS files. A file that is missing or half written keeps its last content.

use std::sync::Arc;

use rustls::ClientConfig;

use crate::config::read_password_file;
use crate::error::{Error, Result};
use crate::store::net::tls::{self, Pem};

/// Where a login's secrets come from.
#[derive(Clone, Default)]
pub struct Source {
    /// The password at the time that the URL was read. It comes from `password_file`, if there is one.
    pub password: Option<String>,
    pub password_file: Option<String>,
    /// The URL's parameter that names the CA file, and that file.
    pub ca: Option<(&'static str, String)>,
    /// The files of a client certificate and of its key.
    pub identity: Option<(String, String)>,
    pub needs_tls_config: bool,
}

#[derive(Clone, PartialEq)]
pub struct Secrets {
    pub password: Option<String>,
    pub tls: Tls,
}

#[derive(Clone)]
pub struct Tls {
    pub ca: Option<Pem>,
    pub identity: Option<(Pem, Pem)>,
    pub config: Option<Arc<ClientConfig>>,
}

impl PartialEq for Tls {
    fn eq(&self, other: &Self) -> bool {
        self.ca == other.ca && self.identity == other.identity
    }
}

impl Source {
    /// Reads the secrets for the first time. Also makes the paths absolute, since the host may change its
    /// directory. Symbolic links are not resolved, because Kubernetes renews a secret by pointing a link
    /// elsewhere.
    pub(super) fn read_first(mut self) -> Result<(Self, Secrets)> {
        let secrets = Secrets { password: self.password.clone(), tls: self.read_tls(None)? };
        // A path such as `/dev/fd/3` is read only once. Later the descriptor may belong to any other file,
        // whose text must not be sent to the server as a password.
        self.password_file
            .take_if(|path| path == "/dev/stdin" || ["/dev/fd/", "/proc/"].iter().any(|start| path.starts_with(start)));
        let identity = self.identity.iter_mut().flat_map(|(cert, key)| [cert, key]);
        for path in self.password_file.iter_mut().chain(self.ca.iter_mut().map(|(_, path)| path)).chain(identity) {
            *path = std::path::absolute(&path).map_err(Error::config)?.to_string_lossy().into_owned();
        }
        Ok((self, secrets))
    }

    /// Reads the files again. If one cannot be used, its secrets stay as in `last`, and the reason is returned
    /// too.
    pub(super) fn read_again(&self, last: &Secrets) -> (Secrets, Option<Error>) {
        let (password, tls) = (self.read_password(last), self.read_tls(Some(&last.tls)));
        let damage = password.as_ref().err().or(tls.as_ref().err()).cloned();
        let password = password.unwrap_or_else(|_| last.password.clone());
        (Secrets { password, tls: tls.unwrap_or_else(|_| last.tls.clone()) }, damage)
    }

    fn read_password(&self, last: &Secrets) -> Result<Option<String>> {
        let Some(path) = &self.password_file else { return Ok(last.password.clone()) };
        match Some(read_password_file(path)?) {
            // A file that is rewritten in place is empty for a moment.
            password if password.as_deref() == Some("") && password != last.password => {
                Err(Error::config(format_args!("{path} is empty")))
            }
            password => Ok(password),
        }
    }

    fn read_tls(&self, last: Option<&Tls>) -> Result<Tls> {
        let ca = self.ca.as_ref().map(|(parameter, path)| Pem::of_certificates(parameter, path)).transpose()?;
        let read_identity = |(cert, key): &(String, String)| {
            Ok::<_, Error>((Pem::of_certificates("cert", cert)?, Pem::of_a_key("key", key)?))
        };
        let mut tls = Tls { ca, identity: self.identity.as_ref().map(read_identity).transpose()?, config: None };
        if let Some(last) = last.filter(|&last| *last == tls) {
            return Ok(last.clone());
        }
        if self.needs_tls_config {
            tls.config = Some(tls::client_config(tls.ca.as_ref(), tls.identity.as_ref())?);
        } else if let Some(ca) = &tls.ca {
            ca.require_a_certificate()?;
        }
        Ok(tls)
    }
}
