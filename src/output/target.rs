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

fn stream_url(text: &str) -> Result<Url, String> {
    let refusal = |cause: &dyn Display| {
        format!("not a stream's URL ({cause}); in a password, write / as %2F, ? as %3F and # as %23")
    };
    let url = Url::parse(text).map_err(|error| refusal(&error))?;
    // After such a mark, a password would be taken for the port and the path, and be shown.
    if url.path().contains('@') || url.query().or(url.fragment()).is_some() {
        return Err(refusal(&"it has an @, a ? or a # after the host"));
    }
    if !url.has_host() || url.port() == Some(0) {
        return Err(refusal(&"it needs a host, and a port other than 0"));
    }
    Ok(url)
}

impl Target {
    /// No message repeats the text, which may hold a password.
    pub fn parse(text: OsString) -> Result<Self, String> {
        let Some(colon) = text.as_bytes().iter().position(|&byte| byte == b':') else {
            return Ok(Self::File(text.into()));
        };
        let scheme = text.as_bytes()[..colon].to_ascii_lowercase();
        let rest = &text.as_bytes()[colon + 1..];
        let url = || stream_url(&text.to_string_lossy());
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
