//! Answers that are lists, as people read them.

use std::io::{self, Write};

use crate::base::text::{self, clock, printable};
use crate::base::urls;
use crate::command::{
    BookmarkListing, CueListing, LoadedSound, PlayerListing, PlaylistListing, RatingListing, VoiceListing,
};
use crate::decode::Tag;
use crate::library::LibraryListing;
use crate::output::{DeviceListing, OutputListing};
use crate::track::{ChapterListing, Listing, LyricLine};

/// The path comes last, so that it is easy to give to `bookmarks remove`.
pub fn bookmark_table(out: &mut impl Write, bookmarks: &[BookmarkListing]) -> io::Result<()> {
    for bookmark in bookmarks {
        let time = bookmark.time.map(|time| text::local_time(time).strftime("%Y-%m-%d %H:%M").to_string());
        let duration = bookmark.duration.map(|duration| format!("/ {}", clock(duration)));
        let speed = bookmark.speed.map(|speed| format!("{}x", f64::from(speed)));
        let time = time.unwrap_or_default();
        let duration = duration.unwrap_or_default();
        let speed = speed.unwrap_or_default();
        write!(out, "{time:16}  {:>8} {duration:10}  {speed:5}  ", clock(bookmark.position))?;
        if let Some(title) = &bookmark.title {
            write!(out, "{}  ", printable(title))?;
        }
        writeln!(out, "{}", printable(&urls::redact(&bookmark.path)))?;
    }
    Ok(())
}

pub fn playlist_table(out: &mut impl Write, playlists: &[PlaylistListing]) -> io::Result<()> {
    for playlist in playlists {
        let tracks = playlist.tracks.map_or("?".into(), |count| count.to_string());
        writeln!(out, "{tracks:>5}  {}", printable(&playlist.name))?;
    }
    Ok(())
}

/// One track needs no path beside its rating.
pub fn rating_table(out: &mut impl Write, ratings: &[RatingListing]) -> io::Result<()> {
    for track in ratings {
        write!(out, "{}", track.rating.unwrap_or(0))?;
        if ratings.len() > 1 {
            write!(out, "  {}", printable(&urls::redact(&track.path)))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

pub fn library_counts(out: &mut impl Write, library: &LibraryListing) -> io::Result<()> {
    let tracks = text::counted(library.tracks, "track");
    let albums = text::counted(library.albums, "album");
    let artists = text::counted(library.artists, "artist");
    writeln!(out, "{tracks}, {albums}, {artists}")
}

pub fn player_table(out: &mut impl Write, players: &[PlayerListing]) -> io::Result<()> {
    let width = players.iter().map(|player| player.name.len()).max().unwrap_or(0);
    for player in players {
        let pid = player.pid.unwrap_or(0);
        let track = player.track.as_ref().map(Listing::name).unwrap_or_default();
        let line = format!("{:width$}  {pid:>7}  {:<9}  {track}", player.name, player.state);
        writeln!(out, "{}", printable(line.trim_end()))?;
    }
    Ok(())
}

/// `current` is a place from 1.
pub fn queue_table(out: &mut impl Write, queue: &[Listing], current: Option<usize>) -> io::Result<()> {
    let places = (1..).zip(queue).map(|(row, track)| track.index.unwrap_or(row));
    let digits = places.clone().max().unwrap_or(0).to_string().len();
    for (place, track) in places.zip(queue) {
        let mark = if current == Some(place) { '>' } else { ' ' };
        let length = track.duration.map(|duration| format!("  ({})", clock(duration))).unwrap_or_default();
        writeln!(out, "{mark} {place:>digits$}  {}{length}", track.name())?;
    }
    Ok(())
}

/// `current` is a place from 1.
pub fn chapter_table(
    out: &mut impl Write,
    chapters: &[ChapterListing],
    current: Option<usize>,
) -> io::Result<()> {
    let digits = chapters.len().to_string().len();
    let width = chapters.last().map_or(0, |last| clock(last.start).len());
    for (place, chapter) in (1..).zip(chapters) {
        let mark = if current == Some(place) { '>' } else { ' ' };
        let title = printable(chapter.title.as_deref().unwrap_or_default());
        let line = format!("{mark} {place:>digits$}  {:>width$}  {title}", clock(chapter.start));
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

/// `current` is a place from 1. Lines that have no times are printed as they are.
pub fn lyrics_table(out: &mut impl Write, lyrics: &[LyricLine], current: Option<usize>) -> io::Result<()> {
    let width = lyrics.last().and_then(|last| last.time).map_or(0, |time| clock(time).len());
    for (place, line) in (1..).zip(lyrics) {
        let mark = if current == Some(place) { '>' } else { ' ' };
        let time = line.time.map(|time| format!("{mark} {:>width$}  ", clock(time)));
        writeln!(out, "{}", (time.unwrap_or_default() + &printable(&line.text)).trim_end())?;
    }
    Ok(())
}

pub fn cue_table(out: &mut impl Write, cues: &[CueListing]) -> io::Result<()> {
    let place = |cue: &CueListing| printable(&format!("{}:{}", cue.file, cue.line));
    let width = cues.iter().map(|cue| place(cue).chars().count()).max().unwrap_or(0);
    for cue in cues {
        let mark = if cue.standby { '>' } else { ' ' };
        let label = printable(cue.label.as_deref().unwrap_or_default());
        let line = format!("{mark} {:width$}  {label}", place(cue));
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

pub fn device_table(out: &mut impl Write, devices: &[DeviceListing]) -> io::Result<()> {
    let width = devices.iter().map(|device| device.name.len()).max().unwrap_or(0);
    for device in devices {
        let mark = if device.default { '*' } else { ' ' };
        writeln!(out, "{mark} {:width$}  {}", printable(&device.name), printable(&device.description))?;
    }
    Ok(())
}

pub fn output_table(out: &mut impl Write, outputs: &[OutputListing]) -> io::Result<()> {
    for output in outputs {
        let state = match (output.enabled, output.connected) {
            (false, _) => "disabled",
            (true, false) => "waiting",
            (true, true) => "on",
        };
        write!(out, "{:>2}  {state:<8}  {}", output.index, printable(&output.target))?;
        if let Some(count) = output.listeners {
            write!(out, "  ({})", text::counted(count, "listener"))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

pub fn effect_table(out: &mut impl Write, voices: &[VoiceListing], loaded: &[LoadedSound]) -> io::Result<()> {
    for voice in voices {
        let id = printable(&voice.id);
        let sound = printable(&urls::redact(&voice.sound));
        let length = voice.duration.map(|duration| format!("/{duration:.1}")).unwrap_or_default();
        let group = voice.group.as_ref().map(|group| format!("  ({})", printable(group))).unwrap_or_default();
        writeln!(out, "{:<8} {id}  {:.1}{length} s  {sound}{group}", voice.state, voice.position)?;
    }
    for sound in loaded {
        let kept = if sound.pinned { "pinned" } else { "cached" };
        let name = printable(&urls::redact(&sound.sound));
        writeln!(out, "{kept:<8} {name}  {:.1} s, {} KiB", sound.duration, sound.bytes >> 10)?;
    }
    Ok(())
}

pub fn info(out: &mut impl Write, track: &Listing) -> io::Result<()> {
    writeln!(out, "{}", printable(&urls::redact(&track.path)))?;
    let rate = track.rate.map(|rate| format!("{rate} Hz"));
    let channels = track.channels.map(|count| text::counted(count, "channel"));
    let format: Vec<_> = [track.codec.clone(), rate, channels].into_iter().flatten().collect();
    let tags = &track.other.tags;
    let rows = [
        ("place", track.index.map(|place| place.to_string())),
        ("title", track.title.clone()),
        ("artist", track.artist.clone()),
        ("album", track.album.clone()),
        ("by", tags.text(Tag::AlbumArtist)),
        ("disc", tags.text(Tag::Disc)),
        ("number", tags.text(Tag::Track)),
        ("date", tags.text(Tag::Date)),
        ("genre", tags.text(Tag::Genre)),
        ("rating", track.stats.values.rating.map(|stars| stars.to_string())),
        ("length", track.duration.map(clock)),
        ("format", if format.is_empty() { None } else { Some(format.join(", ")) }),
        ("level", track.loudness.map(|lufs| format!("{lufs:.1} LUFS"))),
        ("peak", track.peak.map(|peak| format!("{peak:.4}"))),
    ];
    for (label, value) in rows {
        if let Some(value) = value {
            writeln!(out, "  {label:<7} {}", printable(&value))?;
        }
    }
    Ok(())
}
