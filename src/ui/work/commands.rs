//! The tasks that go to the player, and those of the library.

use std::ffi::OsString;
use std::io;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::Worker;
use crate::base::text::counted;
use crate::base::{Failure, Outcome, lock, spawn};
use crate::command::{Answer, Command, Library, Reply, VoiceListing};
use crate::ipc::Request;
use crate::keys::TypedCommand;
use crate::library::{self, Index, Listener, Progress, StatsReader, Update};
use crate::playlist::{stored, stored_folder};
use crate::source::music_folders;
use crate::ui::catalogue::{Catalogue, Mode};
use crate::ui::messages::{CommandLine, LoadedLibrary, News, Rows, Window};

/// Puts an answer into the words that the shell would show.
pub type Printer = fn(&mut Vec<u8>, &Command, Answer) -> io::Result<()>;

const PROGRESS_FRAME: Duration = Duration::from_millis(100);

impl Worker {
    /// Returns the answer if all went well.
    fn ask(&self, words: Vec<OsString>, sources: Vec<OsString>) -> Option<Answer> {
        let Reply { answer, problems } = self.link.command(&Request { words, sources, attach: false });
        if let Answer::Added { added: added @ 1.., .. } = answer {
            self.tell(News::Note(format!("Queued {}", counted(added, "track"))));
        }
        answer.remark().into_iter().for_each(|remark| self.tell(News::Note(remark)));
        let Some(first) = problems.first() else { return Some(answer) };
        let more =
            Some(problems.len() - 1).filter(|&more| more > 0).map(|more| format!(" (and {more} more)"));
        self.tell(News::Problem(format!("{first}{}", more.unwrap_or_default())));
        None
    }

    pub(super) fn send(&self, order: CommandLine) {
        self.ask(order.words, order.sources);
        self.tell(News::Answered);
    }

    pub(super) fn run_typed(&self, line: String) -> Outcome {
        let typed = TypedCommand::parse(&line)?;
        let takes_long = typed.takes_long();
        let TypedCommand { words, command } = typed;
        let worker = self.clone();
        let run = move || {
            if let Command::Library(Library::Add { .. } | Library::Scan) = command {
                worker.tell(News::Note("Scanning…".into()));
            }
            let mut text = Vec::new();
            let _ = worker.ask(words, Vec::new()).map(|answer| (worker.printer)(&mut text, &command, answer));
            worker.tell(News::Printed { command: line, text: String::from_utf8_lossy(&text).into() });
        };
        match takes_long {
            true => drop(spawn("typed", run)?),
            false => run(),
        }
        Ok(())
    }

    pub(super) fn save(&self, name: &str) -> Outcome {
        let (path, folder) = (stored::path_of(name)?, stored_folder()?);
        std::fs::create_dir_all(&folder).map_err(|error| Failure::io(folder.display(), &error))?;
        if self.ask(vec!["save".into(), path.into()], Vec::new()).is_some() {
            self.tell(News::Note(format!("Saved the queue as {name}")));
        }
        Ok(())
    }

    pub(super) fn rows(&self, window: Window, waits_for_tags: bool) -> Option<Rows> {
        let rows = format!("--rows={}-{}", window.rows.start + 1, window.rows.end);
        let search = (!window.search.is_empty()).then(|| format!("--search={}", window.search));
        let words = [Some("queue"), Some(&rows), search.as_deref(), waits_for_tags.then_some("--all-tags")];
        match self.link.question(&Vec::from_iter(words.into_iter().flatten()))? {
            Answer::Queue { queue: tracks, total, unread, .. } => {
                Some(Rows { window, tracks, total, unread })
            }
            _ => None,
        }
    }

    pub(super) fn voices(&self) -> Vec<VoiceListing> {
        match self.link.question(&["fx", "list"]) {
            Some(Answer::Effects { voices, .. }) => voices,
            _ => Vec::new(),
        }
    }

    /// An index that has been lost is made again, but the first scan waits for the user's word.
    pub(super) fn load_library(&self) {
        let (index, is_whole) = library::as_it_is();
        let has_folders = is_whole || self.report(music_folders::are_chosen()) == Some(true);
        let offer = music_folders::usual().filter(|folder| !has_folders && folder.is_dir());
        self.tell(News::Library(LoadedLibrary { index, offer }));
        if has_folders && !is_whole {
            self.scanning(library::ready);
        }
    }

    pub(super) fn make_catalogue(&self, mode: Mode) {
        let (index, _) = library::as_it_is();
        let stats = StatsReader::default();
        self.tell(News::Catalogue(Box::new(Catalogue::new(index, mode, &stats))));
        self.report(stats.check());
    }

    pub(super) fn scan(&self) {
        if let Some(count) =
            self.scanning(|listener| library::update(Update::Scan { distrusted: None }, listener))
        {
            self.tell(News::Note(format!("The library has {}", counted(count, "track"))));
            self.link.question(&["library", "changed"]);
        }
    }

    /// Returns how many tracks there are.
    fn scanning(&self, scan: impl FnOnce(Listener) -> Outcome<std::sync::Arc<Index>>) -> Option<usize> {
        let last_told = Mutex::new(Instant::now());
        let now_and_then = |text: String| {
            let mut last = lock(&last_told);
            if last.elapsed() > PROGRESS_FRAME {
                *last = Instant::now();
                self.tell(News::Scanning(Some(text)));
            }
        };
        self.tell(News::Scanning(Some("Looking for music".into())));
        let index = self.report(scan(&|progress| match progress {
            Progress::Waiting => self.tell(News::Scanning(Some("Waiting for another scan".into()))),
            Progress::Found(count) => now_and_then(format!("Looking for music: {count} files")),
            Progress::Read { done, total } => now_and_then(format!("Reading tags: {done} of {total}")),
            Progress::Note(_) => {}
            Progress::Problem(problem) => self.tell(News::Problem(problem.message)),
        }));
        index
            .iter()
            .for_each(|index| self.tell(News::Library(LoadedLibrary { index: index.clone(), offer: None })));
        self.tell(News::Scanning(None));
        index.map(|index| index.len() as usize)
    }
}
