//! HTTP Live Streaming: a playlist's segments, read as one stream of bytes.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use m3u8_rs::{
    AlternativeMediaType, ByteRange, KeyMethod, MasterPlaylist, MediaPlaylist, MediaPlaylistType, Playlist,
};
use url::Url;

use super::input::Sequence;
use super::{Backoff, Input, Location, Retries, Watch};
use crate::base::text::numbered_lines;
use crate::base::{Failure, Outcome, files};
use crate::source::Encoding;

/// A live stream is joined this many segments before its end, as the specification advises.
const LIVE_MARGIN: usize = 3;
const VIDEO_CODECS: [&str; 6] = ["avc", "hvc", "hev", "vp0", "av01", "dvh"];

#[derive(Clone)]
struct Segment {
    location: Location,
    /// The first byte and the count, if it is only a part of its file.
    range: Option<(u64, u64)>,
}

/// A playlist that lists segments.
struct Media {
    list: MediaPlaylist,
    /// What its URLs start from.
    base: Url,
}

struct Hls {
    /// The address of the playlist that lists the segments.
    location: Location,
    /// That playlist as it was first read.
    first: Arc<Media>,
    to_come: VecDeque<Segment>,
    /// The number of the first segment that has not been listed in `to_come`.
    unlisted: Option<u64>,
    /// When to read the playlist again, unless it has ended.
    reload: Option<Instant>,
    /// Paces the reloads while they fail.
    backoff: Backoff,
    current: Option<io::Take<Input>>,
    watch: Arc<Watch>,
}

/// The audio of the HLS playlist in `input`.
pub fn open(input: Input) -> Outcome<Input> {
    let watch = input.watch().clone();
    let mut location =
        input.location().ok_or(Failure::new("an HLS playlist cannot be played from a pipe"))?;
    let first = match parse(input)? {
        (Playlist::MediaPlaylist(list), base) => Media { list, base },
        (Playlist::MasterPlaylist(master), base) => {
            let chosen = choose(&master).ok_or(Failure::new("the HLS playlist names no stream"))?;
            location = Location::follow(&base, chosen)?;
            load(&location, &watch)?
        }
    };
    let hls = Hls::new(location, Arc::new(first), watch.clone())?;
    Ok(Input::from_sequence(Box::new(hls), &watch))
}

fn parse(input: Input) -> Outcome<(Playlist, Url)> {
    let base = input.location().and_then(|it| it.parsed_url()).ok_or(Failure::new("it has no address"))?;
    let size = input.length();
    let bytes = files::read_limited(input, size)?;
    // The parser takes no byte order mark, no lone CR and no space around a line.
    let text = Encoding::text(None, &bytes);
    let lines = numbered_lines(&text).map(|(_, line)| line.trim()).filter(|line| !line.is_empty());
    let text: String = lines.flat_map(|line| [line, "\n"]).collect();
    let list = m3u8_rs::parse_playlist_res(text.as_bytes());
    Ok((list.map_err(|_| Failure::new("it is not a valid HLS playlist"))?, base))
}

fn load(location: &Location, watch: &Arc<Watch>) -> Outcome<Media> {
    match Input::open(location, watch).and_then(parse) {
        Ok((Playlist::MediaPlaylist(list), base)) => Ok(Media { list, base }),
        Ok(_) => Err(Failure::new("an HLS master playlist names another").about(location)),
        Err(failure) => Err(failure.about(location)),
    }
}

/// The best stream that is only audio, or else the audio of the smallest video.
fn choose(master: &MasterPlaylist) -> Option<&str> {
    let variants = || master.variants.iter().filter(|variant| !variant.is_i_frame);
    let only_audio = variants().filter(|variant| {
        let codecs = variant.codecs.as_deref().unwrap_or_default();
        variant.resolution.is_none() && !VIDEO_CODECS.iter().any(|codec| codecs.contains(codec))
    });
    let variant =
        only_audio.max_by_key(|it| it.bandwidth).or_else(|| variants().min_by_key(|it| it.bandwidth));
    let renditions = master.alternatives.iter().filter(|it| {
        it.media_type == AlternativeMediaType::Audio
            && variant.is_none_or(|variant| variant.audio.as_ref() == Some(&it.group_id))
    });
    let rendition = renditions.min_by_key(|it| !it.default).and_then(|it| it.uri.as_deref());
    rendition.or(variant.map(|variant| &*variant.uri))
}

fn has_ended(list: &MediaPlaylist) -> bool {
    list.end_list || list.playlist_type == Some(MediaPlaylistType::Vod)
}

impl Hls {
    fn new(location: Location, first: Arc<Media>, watch: Arc<Watch>) -> Outcome<Self> {
        let mut hls = Self {
            location,
            first: first.clone(),
            to_come: VecDeque::new(),
            unlisted: None,
            reload: None,
            backoff: Backoff::new(Some(Retries::Forever)),
            current: None,
            watch,
        };
        hls.list(&first)?;
        Ok(hls)
    }

    /// Notes the segments that are new.
    fn list(&mut self, media: &Media) -> Outcome {
        let Media { list, base } = media;
        let end = list.media_sequence.saturating_add(list.segments.len() as u64);
        let joined = if has_ended(list) { 0 } else { list.segments.len().saturating_sub(LIVE_MARGIN) };
        // A server that restarts begins its numbers again. A stale cache is only a little behind.
        let skipped = match self.unlisted.filter(|&next| next <= end.saturating_add(LIVE_MARGIN as u64)) {
            Some(next) => next.saturating_sub(list.media_sequence) as usize,
            None => joined,
        };
        let mut header = None;
        let mut next_byte = 0;
        let locate = |uri: &str, range: &Option<ByteRange>, next_byte: u64| {
            let range = range.as_ref().map(|range| (range.offset.unwrap_or(next_byte), range.length));
            Outcome::Ok(Segment { location: Location::follow(base, uri)?, range })
        };
        for (place, segment) in list.segments.iter().enumerate() {
            if segment.key.as_ref().is_some_and(|key| key.method != KeyMethod::None) {
                return Err(Failure::new("encrypted HLS is not supported"));
            }
            // Only the header that applies to the very first segment is read.
            if segment.map.is_some() && self.unlisted.is_none() && place <= skipped {
                header = segment.map.as_ref();
            }
            let located = locate(&segment.uri, &segment.byte_range, next_byte)?;
            next_byte = located.range.map_or(0, |(first, count)| first.saturating_add(count));
            if place >= skipped {
                if let Some(map) = header.take() {
                    self.to_come.push_back(locate(&map.uri, &map.byte_range, 0)?);
                }
                self.to_come.push_back(located);
            }
        }
        if !self.to_come.is_empty() {
            self.unlisted = Some(end);
        }
        let pause = Duration::from_millis(500 * list.target_duration.clamp(1, 20));
        self.reload = (!has_ended(list)).then(|| Instant::now() + pause);
        Ok(())
    }

    /// `None` at the end. A live stream goes on past what it cannot fetch, until the watch gives up.
    fn next_segment(&mut self) -> Outcome<Option<io::Take<Input>>> {
        loop {
            self.watch.check()?;
            if let Some(Segment { location, range }) = self.to_come.pop_front() {
                let (first, count) = range.unwrap_or((0, u64::MAX));
                match Input::open_at(&location, first, &self.watch) {
                    Ok(input) => return Ok(Some(input.take(count))),
                    Err(failure) if !self.is_live() => {
                        return Err(failure.about("an HLS segment").about(location));
                    }
                    Err(_) => continue,
                }
            }
            let Some(reload) = self.reload else { return Ok(None) };
            self.watch.pause(reload.saturating_duration_since(Instant::now()));
            match load(&self.location, &self.watch) {
                Ok(media) => {
                    self.backoff.reset();
                    self.list(&media)?;
                }
                Err(failure) => {
                    let pause = self.backoff.after_failure().ok_or(failure)?;
                    self.reload = Some(Instant::now() + pause);
                }
            }
        }
    }
}

impl Read for Hls {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.current.as_mut().map_or(Ok(0), |segment| segment.read(buffer)) {
                Ok(0) if !buffer.is_empty() => {}
                Err(_) if self.is_live() => {}
                read => return read,
            }
            self.current = self.next_segment().map_err(|failure| io::Error::other(failure.message))?;
            if self.current.is_none() {
                return Ok(0);
            }
        }
    }
}

impl Sequence for Hls {
    fn again(&self) -> Option<Box<dyn Sequence>> {
        Some(Box::new(Self::new(self.location.clone(), self.first.clone(), self.watch.clone()).ok()?))
    }

    fn seconds(&self) -> Option<f64> {
        let list = &self.first.list;
        has_ended(list).then(|| list.segments.iter().map(|segment| f64::from(segment.duration)).sum())
    }

    fn is_live(&self) -> bool {
        !has_ended(&self.first.list)
    }
}
