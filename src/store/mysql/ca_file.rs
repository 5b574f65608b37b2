//! The `mysql` crate takes its CAs only as a path, which it reads at each login.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::os::random;
use crate::store::net::tls::Pem;

/// The CA file for one login. It is normally the file that `ssl-ca` names. If that no longer holds the CAs that
/// this login is to use, it is a temporary copy of them.
pub struct CaFile {
    pub path: PathBuf,
    is_a_copy: bool,
}

impl CaFile {
    pub fn holding(ca: &Pem, original: &str) -> Result<Self> {
        if Pem::of_certificates("ssl-ca", original).is_ok_and(|now| now == *ca) {
            return Ok(Self { path: original.into(), is_a_copy: false });
        }
        let path = std::env::temp_dir().join(format!("idgen-ca-{:016x}.pem", random::number()));
        let failed = |error| {
            Error::unavailable(format_args!(
                "ssl-ca={original} has changed, and its last CAs cannot be copied: {error}"
            ))
        };
        let mut file = File::create_new(&path).map_err(failed)?;
        let copy = Self { path, is_a_copy: true };
        file.write_all(&ca.bytes).map_err(failed)?;
        Ok(copy)
    }
}

impl Drop for CaFile {
    fn drop(&mut self) {
        if self.is_a_copy {
            let _ = fs::remove_file(&self.path);
        }
    }
}
