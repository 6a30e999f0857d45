//! The threads that carry out tasks. Commands keep their order. Of the questions of one kind only the
//! latest matters, and each kind has a thread, so a slow disk holds up nothing else.

mod commands;
mod folder;
mod listings;
mod now;
mod offers;
mod playlists;
mod queue;
mod ratings;

pub use commands::PrintAnswer;

use std::cell::RefCell;
use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};

use super::cover::Painter;
use super::link::ShownPlayer;
use super::messages::{News, Task};
use crate::base::{Outcome, spawn};

/// How long leaving waits for the last commands to reach the player.
const LAST_COMMANDS: Duration = Duration::from_secs(1);

/// What every task needs.
#[derive(Clone)]
struct TaskContext {
    link: ShownPlayer,
    printer: PrintAnswer,
    news: Sender<News>,
}

pub struct Workers {
    worker: TaskContext,
    commands: Sender<Task>,
    /// Disconnects once `commands` has, and all of them are done.
    drained: Receiver<()>,
    lanes: RefCell<HashMap<Discriminant<Task>, Sender<Task>>>,
}

impl Workers {
    pub fn start(link: ShownPlayer, printer: PrintAnswer, news: Sender<News>) -> Outcome<Self> {
        let (commands, inbox) = crossbeam_channel::unbounded();
        let (is_busy, drained) = crossbeam_channel::bounded(0);
        let worker = TaskContext { link, printer, news };
        let its_worker = worker.clone();
        spawn("commands", move || {
            for task in inbox {
                its_worker.carry_out(task, &mut Painter::default());
            }
            drop(is_busy);
        })?;
        Ok(Self { worker, commands, drained, lanes: RefCell::default() })
    }

    pub fn take(&self, task: Task) {
        if task.is_command() {
            let _ = self.commands.send(task);
            return;
        }
        let open_lane = || {
            let (lane, inbox) = crossbeam_channel::unbounded();
            let worker = self.worker.clone();
            let run = move || {
                let mut painter = Painter::default();
                for first in &inbox {
                    worker.carry_out(inbox.try_iter().last().unwrap_or(first), &mut painter);
                }
            };
            self.worker.report(spawn("lookup", run));
            lane
        };
        let _ = self.lanes.borrow_mut().entry(discriminant(&task)).or_insert_with(open_lane).send(task);
    }

    pub fn finish(self) {
        drop(self.commands);
        let _ = self.drained.recv_timeout(LAST_COMMANDS);
    }
}

impl TaskContext {
    fn tell(&self, news: News) {
        let _ = self.news.send(news);
    }

    fn report<T>(&self, outcome: Outcome<T>) -> Option<T> {
        outcome.map_err(|failure| self.tell(News::Problem(failure.message))).ok()
    }

    fn carry_out(&self, task: Task, painter: &mut Painter) {
        let is_answered = task.is_answered();
        match task {
            Task::Send(line) => self.send(line),
            Task::RemoveMatches(search) => self.remove_matches(&search),
            Task::OnRows(rows, job) => _ = self.report(self.act_on_rows(rows, job)),
            Task::Rate(rating) => _ = self.report(self.rate(rating)),
            Task::Type(line) => _ = self.report(self.run_typed(line)),
            Task::Save(name) => self.save(&name),
            Task::Rows(window) => self.fetch_rows(window),
            Task::ReadTags(window) => self.read_tags(window),
            Task::AddUpTime => self.add_up_time(),
            Task::ListVoices => self.tell(News::Voices(self.voices())),
            Task::LoadLibrary => self.load_library(),
            Task::MakeCatalogue(mode) => self.make_catalogue(mode),
            Task::Scan => self.scan(),
            Task::ListFolder(folder) => {
                let items = self.report(folder::rows(&folder)).unwrap_or_default();
                self.tell(News::Folder(folder, items));
            }
            Task::ListPlaylists => self.tell(News::Playlists(listings::playlists())),
            Task::ReadPlaylist { playlist, serial } => {
                let rows = self.report(playlists::rows(&playlist)).unwrap_or_default();
                self.tell(News::Playlist { serial, rows });
            }
            Task::Complete(line) => {
                let words = offers::offers(&line);
                self.tell(News::Offers(line, words));
            }
            Task::ListSounds => self.tell(News::Sounds(listings::sounds())),
            Task::ReadTrackTexts => self.tell(News::TrackTexts(self.track_texts())),
            Task::ListCues => self.tell(News::Cues(self.cues())),
            Task::Cover(subject, frame) => self.paint_cover(painter, &subject, frame),
            Task::Repaint | Task::Suspend | Task::Leave(_) => {}
        }
        if is_answered {
            self.tell(News::Answered);
        }
    }
}
