//! Says why a TLS handshake failed or a certificate was refused, and what to do about it.

use rustls::{AlertDescription, CertificateError};

use crate::error::{Error, Scope};

const MAKE_A_CERTIFICATE: &str = "make one with: openssl req -x509 -newkey rsa:2048 -nodes -days 365 -subj /CN=HOST \
    -addext subjectAltName=DNS:HOST -addext basicConstraints=CA:FALSE -keyout tls.key -out tls.crt";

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

pub fn bad_certificate(whose: &str, flaw: &CertificateError) -> Error {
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
            format!("is for {}, and not for {}", plain_names(presented), expected.to_str()),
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
    let error = Error::config(format_args!("TLS: {whose} {problem}")).with_scope(Scope::Store).with_fix(fix);
    if matches!(flaw, Expired | ExpiredContext { .. }) { error.of_a_lost_store() } else { error }
}

/// rustls gives a certificate's names in debug form, such as `DnsName("localhost")` or `IpAddress(::1)`.
fn plain_names(presented: &[String]) -> String {
    let plain = presented.iter().map(|name| {
        let inner = ["DnsName(", "IpAddress("].iter().find_map(|kind| name.strip_prefix(kind)?.strip_suffix(')'));
        inner.map_or(name.as_str(), |inner| inner.trim_matches('"'))
    });
    plain.collect::<Vec<_>>().join(", ")
}
