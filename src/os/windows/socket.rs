//! Makes sockets, checks them and sets deadlines on them.

use std::io;
use std::os::windows::io::{AsRawSocket, BorrowedSocket, RawSocket};
use std::time::{Duration, Instant};

use socket2::{Domain, SockRef, Socket, Type};
use windows_sys::Win32::Networking::WinSock::{POLLRDNORM, SOCKET_ERROR, WSAGetLastError, WSAPOLLFD, WSAPoll};

/// Whether `localhost` is looked up like any other name.
pub const LOOKS_UP_LOCALHOST: bool = true;
/// No send raises a signal here.
pub const SEND_FLAGS: i32 = 0;

pub fn without_sigpipe(work: impl FnOnce()) {
    work();
}

/// socket2 keeps child processes from inheriting it.
pub fn new_socket(domain: Domain) -> io::Result<Socket> {
    Socket::new(domain, Type::STREAM, None)
}

/// What MySQL's `socket=` names: a named pipe, such as `MySQL`.
pub fn local_socket_name(name: &str) -> io::Result<String> {
    Ok(name.strip_prefix(r"\\.\pipe\").unwrap_or(name).to_owned())
}

/// A socket that other code owns, or `None` if that code does not show it.
pub struct SocketWatch(Option<RawSocket>);

impl SocketWatch {
    /// Whether [`SocketWatch::inside`] finds the socket. The `mysql` crate shows its socket only on Unix.
    pub const SEES_INSIDE: bool = false;

    pub fn new(socket: &Socket) -> Self {
        Self(Some(socket.as_raw_socket()))
    }

    /// Returns a watch without a socket, whose checks always pass and whose timeouts do nothing.
    pub fn inside<T>(_connection: &T) -> Self {
        Self(None)
    }

    /// Always true. Unlike Unix daemons, Windows programs do not close handles that they did not open.
    pub fn is_ours(&self) -> bool {
        true
    }

    /// Whether nothing is known to have arrived. Between requests, a server sends something only to hang up.
    pub fn is_quiet(&self) -> bool {
        self.0.is_none_or(|socket| matches!(poll([socket], 0), Ok(None)))
    }

    /// Bounds each later read and write. After one has timed out, the socket must not be used again.
    pub fn set_timeout(&self, longest: Duration) -> io::Result<()> {
        let Some(socket) = self.0 else { return Ok(()) };
        // SAFETY: a watch is made from, and kept beside, the connection that owns the socket.
        let socket = unsafe { BorrowedSocket::borrow_raw(socket) };
        // socket2 rounds down to milliseconds, and 0 would mean no limit.
        let (socket, longest) = (SockRef::from(&socket), longest + Duration::from_millis(1));
        socket.set_read_timeout(Some(longest)).and_then(|()| socket.set_write_timeout(Some(longest)))
    }

    /// Always `None`: "shutdown function" promises nothing about a read that is under way.
    pub fn stop_reads_at(&self, _deadline: Instant) -> Option<Alarm> {
        None
    }
}

pub struct Alarm;

/// Waits until one of `sockets` has something to read or has been closed, and returns its index.
pub fn first_readable<const N: usize>(sockets: [SockRef<'_>; N], deadline: Instant) -> io::Result<usize> {
    let sockets = sockets.map(|socket| socket.as_raw_socket());
    loop {
        let left = deadline.checked_duration_since(Instant::now()).ok_or(io::ErrorKind::TimedOut)?;
        if let Some(index) = poll(sockets, i32::try_from(left.as_millis() + 1).unwrap_or(i32::MAX))? {
            return Ok(index);
        }
    }
}

fn poll<const N: usize>(sockets: [RawSocket; N], milliseconds: i32) -> io::Result<Option<usize>> {
    let mut polls = sockets.map(|socket| WSAPOLLFD { fd: socket as _, events: POLLRDNORM, revents: 0 });
    // SAFETY: `polls` has `N` valid entries.
    if unsafe { WSAPoll(polls.as_mut_ptr(), N as u32, milliseconds) } == SOCKET_ERROR {
        // SAFETY: it takes no arguments.
        return Err(io::Error::from_raw_os_error(unsafe { WSAGetLastError() }));
    }
    Ok(polls.iter().position(|poll| poll.revents != 0))
}
