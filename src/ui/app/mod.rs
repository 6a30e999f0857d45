//! All that the screen shows, and how news changes it.

mod input;
mod offers;
mod prompt;
mod question;

pub use offers::Offers;
pub use prompt::{Prompt, PromptKind};
pub use question::Question;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGCONT, SIGHUP, SIGTERM, SIGTSTP};

use super::cover::{Cover, CoverBox, CoverSubject};
use super::keys::{Hints, Tab};
use super::messages::{Layout, News, Task};
use super::views::{FilesView, LibraryView, NowPlayingView, PlaylistsView, QueueView, SoundsView, View};
use crate::base::Exit;
use crate::base::colour::Colour;
use crate::command::Status;
use crate::keys::{Binding, Keymap};

const NOTE_TIME: Duration = Duration::from_secs(3);
const VOICE_FRAME: Duration = Duration::from_millis(100);

pub enum Message {
    /// It goes at this time, or at the next key.
    Note(String, Instant),
    /// It stays until the next key.
    Problem(String),
}

/// What covers the view until it is dismissed.
pub enum Overlay {
    Help,
    Printed { command: String, lines: Vec<String> },
}

#[derive(Default)]
pub struct App {
    pub tab: Tab,
    pub queue: QueueView,
    pub library: LibraryView,
    pub files: FilesView,
    pub playlists: PlaylistsView,
    pub sounds: SoundsView,
    pub now: NowPlayingView,
    /// `None` until the player has spoken, and while it is gone.
    pub status: Option<Box<Status>>,
    pub is_detached: bool,
    pub has_colour: bool,
    pub accent: Option<Colour>,
    pub keymap: Keymap,
    pub cover: Option<Arc<Cover>>,
    pub prompt: Option<Prompt>,
    pub question: Option<Question>,
    pub message: Option<Message>,
    /// With how far it is scrolled.
    pub page: Option<(Overlay, usize)>,
    layout: Layout,
    history: Vec<String>,
    /// The playlist that tracks were last added to.
    last_playlist: String,
    /// Typed, and not yet applied to the view: a burst of letters costs one search.
    pending_search: Option<String>,
    wanted_cover: Option<(CoverSubject, CoverBox)>,
    unanswered: usize,
    voices_due: Option<Instant>,
    tasks: Vec<Task>,
}

impl App {
    pub fn new(folder: PathBuf, has_colour: bool) -> Self {
        let tasks = vec![Task::LoadLibrary, Task::ListPlaylists];
        Self { files: FilesView::at(folder), has_colour, tasks, ..Self::default() }
    }

    pub fn view(&self) -> &dyn View {
        [&self.queue as &dyn View, &self.library, &self.files, &self.playlists, &self.sounds, &self.now]
            [self.tab as usize]
    }

    fn in_view<T>(&mut self, act: impl FnOnce(&mut dyn View, &mut Vec<Task>) -> T) -> T {
        let view: &mut dyn View = match self.tab {
            Tab::Queue => &mut self.queue,
            Tab::Library => &mut self.library,
            Tab::Files => &mut self.files,
            Tab::Playlists => &mut self.playlists,
            Tab::Sounds => &mut self.sounds,
            Tab::NowPlaying => &mut self.now,
        };
        if let Some(search) = self.pending_search.take() {
            view.narrow(&search, &mut self.tasks);
        }
        act(view, &mut self.tasks)
    }

    /// Whether the empty queue offers the first scan.
    pub fn offers_scan(&self) -> bool {
        let is_empty = self.status.as_ref().is_some_and(|status| status.queue_length == 0);
        is_empty && self.library.offer.is_some() && self.library.scanning.is_none()
    }

    pub fn shows_lyrics(&self) -> bool {
        self.tab == Tab::NowPlaying
    }

    pub fn hints(&self) -> Hints {
        if self.page.is_some() {
            &[(&[Binding::Up, Binding::Down], "scroll"), (&[Binding::Back], "close")]
        } else {
            self.view().hints()
        }
    }

    pub fn handle(&mut self, news: News) {
        match news {
            News::Input(event) => self.input(event),
            News::Signal(signal) => self.tasks.push(match signal {
                SIGTSTP => Task::Suspend,
                SIGCONT => Task::Repaint,
                SIGTERM => Task::Leave(Exit::Terminated),
                SIGHUP => Task::Leave(Exit::HungUp),
                _ => Task::Leave(Exit::Interrupted),
            }),
            News::Tick(now) => {
                self.message.take_if(|message| matches!(message, Message::Note(_, until) if *until <= now));
                if self.voices_due.take_if(|due| *due <= now).is_some() {
                    self.tasks.push(Task::ListVoices);
                }
            }
            News::Attached => {
                self.is_detached = false;
                self.reload();
            }
            News::Detached => {
                self.is_detached = true;
                self.status = None;
                self.queue = QueueView::default();
                self.sounds.voices.clear();
                self.library.current = None;
                self.files.current = None;
                self.now = NowPlayingView::default();
            }
            News::Status(status) => self.follow(status),
            News::Answered => self.unanswered = self.unanswered.saturating_sub(1),
            News::Note(note) => self.note(note),
            News::Problem(problem) => {
                self.complain(problem);
                // It may be that of a track, whose row then shows it.
                self.queue.mark_stale();
            }
            News::Printed { command, text } => self.show_printed(command, &text),
            News::RatingHeld(rating, count) => self.ask_before_overwriting(rating, count),
            News::Rows(rows) => {
                if let Err(refusal) = self.queue.take(rows, &mut self.tasks) {
                    self.note(refusal.message);
                }
            }
            News::QueueTime(time) => self.queue.time = Some(time),
            News::TagsRead => self.queue.mark_stale(),
            News::Library(loaded) => self.library.take_index(loaded, &mut self.tasks),
            News::Catalogue(catalogue) => self.library.take_catalogue(*catalogue),
            News::Scanning(progress) => self.library.scanning = progress,
            News::Folder(folder, rows) => {
                if let Err(refusal) = self.files.take(&folder, rows) {
                    self.note(refusal.message);
                }
            }
            News::Offers(line, words) => self.take_offers(&line, words),
            News::Playlists(names) => {
                self.playlists.take_names(names);
                self.list_choices();
            }
            News::Playlist { serial, rows } => self.playlists.take_rows(serial, rows),
            News::Sounds(items) => self.sounds.pads.fill(items),
            News::VoicesChanged => {
                if self.tab == Tab::Sounds {
                    self.tasks.push(Task::ListVoices);
                }
            }
            News::Voices(voices) => {
                let are_moving =
                    self.tab == Tab::Sounds && voices.iter().any(|voice| voice.state == "playing");
                self.sounds.voices = voices;
                self.voices_due = if are_moving { Some(Instant::now() + VOICE_FRAME) } else { None };
            }
            News::TrackTexts(texts) => self.now.take_texts(texts),
            News::Cues(cues) => self.now.take_cues(cues),
            News::Cover(cover) => self.cover = cover.filter(|_| self.wanted_cover.is_some()),
        }
    }

    /// One line goes on the last line, and more get a page.
    fn show_printed(&mut self, command: String, text: &str) {
        let lines: Vec<String> = text.lines().map(String::from).collect();
        match &lines[..] {
            [] => {}
            [only] => self.note(only.clone()),
            _ => self.page = Some((Overlay::Printed { command, lines }, 0)),
        }
    }

    fn complain(&mut self, problem: String) {
        self.message = Some(Message::Problem(problem));
    }

    /// A problem is not pushed aside before it has been seen.
    fn note(&mut self, note: String) {
        if !matches!(self.message, Some(Message::Problem(_))) {
            self.message = Some(Message::Note(note, Instant::now() + NOTE_TIME));
        }
    }

    fn follow(&mut self, status: Box<Status>) {
        let before = self.status.take();
        if before.as_ref().is_some_and(|before| before.files_version != status.files_version) {
            self.tasks.extend([Task::LoadLibrary, Task::ListPlaylists]);
            self.queue.mark_stale();
        }
        if before.is_some_and(|before| before.voices != status.voices) {
            self.handle(News::VoicesChanged);
        }
        self.queue.follow(&status);
        self.library.current.clone_from(&status.track);
        self.files.current.clone_from(&status.track);
        if self.tab == Tab::NowPlaying {
            self.now.follow(&status, &mut self.tasks);
        }
        self.status = Some(status);
    }

    /// Files can change with no word from the player, so a view looks again whenever it is shown.
    fn reload(&mut self) {
        match self.tab {
            Tab::Queue => self.queue.mark_stale(),
            Tab::Library => self.tasks.push(Task::LoadLibrary),
            Tab::Files => self.tasks.push(Task::ListFolder(self.files.folder.clone())),
            Tab::Playlists => self.tasks.push(Task::ListPlaylists),
            Tab::Sounds => self.tasks.extend([Task::ListSounds, Task::ListVoices]),
            Tab::NowPlaying => self.now.reload(self.status.as_deref(), &mut self.tasks),
        }
    }

    /// Call this before drawing.
    pub fn settle(&mut self) {
        self.in_view(|_, _| ());
    }

    /// Takes what drawing found out, and asks for what it lacked.
    pub fn adopt(&mut self, layout: Layout) {
        self.sounds.across = layout.pads;
        let track = self.status.as_ref().and_then(|status| status.track.as_ref());
        match (track.map(CoverSubject::of).filter(|_| self.has_colour), layout.frame) {
            (None, _) => {
                self.cover = None;
                self.wanted_cover = None;
            }
            (Some(subject), Some(frame)) if self.wanted_cover != Some((subject.clone(), frame)) => {
                self.wanted_cover = Some((subject.clone(), frame));
                self.tasks.push(Task::Cover(subject, frame));
            }
            _ => {}
        }
        self.layout = layout;
    }

    pub fn take_tasks(&mut self) -> Vec<Task> {
        self.unanswered += self.tasks.iter().filter(|task| task.is_answered()).count();
        // Rows that were read before an edit would undo it on the screen.
        if self.unanswered == 0 && self.status.is_some() && self.tab == Tab::Queue {
            self.queue.fetch(self.layout.page.max(1), &mut self.tasks);
        }
        if self.tab == Tab::Playlists {
            self.playlists.fetch(self.unanswered == 0, &mut self.tasks);
        }
        std::mem::take(&mut self.tasks)
    }

    pub fn next_tick(&self) -> Option<Instant> {
        let note = if let Some(Message::Note(_, until)) = self.message { Some(until) } else { None };
        note.into_iter().chain(self.voices_due).min()
    }
}
