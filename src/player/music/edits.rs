//! The commands that edit the queue, and what each does to the track that is playing.

use std::sync::Arc;

use super::{Music, Playback, Subject, route};
use crate::audio::Time;
use crate::base::{Failure, Outcome};
use crate::command::{Add, Destination, Shuffle, State};
use crate::mixer::Order;
use crate::player::jingle::Jingle;
use crate::queue::{Batch, InsertSpot, Item, MoveTo, Place, Places, Position, Rotation, SavedQueue};
use crate::track::Entry;

/// Each jingle is a thread and a place in the mixer's line-up.
const MAX_JINGLES: usize = 32;

/// The entries of an `add`. Under `--endless` they are the first draw of the rotation.
struct Addition {
    entries: Vec<Arc<Entry>>,
    rotation: Option<Rotation>,
    /// The index of the entry that is to play first, if the user chose one.
    first: Option<usize>,
}

impl Music {
    pub fn add(&mut self, add: &Add, batch: Batch) -> Outcome {
        if !add.replace {
            self.queue.check_room(if let Batch::Once(entries) = &batch { entries.len() } else { 1 })?;
        }
        if let Some(seed) = add.selection.seed {
            self.queue.set_seed(seed);
        }
        self.change_settings(&add.selection.player_settings())?;
        if let Some(speed) = add.selection.settings.speed {
            self.ask_speed(speed, &batch);
        }
        let addition = match batch {
            Batch::Once(entries) => Addition { entries, rotation: None, first: add.first_entry },
            Batch::Endless(pool) => {
                let mut rotation = self.new_rotation(pool, add);
                Addition { entries: Vec::from_iter(rotation.draw()), rotation: Some(rotation), first: None }
            }
        };
        // At a fitted join, a replace that asks for no fade gets the join that fits its own first track.
        let is_at_fitted_join = self.settings.crossfade_auto && self.plan.crossfade_due().is_some();
        let is_chosen = addition.first.is_some();
        let waits_for_join =
            add.after.is_some() || is_at_fitted_join && add.fade.time.is_none() && !is_chosen;
        if add.replace && waits_for_join && (self.plan.track().is_some() || self.plan.is_in_jingle()) {
            return self.replace_at_join(addition);
        }

        let interrupts = add.now || add.replace || is_chosen;
        let starts = interrupts || self.state == State::Stopped;
        let interrupted = if interrupts {
            self.position()
        } else if starts {
            self.kept_position.clone()
        } else {
            None
        };
        let heard = self.current_item();
        let reached = self.route.current.clone();
        let scattered = is_chosen || add.selection.settings.shuffle.and_then(Shuffle::by).is_some();
        let next_draw = self.next_draw();
        let spot = match (&heard, &reached) {
            _ if add.replace => InsertSpot::Alone,
            (Some(item), _) if interrupts => InsertSpot::After { item, scattered },
            (_, Some(item)) if add.next => InsertSpot::After { item, scattered },
            _ if starts || addition.rotation.is_some() => {
                next_draw.as_ref().map_or(InsertSpot::End, InsertSpot::Before)
            }
            _ => self.last_spot(next_draw.as_ref(), reached.as_ref()),
        };
        let fade = if add.replace { add.fade.time.or(self.plan.crossfade_due()) } else { add.fade.time };
        self.edit(|music| {
            let first = music.put(addition, spot, interrupted);
            if add.replace {
                music.forget_items();
            }
            if starts && let Some(first) = first {
                let id = first.id;
                music.play(first, Time::ZERO, fade);
                // The part of a book that was chosen plays, wherever the book was left.
                if is_chosen {
                    music.route.chosen = Some(id);
                }
            }
            Ok(())
        })
    }

    /// Where entries go that are to join those that are yet to play.
    fn last_spot<'a>(&self, next_draw: Option<&'a Item>, current: Option<&'a Item>) -> InsertSpot<'a> {
        next_draw.map_or(InsertSpot::Mingled { index: self.queue.len(), current }, InsertSpot::Before)
    }

    /// Returns the first of its items to play.
    fn put(&mut self, addition: Addition, spot: InsertSpot, interrupted: Option<Position>) -> Option<Item> {
        let first = self.queue.add_from(addition.entries, addition.first, spot, interrupted)?;
        if let Some(rotation) = addition.rotation {
            self.queue.make_endless(rotation, &first, self.route.current.as_ref());
        }
        Some(first)
    }

    /// Lets the track or the jingle that is being heard play to its end, and the entries follow it.
    fn replace_at_join(&mut self, addition: Addition) -> Outcome {
        let is_under_way = self.plan.track().is_some_and(|play| play.is_under_way(self.clock().mixed));
        if is_under_way && let Some(current) = self.route.current.clone() {
            // After the join, `undo` goes on with the track that would have come.
            let next = self.route.items_after(&current, &self.queue, &self.settings).next();
            let interrupted = next.map(|item| Position { item: item.clone(), offset: Time::ZERO });
            return self.edit(|music| {
                music.put(addition, InsertSpot::Succeeding(&current), interrupted);
                Ok(())
            });
        }
        // Nothing of the current track has been heard, so the join is the one at its start.
        let interrupted = self.position();
        self.edit(|music| {
            let first = music.put(addition, InsertSpot::Alone, interrupted);
            music.forget_items();
            music.plan.keep_to(std::iter::empty());
            music.plan.withdraw_items(|_| true);
            music.route.current = first.clone();
            if let Some(first) = first {
                music.plan.start(Subject::Item(first), Time::ZERO, 0, &music.settings);
            }
            Ok(())
        })
    }

    /// Unlike `add`, this starts nothing.
    pub fn enqueue(&mut self, entries: Vec<Arc<Entry>>, at: Destination) -> Outcome {
        self.queue.check_room(entries.len())?;
        if entries.is_empty() {
            return Ok(());
        }
        let heard = self.current_item();
        let current = self.route.current.as_ref();
        let next_draw = self.next_draw();
        let spot = match (at, &heard) {
            (Destination::Next, Some(item)) => InsertSpot::After { item, scattered: false },
            (Destination::Index(index), _) => {
                InsertSpot::Mingled { index: index.min(self.queue.len()), current }
            }
            _ => self.last_spot(next_draw.as_ref(), current),
        };
        self.queue.add(entries, spot, None);
        Ok(())
    }

    pub fn insert(&mut self, jingle: Jingle) -> Outcome {
        let is_waiting =
            |line| self.route.jingles.iter().any(|other| other.repeating_line.as_ref() == Some(line));
        if jingle.repeating_line.as_ref().is_some_and(is_waiting) {
            return Ok(());
        }
        if self.route.jingles.len() == MAX_JINGLES {
            return Err(Failure::new(format!("more than the limit of {MAX_JINGLES} sounds for one join")));
        }
        self.route.jingles.push_back(Arc::new(jingle));
        Ok(())
    }

    pub fn remove(&mut self, places: &[Places]) -> Outcome {
        self.edit(|music| music.queue.remove(places))
    }

    pub fn move_to(&mut self, places: &[Places], to: MoveTo) -> Outcome {
        match to {
            MoveTo::Place(place) => self.queue.move_to(places, place),
            MoveTo::Next => self.queue.move_after(places, self.route.current.as_ref()),
        }
    }

    pub fn clear(&mut self) -> Outcome {
        let interrupted = self.position();
        self.edit(|music| {
            music.stop(music.plan.crossfade_due());
            music.forget_items();
            music.route.jingles.clear();
            music.queue.clear(interrupted);
            Ok(())
        })
    }

    pub fn revise(&mut self, item: Item) -> Outcome {
        self.queue.at(Place::Id(item.id))?;
        self.queue.revise(&item);
        let kept = self.kept_position.as_mut().map(|position| &mut position.item);
        for held in self.route.current.iter_mut().chain(kept).filter(|held| held.id == item.id) {
            *held = item.clone();
        }
        Ok(())
    }

    pub fn scramble(&mut self, seed: Option<u64>) {
        if let Some(seed) = seed {
            self.queue.set_seed(seed);
        }
        self.queue.scramble(self.route.current.as_ref());
    }

    pub fn scramble_within(&mut self, places: Places) -> Outcome {
        self.queue.scramble_within(places, self.playing_item().as_ref())
    }

    pub fn prioritise(&mut self, places: &[Places], priority: u8) -> Outcome {
        self.queue.prioritise(places, priority, self.route.current.as_ref())
    }

    /// If that takes the current track away, the music goes back to where the edit had interrupted it.
    pub fn undo(&mut self) -> Outcome {
        self.edit(|music| {
            let interrupted = music.queue.undo(music.route.current.as_ref())?;
            music.go_back_to(interrupted);
            Ok(())
        })
    }

    /// Like `undo`, for the step that was kept on disk. Of `playback`, only the position counts.
    pub fn undo_from_disk(&mut self, queue: SavedQueue, playback: &Playback) -> Outcome {
        self.edit(|music| {
            let interrupted = playback.position_in(&queue);
            let first = interrupted.as_ref().map(|position| &position.item).or(music.route.current.as_ref());
            music.queue.restore(queue, music.queue.last_id(), first);
            music.go_back_to(interrupted);
            Ok(())
        })
    }

    fn go_back_to(&mut self, interrupted: Option<Position>) {
        let Some(Position { item, offset }) = interrupted else { return };
        if self.route.current.as_ref().is_some_and(|current| self.queue.contains(current)) {
            return;
        }
        // The pause shows that there is a place within the track.
        if self.state == State::Stopped && !offset.is_zero() {
            self.state = State::Paused;
            self.plan.order(Order::Pause { paused: true, fade: self.ramp(None) });
        }
        self.skip_to(Some(item), offset, None);
    }

    /// Every edit that can take items away goes through here, so that none of them plays on.
    fn edit(&mut self, change: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let before = self.queue.contents().clone();
        change(self)?;
        if self.kept_position.as_ref().is_some_and(|kept| !self.queue.contains(&kept.item)) {
            self.forget_kept_position();
        }
        if let Some(current) = self.route.current.clone()
            && !self.queue.contains(&current)
        {
            let survivor = self.queue.survivor_after(&current, &before).or_else(|| self.queue.draw());
            let next = survivor.or_else(|| route::wrap_around(&mut self.queue, &self.settings));
            self.skip_to(next, Time::ZERO, None);
        }
        self.plan.withdraw_items(|item| !self.queue.contains(item));
        self.announce(Some(&before));
        self.advance();
        Ok(())
    }

    /// For when the queue is emptied.
    fn forget_items(&mut self) {
        self.forget_kept_position();
        self.route.current = None;
        self.route.unrepeatable = Default::default();
        self.warned_of = Default::default();
        self.consumed.clear();
    }
}
