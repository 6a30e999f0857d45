//! The one error type: a message for a person and an exit code for a script.

use std::fmt::{self, Display};
use std::io;

use super::urls;

/// The exit codes that the manual promises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    #[default]
    Done = 0,
    Failed = 1,
    Usage = 2,
    NoPlayer = 3,
    NoDevice = 4,
    HungUp = 129,
    Interrupted = 130,
    Terminated = 143,
}

impl Exit {
    /// The meaning of a code that another segue process gave for a failure.
    pub fn of_failure(code: i32) -> Self {
        [Self::Usage, Self::NoPlayer, Self::NoDevice]
            .into_iter()
            .find(|&exit| exit as i32 == code)
            .unwrap_or(Self::Failed)
    }
}

/// The failures that some caller treats apart from the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Other,
    /// It ends the whole of an expansion, not just one entry of it.
    TooManyEntries,
    /// The fault of one feed in a list of them. It is no fault of the script that names the list.
    Subscription,
    /// A render that would never end.
    Endless,
    /// A format that segue does not decode itself. The message names it.
    Unsupported,
    /// HTML in the place of audio.
    WebPage,
    /// A server answered with this status from 400 to 499.
    Refused(u16),
    /// An id that no item of the queue has, or a name that no stored playlist has.
    NoSuchItem,
    /// A place that the queue or a stored playlist does not have.
    OutOfRange,
    /// A name that a stored playlist has already.
    NameTaken,
    NotPlaying,
    /// A sound that can only be streamed.
    TooLong,
    /// The player that answered is of another release.
    OtherVersion,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub kind: Kind,
    pub exit: Exit,
    pub message: String,
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    /// Ends the work quietly: the reader of a pipe has had enough, which is no fault.
    pub const CLOSED_PIPE: Self = Self { kind: Kind::Other, exit: Exit::Done, message: String::new() };

    pub fn new(message: impl Display) -> Self {
        Self::with_exit(Exit::Failed, message)
    }

    pub fn usage(message: impl Display) -> Self {
        Self::with_exit(Exit::Usage, message)
    }

    /// Why something is left out, where nothing has gone wrong.
    pub fn remark(message: impl Display) -> Self {
        Self::with_exit(Exit::Done, message)
    }

    pub fn is_fault(&self) -> bool {
        self.exit != Exit::Done
    }

    pub fn no_audio() -> Self {
        Self::new("it holds no audio")
    }

    pub fn unsupported(format: impl Display) -> Self {
        Self::of_kind(Kind::Unsupported, format)
    }

    pub fn of_kind(kind: Kind, message: impl Display) -> Self {
        Self { kind, ..Self::new(message) }
    }

    pub fn with_exit(exit: Exit, message: impl Display) -> Self {
        Self { kind: Kind::Other, exit, message: urls::redact_all(&message.to_string()) }
    }

    pub fn io(subject: impl Display, error: &io::Error) -> Self {
        Self::new(cause(error)).about(subject)
    }

    /// Puts the file or line that the failure concerns in front of it.
    pub fn about(self, subject: impl Display) -> Self {
        Self { message: format!("{}: {}", urls::redact(&subject.to_string()), self.message), ..self }
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::new(cause(&error))
    }
}

/// An I/O error in words, without the "(os error 2)".
pub fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_owned()
}
