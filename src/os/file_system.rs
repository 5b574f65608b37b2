//! What a system can say about a file system, in words that suit every system.

/// The kinds of file system that matter to marks.
#[derive(Clone, Copy, PartialEq)]
pub enum FileSystem {
    Memory,
    /// The layers of a container's image.
    #[allow(dead_code, reason = "only Linux has it")]
    Overlay,
    /// Served by another machine or by a program, which decides how renames and syncs behave.
    Remote(&'static str),
    Other,
}

/// The causes of failure that `io::ErrorKind` has no stable name for.
#[derive(Clone, Copy)]
pub enum Trouble {
    /// The file system does not accept the name, or an argument of the call.
    BadName,
    LinkLoop,
    CannotRename,
    TooManyOpenFiles,
    /// A network volume has lost its server.
    Disconnected,
}
