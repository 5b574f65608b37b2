//! Tells whether the command was started with no standard output, as by `>&-`.

pub use family::was_writable_at_start;

/// By the time `main` runs, Rust has put `/dev/null` in the place of a closed stream, and every
/// write succeeds. So the question is asked earlier, from the loader's list of constructors.
#[cfg(unix)]
mod family {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    static WRITABLE: AtomicBool = AtomicBool::new(true);

    #[used]
    #[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
    #[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs"))]
    static BEFORE_MAIN: extern "C" fn() = look_at_stdout;

    extern "C" fn look_at_stdout() {
        // SAFETY: F_GETFL takes no further argument and changes nothing.
        let flags = unsafe { libc::fcntl(libc::STDOUT_FILENO, libc::F_GETFL) };
        WRITABLE.store(flags != -1 && flags & libc::O_ACCMODE != libc::O_RDONLY, Relaxed);
    }

    pub fn was_writable_at_start() -> bool {
        WRITABLE.load(Relaxed)
    }
}

#[cfg(windows)]
mod family {
    use std::os::windows::io::AsRawHandle;

    pub fn was_writable_at_start() -> bool {
        !std::io::stdout().as_raw_handle().is_null()
    }
}
