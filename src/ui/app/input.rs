//! What keys and the mouse do.

use ratatui_core::layout::Position;
use ratatui_crossterm::crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, MouseButton, MouseEvent, MouseEventKind,
};

use super::{App, Message, Overlay, Prompt, PromptKind};
use crate::base::Exit;
use crate::command::KeyName;
use crate::keys::Binding;
use crate::ui::cursor::Step;
use crate::ui::keys::{self, Action, Key, QueueAt, Tab};
use crate::ui::messages::{ClickTarget, CommandLine, Task};

const WHEEL_ROWS: isize = 3;

impl App {
    pub(super) fn input(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.press(key),
            Event::Mouse(mouse) if self.prompt.is_none() && self.question.is_none() => self.click(mouse),
            // Pasted text is never taken for keys.
            Event::Paste(text) if self.question.is_some() => self.edit_answer(|typed| typed.insert(&text)),
            Event::Paste(text) => self.edit_prompt(|prompt| prompt.insert(&text)),
            Event::Resize(..) => self.tasks.push(Task::Repaint),
            _ => {}
        }
    }

    fn send(&mut self, words: &[&str]) {
        self.tasks.push(Task::Send(CommandLine::of(words)));
    }

    fn press(&mut self, event: KeyEvent) {
        self.message = None;
        let fixed = keys::fixed_meaning(event);
        if fixed == Some(Key::Suspend) {
            return self.tasks.push(Task::Suspend);
        }
        if self.answer_question(event) {
            return;
        }
        match (fixed, KeyName::of_event(event)) {
            (Some(Key::Interrupt), _) if self.prompt.is_some() => self.type_key(KeyCode::Esc.into()),
            (Some(Key::Interrupt), _) => self.tasks.push(Task::Leave(Exit::Interrupted)),
            (_, Some(key)) if self.prompt.is_none() || self.repaints_while_typing(key) => self.obey(key),
            _ if self.prompt.is_some() => self.type_key(event),
            _ => {}
        }
    }

    fn repaints_while_typing(&self, key: KeyName) -> bool {
        key.character().is_none() && self.keymap.get(key) == Some(Binding::Repaint)
    }

    fn obey(&mut self, key: KeyName) {
        match self.keymap.get(key) {
            // Here the key would seem to mean the playlist, and would change a queue that is out of sight.
            Some(Binding::Command("undo")) if self.tab == Tab::Playlists => {
                self.note("edits of a playlist cannot be undone; undo the queue's in another view".into());
            }
            Some(binding @ Binding::Command(line)) if binding.is_built_in() => {
                let words: Vec<_> = line.split(' ').collect();
                self.tasks.push(Task::Send(CommandLine::of(&words)));
            }
            // The user's own command runs as if it were typed after `:`.
            Some(Binding::Command(line)) => self.tasks.push(Task::Type(line.into())),
            other => match other.and_then(|action| keys::meaning(action, self.layout.page)) {
                Some(meaning) => self.act_on(meaning),
                None => self.note(self.keymap.why_nothing(key)),
            },
        }
    }

    fn act_on(&mut self, key: Key) {
        let offers_scan = self.tab == Tab::Queue && self.offers_scan();
        let drops_marks = self.view().search().is_empty() && self.view().marked() > 0;
        match (key, &mut self.page) {
            (Key::InView(Action::Move(step)), Some((_, top))) => {
                let wanted = match step {
                    Step::By(rows) => top.saturating_add_signed(rows),
                    Step::To(row) => row,
                };
                *top = wanted.min(self.layout.hidden_lines);
            }
            (Key::InView(_) | Key::Widen | Key::Help | Key::Leave, Some(_)) => self.page = None,
            (Key::InView(Action::Rescan), _) => self.scan(),
            (Key::InView(Action::Play(QueueAt::Now)), _) if offers_scan => self.scan(),
            (Key::InView(action), _) => self.act_in_view(action),
            (Key::Show(tab), _) => self.show(tab),
            (Key::NextTab(by), _) => {
                self.show(Tab::ALL[(self.tab as isize + by).rem_euclid(Tab::ALL.len() as isize) as usize])
            }
            (Key::Shuffle | Key::Repeat | Key::Speed(_), _) => self.cycle(key),
            (Key::Narrow, _) => self.ask(PromptKind::Narrow),
            (Key::Widen, _) if drops_marks => self.in_view(|view, _| view.unmark()),
            (Key::Widen, _) => self.pending_search = Some(String::new()),
            (Key::Command, _) => self.ask(PromptKind::Command),
            (Key::Save, _) if self.status.as_ref().is_none_or(|status| status.queue_length == 0) => {
                self.message =
                    Some(Message::Problem("the queue is empty, so there is nothing to save".into()))
            }
            (Key::Save, _) => self.ask(PromptKind::Save),
            (Key::AddToPlaylist, _) => self.add_to_playlist(),
            (Key::Rate, _) => self.rate(),
            (Key::Help, _) => self.page = Some((Overlay::Help, 0)),
            (Key::Leave, _) => self.tasks.push(Task::Leave(Exit::Done)),
            (Key::Repaint, _) => self.tasks.push(Task::Repaint),
            (Key::Suspend | Key::Interrupt, _) => {}
        }
    }

    pub(super) fn act_in_view(&mut self, action: Action) {
        self.settle();
        let is_asking = match action {
            Action::Rename if self.tab == Tab::Playlists => self.ask_for_new_name(),
            Action::Remove if self.tab == Tab::Playlists => self.ask_before_deleting(),
            _ => false,
        };
        if is_asking {
            return;
        }
        if let Err(refusal) = self.in_view(|view, tasks| view.act(action, tasks)) {
            self.note(refusal.message);
        }
    }

    /// The status is changed at once, so that a quick second press goes on from the first.
    fn cycle(&mut self, key: Key) {
        let Some(status) = &mut self.status else { return };
        let (setting, value) = match key {
            Key::Speed(steps) => {
                status.speed = status.speed.stepped(steps.into());
                ("speed", f64::from(status.speed).to_string())
            }
            Key::Shuffle => {
                status.shuffle ^= true;
                ("shuffle", if status.shuffle { "on" } else { "off" }.into())
            }
            _ => {
                status.repeat = status.repeat.next();
                ("repeat", status.repeat.name().into())
            }
        };
        self.send(&["set", setting, &value]);
    }

    fn show(&mut self, tab: Tab) {
        self.settle();
        (self.tab, self.page) = (tab, None);
        self.reload();
    }

    fn scan(&mut self) {
        self.show(Tab::Library);
        self.tasks.extend(self.library.scanning.is_none().then_some(Task::Scan));
    }

    fn ask(&mut self, purpose: PromptKind) {
        self.page = None;
        self.prompt = Some(Prompt::new(purpose));
    }

    fn click(&mut self, MouseEvent { kind, column: x, row: y, .. }: MouseEvent) {
        let hit = self.layout.targets.iter().find(|(area, _)| area.contains(Position { x, y })).copied();
        let turn = match kind {
            MouseEventKind::ScrollUp => -1,
            MouseEventKind::ScrollDown => 1,
            MouseEventKind::Down(MouseButton::Left) => 0,
            _ => return,
        };
        self.message = None;
        match (hit, turn) {
            (Some((_, ClickTarget::Tab(tab))), 0) => self.show(tab),
            (Some((_, ClickTarget::Toggle)), 0) => self.send(&["toggle"]),
            (Some((_, ClickTarget::Volume)), 0) => self.send(&["mute"]),
            (Some((_, ClickTarget::Volume)), _) => self.send(&["volume", &format!("{:+}", -5 * turn)]),
            (Some((bar, ClickTarget::Bar)), 0) => {
                self.send(&["seek", &format!("{:.3}%", f64::from(x - bar.x) * 100.0 / f64::from(bar.width))])
            }
            (Some((_, ClickTarget::Bar)), _) => self.send(&["seek", &format!("{:+}", -5 * turn)]),
            (Some((_, ClickTarget::Row { column, row })), 0) => {
                if self.in_view(|view, tasks| view.point(column, row, tasks)) {
                    self.act_on(Key::InView(Action::Play(QueueAt::Now)));
                }
            }
            (_, 0) => {}
            (hit, _) => {
                if let Some((_, ClickTarget::Row { column, .. })) = hit {
                    self.in_view(|view, _| view.focus(column));
                }
                let rows = if self.tab == Tab::Sounds { turn } else { turn * WHEEL_ROWS };
                self.act_on(Key::InView(Action::Move(Step::By(rows))));
            }
        }
    }
}
