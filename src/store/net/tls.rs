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

/// Trusts the file `cacert` alone if it is given, and else the system's roots. `identity` is the
/// files of a client certificate and of its key.
pub fn client_config(cacert: Option<&str>, identity: Option<(&str, &str)>) -> Result<Arc<ClientConfig>> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match cacert {
        Some(path) => read_certificates("cacert", path)?,
        None => os::root_certificates(),
    });
    if roots.is_empty() {
        return Err(Error::config("found no CA certificate to trust").with_fix("give ?cacert= a PEM file that has one"));
    }
    let builder = ClientConfig::builder_with_provider(crypto_provider().into());
    let builder = builder.with_safe_default_protocol_versions().map_err(Error::config)?.with_root_certificates(roots);
    let mut config = match identity {
        None => builder.with_no_client_auth(),
        Some((cert, key)) => builder
            .with_client_auth_cert(read_certificates("cert", cert)?, read_key("key", key)?)
            .map_err(|error| match error {
                rustls::Error::InvalidCertificate(flaw) => bad_certificate("the client certificate", &flaw),
                error => unreadable("cert and key", error),
            })?,
    };
    // Resuming sessions needs a cache with a lock, which a forked child could inherit held.
    config.resumption = rustls::client::Resumption::disabled();
    Ok(Arc::new(config))
}

/// The certificates in the PEM file that the URL's `parameter` names.
pub fn read_certificates(parameter: &str, path: &str) -> Result<Vec<CertificateDer<'static>>> {
    let what = format!("{parameter}={path}");
    let pem = read_pem(&what, path)?;
    CertificateDer::pem_slice_iter(&pem).collect::<Result<_, _>>().map_err(|error| unreadable(&what, error))
}

/// The private key in a PEM file. An error leaves out `path`, in case the user gave the key itself
/// in its place.
pub fn read_key(parameter: &str, path: &str) -> Result<PrivateKeyDer<'static>> {
    let no_key = |_| unreadable(parameter, "the file has no unencrypted private key in PEM form");
    PrivateKeyDer::from_pem_slice(&read_pem(parameter, path)?).map_err(no_key)
}

/// The bytes of a regular file of bounded size, which errors call `what`. A FIFO could keep the
/// caller waiting for ever, and a device may have no end.
pub fn read_pem(what: &str, path: &str) -> Result<Vec<u8>> {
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
