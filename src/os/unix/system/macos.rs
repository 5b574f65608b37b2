//! macOS.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::{env, io};

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::os::FileSystem;

pub const PTHREAD_CANCEL_DISABLE: libc::c_int = 0;

pub fn file_system(status: &libc::statfs) -> FileSystem {
    let name: Vec<u8> = status.f_fstypename.iter().map(|&byte| byte as u8).take_while(|&byte| byte != 0).collect();
    match &name[..] {
        b"tmpfs" => FileSystem::Memory,
        b"nfs" => FileSystem::Remote("NFS"),
        b"smbfs" => FileSystem::Remote("SMB"),
        b"afpfs" => FileSystem::Remote("AFP"),
        b"webdav" => FileSystem::Remote("WebDAV"),
        name if name.starts_with(b"macfuse") || name.starts_with(b"osxfuse") => FileSystem::Remote("FUSE"),
        _ => FileSystem::Other,
    }
}

/// Makes a file, or a folder's entries, durable. `sync_all` is `F_FULLFSYNC` here, which also empties
/// the drive's cache. Some file systems, such as SMB, have only `fsync`.
pub fn sync_to_disk(file: &File) -> io::Result<()> {
    match file.sync_all() {
        Err(error) if matches!(error.raw_os_error(), Some(libc::ENOTSUP | libc::ENOTTY | libc::EINVAL)) => {
            // SAFETY: the call takes no pointer, and `file` keeps the descriptor open.
            if unsafe { libc::fsync(file.as_raw_fd()) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
        }
        outcome => outcome,
    }
}

/// The CAs in the bundle that comes with macOS, or in `SSL_CERT_FILE`. Reading the keychain would take
/// Security.framework, which a forked child must not call.
pub fn root_certificates() -> Vec<CertificateDer<'static>> {
    let bundle = env::var_os("SSL_CERT_FILE").unwrap_or_else(|| "/etc/ssl/cert.pem".into());
    let pem = std::fs::read(bundle).unwrap_or_default();
    CertificateDer::pem_slice_iter(&pem).flatten().collect()
}

/// Runs `work`. std and socket2 set `SO_NOSIGPIPE` on each socket that they make here, so none raises
/// SIGPIPE. Blocking it would not help: macOS sends it to any thread of the process that will take it.
pub fn without_sigpipe(work: impl FnOnce()) {
    work();
}
