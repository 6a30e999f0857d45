//! What only segue keeps of an entry in a saved playlist: a comment that other players pass over, such
//! as `#EXTSEGUE:version=1 gain=-6dB loop=2`. Options have the names and the values of their flags.
//!
//! Version 2 added the options that `VERSION_1_FIELDS` lacks, and what a label holds: `sheet`, `from`,
//! `to`, a `tag.NAME` for each value of a tag, and an episode's fields, the first of which is `feed`.

use std::fmt::Display;
use std::num::NonZeroU32;
use std::str::FromStr;
use std::sync::Arc;

use clap::ValueEnum;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::stated_seconds;
use super::subscriptions::may_hold_episodes;
use crate::audio::Time;
use crate::base::urls;
use crate::decode::{ReadOptions, Tag};
use crate::source::{Location, Retries};
use crate::track::{Entry, Episode, EpisodeChapter, Label, Options, Sorting, Standby, TrackOptions};

pub(super) const DIRECTIVE: &str = "#EXTSEGUE:";
const TAG_PREFIX: &str = "tag.";
/// A line with no other fields is written as version 1, which more releases can read.
const VERSION_1_FIELDS: [&str; 7] = ["gain", "fade-in", "fade-out", "loop", "raw", "encoding", "vorbis"];

/// Each is `NAME=VALUE`, or only `NAME` for a switch.
#[derive(Default)]
struct Fields(Vec<String>);

impl Fields {
    fn value(&mut self, name: &str, value: Option<impl Display>) {
        if let Some(value) = value {
            self.0.push(format!("{name}={value}"));
        }
    }

    fn choice(&mut self, name: &str, choice: Option<impl ValueEnum>) {
        let value = choice.and_then(|choice| choice.to_possible_value());
        self.value(name, value.as_ref().map(|value| value.get_name()));
    }

    fn switch(&mut self, name: &str, is_on: bool) {
        if is_on {
            self.0.push(name.into());
        }
    }

    /// The patterns have no `..`, so that the compiler names an option that is not saved. The book
    /// is not, as the playlist will be the book.
    fn add_options(&mut self, Options { track, reading, standby, limit, book: _ }: &Options) {
        let TrackOptions { start, end, gain, fade_in, fade_out, plays, resume } = *track;
        self.value("start", start);
        self.value("end", end);
        self.value("gain", gain);
        self.value("fade-in", fade_in);
        self.value("fade-out", fade_out);
        self.value("loop", plays);
        self.switch("resume", resume);
        self.value("limit", *limit);

        let ReadOptions { raw, encoding, vorbis } = *reading;
        self.value("raw", raw);
        self.value("encoding", encoding.map(<&str>::from));
        self.choice("vorbis", vorbis);

        if let Some(Standby { retries, fallback, silence, sort: Sorting { order } }) = standby.as_deref() {
            match retries {
                Retries::Times(count) => self.value("retry", Some(count)),
                Retries::Forever => self.value("retry", Some("forever")),
            }
            // A normalised URL holds no space and no line end, whatever the path does.
            self.value("fallback", fallback.as_ref().map(|fallback| fallback.normalised().to_url()));
            self.value("silence", *silence);
            self.choice("sort", *order);
        }
    }

    /// Adds what the lines for other players cannot say.
    fn add_label(&mut self, label: &Label, options: &Options) {
        let Label { tags, duration, from, to, sheet, episode, only_fills_gaps, has_local_fallback: _ } =
            label;
        // VLC's lines give the label's stretch and the options' cut as one.
        if options.track.is_cut() {
            self.value("from", *from);
            self.value("to", *to);
        }
        self.switch("sheet", sheet.is_some());
        if let Some(episode) = episode {
            self.add_episode(episode);
            self.value("duration", *duration);
        }
        let is_only_a_title = tags.stored_pairs().all(|(name, _)| name == Tag::Title.field());
        // A page gives its tags again when it is opened.
        if sheet.is_some() || episode.is_some() || !(is_only_a_title || *only_fills_gaps) {
            for (name, value) in tags.stored_pairs() {
                self.value(&format!("{TAG_PREFIX}{name}"), Some(escaped(&value)));
            }
        }
    }

    fn add_episode(&mut self, Episode { feed, guid, cover, chapters, chapters_file }: &Episode) {
        let spelt = |location: &Location| escaped(&location.to_url());
        self.value("feed", Some(spelt(feed)));
        self.value("guid", Some(escaped(guid)));
        self.value("cover", cover.as_ref().map(spelt));
        self.value("chapters", chapters_file.as_ref().map(spelt));
        for EpisodeChapter { start, title } in chapters {
            self.value("chapter", Some(format!("{start},{}", escaped(title.as_deref().unwrap_or_default()))));
        }
    }
}

/// Percent escapes keep a text within its field and its line.
fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_whitespace() || character.is_control() || "%#".contains(character) {
            safe.extend(utf8_percent_encode(character.encode_utf8(&mut [0; 4]), NON_ALPHANUMERIC));
        } else {
            safe.push(character);
        }
    }
    safe
}

/// What follows the directive, unless there is nothing to say.
pub(super) fn write(entry: &Entry) -> Option<String> {
    let mut fields = Fields::default();
    // The limit has done its work on an episode, and means nothing to a song.
    let mut limit = entry.options.limit;
    if limit.is_some() && (entry.episode().is_some() || !may_hold_episodes(&entry.location)) {
        limit = None;
    }
    fields.add_options(&Options { limit, ..Options::clone(&entry.options) });
    if let Some(label) = &entry.label {
        fields.add_label(label, &entry.options);
    }
    let Fields(fields) = fields;
    if fields.is_empty() {
        return None;
    }
    let fits_version_1 = fields.iter().all(|field| VERSION_1_FIELDS.contains(&name_and_value(field).0));
    let version = if fits_version_1 { 1 } else { 2 };
    Some(format!("version={version} {}", fields.join(" ")))
}

fn name_and_value(field: &str) -> (&str, &str) {
    field.split_once('=').unwrap_or((field, ""))
}

/// What one directive says.
#[derive(Default)]
pub(super) struct Directive {
    track: TrackOptions,
    reading: ReadOptions,
    retries: Option<Retries>,
    fallback: Option<Location>,
    silence: Option<Time>,
    sort: Sorting,
    limit: Option<u32>,
    label: Label,
}

impl Directive {
    pub fn read(text: &str) -> Result<Self, String> {
        let mut directive = Self::default();
        for field in text.split_whitespace() {
            let (name, value) = name_and_value(field);
            if let Err(why) = directive.set(&name.to_ascii_lowercase(), value) {
                return Err(format!("`{}`: {why}; the entry plays without its options", urls::redact(field)));
            }
        }
        if directive.silence.is_some() && directive.retries.is_none() && directive.fallback.is_none() {
            return Err("`silence` needs `retry` or `fallback`; the entry plays without its options".into());
        }
        Ok(directive)
    }

    /// The patterns have no `..`, so that the compiler names an option that is not read.
    fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let Self { track, reading, retries, fallback, silence, sort: Sorting { order }, limit, label } = self;
        let TrackOptions { start, end, gain, fade_in, fade_out, plays, resume } = track;
        let ReadOptions { raw, encoding, vorbis } = reading;
        match name {
            "version" if matches!(value, "1" | "2") => {}
            "version" => return Err("this segue reads versions 1 and 2".into()),
            "start" => *start = Some(parse(value)?),
            "end" => *end = Some(parse(value)?),
            "gain" => *gain = Some(parse(value)?),
            "fade-in" => *fade_in = Some(parse(value)?),
            "fade-out" => *fade_out = Some(parse(value)?),
            "loop" => *plays = Some(parse(value)?),
            "resume" | "sheet" if !value.is_empty() => return Err("it takes no value".into()),
            "resume" => *resume = true,
            "limit" => *limit = Some(parse::<NonZeroU32>(value)?.get()),
            "raw" => *raw = Some(parse(value)?),
            "encoding" => *encoding = Some(parse(value)?),
            "vorbis" => *vorbis = Some(ValueEnum::from_str(value, true)?),
            "retry" => *retries = Some(parse(value)?),
            "fallback" => *fallback = Some(parse_location(value)?),
            "silence" => *silence = Some(Standby::parse_silence(value)?),
            "sort" => *order = Some(ValueEnum::from_str(value, true)?),
            "sheet" => label.sheet = Some(Box::default()),
            "from" => label.from = Some(parse(value)?),
            "to" => label.to = Some(parse(value)?),
            "duration" => label.duration = Some(stated_seconds(value).ok_or("expected seconds")?),
            "feed" => label.episode = Some(Box::new(Episode::new(parse_feed(&unescaped(value)?)?))),
            "guid" | "cover" | "chapters" | "chapter" => {
                let episode = label.episode.as_mut().ok_or("`feed` has to come before it")?;
                set_in_episode(episode, name, &unescaped(value)?)?;
            }
            _ => {
                let tag = name.strip_prefix(TAG_PREFIX).ok_or("no such option")?;
                label.tags.add_stored(tag, &unescaped(value)?);
            }
        }
        Ok(())
    }

    /// Puts what it says in place of what the lines for other players said, and gives the options.
    pub fn apply_to(self, label: &mut Label) -> Options {
        let Self { track, reading, retries, fallback, silence, sort, limit, label: own } = self;
        if track.is_cut() || own.from.is_some() || own.to.is_some() {
            label.from = own.from;
            label.to = own.to;
        }
        if own.sheet.is_some() || !own.tags.is_empty() {
            label.tags = own.tags;
            label.sheet = own.sheet;
        }
        label.duration = own.duration.or(label.duration);
        label.episode = own.episode;
        label.has_local_fallback = matches!(fallback, Some(Location::File(_)));
        // As with the flags, a fallback implies `retry=forever`.
        let retries = if fallback.is_some() { retries.or(Some(Retries::Forever)) } else { retries };
        let standby = retries.map(|retries| Arc::new(Standby { retries, fallback, silence, sort }));
        Options { track, reading, standby, limit, book: None }
    }
}

fn set_in_episode(episode: &mut Episode, name: &str, value: &str) -> Result<(), String> {
    let remote = || match parse_location(value)? {
        url @ Location::Url(_) => Ok(Some(url)),
        _ => Err(String::from("an episode may not name a local file")),
    };
    match name {
        "guid" => episode.guid = value.into(),
        "cover" => episode.cover = remote()?,
        "chapters" => episode.chapters_file = remote()?,
        _ => {
            let (start, title) = value.split_once(',').unwrap_or((value, ""));
            let start = parse::<Time>(start)?.duration(1).as_secs_f64();
            let title = if title.is_empty() { None } else { Some(title.into()) };
            episode.chapters.push(EpisodeChapter { start, title });
        }
    }
    Ok(())
}

fn unescaped(value: &str) -> Result<String, String> {
    percent_decode_str(value).decode_utf8().map(String::from).or(Err("it is not UTF-8 text".into()))
}

/// A feed may have come on standard input.
fn parse_feed(value: &str) -> Result<Location, String> {
    if value == "-" { Ok(Location::Stdin) } else { parse_location(value) }
}

fn parse<T: FromStr<Err: Display>>(value: &str) -> Result<T, String> {
    value.parse().map_err(|why: T::Err| why.to_string())
}

fn parse_location(value: &str) -> Result<Location, String> {
    match Location::from_url(value) {
        Some(location) => location.map_err(|failure| failure.message),
        None if value.starts_with('/') => Ok(Location::File(value.into())),
        None => Err("expected a URL or an absolute path".into()),
    }
}
