//! The keys that ask something before they act: for stars, for a playlist's name, or for a yes.

use ratatui_crossterm::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{App, Prompt, PromptKind};
use crate::base::text::counted;
use crate::playlist::stored;
use crate::ui::cursor::Step;
use crate::ui::messages::{CommandLine, ListRow, Picked, RatingChange, RowsJob, Task};
use crate::ui::views::List;

pub enum Question {
    Stars(Picked),
    /// Whether to give a rating that would change this many others.
    Overwrite(RatingChange, usize),
    /// Which playlist the tracks go to.
    Playlist {
        tracks: Picked,
        typed: Prompt,
        choices: Box<List>,
    },
    NewName {
        playlist: String,
        typed: Prompt,
    },
    Delete(Vec<String>),
}

impl Question {
    pub fn text(&self) -> String {
        match self {
            Self::Stars(tracks) => format!("Stars (1-5, or 0 for none) for {}", tracks.name()),
            Self::Overwrite(rating, count) => {
                let verb = if rating.stars == 0 { "Remove" } else { "Replace" };
                format!("{verb} {count} ratings? This cannot be undone. (y/n)")
            }
            Self::Playlist { .. } => "Add to the playlist: ".into(),
            Self::NewName { .. } => "Rename the playlist to: ".into(),
            Self::Delete(names) => match &names[..] {
                [only] => format!("Delete the playlist {only}? (y/n)"),
                _ => format!("Delete {}? (y/n)", counted(names.len(), "playlist")),
            },
        }
    }

    pub fn typed(&self) -> Option<&Prompt> {
        match self {
            Self::Playlist { typed, .. } | Self::NewName { typed, .. } => Some(typed),
            Self::Stars(_) | Self::Overwrite(..) | Self::Delete(_) => None,
        }
    }
}

impl App {
    pub(super) fn rate(&mut self) {
        if let Some(tracks) = self.picked("there is no track here to rate") {
            self.question = Some(Question::Stars(tracks));
        }
    }

    /// The user may have begun to type something else meanwhile, which must not be taken for the answer.
    pub(super) fn ask_before_overwriting(&mut self, rating: RatingChange, count: usize) {
        if self.question.is_some() || self.prompt.is_some() {
            return self.complain(format!("not rated, because it would change {count} ratings"));
        }
        self.question = Some(Question::Overwrite(rating, count));
    }

    pub(super) fn add_to_playlist(&mut self) {
        if let Some(tracks) = self.picked("there is no track here to add to a playlist") {
            let typed = Prompt::new(PromptKind::Save);
            self.question = Some(Question::Playlist { tracks, typed, choices: Box::default() });
            self.list_choices();
            self.tasks.push(Task::ListPlaylists);
        }
    }

    fn picked(&mut self, refusal: &str) -> Option<Picked> {
        self.page = None;
        let picked = self.in_view(|view, _| view.picked());
        if picked.is_none() {
            self.note(refusal.into());
        }
        picked
    }

    /// Returns whether there is a playlist to rename.
    pub(super) fn ask_for_new_name(&mut self) -> bool {
        let Some(chosen) = self.playlists.names.chosen() else { return false };
        let mut typed = Prompt::new(PromptKind::Save);
        typed.insert(&chosen.name);
        self.question = Some(Question::NewName { playlist: chosen.name.clone(), typed });
        true
    }

    /// Returns whether the cursor is on a playlist's name.
    pub(super) fn ask_before_deleting(&mut self) -> bool {
        let names = self.playlists.picked_names();
        if names.is_empty() {
            return false;
        }
        self.question = Some(Question::Delete(names));
        true
    }

    /// What was typed comes first, so that Enter means exactly that name. The names that hold it follow.
    pub(super) fn list_choices(&mut self) {
        let Some(Question::Playlist { typed, choices, .. }) = &mut self.question else { return };
        let text = typed.text();
        let name = text.trim();
        let mut rows = Vec::new();
        if !name.is_empty() {
            let detail = if self.playlists.has(name) { "" } else { "new" };
            rows.push(ListRow { name: name.into(), detail: detail.into(), ..ListRow::default() });
        }
        rows.extend(self.playlists.names.all().iter().filter(|row| row.name != name).cloned());
        choices.fill(rows);
        if choices.search != name || choices.search.is_empty() && choices.cursor.at == 0 {
            choices.narrow(name);
            if name.is_empty() {
                choices.choose(|row| row.name == self.last_playlist);
            }
        }
    }

    pub(super) fn edit_answer(&mut self, edit: impl FnOnce(&mut Prompt)) {
        if let Some(Question::Playlist { typed, .. } | Question::NewName { typed, .. }) = &mut self.question {
            edit(typed);
            self.list_choices();
        }
    }

    /// Returns whether a question was open, and so took the key.
    pub(super) fn answer_question(&mut self, key: KeyEvent) -> bool {
        let Some(mut question) = self.question.take() else { return false };
        let is_interrupt = key.code == KeyCode::Char('c') && key.modifiers.contains(KeyModifiers::CONTROL);
        if is_interrupt || key.code == KeyCode::Esc {
            return true;
        }
        if let Question::Playlist { choices, .. } = &mut question
            && let Some(rows) = rows_moved_by(key.code, self.layout.page)
        {
            choices.step(Step::By(rows));
            self.question = Some(question);
            return true;
        }
        match (question, key.code) {
            (Question::Stars(tracks), KeyCode::Char(digit @ '0'..='5')) => {
                self.tasks.push(Task::Rate(RatingChange {
                    tracks,
                    stars: digit as u8 - b'0',
                    is_confirmed: false,
                }));
                self.in_view(|view, _| view.unmark());
            }
            (Question::Stars(_), _) => self.note("not rated: a rating is a digit from 0 to 5".into()),
            (Question::Overwrite(rating, _), KeyCode::Char('y' | 'Y')) => {
                self.tasks.push(Task::Rate(RatingChange { is_confirmed: true, ..rating }));
            }
            (Question::Overwrite(..), _) => self.note("No rating was changed".into()),
            (Question::Delete(names), KeyCode::Char('y' | 'Y')) => self.delete_playlists(names),
            (Question::Delete(_), _) => self.note("Nothing was deleted".into()),
            (Question::Playlist { tracks, choices, .. }, KeyCode::Enter) => match choices.chosen() {
                Some(row) => self.add_to(tracks, row.name.clone()),
                None => self.note("not added: the playlist needs a name".into()),
            },
            (Question::NewName { playlist, typed }, KeyCode::Enter) => {
                self.rename_playlist(&playlist, typed.text().trim());
            }
            (question, _) => {
                self.question = Some(question);
                self.edit_answer(|typed| typed.edit(key));
            }
        }
        true
    }

    fn add_to(&mut self, tracks: Picked, playlist: String) {
        if let Err(failure) = stored::check_name(&playlist) {
            return self.complain(failure.message);
        }
        let note = format!("Added {} to {playlist}", tracks.name());
        self.tasks.push(match tracks {
            Picked::Sources(sources) => {
                let line = CommandLine::of(&["playlists", "add", "--", &playlist]);
                Task::Send(CommandLine { sources, ..line.noting(note) })
            }
            Picked::Queued { places, .. } => {
                let flag = format!("--queued={places}");
                Task::Send(CommandLine::of(&["playlists", "add", &flag, "--", &playlist]).noting(note))
            }
            Picked::Rows(rows) => Task::OnRows(rows, RowsJob::CopyTo { playlist: playlist.clone(), note }),
        });
        self.in_view(|view, _| view.unmark());
        self.last_playlist = playlist;
    }

    fn rename_playlist(&mut self, old: &str, new: &str) {
        if new == old {
            return self.note("The playlist keeps its name".into());
        }
        let line = CommandLine::of(&["playlists", "rename", "--", old, new]);
        self.tasks.push(Task::Send(line.noting(format!("Renamed {old} to {new}"))));
        if !self.playlists.has(new) {
            self.playlists.await_name(new.into());
        }
    }

    fn delete_playlists(&mut self, names: Vec<String>) {
        for name in names {
            let line = CommandLine::of(&["playlists", "delete", "--", &name]);
            self.tasks.push(Task::Send(line.noting(format!("Deleted the playlist {name}"))));
        }
        self.playlists.names.marks.clear();
    }
}

fn rows_moved_by(key: KeyCode, page: usize) -> Option<isize> {
    match key {
        KeyCode::Down | KeyCode::Tab => Some(1),
        KeyCode::Up | KeyCode::BackTab => Some(-1),
        KeyCode::PageDown => Some(page as isize),
        KeyCode::PageUp => Some(-(page as isize)),
        _ => None,
    }
}
