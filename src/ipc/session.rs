//! One client's connection, from the player's side.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Cursor, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Weak;
use std::time::Duration;

use crossbeam_channel::{Receiver, after, never, select};

use super::{ATTACHED, CWD, SOURCES};
use crate::audio::Plays;
use crate::base::{Failure, Outcome, limits, text, words};
use crate::command::{
    self, Answer, Command, EventsView, PlaylistEdit, PlaylistsArgs, Reply, Status, StatusView,
};
use crate::player::{Caller, Notice, Remote, Subscription};
use crate::script::give_scene;
use crate::source::Input;

/// The commands that take the sources which were sent ahead of them.
const TAKE_SOURCES: [&str; 4] = ["add", "play", "rating", "playlists"];

pub(super) struct Session {
    player: Remote,
    busy: Weak<()>,
    /// Disconnects when the client hangs up.
    presence: Receiver<()>,
    /// These were sent ahead, for the next command that takes sources.
    sources: Vec<OsString>,
    source_bytes: u64,
}

struct ParsedLine {
    command: Command,
    folder: Option<PathBuf>,
    attached: bool,
}

impl Session {
    pub fn new(player: Remote, busy: Weak<()>, presence: Receiver<()>) -> Self {
        Self { player, busy, presence, sources: Vec::new(), source_bytes: 0 }
    }

    /// Answers each line until the client is done. An error is only ever the connection's.
    pub fn serve(mut self, stream: &UnixStream) -> io::Result<()> {
        let mut reader = BufReader::new(stream);
        let mut bytes = Vec::new();
        loop {
            bytes.clear();
            if reader.by_ref().take(limits::LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? == 0 {
                return Ok(());
            }
            if bytes.pop_if(|last| *last == b'\n').is_none() && bytes.len() > limits::LINE_BYTES {
                send(stream, Reply::from(limits::line_too_long()).into_json())?;
                reader.skip_until(b'\n')?;
                continue;
            }
            let _busy = self.busy.upgrade();
            let reply = match self.parse(&bytes) {
                Err(failure) => failure.into(),
                Ok(None) => Answer::Done.into(),
                Ok(Some(ParsedLine { command: Command::Events(view), .. })) => {
                    return self.stream_events(stream, &view);
                }
                Ok(Some(ParsedLine { command: Command::Status(view), .. })) if view.follow => {
                    return self.stream_status(stream, &view);
                }
                Ok(Some(ParsedLine { command: Command::Include { file, plays }, folder, .. })) => give_scene(
                    &file,
                    plays.unwrap_or(Plays::ONCE),
                    folder.as_deref(),
                    &self.player,
                    &self.presence,
                ),
                Ok(Some(ParsedLine { command, folder, attached })) => {
                    let mut piped = None;
                    if attached {
                        // The reader may already hold the start of the sound.
                        let start = Cursor::new(reader.buffer().to_vec());
                        piped = Some(Input::from_reader(start.chain(stream.try_clone()?)));
                    }
                    let caller = Caller {
                        folder: folder.as_deref(),
                        piped,
                        presence: Some(&self.presence),
                        ..Caller::default()
                    };
                    let reply = self.player.run(command, caller);
                    if attached {
                        return send(stream, reply.into_json());
                    }
                    reply
                }
            };
            send(stream, reply.into_json())?;
        }
    }

    /// `None` for a line that holds no command.
    fn parse(&mut self, bytes: &[u8]) -> Outcome<Option<ParsedLine>> {
        let mut words =
            words::split(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))?.into_iter().peekable();
        if words.next_if(|word| word == SOURCES).is_some() {
            self.source_bytes += bytes.len() as u64;
            if self.sources.len() + words.len() > limits::QUEUE_ENTRIES {
                return Err(limits::too_many_entries());
            }
            if self.source_bytes > limits::TEXT_FILE_BYTES {
                return Err(limits::text_too_big().about("the list of sources"));
            }
            self.sources.extend(words);
            return Ok(None);
        }
        if words.peek().is_none() {
            return Ok(None);
        }
        let mut folder = None;
        if words.next_if(|word| word == CWD).is_some() {
            folder = Some(words.next().ok_or_else(|| Failure::usage(format!("{CWD} needs a folder")))?);
        }
        let attached = words.next_if(|word| word == ATTACHED).is_some();
        // A command that is refused uses them up too, or the one after it would take them.
        let mut sources = Vec::new();
        if words.peek().is_some_and(|verb| TAKE_SOURCES.iter().any(|taker| verb == taker)) {
            sources = std::mem::take(&mut self.sources);
            self.source_bytes = 0;
        }
        let mut command = command::parse(words.collect())?;
        match &mut command {
            Command::Add(add) => add.selection.sources.extend(sources),
            Command::Rating(rating) => rating.add_sources(sources),
            Command::Playlists(PlaylistsArgs { edit: Some(PlaylistEdit::Add(add)), .. }) => {
                add.sources.extend(sources)
            }
            _ => {}
        }
        Ok(Some(ParsedLine { command, folder: folder.map(PathBuf::from), attached }))
    }

    fn stream_events(&self, stream: &UnixStream, view: &EventsView) -> io::Result<()> {
        let notices = self.player.subscribe(Subscription { is_essential: false, since: view.since });
        send(stream, Reply::default().into_json())?;
        loop {
            let notice = select! {
                recv(notices) -> notice => notice.ok(),
                recv(self.presence) -> _ => None,
            };
            match notice {
                Some((time, Notice::Event(event))) => {
                    let event = event.into_json(time);
                    if view.admits(&event) {
                        send(stream, text::json(&event))?;
                    }
                }
                Some((_, Notice::Warning(_))) => {}
                Some((_, Notice::Dropped(cause))) => return send(stream, Reply::from(cause).into_json()),
                None => return Ok(()),
            }
        }
    }

    /// A line for each change but that of time passing, and one a second if the view shows that. The
    /// next line of the lyrics is a change if the view shows those.
    fn stream_status(&self, stream: &UnixStream, view: &StatusView) -> io::Result<()> {
        let changes = self.player.watch();
        let mut last = None;
        let mut tick = never();
        let _visit = if view.keep { Some(self.player.visit()) } else { None };
        loop {
            let snapshot = self.player.snapshot();
            let (status, lyric_holds) = self.player.full_status(&snapshot, view);
            let [stops_in, pauses_in] = [status.stops_in, status.pauses_in].map(|left| left.and(Some(0.0)));
            let timeless = Status { position: 0.0, stops_in, pauses_in, ..status.clone() };
            // The status alone does not tell one cue that has no label from the next.
            let still = (timeless, snapshot.play(), snapshot.cues.clone());
            // It would keep a queue in memory that the player has let go.
            drop(snapshot);
            if last.as_ref() != Some(&still) {
                last = Some(still);
                // It wakes just past the turn of the position's second, so that a clock skips none.
                let rest =
                    Duration::from_secs_f64((1.02 - status.position.fract()) / f64::from(status.speed));
                tick = if view.ticks(&status) { after(rest) } else { never() };
                send(stream, Reply::from(Answer::Status(Box::new(status))).into_json())?;
            }
            select! {
                recv(changes) -> change => if change.is_err() { return Ok(()) },
                recv(self.presence) -> _ => return Ok(()),
                recv(tick) -> _ => last = None,
                recv(lyric_holds.map_or_else(never, after)) -> _ => {}
            }
        }
    }
}

fn send(mut stream: &UnixStream, line: String) -> io::Result<()> {
    stream.write_all((line + "\n").as_bytes())
}
