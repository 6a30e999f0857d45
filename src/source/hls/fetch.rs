//! One attempt at a playlist, or at a segment with its header and its key.

use std::io::Read;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use url::Url;

use super::decrypt::{BLOCK_BYTES, Decrypted};
use super::playlist::{self, Media, Playlist, Resource};
use crate::base::{Failure, Outcome, files};
use crate::source::{Input, Location, ReadContext};

/// So much of a segment is fetched before it is given out. Its tags and first timestamp lie within that.
pub const HEAD_BYTES: usize = 64 << 10;
const MAX_HEADER_BYTES: u64 = 16 << 20;

/// A playlist of segments, as it was when it was read.
pub(super) struct FetchedPlaylist {
    pub media: Media,
    /// What its URIs start from.
    pub base: Url,
}

pub struct Segment {
    pub location: Location,
    /// As `#EXTINF` has it.
    pub title: Option<Box<str>>,
    /// What a decoder has to read before it, if it does not start with that itself.
    pub header: Option<Arc<[u8]>>,
    pub was_encrypted: bool,
    pub body: Input,
}

/// The playlist in `input`, and what its URIs start from.
pub(super) fn read_playlist(input: Input) -> Outcome<(Playlist, Url)> {
    let base = input.location().and_then(|it| it.parsed_url()).ok_or(Failure::new("it has no address"))?;
    let size = input.length();
    Ok((playlist::parse(&files::read_limited(input, size)?)?, base))
}

/// It keeps the last key and header, which many segments share.
#[derive(Clone)]
pub(super) struct Fetcher {
    pub context: Arc<ReadContext>,
    key: Option<(Location, [u8; BLOCK_BYTES])>,
    header: Option<(Arc<Resource>, Arc<[u8]>)>,
}

impl Fetcher {
    pub fn new(context: Arc<ReadContext>) -> Self {
        Self { context, key: None, header: None }
    }

    pub fn list(&self, location: &Location) -> Outcome<FetchedPlaylist> {
        match Input::open(location, &self.context).and_then(read_playlist) {
            Ok((Playlist::Media(media), base)) => Ok(FetchedPlaylist { media, base }),
            Ok(_) => Err(Failure::new("an HLS master playlist names another").about(location)),
            Err(failure) => Err(failure.about(location)),
        }
    }

    pub fn segment(&mut self, list: &FetchedPlaylist, index: usize) -> Outcome<Segment> {
        let row = &list.media.segments[index];
        let number = list.media.first_number.wrapping_add(index as u64);
        let header = row.header.as_ref().map(|it| self.header(it, &list.base, number)).transpose()?;
        let (location, body) = self.open(&row.resource, &list.base, number)?;
        let was_encrypted = row.resource.key.is_some();
        Ok(Segment { location, title: row.title.clone(), header, was_encrypted, body })
    }

    /// Two servers may mean different things by one URI.
    pub fn forget_header(&mut self) {
        self.header = None;
    }

    fn header(&mut self, resource: &Arc<Resource>, base: &Url, number: u64) -> Outcome<Arc<[u8]>> {
        if let Some((known, bytes)) = &self.header
            && known == resource
        {
            return Ok(bytes.clone());
        }
        let (location, body) = self.open(resource, base, number)?;
        let mut bytes = Vec::new();
        body.take(MAX_HEADER_BYTES).read_to_end(&mut bytes).map_err(|error| Failure::io(location, &error))?;
        let bytes = Arc::<[u8]>::from(bytes);
        self.header = Some((resource.clone(), bytes.clone()));
        Ok(bytes)
    }

    fn open(&mut self, resource: &Resource, base: &Url, number: u64) -> Outcome<(Location, Input)> {
        let location = Location::follow(base, &resource.uri)?;
        let secret = match &resource.key {
            Some(key) => Some((self.key(&key.uri, base)?, key.iv.unwrap_or(number.into()))),
            None => None,
        };
        let blame = |failure: Failure| failure.about("an HLS segment").about(&location);
        let (first, count) = resource.range.unwrap_or((0, u64::MAX));
        let file = Input::open_at(&location, first, &self.context).map_err(blame)?;
        let mut body = Input::from_reader(file.take(count));
        if let Some((key, iv)) = secret {
            body = Input::from_reader(Decrypted::new(body, key, iv));
        }
        body.peek(HEAD_BYTES).map_err(|error| blame(error.into()))?;
        Ok((location, body))
    }

    fn key(&mut self, uri: &str, base: &Url) -> Outcome<[u8; BLOCK_BYTES]> {
        let as_key = |bytes: &[u8]| {
            <[u8; BLOCK_BYTES]>::try_from(bytes).or(Err(Failure::new("an HLS key must be 16 bytes long")))
        };
        if let Some((_, digits)) = uri.strip_prefix("data:").and_then(|data| data.split_once("base64,")) {
            return as_key(&BASE64_STANDARD.decode(digits).unwrap_or_default());
        }
        let location = Location::follow(base, uri)?;
        if let Some((known, key)) = &self.key
            && *known == location
        {
            return Ok(*key);
        }
        let blame = |failure: Failure| failure.about("an HLS key").about(&location);
        let mut file = Input::open(&location, &self.context).map_err(blame)?;
        let bytes = file.peek(BLOCK_BYTES + 1).map_err(|error| blame(error.into()))?;
        let key = as_key(bytes).map_err(|failure| failure.about(&location))?;
        self.key = Some((location, key));
        Ok(key)
    }
}
