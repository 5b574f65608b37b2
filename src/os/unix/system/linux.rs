//! Linux.

use std::fs::File;
use std::{io, ptr};

use rustls::pki_types::CertificateDer;

use crate::os::FileSystem;
use crate::os::family::signals::{Masked, signal_set};

pub const PTHREAD_CANCEL_DISABLE: libc::c_int = 1;

/// The magic numbers are those of `statfs(2)`, written out because the libc crate lacks some.
pub fn file_system(status: &libc::statfs) -> FileSystem {
    match status.f_type as u32 {
        0x0102_1994 | 0x8584_58f6 => FileSystem::Memory,
        0x794c_7630 | 0x6175_6673 => FileSystem::Overlay,
        0x6969 => FileSystem::Remote("NFS"),
        0x517b | 0xfe53_4d42 | 0xff53_4d42 => FileSystem::Remote("SMB"),
        0x00c3_6400 => FileSystem::Remote("Ceph"),
        0x0102_1997 => FileSystem::Remote("9p"),
        0x6573_5546 => FileSystem::Remote("FUSE"),
        _ => FileSystem::Other,
    }
}

/// Makes a file, or a folder's entries, durable.
pub fn sync_to_disk(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// The CAs that the system trusts.
pub fn root_certificates() -> Vec<CertificateDer<'static>> {
    rustls_native_certs::load_native_certs().certs
}

/// Runs `work` on a host's thread and swallows any SIGPIPE that it raises.
pub fn without_sigpipe(work: impl FnOnce()) {
    let pipe = signal_set(&[libc::SIGPIPE]);
    let _restore = Masked::block(&pipe);
    let mut pending = signal_set(&[]);
    // SAFETY: `pending` is an initialised set.
    let was_pending = unsafe { libc::sigpending(&mut pending) == 0 && libc::sigismember(&pending, libc::SIGPIPE) == 1 };
    work();
    // A SIGPIPE that was pending before is the host's, and must still reach it.
    if !was_pending {
        // SAFETY: the set and the zero time are valid, and the info pointer may be null.
        unsafe { libc::sigtimedwait(&pipe, ptr::null_mut(), &libc::timespec { tv_sec: 0, tv_nsec: 0 }) };
    }
}
