//! The line that is typed at the bottom: a search, a command or a playlist's name.

use ratatui_crossterm::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use unicode_segmentation::UnicodeSegmentation;

use super::{App, Offers};
use crate::base::Exit;
use crate::ui::keys::{self, Key};
use crate::ui::messages::Task;

/// Far more than anyone types, and little enough to draw and search by at once.
const MAX_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PromptKind {
    Narrow,
    Command,
    Save,
    /// The playlist exists, and only `y` replaces it.
    Replace,
}

pub struct Prompt {
    pub purpose: PromptKind,
    /// On either side of the caret.
    pub before: String,
    pub after: String,
    /// What Tab has found, until the next edit.
    pub offers: Option<Offers>,
    /// How many commands back the arrows have gone.
    recalled: usize,
}

impl Prompt {
    pub fn new(purpose: PromptKind) -> Self {
        Self { purpose, before: String::new(), after: String::new(), offers: None, recalled: 0 }
    }

    pub(super) fn text(&self) -> String {
        [&*self.before, &*self.after].concat()
    }

    pub fn insert(&mut self, text: &str) {
        let room = MAX_BYTES.saturating_sub(self.before.len() + self.after.len());
        let text = text.trim_end_matches(['\r', '\n']);
        self.before += &text[..text.floor_char_boundary(room)].replace(char::is_control, " ");
    }

    pub(super) fn edit(&mut self, key: KeyEvent) {
        let Self { before, after, .. } = self;
        // The caret moves by graphemes. Backspace takes one code point, so that a wrong mark can be mended.
        let previous_bytes = before.graphemes(true).next_back().map_or(0, str::len);
        let next_bytes = after.graphemes(true).next().map_or(0, str::len);
        match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => {
                before.pop();
            }
            (KeyCode::Delete, _) => after.replace_range(..next_bytes, ""),
            (KeyCode::Left, _) => after.insert_str(0, &before.split_off(before.len() - previous_bytes)),
            (KeyCode::Right, _) => before.extend(after.drain(..next_bytes)),
            (KeyCode::Home, _) | (KeyCode::Char('a'), true) => *after = std::mem::take(before) + after,
            (KeyCode::End, _) | (KeyCode::Char('e'), true) => *before += &std::mem::take(after),
            (KeyCode::Char('u'), true) => before.clear(),
            (KeyCode::Char('k'), true) => after.clear(),
            (KeyCode::Char('w'), true) => {
                before.truncate(before.trim_end().rfind(' ').map_or(0, |at| at + 1))
            }
            (KeyCode::Char(letter), false) => self.insert(letter.encode_utf8(&mut [0; 4])),
            _ => {}
        }
    }
}

impl App {
    pub(super) fn edit_prompt(&mut self, edit: impl FnOnce(&mut Prompt)) {
        if let Some(prompt) = self.prompt.as_mut().filter(|prompt| prompt.purpose != PromptKind::Replace) {
            let before = prompt.text();
            prompt.offers = None;
            edit(prompt);
            if prompt.purpose == PromptKind::Narrow && prompt.text() != before {
                self.pending_search = Some(prompt.text());
            }
        }
    }

    pub(super) fn type_key(&mut self, key: KeyEvent) {
        let Some(mut prompt) = self.prompt.take() else { return };
        let text = prompt.text().trim().to_owned();
        let is_dropped =
            key.code == KeyCode::Esc || key.code == KeyCode::Backspace && prompt.text().is_empty();
        match (prompt.purpose, key.code) {
            (PromptKind::Replace, code) => {
                if matches!(code, KeyCode::Char('y' | 'Y')) {
                    self.tasks.push(Task::Save(text));
                }
            }
            (PromptKind::Narrow, _) if is_dropped => self.pending_search = Some(String::new()),
            (_, KeyCode::Enter) if text.is_empty() => {}
            (_, _) if is_dropped => {}
            (PromptKind::Narrow, KeyCode::Enter) => {}
            (PromptKind::Command, KeyCode::Enter) if text == "q" => self.tasks.push(Task::Leave(Exit::Done)),
            (PromptKind::Command, KeyCode::Enter) => {
                self.history.retain(|earlier| *earlier != text);
                self.history.push(text.clone());
                self.tasks.push(Task::Type(text));
            }
            (PromptKind::Save, KeyCode::Enter) if self.playlists.has(&text) => {
                self.prompt = Some(Prompt { purpose: PromptKind::Replace, ..prompt })
            }
            (PromptKind::Save, KeyCode::Enter) => self.tasks.push(Task::Save(text)),
            (PromptKind::Command, KeyCode::Tab | KeyCode::BackTab) => {
                match prompt.offers.as_mut().and_then(|offers| offers.step(key.code == KeyCode::Tab)) {
                    Some(line) => prompt.before = line,
                    None => self.tasks.push(Task::Complete(prompt.before.clone())),
                }
                self.prompt = Some(prompt);
            }
            (PromptKind::Command, KeyCode::Up | KeyCode::Down) => {
                let by = if key.code == KeyCode::Up { 1 } else { -1 };
                let recalled = prompt.recalled.saturating_add_signed(by).min(self.history.len());
                let before = self.history.get(self.history.len() - recalled).cloned().unwrap_or_default();
                self.prompt = Some(Prompt { before, recalled, ..Prompt::new(PromptKind::Command) });
            }
            // The matches can be walked while one types.
            (PromptKind::Narrow, KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::PageDown) => {
                if let Some(Key::InView(action)) = keys::move_while_typing(key.code, self.layout.page) {
                    self.act_in_view(action);
                }
                self.prompt = Some(prompt);
            }
            _ => {
                prompt.recalled = 0;
                self.prompt = Some(prompt);
                self.edit_prompt(|prompt| prompt.edit(key));
            }
        }
    }
}
