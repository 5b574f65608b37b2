//! This machine's name, clock and trusted CAs.

use std::time::{SystemTime, UNIX_EPOCH};

use rustls::pki_types::CertificateDer;

#[inline(always)]
pub fn unix_ms() -> u64 {
    let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    time.as_secs() * 1000 + u64::from(time.subsec_millis())
}

/// Only for messages. It is empty if the system does not say.
pub fn host_name() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}

/// The CAs in the user's store of trusted roots, or in `SSL_CERT_FILE`.
pub fn root_certificates() -> Vec<CertificateDer<'static>> {
    rustls_native_certs::load_native_certs().certs
}
