//! Answers as people and programs read them.

use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};

use serde::Serialize;

use crate::base::text::{self, clock, printable};
use crate::base::{Failure, Outcome, urls};
use crate::command::{
    Answer, BookmarkListing, Bookmarks, Command, CueListing, Fx, History, Info, Json, Library, LoadedSound,
    Outputs, PlayListing, PlayerListing, PlaylistListing, Playlists, QueueView, RatingListing, Search,
    Status, StatusView, VoiceListing,
};
use crate::decode::Tag;
use crate::library::LibraryListing;
use crate::output::{DeviceListing, OutputListing};
use crate::track::{ChapterListing, Listing, LyricLine};

pub fn to_stdout(print: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>) -> Outcome {
    let mut out = BufWriter::new(io::stdout().lock());
    print(&mut out).and_then(|()| out.flush()).map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => Failure::CLOSED_PIPE,
        _ => Failure::io("cannot write to standard output", &error),
    })
}

pub fn answer(out: &mut impl Write, command: &Command, answer: Answer) -> io::Result<()> {
    if let Some(remark) = answer.remark() {
        text::complain(remark);
    }
    text(out, command, answer)
}

/// The part of an answer that goes to standard output.
pub fn text(out: &mut impl Write, command: &Command, answer: Answer) -> io::Result<()> {
    let wants_json = matches!(
        command,
        Command::Queue(QueueView { json: true, .. })
            | Command::Status(StatusView { json: true, .. })
            | Command::Players(Json { json: true })
            | Command::Bookmarks(Bookmarks { view: Json { json: true }, .. })
            | Command::Cues(Json { json: true })
            | Command::Devices(Json { json: true })
            | Command::Outputs(Outputs { view: Json { json: true }, .. })
            | Command::Library(Library::Status(Json { json: true }))
            | Command::Fx(Fx::List(Json { json: true }))
            | Command::Chapters { output: Json { json: true }, .. }
            | Command::Lyrics { output: Json { json: true }, .. }
            | Command::Info(Info { output: Json { json: true }, .. })
            | Command::Playlists(Playlists { view: Json { json: true }, .. })
    );
    if wants_json {
        return json(out, answer);
    }
    match (command, answer) {
        (Command::Fx(Fx::Play(fire)), Answer::Fired { id, .. }) if fire.print_id => {
            writeln!(out, "{}", printable(&id))
        }
        (
            Command::Volume(asked) | Command::Fx(Fx::Volume { volume: asked, .. }),
            Answer::Volume { volume },
        ) if asked.change.is_none() && asked.to.is_none() => {
            writeln!(out, "{}%", (volume * 10.0).round() / 10.0)
        }
        (Command::Status(view), Answer::Status(status)) => {
            writeln!(out, "{}", view.custom_line(&status).unwrap_or_else(|| status_report(&status)))
        }
        (Command::Search(search), Answer::Found { tracks }) => found(out, search, tracks.into_iter()),
        (Command::History(view), Answer::History { history }) => plays(out, view, history.into_iter()),
        (_, Answer::Bookmarks { bookmarks }) => bookmark_table(out, &bookmarks),
        (_, Answer::Playlists { playlists }) => playlist_table(out, &playlists),
        (_, Answer::Ratings { ratings }) => rating_table(out, &ratings),
        (Command::Library(Library::Status(_)), Answer::Library(library)) => {
            library_counts(out, &library)?;
            library.folders.iter().try_for_each(|folder| writeln!(out, "{}", printable(folder)))
        }
        (Command::Queue(view), Answer::Queue { queue, .. }) if view.format.is_some() => {
            let mut lines = queue.into_iter().filter_map(|track| view.custom_line(track));
            lines.try_for_each(|line| writeln!(out, "{line}"))
        }
        (_, Answer::Library(library)) => library_counts(out, &library),
        (_, Answer::Players { players }) => player_table(out, &players),
        (_, Answer::Queue { index, queue, .. }) => queue_table(out, &queue, index),
        (_, Answer::QueueTime(time)) => writeln!(out, "{time}"),
        (_, Answer::Chapters { index, chapters }) => chapter_table(out, &chapters, index),
        (_, Answer::Lyrics { index, lyrics }) => lyrics_table(out, &lyrics, index),
        (_, Answer::Cues { cues }) => cue_table(out, &cues),
        (_, Answer::Info { tracks }) => tracks.iter().try_for_each(|track| info(out, track)),
        (_, Answer::Devices { devices }) => device_table(out, &devices),
        (_, Answer::Outputs { outputs }) => output_table(out, &outputs),
        (_, Answer::Effects { voices, loaded }) => effect_table(out, &voices, &loaded),
        _ => Ok(()),
    }
}

fn json(out: &mut impl Write, answer: Answer) -> io::Result<()> {
    let line = match answer {
        Answer::Queue { queue: tracks, .. } | Answer::Info { tracks } => {
            return tracks_as_json(out, tracks.into_iter());
        }
        Answer::Status(status) => text::json(&status),
        Answer::Library(library) => text::json(&library),
        Answer::Players { players } => text::json(&players),
        Answer::Bookmarks { bookmarks } => text::json(&bookmarks),
        Answer::Playlists { playlists } => text::json(&playlists),
        Answer::Cues { cues } => text::json(&cues),
        Answer::Devices { devices } => text::json(&devices),
        Answer::Outputs { outputs } => text::json(&outputs),
        Answer::Chapters { chapters, .. } => text::json(&chapters),
        Answer::Lyrics { lyrics, .. } => text::json(&lyrics),
        Answer::Effects { voices, loaded } => {
            text::json(&serde_json::json!({ "voices": voices, "loaded": loaded }))
        }
        _ => return Ok(()),
    };
    writeln!(out, "{line}")
}

fn tracks_as_json(out: &mut impl Write, tracks: impl Iterator<Item = Listing>) -> io::Result<()> {
    json_array(out, tracks.map(Listing::complete))
}

/// Writes one item at a time, as there may be millions.
fn json_array(out: &mut impl Write, items: impl Iterator<Item = impl Serialize>) -> io::Result<()> {
    write!(out, "[")?;
    for (row, item) in items.enumerate() {
        if row > 0 {
            write!(out, ",")?;
        }
        out.write_all(text::json(&item).as_bytes())?;
    }
    writeln!(out, "]")
}

pub fn found(out: &mut impl Write, search: &Search, tracks: impl Iterator<Item = Listing>) -> io::Result<()> {
    if search.json {
        return tracks_as_json(out, tracks);
    }
    for track in tracks {
        let path = printable(&track.path);
        writeln!(out, "{}", search.custom_line(track).unwrap_or(path))?;
    }
    Ok(())
}

pub fn plays(
    out: &mut impl Write,
    view: &History,
    plays: impl Iterator<Item = PlayListing>,
) -> io::Result<()> {
    if view.json {
        return json_array(out, plays);
    }
    for play in plays {
        let line = view.custom_line(&play).unwrap_or_else(|| {
            let start = text::local_time(play.time).strftime("%Y-%m-%d %H:%M");
            format!("{start}  {:>7}  {}", clock(play.played), play.track.name())
        });
        writeln!(out, "{line}")?;
    }
    Ok(())
}

/// The path comes last, so that it is easy to give to `bookmarks remove`.
fn bookmark_table(out: &mut impl Write, bookmarks: &[BookmarkListing]) -> io::Result<()> {
    for bookmark in bookmarks {
        let time = bookmark.time.map(|time| text::local_time(time).strftime("%Y-%m-%d %H:%M").to_string());
        let duration = bookmark.duration.map(|duration| format!("/ {}", clock(duration)));
        let speed = bookmark.speed.map(|speed| format!("{}x", f64::from(speed)));
        let [time, duration, speed] = [time, duration, speed].map(Option::unwrap_or_default);
        write!(out, "{time:16}  {:>8} {duration:10}  {speed:5}  ", clock(bookmark.position))?;
        if let Some(title) = &bookmark.title {
            write!(out, "{}  ", printable(title))?;
        }
        writeln!(out, "{}", printable(&urls::redact(&bookmark.path)))?;
    }
    Ok(())
}

fn playlist_table(out: &mut impl Write, playlists: &[PlaylistListing]) -> io::Result<()> {
    for playlist in playlists {
        let tracks = playlist.tracks.map_or("?".into(), |count| count.to_string());
        writeln!(out, "{tracks:>5}  {}", printable(&playlist.name))?;
    }
    Ok(())
}

/// One track needs no path beside its rating.
fn rating_table(out: &mut impl Write, ratings: &[RatingListing]) -> io::Result<()> {
    for track in ratings {
        write!(out, "{}", track.rating.unwrap_or(0))?;
        if ratings.len() > 1 {
            write!(out, "  {}", printable(&urls::redact(&track.path)))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn library_counts(out: &mut impl Write, library: &LibraryListing) -> io::Result<()> {
    let tracks = text::counted(library.tracks, "track");
    let albums = text::counted(library.albums, "album");
    let artists = text::counted(library.artists, "artist");
    writeln!(out, "{tracks}, {albums}, {artists}")
}

fn player_table(out: &mut impl Write, players: &[PlayerListing]) -> io::Result<()> {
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
fn queue_table(out: &mut impl Write, queue: &[Listing], current: Option<usize>) -> io::Result<()> {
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
fn chapter_table(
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
fn lyrics_table(out: &mut impl Write, lyrics: &[LyricLine], current: Option<usize>) -> io::Result<()> {
    let width = lyrics.last().and_then(|last| last.time).map_or(0, |time| clock(time).len());
    for (place, line) in (1..).zip(lyrics) {
        let mark = if current == Some(place) { '>' } else { ' ' };
        let time = line.time.map(|time| format!("{mark} {:>width$}  ", clock(time)));
        writeln!(out, "{}", (time.unwrap_or_default() + &printable(&line.text)).trim_end())?;
    }
    Ok(())
}

fn cue_table(out: &mut impl Write, cues: &[CueListing]) -> io::Result<()> {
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

fn device_table(out: &mut impl Write, devices: &[DeviceListing]) -> io::Result<()> {
    let width = devices.iter().map(|device| device.name.len()).max().unwrap_or(0);
    for device in devices {
        let mark = if device.default { '*' } else { ' ' };
        writeln!(out, "{mark} {:width$}  {}", printable(&device.name), printable(&device.description))?;
    }
    Ok(())
}

fn output_table(out: &mut impl Write, outputs: &[OutputListing]) -> io::Result<()> {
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

fn effect_table(out: &mut impl Write, voices: &[VoiceListing], loaded: &[LoadedSound]) -> io::Result<()> {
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

fn info(out: &mut impl Write, track: &Listing) -> io::Result<()> {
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

/// The status on one line.
pub fn status_line(status: &Status, view: &StatusView) -> String {
    if view.json {
        return text::json(status);
    }
    match (view.custom_line(status), &status.track) {
        (Some(line), _) => line,
        (None, Some(track)) => format!("{}: {}", status.state.name(), track.name()),
        (None, None) => status.state.name().into(),
    }
}

fn status_report(status: &Status) -> String {
    let mut place = match (status.index, status.queue_length) {
        (Some(index), length) => format!(
            "track {index} of {length}, {} of {}{}",
            clock(status.position),
            status.duration.map_or("?".into(), clock),
            status.chapter.as_ref().map(|chapter| format!(", {}", chapter.name())).unwrap_or_default()
        ),
        (None, 0) => "the queue is empty".into(),
        (None, length) => format!("{length} in the queue"),
    };
    if let Some(label) = &status.waiting_for {
        place += format!("\nwaiting for go {}", printable(label)).trim_end();
    }
    let mut settings = vec![format!("volume {:.0}%", status.volume)];
    if status.muted {
        settings.push("muted".into());
    }
    settings.extend(status.modes());
    let mut lines = vec![status_line(status, &StatusView::default()), place, settings.join(", ")];
    if let Some(error) = &status.last_error {
        lines.push(format!("last error: {}", printable(error)));
    }
    lines.join("\n")
}
