//! A playlist that has been read, and the sources that its rows name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use url::Url;

use super::garbled::restore_names;
use super::resolve::Resolver;
use super::{Row, feed, parse};
use crate::base::{Failure, Outcome, files, limits};
use crate::source::{Encoding, Input, ListFormat, Location};
use crate::track::{Entry, Origin, ParentList};

pub(super) struct ParsedList {
    pub rows: Vec<Row>,
    /// The lines that could not be read.
    pub faults: Vec<Failure>,
    pub format: ListFormat,
    listed: Arc<ParentList>,
    base: Base,
}

/// What the rows are relative to, after any redirect.
enum Base {
    Folder(PathBuf),
    Remote(Url),
    /// Every row of a sheet in a file's tags means that file.
    Image(Location),
}

impl Base {
    fn of(playlist: Location, format: ListFormat) -> Self {
        if format == ListFormat::InnerCue {
            return Self::Image(playlist);
        }
        if let Location::Url(_) = playlist
            && let Some(url) = playlist.parsed_url()
        {
            return Self::Remote(url);
        }
        match playlist.path().and_then(Path::parent) {
            Some(folder) if !playlist.is_pipe() => Self::Folder(folder.into()),
            _ => Self::Folder(std::env::current_dir().unwrap_or_default()),
        }
    }
}

impl ParsedList {
    pub fn read(
        playlist: &Entry,
        input: Input,
        format: ListFormat,
        encoding: Option<Encoding>,
    ) -> Outcome<Self> {
        let location = &playlist.location;
        let base = Base::of(input.location().unwrap_or(location.clone()), format);
        let size = input.length();
        // Tags and a page's tracks have been read as text already.
        let encoding =
            if matches!(format, ListFormat::InnerCue | ListFormat::Page) { None } else { encoding };
        let stated = if format.is_of_podcasts() { input.stated_encoding() } else { None };
        let limit = if format.is_of_podcasts() { limits::FEED_BYTES } else { limits::TEXT_FILE_BYTES };
        let bytes = files::read_at_most(input, size, limit)?;
        // Many servers state Latin-1 whatever they send.
        let encoding =
            if stated.is_some() && str::from_utf8(&bytes).is_err() { encoding.or(stated) } else { encoding };
        let remote = if let Base::Remote(url) = &base { Some(url) } else { None };
        let context = feed::FeedContext { location, base: remote, limit: playlist.options.limit };
        let mut parsed = parse(&bytes, format, encoding, context)?;
        if parsed.rows.is_empty() && parsed.faults.is_empty() {
            return Err(Failure::new("the playlist is empty"));
        }
        let fault = |(line, cause)| Failure::new(format!("{location}:{line}: {cause}"));
        if format == ListFormat::Cue
            && let Some(sheet) = location.path()
        {
            restore_names(&mut parsed.rows, sheet);
        }
        Ok(Self {
            rows: parsed.rows,
            faults: parsed.faults.into_iter().map(fault).collect(),
            format,
            listed: Arc::new(ParentList { location: location.clone(), origin: playlist.origin.clone() }),
            base,
        })
    }

    pub fn origin(&self, line: usize) -> Origin {
        Origin { playlist: self.listed.clone(), line }
    }

    pub fn locate(&self, target: &str, resolver: &mut Resolver) -> Outcome<Location> {
        match &self.base {
            // The reader of feeds has resolved its rows, and refused all but the network.
            _ if self.format.is_of_podcasts() => Ok(Location::Url(target.into())),
            Base::Image(image) => Ok(image.clone()),
            Base::Remote(url) => Location::follow(url, target),
            Base::Folder(folder) if self.format.is_cue() => resolver.local(folder, target, true),
            Base::Folder(folder) => resolver.file_or_part(folder, target),
        }
    }
}
