//! Now playing: the current track's lyrics and chapters, and a script's cues.

use std::cell::Cell;

use super::{View, not_here};
use crate::base::collate::folded;
use crate::base::{Failure, Outcome};
use crate::command::{CueListing, State, Status};
use crate::keys::Binding;
use crate::track::{ChapterListing, LyricLine, file_name};
use crate::ui::cursor::{Cursor, Step};
use crate::ui::keys::{Action, Hints, QueueAt};
use crate::ui::messages::{CommandLine, Picked, Task, TrackTexts, places};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum PaneKind {
    #[default]
    Lyrics,
    Chapters,
    Cues,
}

impl PaneKind {
    pub const ALL: [Self; 3] = [Self::Lyrics, Self::Chapters, Self::Cues];
}

/// A line of the lyrics, a chapter or a cue.
#[derive(PartialEq)]
pub struct PaneRow {
    pub text: String,
    /// Where it starts in the track, in seconds.
    pub time: Option<f64>,
    /// The line of the script that a cue stands on.
    pub origin: Option<String>,
}

/// The rows of one part. Its cursor goes with the current row until the user moves it.
#[derive(Default)]
pub struct Pane {
    rows: Vec<PaneRow>,
    /// The places of the rows that match the search.
    shown: Vec<usize>,
    /// The place of the line that is being sung, the chapter that is playing, or the cue that stands by.
    pub current: Option<usize>,
    pub cursor: Cursor,
    pub is_moved: bool,
}

impl Pane {
    pub fn len(&self) -> usize {
        self.shown.len()
    }

    /// A row that is shown, with its place among all.
    pub fn get(&self, row: usize) -> Option<(usize, &PaneRow)> {
        self.shown.get(row).map(|&place| (place, &self.rows[place]))
    }

    pub fn current_row(&self) -> Option<&PaneRow> {
        self.rows.get(self.current?)
    }

    pub fn has_times(&self) -> bool {
        self.rows.first().is_some_and(|row| row.time.is_some())
    }

    fn fill(&mut self, rows: Vec<PaneRow>, search: &str) {
        if rows != self.rows {
            *self = Self { rows, current: self.current, ..Self::default() };
            self.narrow(search);
        }
    }

    fn narrow(&mut self, search: &str) {
        let search = folded(search);
        let matches = |&place: &usize| {
            search.split_whitespace().all(|word| folded(&self.rows[place].text).contains(word))
        };
        self.shown = (0..self.rows.len()).filter(matches).collect();
        self.cursor.at = 0;
        // Enter goes to the first match, so that has to show as chosen.
        self.is_moved = !search.is_empty();
        self.follow(self.current);
    }

    fn follow(&mut self, current: Option<usize>) {
        self.current = current;
        if self.is_moved {
            return;
        }
        if let Some(current) = current {
            let row = self.shown.partition_point(|&place| place < current);
            self.cursor.step(Step::To(row), self.shown.len());
        } else if self.has_times() {
            self.cursor.at = 0;
        }
    }

    fn step(&mut self, step: Step) {
        self.cursor.step(step, self.shown.len());
        self.is_moved = true;
    }

    fn rejoin(&mut self) {
        self.is_moved = false;
        self.follow(self.current);
    }
}

/// What tells that the lyrics and chapters may be others. A track's format is known once it is open.
#[derive(PartialEq)]
struct Loaded {
    id: Option<u64>,
    name: String,
    duration: Option<f64>,
    has_format: bool,
    has_chapter: bool,
    is_stopped: bool,
}

impl Loaded {
    fn of(status: &Status) -> Option<Self> {
        let track = status.track.as_ref()?;
        Some(Self {
            id: track.id,
            name: track.title_or_file_name().into(),
            duration: track.duration,
            has_format: track.codec.is_some(),
            has_chapter: status.chapter.is_some(),
            is_stopped: status.state == State::Stopped,
        })
    }
}

#[derive(Default)]
pub struct NowPlayingView {
    panes: [Pane; 3],
    /// Why the lyrics could not be read.
    pub fault: Option<String>,
    /// Whether the player has answered since the view was shown.
    pub is_ready: bool,
    /// How far plain lyrics can be scrolled. Only drawing knows that.
    pub last_top: Cell<usize>,
    /// The part that the user last chose.
    chosen: Option<PaneKind>,
    loaded: Option<Loaded>,
    search: String,
}

impl NowPlayingView {
    pub fn pane(&self, part: PaneKind) -> &Pane {
        &self.panes[part as usize]
    }

    /// The parts that have rows.
    pub fn parts(&self) -> Vec<PaneKind> {
        PaneKind::ALL.into_iter().filter(|&part| !self.pane(part).rows.is_empty()).collect()
    }

    /// Until the user chooses, cues go before chapters, and those before lyrics.
    pub fn focused(&self) -> Option<PaneKind> {
        let parts = self.parts();
        self.chosen.filter(|part| parts.contains(part)).or(parts.last().copied())
    }

    /// Asks for everything anew. Call it when the view is shown.
    pub fn reload(&mut self, status: Option<&Status>, tasks: &mut Vec<Task>) {
        let loaded = status.and_then(Loaded::of);
        self.is_ready &= loaded == self.loaded;
        self.loaded = loaded;
        if let Some(status) = status {
            self.mark_current(status);
        }
        tasks.extend([Task::ReadTrackTexts, Task::ListCues]);
    }

    /// Call it with each status while the view is shown.
    pub fn follow(&mut self, status: &Status, tasks: &mut Vec<Task>) {
        self.mark_current(status);
        let loaded = Loaded::of(status);
        let own_line = self.pane(PaneKind::Lyrics).current_row().map(|row| &row.text);
        // The file of lyrics may have been edited.
        let has_other_lyrics = self.is_ready && status.lyric.is_some() && status.lyric.as_ref() != own_line;
        if loaded != self.loaded || has_other_lyrics {
            self.loaded = loaded;
            tasks.push(Task::ReadTrackTexts);
        }
        if status.waiting_for.is_some() || !self.pane(PaneKind::Cues).rows.is_empty() {
            tasks.push(Task::ListCues);
        }
    }

    fn mark_current(&mut self, status: &Status) {
        let chapter = status.chapter.as_ref().map(|chapter| chapter.index);
        for (part, index) in [(PaneKind::Lyrics, status.lyric_index), (PaneKind::Chapters, chapter)] {
            self.panes[part as usize].follow(index.and_then(|index| index.checked_sub(1)));
        }
    }

    pub fn take_texts(&mut self, texts: TrackTexts) {
        let line = |line: LyricLine| PaneRow { text: line.text, time: line.time, origin: None };
        let chapter = |(number, chapter): (usize, ChapterListing)| PaneRow {
            text: chapter.title.unwrap_or_else(|| format!("Chapter {number}")),
            time: Some(chapter.start),
            origin: None,
        };
        self.panes[PaneKind::Lyrics as usize]
            .fill(texts.lyrics.into_iter().map(line).collect(), &self.search);
        self.panes[PaneKind::Chapters as usize]
            .fill((1..).zip(texts.chapters).map(chapter).collect(), &self.search);
        // With no track, the player's complaint is only that.
        self.fault = texts.fault.filter(|_| self.loaded.is_some());
        self.is_ready = true;
    }

    pub fn take_cues(&mut self, cues: Vec<CueListing>) {
        let standby = cues.iter().position(|cue| cue.standby);
        let row = |cue: CueListing| PaneRow {
            text: cue.label.unwrap_or_default(),
            time: None,
            origin: Some(format!("{}:{}", file_name(&cue.file), cue.line)),
        };
        let pane = &mut self.panes[PaneKind::Cues as usize];
        pane.fill(cues.into_iter().map(row).collect(), &self.search);
        pane.follow(standby);
    }

    fn step(&mut self, part: PaneKind, step: Step) {
        let pane = &mut self.panes[part as usize];
        pane.step(step);
        if part == PaneKind::Lyrics && !pane.has_times() {
            pane.cursor.at = pane.cursor.at.min(self.last_top.get());
        }
    }

    fn play_chosen(&mut self, part: PaneKind, tasks: &mut Vec<Task>) -> Outcome {
        let pane = &mut self.panes[part as usize];
        let (place, row) = pane.get(pane.cursor.at).ok_or(Failure::new("nothing matches"))?;
        let command = match (part, row.time) {
            (PaneKind::Lyrics, Some(time)) => CommandLine::of(&["seek", &format!("{time:.3}")]),
            (PaneKind::Lyrics, None) => return Err(Failure::new("these lyrics have no times to go to")),
            (PaneKind::Chapters, _) => CommandLine::of(&["jump", &(place + 1).to_string(), "--chapter"]),
            // With no cue standing by, a second press must not fire the last one again.
            (PaneKind::Cues, _) if pane.current == Some(place) || !pane.is_moved => CommandLine::of(&["go"]),
            (PaneKind::Cues, _) if row.text.is_empty() => {
                return Err(Failure::new("a cue with no label can be fired only while it stands by"));
            }
            (PaneKind::Cues, _) => CommandLine::of(&["go", "--", &row.text]),
        };
        tasks.push(Task::Send(command));
        // The cursor stays here until the player says where it is.
        pane.is_moved = false;
        Ok(())
    }
}

impl View for NowPlayingView {
    fn act(&mut self, action: Action, tasks: &mut Vec<Task>) -> Outcome {
        let part = self.focused().ok_or(Failure::new("there are no lyrics, chapters or cues"))?;
        let parts = self.parts();
        match action {
            Action::Move(step) => self.step(part, step),
            Action::Left | Action::Right if parts.len() > 1 => {
                let at = parts.iter().position(|&other| other == part).unwrap_or(0);
                let by = if action == Action::Right { 1 } else { parts.len() - 1 };
                self.chosen = Some(parts[(at + by) % parts.len()]);
            }
            Action::Play(QueueAt::Now) => return self.play_chosen(part, tasks),
            Action::Play(_) => return Err(Failure::new("lines, chapters and cues cannot be queued")),
            Action::ShowCurrent => {
                for pane in &mut self.panes {
                    pane.rejoin();
                }
            }
            _ => return Err(not_here(action)),
        }
        Ok(())
    }

    fn picked(&self) -> Option<Picked> {
        let loaded = self.loaded.as_ref()?;
        Some(Picked::Queued { places: places(&[loaded.id?]), name: loaded.name.clone() })
    }

    /// A row that the cursor reached by itself still takes two clicks, so that one cannot fire a cue.
    fn point(&mut self, column: usize, row: usize, _: &mut Vec<Task>) -> bool {
        self.focus(column);
        let Some(pane) = self.panes.get_mut(column) else { return false };
        if column == PaneKind::Lyrics as usize && !pane.has_times() {
            return false;
        }
        let was_chosen = pane.is_moved && pane.cursor.at == row;
        pane.step(Step::To(row));
        was_chosen
    }

    fn focus(&mut self, column: usize) {
        self.chosen = PaneKind::ALL.get(column).copied();
    }

    fn search(&self) -> &str {
        &self.search
    }

    fn narrow(&mut self, search: &str, _: &mut Vec<Task>) {
        self.search = search.into();
        for pane in &mut self.panes {
            pane.narrow(search);
        }
    }

    fn hints(&self) -> Hints {
        match self.focused() {
            Some(PaneKind::Cues) => &[
                (&[Binding::Play], "go"),
                (&[Binding::ShowCurrent], "the standby"),
                (&[Binding::Find], "find"),
                (&[Binding::Prompt], "command"),
            ],
            Some(part) if self.pane(part).has_times() => &[
                (&[Binding::Play], "play from here"),
                (&[Binding::ShowCurrent], "follow"),
                (&[Binding::Find], "find"),
                (&[Binding::Command("toggle")], "pause"),
            ],
            Some(_) => &[
                (&[Binding::Up, Binding::Down], "scroll"),
                (&[Binding::Find], "find"),
                (&[Binding::Command("toggle")], "pause"),
                (&[Binding::Command("next")], "next"),
            ],
            None => &[
                (&[Binding::Command("toggle")], "pause"),
                (&[Binding::Command("next")], "next"),
                (&[Binding::Command("prev")], "previous"),
                (&[Binding::Prompt], "command"),
            ],
        }
    }
}
