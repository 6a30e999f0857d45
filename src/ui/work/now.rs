//! What the view of the current track asks the player, and the making of covers.

use super::TaskContext;
use crate::command::{Answer, CueListing};
use crate::ui::cover::{CoverBox, CoverSubject, Painter};
use crate::ui::messages::{News, TrackTexts};

impl TaskContext {
    pub(super) fn track_texts(&self) -> TrackTexts {
        let mut texts = TrackTexts::default();
        if let Some(Answer::Chapters { chapters, .. }) = self.link.question(&["chapters"]) {
            texts.chapters = chapters;
        }
        if let Some(reply) = self.link.reply(&["lyrics"]) {
            texts.fault = reply.problems.into_iter().next().map(|problem| problem.message);
            if let Answer::Lyrics { lyrics, .. } = reply.answer {
                texts.lyrics = lyrics;
            }
        }
        texts
    }

    pub(super) fn cues(&self) -> Vec<CueListing> {
        match self.link.question(&["cues"]) {
            Some(Answer::Cues { cues }) => cues,
            _ => Vec::new(),
        }
    }

    pub(super) fn paint_cover(&self, painter: &mut Painter, subject: &CoverSubject, frame: CoverBox) {
        // The last track's cover must not stand beside this one's name while the network takes its time.
        if painter.has_to_fetch(subject) {
            self.tell(News::Cover(None));
        }
        self.tell(News::Cover(self.report(painter.paint(subject, frame)).flatten()));
    }
}
