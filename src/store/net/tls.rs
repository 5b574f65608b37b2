//! Builds a TLS client's config from the PEM files that a URL names.

use std::fmt::Display;
use std::fs;
use std::io::{self, Read};
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};

use super::tls_errors::bad_certificate;
use crate::error::{Error, Result};
use crate::os;

/// A system's whole bundle of CAs has under 1 MiB.
const LARGEST_PEM_MIB: u64 = 4;

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone")]
pub fn crypto_provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Trusts `cacert` alone if it is given, and else the system's roots. `identity` is a client
/// certificate and its key.
pub fn client_config(cacert: Option<&Pem>, identity: Option<&(Pem, Pem)>) -> Result<Arc<ClientConfig>> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match cacert {
        Some(cacert) => cacert.certificates()?,
        None => os::root_certificates(),
    });
    if roots.is_empty() {
        return Err(Error::config("found no CA certificate to trust").with_fix("give ?cacert= a PEM file that has one"));
    }
    let builder = ClientConfig::builder_with_provider(crypto_provider().into());
    let builder = builder.with_safe_default_protocol_versions().map_err(Error::config)?.with_root_certificates(roots);
    let mut config = match identity {
        None => builder.with_no_client_auth(),
        Some((cert, key)) => {
            builder.with_client_auth_cert(cert.certificates()?, key.key()?).map_err(|error| match error {
                rustls::Error::InvalidCertificate(flaw) => bad_certificate("the client certificate", &flaw),
                error => unreadable("cert and key", error),
            })?
        }
    };
    // Resuming sessions needs a cache with a lock, which a forked child could inherit held.
    config.resumption = rustls::client::Resumption::disabled();
    Ok(Arc::new(config))
}

/// What a PEM file held when it was read.
#[derive(Clone)]
pub struct Pem {
    /// What errors call it.
    what: String,
    pub bytes: Arc<[u8]>,
}

impl PartialEq for Pem {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl Pem {
    /// Reads the file that the URL's `parameter` names.
    pub fn of_certificates(parameter: &str, path: &str) -> Result<Self> {
        let what = format!("{parameter}={path}");
        Ok(Self { bytes: read_pem(&what, path)?.into(), what })
    }

    /// An error leaves out `path`, in case the user gave the key itself in its place.
    pub fn of_a_key(parameter: &str, path: &str) -> Result<Self> {
        Ok(Self { bytes: read_pem(parameter, path)?.into(), what: parameter.to_owned() })
    }

    pub fn require_a_certificate(&self) -> Result<()> {
        if self.certificates()?.is_empty() { Err(unreadable(&self.what, "it has no PEM certificate")) } else { Ok(()) }
    }

    fn certificates(&self) -> Result<Vec<CertificateDer<'static>>> {
        CertificateDer::pem_slice_iter(&self.bytes)
            .collect::<Result<_, _>>()
            .map_err(|error| unreadable(&self.what, error))
    }

    fn key(&self) -> Result<PrivateKeyDer<'static>> {
        let no_key = |_| unreadable(&self.what, "the file has no unencrypted private key in PEM form");
        PrivateKeyDer::from_pem_slice(&self.bytes).map_err(no_key)
    }
}

/// The bytes of a regular file of bounded size, which errors call `what`. A FIFO could keep the
/// caller waiting for ever, and a device may have no end.
fn read_pem(what: &str, path: &str) -> Result<Vec<u8>> {
    let read = || {
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        // A FIFO may have taken the file's place since.
        let file = os::files::open_without_waiting(path.as_ref())?;
        let (largest, mut pem) = (LARGEST_PEM_MIB << 20, Vec::new());
        if file.take(largest + 1).read_to_end(&mut pem)? as u64 > largest {
            return Err(io::Error::other(format!("it is larger than {LARGEST_PEM_MIB} MiB")));
        }
        Ok(pem)
    };
    read().map_err(|error| unreadable(what, error))
}

fn unreadable(what: &str, error: impl Display) -> Error {
    Error::config(format_args!("cannot read {what}: {error}"))
}
