//! The containers that symphonia reads: Ogg, MP4, and compressed WAV and AIFF.

mod metadata;

use std::io::{ErrorKind, Seek};

use symphonia::core::codecs::audio::CODEC_ID_NULL_AUDIO;
use symphonia::core::codecs::audio::well_known::{
    CODEC_ID_AAC, CODEC_ID_FLAC, CODEC_ID_MP2, CODEC_ID_MP3, CODEC_ID_OPUS, CODEC_ID_VORBIS,
};
use symphonia::core::common::Limit;
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatOptions, FormatReader, SeekMode, SeekTo, Track, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::core::meta::MetadataOptions;
use symphonia::core::packet::Packet;
use symphonia::core::units::Timestamp;

use super::ogg::MAX_PAGE_BYTES;
use super::{CUT_SHORT, Container, DAMAGED, Link, Next, OpenedContainer, TimedPacket, UNKNOWN, mp4, mpeg};
use crate::base::{Failure, Outcome, cause};
use crate::decode::codec::{self, OpusHead};
use crate::decode::tags::Extras;
use crate::decode::{ReadOptions, Vorbis};
use crate::source::Input;

/// Below this size, reading an Ogg through to a place is quick, and it is right for every chain.
const OGG_WALK_BYTES: u64 = 32 << 20;
/// A jump onto an Ogg's last page misplaces its packets, so jumps stop this far short of the end.
const OGG_TAIL_SECONDS: i64 = 7;
/// A reader that fails this often in a row is not getting anywhere.
const MAX_ERRORS: u32 = 1000;

#[derive(Clone, Copy, PartialEq)]
enum ContainerKind {
    Ogg,
    Mp4,
    Other,
}

impl ContainerKind {
    fn of(reader: &dyn FormatReader) -> Outcome<Self> {
        match reader.format_info().short_name {
            // The module `mpeg` passes over layer I, a free bit rate, and bytes that only look like a frame.
            "mp1" | "mp2" | "mp3" | "flac" => Err(Failure::unsupported(UNKNOWN)),
            "ogg" => Ok(Self::Ogg),
            "isomp4" => Ok(Self::Mp4),
            _ => Ok(Self::Other),
        }
    }
}

struct General {
    reader: Box<dyn FormatReader>,
    kind: ContainerKind,
    options: ReadOptions,
    track: u32,
    /// The frames in a tick of the track's timestamps, if that is a whole number.
    tick: Option<i64>,
    /// The latest frame that a jump may aim at.
    jump_limit: Option<i64>,
    /// It is read early, to find the link's origin.
    first_packet: Option<Packet>,
    errors: u32,
    is_cut_short: bool,
    ended: bool,
}

pub(super) fn open(mut input: Input, options: ReadOptions) -> Outcome<OpenedContainer> {
    // symphonia assumes that the input is at its start.
    if input.is_seekable() {
        input.rewind()?;
    }
    if input.peek(4)? == b"OggS" && input.peek(33)?.ends_with(b"Speex") {
        return Err(Failure::unsupported("Speex"));
    }
    let mut index = mp4::read_index(&mut input, &mut Extras::default())?;
    if let Some(index) = &mut index {
        index.read_chapter_titles(&mut input);
    }
    let pages = sample_ogg_pages(&mut input)?;
    let walk_is_quick = input.is_local() && input.length() < Some(OGG_WALK_BYTES);
    let is_seekable = input.is_seekable();
    let reader = probe(input)?;
    let kind = ContainerKind::of(&*reader)?;
    let mut general = General {
        reader,
        kind,
        options,
        track: 0,
        tick: None,
        jump_limit: None,
        first_packet: None,
        errors: 0,
        is_cut_short: index.as_ref().is_some_and(|index| index.is_cut_short),
        ended: false,
    };
    let mut link = general.link(index.as_ref().and_then(|index| index.audio_id))?;
    match kind {
        ContainerKind::Mp4 => {
            if let Some(index) = &mut index {
                index.describe(&mut link);
            }
        }
        ContainerKind::Ogg => {
            let one_stream = pages.iter().all(|&(serial, _)| serial == general.track);
            link.estimated = !one_stream || !pages.is_sorted_by(|earlier, later| earlier.1 < later.1);
        }
        ContainerKind::Other => {}
    }
    let prefers_walking = kind == ContainerKind::Ogg && walk_is_quick;
    if is_seekable && !prefers_walking {
        general.jump_limit = general.find_jump_limit(&link);
    }
    let container: Box<dyn Container> = match index {
        Some(index) => index.without_padding(Box::new(general), link.rate),
        None => Box::new(general),
    };
    Ok((container, link))
}

fn probe(input: Input) -> Outcome<Box<dyn FormatReader>> {
    let stream = MediaSourceStream::new(Box::new(input), Default::default());
    let no_pictures = MetadataOptions::default().limit_visual_bytes(Limit::Maximum(0));
    symphonia::default::get_probe()
        .probe(&Hint::new(), stream, FormatOptions::default(), no_pictures)
        .map_err(|error| match error {
            Error::Unsupported(why) if why.contains("probe") => Failure::unsupported(UNKNOWN),
            Error::Unsupported(why) => Failure::unsupported(format!("This kind of file ({why})")),
            Error::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => {
                Failure::new("it is truncated before any audio, or not audio")
            }
            Error::IoError(error) => error.into(),
            other => Failure::new(format!("it cannot be decoded ({other})")),
        })
}

/// The stream and the number of a few pages of a local Ogg, up to its last. Unless they count up
/// within one stream, the file may be a chain, whose length only a full count can give.
fn sample_ogg_pages(input: &mut Input) -> Outcome<Vec<(u32, u32)>> {
    let mut pages = Vec::new();
    let Some(length) = input.length() else { return Ok(pages) };
    if !input.is_local() || input.peek(4)? != b"OggS" {
        return Ok(pages);
    }
    for percent in [31, 57, 83, 100] {
        let end = length * percent / 100;
        let bytes = input.bytes_at(end.saturating_sub(MAX_PAGE_BYTES), end.min(MAX_PAGE_BYTES) as usize)?;
        let header = bytes.windows(22).rfind(|header| header.starts_with(b"OggS\0"));
        if let Some(&[serial, number]) = header.map(|header| header[14..].as_chunks().0) {
            pages.push((u32::from_le_bytes(serial), u32::from_le_bytes(number)));
        }
    }
    Ok(pages)
}

impl General {
    /// The latest frame that a jump may aim at, in an input that can seek. `None` forbids jumps.
    fn find_jump_limit(&self, link: &Link) -> Option<i64> {
        let last = link.length.map(|length| link.origin + length as i64 - 1);
        match self.kind {
            _ if self.tick.is_none() => None,
            // With a second stream beside the audio, symphonia's search never ends.
            ContainerKind::Ogg if link.estimated || self.reader.tracks().len() > 1 => None,
            ContainerKind::Ogg => last.map(|last| last - OGG_TAIL_SECONDS * i64::from(link.rate)),
            ContainerKind::Mp4 if link.estimated => Some(i64::MAX),
            ContainerKind::Mp4 => last,
            // symphonia takes a frame of ADPCM for a whole block, and so seeks past the end.
            ContainerKind::Other => None,
        }
    }

    /// Starts on the track with this id if its codec is known, and otherwise on the first whose codec is.
    fn link(&mut self, preferred_id: Option<u32>) -> Outcome<Link> {
        let has_known_codec = |track: &Track| {
            let parameters = track.codec_params.as_ref().and_then(|any| any.audio());
            parameters.is_some_and(|parameters| parameters.codec != CODEC_ID_NULL_AUDIO)
        };
        let preferred = self
            .reader
            .tracks()
            .iter()
            .find(|track| Some(track.id) == preferred_id && has_known_codec(track));
        let Some(track) = preferred.or(self.reader.first_track_known_codec(TrackType::Audio)).cloned() else {
            let is_only_video =
                self.reader.tracks().iter().all(|track| track.track_type() == Some(TrackType::Video));
            return Err(if is_only_video { Failure::no_audio() } else { Failure::unsupported("Its codec") });
        };
        let parameters = track.codec_params.as_ref().and_then(|any| any.audio()).ok_or(Failure::no_audio())?;
        let is_opus = parameters.codec == CODEC_ID_OPUS;
        let is_vorbis = parameters.codec == CODEC_ID_VORBIS;
        self.track = track.id;
        self.first_packet = self.next_packet().ok().flatten();
        let first = self.first_packet.as_ref().map_or(&[][..], |packet| &packet.data);
        // In an MP4, symphonia finds no channels for MP3, and takes MP2 for MP3. The packets say both.
        let is_mpeg = [CODEC_ID_MP2, CODEC_ID_MP3].contains(&parameters.codec);
        let of_packet = if is_mpeg { mpeg::parameters_of(first) } else { None };
        let parameters = of_packet.as_ref().unwrap_or(parameters);
        let rate = if is_opus { OpusHead::RATE } else { parameters.sample_rate.unwrap_or(0) };
        // MP4 has no room for a rate above 65,535 Hz, but these codecs state their own.
        if ![CODEC_ID_AAC, CODEC_ID_FLAC].contains(&parameters.codec) {
            codec::check_shape(rate, parameters.channels.as_ref().map_or(2, |channels| channels.count()))?;
        }
        let use_lewton =
            is_vorbis && self.kind == ContainerKind::Ogg && self.options.vorbis == Some(Vorbis::Lewton);
        let mut link = Link::new(codec::for_parameters(parameters, first, use_lewton)?, rate);
        codec::check_shape(link.rate, link.codec.channels())?;

        let rate = link.rate;
        let (numerator, denominator) =
            track.time_base.map_or((1, rate), |base| (base.numer.get(), base.denom.get()));
        // HE-AAC may be timed at the rate of its core.
        self.tick = [1, 2]
            .into_iter()
            .find(|&tick| numerator == 1 && i64::from(denominator) * tick == i64::from(rate));
        let mut start = 0;
        if let Some(first) = &mut self.first_packet {
            if self.kind == ContainerKind::Ogg {
                // Below 0 the start is trimmed; above, the stream was joined late.
                start = first.pts.get().saturating_add_unsigned(first.trim_start.get()).clamp(0, 1 << 60);
            } else if is_vorbis {
                // Its first packet only primes the decoder.
                link.codec.decode(first, &mut Vec::new())?;
                self.first_packet = None;
            }
        }
        link.origin = start;
        if is_opus {
            link.origin +=
                i64::from(OpusHead::parse(parameters.extra_data.as_deref().unwrap_or_default())?.pre_skip);
        }
        link.length = self
            .stated_frames(&track, rate)
            .map(|frames| frames.saturating_sub((link.origin - start) as u64));
        link.estimated = self.tick.is_none();
        link.countable = self.tick.is_some();
        link.gaps_are_damage = self.kind == ContainerKind::Ogg;
        link.tags = metadata::take_tags(&mut *self.reader, self.kind == ContainerKind::Ogg);
        Ok(link)
    }

    fn stated_frames(&self, track: &Track, rate: u32) -> Option<u64> {
        let scaled = |ticks: symphonia::core::units::Duration, base: symphonia::core::units::TimeBase| {
            (u128::from(ticks.get()) * u128::from(base.numer.get()) * u128::from(rate)
                / u128::from(base.denom.get())) as u64
        };
        let frames = match self.kind {
            ContainerKind::Mp4 => {
                track.duration.zip(track.time_base).map(|(ticks, base)| scaled(ticks, base))
            }
            _ => track.num_frames,
        };
        frames.filter(|frames| (1..1 << 46).contains(frames))
    }

    fn next_packet(&mut self) -> Result<Option<Packet>, Error> {
        loop {
            match self.reader.next_packet() {
                Ok(Some(packet)) if packet.track_id != self.track => {}
                // symphonia says this after the last packet of an `mdat` of size 0, which runs to the end.
                Err(Error::DecodeError("sync lost")) if self.kind == ContainerKind::Mp4 => {}
                outcome => return outcome,
            }
        }
    }
}

impl Container for General {
    fn next(&mut self) -> Outcome<Next> {
        if self.ended {
            return Ok(Next::End);
        }
        let next = match self.first_packet.take() {
            Some(packet) => Ok(Some(packet)),
            None => self.next_packet(),
        };
        match next {
            Ok(Some(packet)) => {
                self.errors = 0;
                let at = self.tick.map(|tick| packet.pts.get().saturating_mul(tick));
                let frames = self.tick.map(|tick| packet.block_dur().get().min(1 << 32) * tick as u64);
                Ok(Next::Piece(TimedPacket { packet, at, frames, padding_start: None }))
            }
            Ok(None) if std::mem::take(&mut self.is_cut_short) => Ok(Next::Damage(CUT_SHORT)),
            Ok(None) => Ok(Next::End),
            Err(Error::ResetRequired) => {
                self.jump_limit = None;
                Ok(Next::Link(Box::new(self.link(None)?)))
            }
            Err(Error::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => {
                self.ended = true;
                // Elsewhere, an early end shows against the stated length, if there is one.
                Ok(if self.kind == ContainerKind::Other { Next::End } else { Next::Damage(CUT_SHORT) })
            }
            Err(Error::IoError(error)) => Err(Failure::new(cause(&error))),
            Err(error) => {
                self.errors += 1;
                if self.errors > MAX_ERRORS { Err(Failure::new(error)) } else { Ok(Next::Damage(DAMAGED)) }
            }
        }
    }

    fn jump(&mut self, frame: i64) -> Outcome<bool> {
        let Some(limit) = self.jump_limit else { return Ok(false) };
        let frame = frame.min(limit);
        if frame <= 0 {
            return Ok(false);
        }
        let frame = frame / self.tick.unwrap_or(1);
        let to = SeekTo::Timestamp { ts: Timestamp::new(frame), track_id: self.track };
        let landed = self.reader.seek(SeekMode::Accurate, to).map_err(Failure::new)?;
        self.first_packet = None;
        if landed.actual_ts.get() <= frame { Ok(true) } else { Err(Failure::new("the seek overshot")) }
    }
}
