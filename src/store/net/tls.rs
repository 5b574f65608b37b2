//! TLS for clients: reads the PEM files that a URL names, and says why a handshake failed.

use std::fmt::Display;
use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{AlertDescription, CertificateError, ClientConfig, RootCertStore};

use crate::error::{Error, Result, Scope};

/// A system's whole bundle of CAs has under 1 MiB.
const LARGEST_PEM_MIB: u64 = 4;
const MAKE_A_CERTIFICATE: &str = "make one with: openssl req -x509 -newkey rsa:2048 -nodes -days 365 -subj /CN=HOST \
    -addext subjectAltName=DNS:HOST -addext basicConstraints=CA:FALSE -keyout tls.key -out tls.crt";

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
        None => rustls_native_certs::load_native_certs().certs,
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
    // The cache of sessions has a lock, and a forked child shares this config.
    config.resumption = rustls::client::Resumption::disabled();
    Ok(Arc::new(config))
}

/// The certificates in the PEM file that the URL's `parameter` names.
pub fn read_certificates(parameter: &str, path: &str) -> Result<Vec<CertificateDer<'static>>> {
    let what = format!("{parameter}={path}");
    let pem = read_pem(&what, path)?;
    CertificateDer::pem_slice_iter(&pem).collect::<Result<_, _>>().map_err(|error| unreadable(&what, error))
}

/// An error leaves out `path`, in case the user gave the key itself in its place.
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
        // O_NONBLOCK is for a FIFO that takes the file's place after the check above.
        let file = fs::File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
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

pub fn handshake_failure(error: &rustls::Error) -> Error {
    use AlertDescription::{BadCertificate, CertificateExpired, CertificateRequired, UnknownCA};
    match error {
        rustls::Error::InvalidCertificate(flaw) => bad_certificate("the server's certificate", flaw),
        rustls::Error::AlertReceived(CertificateRequired | BadCertificate | CertificateExpired | UnknownCA) => {
            Error::config(format_args!("TLS: {error}"))
                .with_scope(Scope::Store)
                .with_fix("the server wants a client certificate that it trusts")
        }
        _ => Error::unavailable(format_args!("TLS: {error}")).with_fix("check that the port speaks TLS 1.2 or later"),
    }
}

fn bad_certificate(whose: &str, flaw: &CertificateError) -> Error {
    use CertificateError::*;
    let detail = match flaw {
        Other(other) => other.0.downcast_ref::<webpki::Error>(),
        _ => None,
    };
    let (problem, fix): (String, _) = match (flaw, detail) {
        (_, Some(webpki::Error::CaUsedAsEndEntity)) => (
            "is marked as a CA's (CA:TRUE), as a self-signed one is by default, and so cannot stand for a server"
                .into(),
            MAKE_A_CERTIFICATE,
        ),
        (_, Some(webpki::Error::UnsupportedCertVersion)) => {
            ("is X.509 version 1, and version 3 is needed".into(), MAKE_A_CERTIFICATE)
        }
        (Expired | ExpiredContext { .. }, _) => ("has expired".into(), "renew it, or correct this machine's clock"),
        (NotValidYet | NotValidYetContext { .. }, _) => {
            ("is not valid yet".into(), "correct the clock of this machine, or of the one that issued it")
        }
        (NotValidForNameContext { expected, presented }, _) if presented.is_empty() => (
            format!("has no subjectAltName, the only field in which the host name {} is sought", expected.to_str()),
            MAKE_A_CERTIFICATE,
        ),
        (NotValidForNameContext { expected, presented }, _) => (
            format!("is for {}, and not for {}", presented.join(", "), expected.to_str()),
            "use a host name that it holds, or add this one to its subjectAltName",
        ),
        (UnknownIssuer | BadSignature, _) => (
            format!("is not signed by a trusted CA ({flaw})"),
            "name the CA file of its issuer in the URL, and have the server send any intermediate certificates",
        ),
        (InvalidPurpose | InvalidPurposeContext { .. }, _) => {
            ("is not meant for a server".into(), "issue it with extendedKeyUsage=serverAuth")
        }
        _ => (format!("cannot be used: {flaw}"), MAKE_A_CERTIFICATE),
    };
    Error::config(format_args!("TLS: {whose} {problem}")).with_scope(Scope::Store).with_fix(fix)
}
