//! Answers as people and programs read them.

use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};

use crate::base::text::{self, clock, printable};
use crate::base::{Failure, Outcome};
use crate::command::{Answer, Command, Fx, Json, Library, QueueView, Search, Status, StatusView};
use crate::track::Listing;

pub fn to_stdout(print: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>) -> Outcome {
    let mut out = BufWriter::new(io::stdout().lock());
    print(&mut out).and_then(|()| out.flush()).map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => Failure::CLOSED_PIPE,
        _ => Failure::io("cannot write to standard output", &error),
    })
}

pub fn answer(out: &mut impl Write, command: &Command, answer: Answer) -> io::Result<()> {
    answer.remark().into_iter().for_each(text::complain);
    text(out, command, answer)
}

/// The part of an answer that goes to standard output.
pub fn text(out: &mut impl Write, command: &Command, answer: Answer) -> io::Result<()> {
    let json = matches!(
        command,
        Command::Queue(QueueView { json: true, .. })
            | Command::Players(Json { json: true })
            | Command::Devices(Json { json: true })
            | Command::Library(Library::Status(Json { json: true }))
            | Command::Fx(Fx::List(Json { json: true }))
            | Command::Chapters { output: Json { json: true }, .. }
            | Command::Info { output: Json { json: true }, .. }
    );
    match (command, answer) {
        (Command::Fx(Fx::Play(fire)), Answer::Fired { id, .. }) if fire.print_id => {
            writeln!(out, "{}", printable(&id))?
        }
        (
            Command::Volume(asked) | Command::Fx(Fx::Volume { volume: asked, .. }),
            Answer::Volume { volume },
        ) if asked.change.is_none() && asked.to.is_none() => {
            writeln!(out, "{}%", (volume * 10.0).round() / 10.0)?;
        }
        (Command::Status(view), Answer::Status(status)) if view.json => {
            writeln!(out, "{}", text::json(&status))?
        }
        (Command::Status(view), Answer::Status(status)) => {
            writeln!(out, "{}", view.custom_line(&status).unwrap_or_else(|| status_report(&status)))?
        }
        (Command::Search(search), Answer::Found { tracks }) => found(out, search, tracks.into_iter())?,
        (_, Answer::Library(library)) if json => writeln!(out, "{}", text::json(&library))?,
        (command, Answer::Library(library)) => {
            let counts = [(library.tracks, "track"), (library.albums, "album"), (library.artists, "artist")];
            writeln!(out, "{}", counts.map(|(count, what)| text::counted(count, what)).join(", "))?;
            if let Command::Library(Library::Status(_)) = command {
                library.folders.iter().try_for_each(|folder| writeln!(out, "{}", printable(folder)))?;
            }
        }
        (_, Answer::Players { players }) if json => writeln!(out, "{}", text::json(&players))?,
        (_, Answer::Players { players }) => {
            let width = players.iter().map(|player| player.name.len()).max().unwrap_or(0);
            for player in players {
                let track = player.track.map(|track| track.name()).unwrap_or_default();
                let line = format!(
                    "{:width$}  {:>7}  {:<9}  {track}",
                    player.name,
                    player.pid.unwrap_or(0),
                    player.state
                );
                writeln!(out, "{}", printable(line.trim_end()))?;
            }
        }
        (_, Answer::Queue { queue: tracks, .. } | Answer::Info { tracks }) if json => {
            writeln!(out, "{}", text::json(&tracks))?
        }
        (_, Answer::Devices { devices }) if json => writeln!(out, "{}", text::json(&devices))?,
        (_, Answer::Effects { voices, loaded }) if json => {
            writeln!(out, "{}", text::json(&serde_json::json!({ "voices": voices, "loaded": loaded })))?
        }
        (Command::Queue(view), Answer::Queue { queue, .. }) if view.format.is_some() => queue
            .iter()
            .filter_map(|track| view.custom_line(track))
            .try_for_each(|line| writeln!(out, "{line}"))?,
        (_, Answer::Queue { index, queue, .. }) => {
            let places = || (1..).zip(&queue).map(|(row, track)| track.index.unwrap_or(row));
            let digits = places().max().unwrap_or(0).to_string().len();
            for (place, track) in places().zip(&queue) {
                let length =
                    track.duration.map(|duration| format!("  ({})", clock(duration))).unwrap_or_default();
                writeln!(
                    out,
                    "{} {place:>digits$}  {}{length}",
                    if index == Some(place) { '>' } else { ' ' },
                    track.name()
                )?;
            }
        }
        (_, Answer::Chapters { chapters, .. }) if json => writeln!(out, "{}", text::json(&chapters))?,
        (_, Answer::Chapters { index, chapters }) => {
            let digits = chapters.len().to_string().len();
            let width = chapters.last().map_or(0, |last| clock(last.start).len());
            for (place, chapter) in (1..).zip(chapters) {
                let (mark, title) =
                    (if index == Some(place) { '>' } else { ' ' }, chapter.title.unwrap_or_default());
                let line = format!(
                    "{mark} {place:>digits$}  {:>width$}  {}",
                    clock(chapter.start),
                    printable(&title)
                );
                writeln!(out, "{}", line.trim_end())?;
            }
        }
        (_, Answer::Info { tracks }) => tracks.iter().try_for_each(|track| info(out, track))?,
        (_, Answer::Devices { devices }) => {
            let width = devices.iter().map(|device| device.name.len()).max().unwrap_or(0);
            for device in devices {
                let mark = if device.default { '*' } else { ' ' };
                writeln!(
                    out,
                    "{mark} {:width$}  {}",
                    printable(&device.name),
                    printable(&device.description)
                )?;
            }
        }
        (_, Answer::Effects { voices, loaded }) => {
            for voice in voices {
                let (id, sound) = (printable(&voice.id), printable(&voice.sound));
                let length = voice.duration.map(|duration| format!("/{duration:.1}")).unwrap_or_default();
                let group = voice.group.map(|group| format!("  ({})", printable(&group))).unwrap_or_default();
                writeln!(out, "{:<8} {id}  {:.1}{length} s  {sound}{group}", voice.state, voice.position)?;
            }
            for sound in loaded {
                let kept = if sound.pinned { "pinned" } else { "cached" };
                writeln!(
                    out,
                    "{kept:<8} {}  {:.1} s, {} KiB",
                    printable(&sound.sound),
                    sound.duration,
                    sound.bytes >> 10
                )?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// One track at a time, as there may be millions.
pub fn found(
    out: &mut impl Write,
    search: &Search,
    mut tracks: impl Iterator<Item = Listing>,
) -> io::Result<()> {
    if !search.json {
        return tracks
            .try_for_each(|it| writeln!(out, "{}", search.custom_line(&it).unwrap_or(printable(&it.path))));
    }
    write!(out, "[")?;
    tracks.enumerate().try_for_each(|(row, track)| {
        write!(out, "{}{}", if row > 0 { "," } else { "" }, text::json(&track))
    })?;
    writeln!(out, "]")
}

fn info(out: &mut impl Write, track: &Listing) -> io::Result<()> {
    writeln!(out, "{}", printable(&track.path))?;
    let channels =
        track.channels.map(|count| if count == 1 { "1 channel".into() } else { format!("{count} channels") });
    let format = [track.codec.clone(), track.rate.map(|rate| format!("{rate} Hz")), channels];
    let format = Some(format.into_iter().flatten().collect::<Vec<_>>().join(", "));
    let rows = [
        ("title", &track.title),
        ("artist", &track.artist),
        ("album", &track.album),
        ("by", &track.more.album_artist),
        ("disc", &track.more.disc.map(|disc| disc.to_string())),
        ("number", &track.more.number.map(|number| number.to_string())),
        ("date", &track.more.date),
        ("genre", &track.more.genre),
        ("length", &track.duration.map(clock)),
        ("format", &format),
        ("level", &track.loudness.map(|lufs| format!("{lufs:.1} LUFS"))),
        ("peak", &track.peak.map(|peak| format!("{peak:.4}"))),
    ];
    rows.into_iter().try_for_each(|(label, value)| {
        value.iter().try_for_each(|value| writeln!(out, "  {label:<7} {}", printable(value)))
    })
}

/// The status on one line.
pub fn status_line(status: &Status, view: &StatusView) -> String {
    match (view.custom_line(status), &status.track) {
        _ if view.json => text::json(status),
        (Some(line), _) => line,
        (None, Some(track)) => format!("{}: {}", status.state.name(), track.name()),
        (None, None) => status.state.name().into(),
    }
}

fn status_report(status: &Status) -> String {
    let place = match (status.index, status.queue_length) {
        (Some(index), length) => format!(
            "track {index} of {length}, {} of {}{}",
            clock(status.position),
            status.duration.map_or("?".into(), clock),
            status.chapter.as_ref().map(|chapter| format!(", {}", chapter.name())).unwrap_or_default()
        ),
        (None, 0) => "the queue is empty".into(),
        (None, length) => format!("{length} in the queue"),
    };
    let levels = [Some(format!("volume {:.0}%", status.volume)), status.muted.then(|| "muted".into())];
    let settings: Vec<_> = levels.into_iter().flatten().chain(status.modes()).collect();
    let cue = status.waiting_for.as_ref().map(|label| format!("\nwaiting for go {}", printable(label)));
    let place = place + cue.unwrap_or_default().trim_end();
    let error = status.last_error.as_deref().map(|error| format!("\nlast error: {}", printable(error)));
    format!(
        "{}\n{place}\n{}{}",
        status_line(status, &StatusView::default()),
        settings.join(", "),
        error.unwrap_or_default()
    )
}
