//! What `-o` names.

use std::ffi::{OsStr, OsString};
use std::fmt::{self, Display};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use url::Url;

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// `-` is standard output.
    File(PathBuf),
    Pipe(PathBuf),
    Icecast(Url),
    Listen(Url),
}

impl Target {
    /// No message repeats the text, which may hold a password.
    pub fn parse(text: OsString) -> Result<Self, String> {
        let Some(colon) = text.as_bytes().iter().position(|&byte| byte == b':') else {
            return Ok(Self::File(text.into()));
        };
        let scheme = text.as_bytes()[..colon].to_ascii_lowercase();
        let rest = &text.as_bytes()[colon + 1..];
        let url = || {
            Url::parse(&text.to_string_lossy()).map_err(|error| {
                format!("not a URL ({error}); in a password, write / as %2F, ? as %3F and # as %23")
            })
        };
        match &scheme[..] {
            b"pipe" if rest.is_empty() => Err("`pipe:` needs the path of a FIFO".into()),
            b"pipe" => Ok(Self::Pipe(OsStr::from_bytes(rest).into())),
            b"icecast" | b"icecasts" => Ok(Self::Icecast(url()?)),
            b"listen" => Ok(Self::Listen(url()?)),
            _ if rest.starts_with(b"//") && !scheme.contains(&b'/') => {
                Err("expected a file, icecast://, icecasts://, listen:// or pipe:".into())
            }
            _ => Ok(Self::File(text.into())),
        }
    }

    pub fn file(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub fn is_standard_output(&self) -> bool {
        self.file().is_some_and(|path| path == "-")
    }

    /// The name whose extension chooses the format.
    pub fn name(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Icecast(url) | Self::Listen(url) => Some(Path::new(url.path())),
            Self::Pipe(_) => None,
        }
    }

    /// Whether it has readers who listen in real time.
    pub fn implies_live(&self) -> bool {
        self.file().is_none()
    }
}

/// It shows no login.
impl Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File(path) => write!(formatter, "{}", path.display()),
            Self::Pipe(path) => write!(formatter, "pipe:{}", path.display()),
            Self::Icecast(url) | Self::Listen(url) => {
                let place = &url[url::Position::BeforeHost..url::Position::AfterPath];
                write!(formatter, "{}://{place}", url.scheme())
            }
        }
    }
}
