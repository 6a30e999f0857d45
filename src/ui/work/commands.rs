//! The tasks that go to the player, and those of the library.

use std::io;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::TaskContext;
use crate::base::text::counted;
use crate::base::{Failure, Outcome, lock, spawn};
use crate::command::{Answer, Command, LibraryCommand, Reply, VoiceListing};
use crate::ipc::Request;
use crate::keys::TypedCommand;
use crate::library::{self, Index, OnProgress, ScanProgress, StatsReader, Update};
use crate::source::music_folders;
use crate::ui::catalogue::{Catalogue, Mode};
use crate::ui::messages::{CommandLine, LoadedLibrary, News};

/// Puts an answer into the words that the shell would show.
pub type PrintAnswer = fn(&mut Vec<u8>, &Command, Answer) -> io::Result<()>;

const PROGRESS_FRAME: Duration = Duration::from_millis(100);

impl TaskContext {
    /// Returns the answer if all went well.
    pub(super) fn ask(&self, mut line: CommandLine) -> Option<Answer> {
        // What is undone may be out of sight, so the screen always says it.
        if line.words == ["undo"] {
            line.words.push("--verbose".into());
        }
        let request = Request { words: line.words, sources: line.sources, attach: false };
        let Reply { answer, problems } = self.link.command(&request);
        if let Answer::Added { added: added @ 1.., .. } = answer {
            self.tell(News::Note(format!("Queued {}", counted(added, "track"))));
        }
        if problems.is_empty()
            && let Some(note) = line.note
        {
            self.tell(News::Note(note));
        }
        if let Some(remark) = answer.remark() {
            self.tell(News::Note(remark));
        }
        self.tell_problems(&problems);
        if problems.is_empty() { Some(answer) } else { None }
    }

    pub(super) fn tell_problems(&self, problems: &[Failure]) {
        match problems {
            [] => {}
            [only] => self.tell(News::Problem(only.to_string())),
            [first, rest @ ..] => self.tell(News::Problem(format!("{first} (and {} more)", rest.len()))),
        }
    }

    pub(super) fn send(&self, line: CommandLine) {
        self.ask(line);
    }

    pub(super) fn run_typed(&self, line: String) -> Outcome {
        let typed = TypedCommand::parse(&line)?;
        let takes_long = typed.takes_long();
        let TypedCommand { words, command } = typed;
        let worker = self.clone();
        let run = move || {
            if let Command::Library(LibraryCommand::Add { .. } | LibraryCommand::Scan) = command {
                worker.tell(News::Note("Scanning…".into()));
            }
            let mut text = Vec::new();
            if let Some(answer) = worker.ask(CommandLine { words, ..CommandLine::default() }) {
                let _ = (worker.printer)(&mut text, &command, answer);
            }
            worker.tell(News::Printed { command: line, text: String::from_utf8_lossy(&text).into() });
        };
        if takes_long {
            spawn("typed", run)?;
        } else {
            run();
        }
        Ok(())
    }

    pub(super) fn save(&self, name: &str) {
        let line = CommandLine::of(&["save", &format!("--playlist={name}")]);
        self.send(line.noting(format!("Saved the queue as {name}")));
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
    fn scanning(&self, scan: impl FnOnce(OnProgress) -> Outcome<std::sync::Arc<Index>>) -> Option<usize> {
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
            ScanProgress::Waiting => self.tell(News::Scanning(Some("Waiting for another scan".into()))),
            ScanProgress::Found(count) => now_and_then(format!("Looking for music: {count} files")),
            ScanProgress::Read { done, total } => now_and_then(format!("Reading tags: {done} of {total}")),
            ScanProgress::Note(_) => {}
            ScanProgress::Problem(problem) => self.tell(News::Problem(problem.message)),
        }));
        if let Some(index) = &index {
            self.tell(News::Library(LoadedLibrary { index: index.clone(), offer: None }));
        }
        self.tell(News::Scanning(None));
        index.map(|index| index.len() as usize)
    }
}
