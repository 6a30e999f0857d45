//! The address of a source.

use std::ffi::{OsStr, OsString};
use std::fmt::{self, Display};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use url::Url;

use super::Encoding;
use crate::base::{Failure, Outcome, text, urls};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// An absolute path.
    File(PathBuf),
    /// A valid HTTP or HTTPS URL, spelt as it was given: clients know a station by that very text.
    Url(Box<str>),
    Stdin,
}

impl Location {
    /// Reads a SOURCE. Relative paths start from `folder`, and are refused without one.
    pub fn parse(word: &OsStr, folder: Option<&Path>) -> Outcome<Self> {
        let text = word.to_string_lossy();
        if word == "-" {
            return Ok(Self::Stdin);
        }
        if word.is_empty() {
            return Err(Failure::new("an empty name is not a source"));
        }
        let is_file = || folder.is_some_and(|folder| folder.join(word).exists());
        if let Some(url) = Self::from_url(&text)
            && !is_file()
        {
            return url.map_err(|failure| failure.about(text));
        }
        Self::absolute(Path::new(word), folder).map(Self::File)
    }

    pub fn absolute(path: &Path, folder: Option<&Path>) -> Outcome<PathBuf> {
        let joined = folder.map_or(path.into(), |folder| folder.join(path));
        if !joined.is_absolute() {
            return Err(Failure::usage(format!("{}: the socket takes absolute paths", path.display())));
        }
        Ok(clean_path(&joined))
    }

    /// `None` if the text is not a URL at all.
    pub fn from_url(text: &str) -> Option<Outcome<Self>> {
        if let Some(rest) = text::strip_prefix_any_case(text, "file:").filter(|rest| rest.starts_with('/')) {
            // Not through `Url`: players leave `#` and `?` in file names unescaped.
            let path = rest.strip_prefix("//").unwrap_or(rest);
            let path = text::strip_prefix_any_case(path, "localhost").unwrap_or(path);
            if !path.starts_with('/') {
                return Some(Err(Failure::new("a file URL must name this machine, as in file:///path")));
            }
            return Some(Ok(Self::File(unescaped_path(path))));
        }
        let (scheme, rest) = text.split_once("://")?;
        if scheme.len() < 2 || !scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+') {
            return None;
        }
        let parsed = Url::parse(text).map_err(|error| Failure::new(format!("not a valid URL: {error}")));
        let normalised = parsed.and_then(Self::remote);
        // The parser drops or mends these. Kept, they could break a line or hide where the login is.
        let is_odd = text.contains(|c: char| c.is_control() || c == '\\')
            || text.trim() != text
            || rest.starts_with('/');
        Some(if is_odd { normalised } else { normalised.map(|_| Self::Url(text.into())) })
    }

    pub fn remote(url: Url) -> Outcome<Self> {
        match url.scheme() {
            "http" | "https" => Ok(Self::Url(url.as_str().into())),
            other => Err(Failure::new(format!("{other}:// is not supported; http:// and https:// are"))),
        }
    }

    /// The form that [`Self::from_url`] reads back, whatever bytes a path holds. It has any password,
    /// so it is only for storing.
    pub fn to_url(&self) -> String {
        const ESCAPED: &percent_encoding::AsciiSet =
            &percent_encoding::CONTROLS.add(b' ').add(b'%').add(b'#').add(b'?').add(b'\\');
        match self {
            Self::File(path) => {
                format!(
                    "file://{}",
                    percent_encoding::percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED)
                )
            }
            Self::Url(url) => url.to_string(),
            Self::Stdin => self.to_string(),
        }
    }

    /// The form for programs, as in `path` and MPD's `file`. A URL lacks only its password.
    pub fn address(&self) -> String {
        match self {
            Self::Url(url) => urls::without_password(url),
            _ => self.to_string(),
        }
    }

    /// A URL in its standard spelling, which has no spaces and is the same however it was typed.
    pub fn normalised(&self) -> Self {
        match self {
            Self::Url(url) => Self::Url(Url::parse(url).map_or(url.clone(), |url| url.as_str().into())),
            _ => self.clone(),
        }
    }

    /// Whether it is a URL with a login or a query.
    pub fn has_secret(&self) -> bool {
        matches!(self, Self::Url(url) if urls::has_secret(url))
    }

    /// The encoding that `#charset=NAME` after a URL asks for.
    pub fn charset(&self) -> Outcome<Option<Encoding>> {
        let Self::Url(url) = self else { return Ok(None) };
        let fragment = url.split_once('#').map_or("", |(_, fragment)| fragment);
        let label = fragment.split('&').find_map(|field| text::strip_prefix_any_case(field, "charset="));
        let Some(label) = label else { return Ok(None) };
        label.parse().map(Some).map_err(|why| Failure::new(format!("#charset={label}: {why}")))
    }

    /// `None` only for standard input.
    pub fn parsed_url(&self) -> Option<Url> {
        self.to_url().parse().ok()
    }

    /// What a playlist here means by a URL. One from the network may name only the network.
    pub fn follow(base: &Url, target: &str) -> Outcome<Self> {
        let url =
            base.join(target.trim()).map_err(|error| Failure::new(format!("not a valid URL: {error}")))?;
        match url.to_file_path() {
            Ok(path) if base.scheme() == "file" && url.scheme() == "file" => Ok(Self::File(path)),
            _ if url.scheme() == "file" || url.scheme().len() == 1 => {
                Err(Failure::new("a playlist from the network may not name a local file"))
            }
            _ => Self::remote(url),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            _ => None,
        }
    }

    /// Whether reading it uses it up.
    pub fn is_pipe(&self) -> bool {
        match self {
            Self::File(path) => path
                .metadata()
                .is_ok_and(|found| found.file_type().is_fifo() || found.file_type().is_char_device()),
            other => *other == Self::Stdin,
        }
    }

    pub fn extension(&self) -> String {
        match self {
            Self::File(path) => lowercase_extension(path),
            Self::Url(_) => {
                self.parsed_url().map(|url| lowercase_extension(Path::new(url.path()))).unwrap_or_default()
            }
            Self::Stdin => String::new(),
        }
    }
}

/// Without `.` and doubled slashes, and in no more memory than it needs: a queue holds a million.
pub fn clean_path(path: &Path) -> PathBuf {
    let mut clean = PathBuf::with_capacity(path.as_os_str().len());
    clean.extend(path.components());
    clean
}

/// Takes each `..` for a step back. Past a link, the result may name another file.
pub fn without_parent_steps(path: &Path) -> PathBuf {
    let mut direct = PathBuf::with_capacity(path.as_os_str().len());
    for part in path.components() {
        if part == Component::ParentDir {
            direct.pop();
        } else {
            direct.push(part);
        }
    }
    direct
}

pub fn lowercase_extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The form for people, in which a URL has no login and no query.
impl Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(formatter),
            Self::Url(url) => urls::redact(url).fmt(formatter),
            Self::Stdin => formatter.write_str("-"),
        }
    }
}

impl Serialize for Location {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_url())
    }
}

impl<'de> Deserialize<'de> for Location {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(String::deserialize(deserializer)?.as_ref(), None).map_err(serde::de::Error::custom)
    }
}

/// The path that a part of a URL spells.
pub fn unescaped_path(text: &str) -> PathBuf {
    OsString::from_vec(percent_encoding::percent_decode_str(text).collect()).into()
}
