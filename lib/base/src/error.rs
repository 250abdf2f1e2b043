//! The one error type. It holds a message, and a kind that decides the exit status.

use std::{fmt, io};

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, as a sentence that names the file and, where it can, the remedy.
#[derive(Debug, Clone)]
pub struct Error {
    message: String,
    kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Usage,
    ClosedPipe,
    /// Nothing can be written, so going on to the next input would only repeat the message.
    Unwritable,
    Other,
}

impl Error {
    /// An error with this message.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), kind: Kind::Other }
    }
}

/// Methods for the programs. They are in a trait so that the SDK does not expose them.
pub trait ErrorExt {
    fn usage(message: impl Into<String>) -> Self;
    fn is_usage(&self) -> bool;
    fn is_closed_pipe(&self) -> bool;
    /// Whether the output failed, in which case the remaining inputs would fail too.
    fn is_fatal(&self) -> bool;
    /// Puts `subject: ` before the message, unless the message names it already.
    fn about(self, subject: impl fmt::Display) -> Self;
}

impl ErrorExt for Error {
    fn usage(message: impl Into<String>) -> Self {
        Self { message: message.into(), kind: Kind::Usage }
    }

    fn is_usage(&self) -> bool {
        self.kind == Kind::Usage
    }

    fn is_closed_pipe(&self) -> bool {
        self.kind == Kind::ClosedPipe
    }

    fn is_fatal(&self) -> bool {
        matches!(self.kind, Kind::ClosedPipe | Kind::Unwritable)
    }

    fn about(self, subject: impl fmt::Display) -> Self {
        let subject = subject.to_string();
        if names(&self.message, &subject) {
            return self;
        }
        Self { message: format!("{subject}: {}", self.message), kind: self.kind }
    }
}

/// Whether `message` has `subject` as a name. The same letters in its prose do not count: a folder
/// called `dir` or `file` is not named by "No such file or directory".
fn names(message: &str, subject: &str) -> bool {
    message.match_indices(subject).any(|(start, _)| {
        let before = message[..start].chars().next_back();
        let after = message[start + subject.len()..].chars().next();
        if subject.contains('/') {
            return after.is_none_or(|next| !next.is_alphanumeric());
        }
        matches!(before, None | Some('`' | '/')) && matches!(after, Some(':' | '`' | '/'))
    })
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{
            BrokenPipe, FileTooLarge, QuotaExceeded, ReadOnlyFilesystem, StorageFull,
        };
        let kind = match error.kind() {
            BrokenPipe => Kind::ClosedPipe,
            StorageFull | QuotaExceeded | ReadOnlyFilesystem | FileTooLarge => Kind::Unwritable,
            _ => Kind::Other,
        };
        Self { message: error.to_string(), kind }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        if error.is_io() { io::Error::from(error).into() } else { Self::new(error.to_string()) }
    }
}
