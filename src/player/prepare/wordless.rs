//! The commands that only MPD's clients give.

use super::{Preparation, Prepared, answering, doing, on_music};
use crate::audio::Time;
use crate::command::{Answer, Wordless};
use crate::player::state::Player;
use crate::queue::Item;

impl Preparation<'_> {
    pub(super) fn wordless(&mut self, command: Wordless) -> Prepared {
        let mut entries = std::mem::take(&mut self.caller.entries);
        match command {
            Wordless::Insert(target) => {
                self.note_albums(None, &entries);
                answering(move |Player { music, .. }| {
                    let (added, id) = (entries.len(), Some(music.queue.next_id()));
                    music.insert_at(target, entries).map(|()| Answer::Added { added, id })
                })
            }
            Wordless::Revise(id) => doing(move |player| {
                entries.pop().map_or(Ok(()), |entry| player.music.revise(Item { id, entry }))
            }),
            Wordless::Delete(pick) => doing(move |player| player.music.delete(&pick)),
            Wordless::Move(pick, target) => doing(move |player| player.music.move_picked(&pick, target)),
            Wordless::Swap(one, other) => doing(move |player| player.music.swap(&one, &other)),
            Wordless::Scramble(pick) => doing(move |player| player.music.scramble_picked(&pick)),
            Wordless::Prioritise(picks, priority) => {
                doing(move |player| player.music.prioritise(&picks, priority))
            }
            Wordless::Play(pick) => doing(move |player| player.music.play_picked(&pick, Time::ZERO)),
            Wordless::Next => doing(|player| player.music.step(true)),
            Wordless::Previous => doing(|player| player.music.step(false)),
            Wordless::Seek(pick, time) => self.once_open(move |music| music.seek_picked(&pick, time)),
            Wordless::Repeat(on) => on_music(move |music| music.set_repeat_and_single(Some(on), None)),
            Wordless::Single(single) => {
                on_music(move |music| music.set_repeat_and_single(None, Some(single)))
            }
            Wordless::Output(enable) => doing(move |player| {
                player.is_output_disabled = !enable.unwrap_or(player.is_output_disabled);
                player.mute(player.is_muted, None);
                Ok(())
            }),
            Wordless::ClearError => doing(|player| {
                player.last_error = None;
                Ok(())
            }),
        }
    }
}
