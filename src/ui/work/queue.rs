//! The tasks of the queue's view.

use super::TaskContext;
use crate::base::text::counted;
use crate::command::Answer;
use crate::ui::messages::{CommandLine, News, QueueRows, Window, places};

impl TaskContext {
    pub(super) fn fetch_rows(&self, window: Window) {
        if let Some(rows) = self.rows(window, false) {
            self.tell(News::Rows(rows));
        }
    }

    /// If some tags never come it says nothing, so that they are not asked for over and over.
    pub(super) fn read_tags(&self, window: Window) {
        if self.rows(window, true).is_some_and(|rows| rows.unread == 0) {
            self.tell(News::TagsRead);
        }
    }

    fn rows(&self, window: Window, waits_for_tags: bool) -> Option<QueueRows> {
        let rows = format!("--rows={}-{}", window.rows.start + 1, window.rows.end);
        let search = format!("--search={}", window.search);
        let mut words = vec!["queue", &rows];
        if !window.search.is_empty() {
            words.push(&search);
        }
        if waits_for_tags {
            words.push("--all-tags");
        }
        let Answer::Queue { queue: tracks, total, unread, .. } = self.link.question(&words)? else {
            return None;
        };
        Some(QueueRows { window, tracks, total, unread })
    }

    pub(super) fn add_up_time(&self) {
        if let Some(Answer::QueueTime(time)) = self.link.question(&["queue", "--time"]) {
            self.tell(News::QueueTime(time));
        }
    }

    /// One command removes them all, so one `undo` brings them back.
    pub(super) fn remove_matches(&self, search: &str) {
        let question = CommandLine::of(&["queue", &format!("--search={search}"), "--format={id}"]);
        let Some(Answer::Queue { queue: matches, .. }) = self.ask(question) else { return };
        let ids: Vec<_> = matches.iter().filter_map(|track| track.id).collect();
        if ids.is_empty() {
            return self.tell(News::Note("nothing matches".into()));
        }
        let note = format!("Removed {} that matched", counted(ids.len(), "track"));
        self.send(CommandLine::of(&["remove", &places(&ids)]).noting(note));
    }
}
