//! The music's part of [`Wordless`](crate::command::Wordless). Places and ids are looked up here, on the
//! player's thread, so no other edit can come between that and the change.

use std::ops::Range;
use std::sync::Arc;

use super::Music;
use super::transport::not_playing;
use crate::audio::Time;
use crate::base::{Failure, Kind, Outcome};
use crate::command::{Pick, Repeat, SeekTo, Single, State, Target};
use crate::queue::{Item, ItemId, Place, Places, Spot};
use crate::track::Entry;

fn out_of_range() -> Failure {
    Failure::of_kind(Kind::OutOfRange, "the queue has no such place")
}

fn as_places(range: &Range<usize>) -> Option<Places> {
    (!range.is_empty()).then(|| Places { first: Place(range.start), last: Place(range.end - 1) })
}

impl Music {
    fn places(&self, pick: &Pick) -> Outcome<Range<usize>> {
        match pick {
            Pick::Places(range) if range.start > self.queue.len() => Err(out_of_range()),
            Pick::Places(range) => Ok(range.start..range.end.min(self.queue.len())),
            Pick::Id(id) => {
                self.queue.place_of(self.queue.with_id(*id)?).map(|it| it..it + 1).ok_or_else(out_of_range)
            }
        }
    }

    fn picked(&self, pick: &Pick) -> Outcome<Item> {
        self.queue.at(Place(self.places(pick)?.start)).cloned()
    }

    fn current_place(&self) -> Option<usize> {
        self.queue.place_of(&self.transport.current_item()?)
    }

    /// In the list as it is without the items that are being `moved`.
    fn place_at(&self, target: Target, moved: &Range<usize>) -> Outcome<usize> {
        let current = || match self.current_place().ok_or_else(not_playing)? {
            place if moved.contains(&place) => Err(out_of_range()),
            place => Ok(if place >= moved.end { place - moved.len() } else { place }),
        };
        let place = match target {
            Target::Place(place) => Some(place),
            Target::After(between) => between.checked_add(current()? + 1),
            Target::Before(between) => current()?.checked_sub(between),
        };
        place.filter(|&place| place <= self.queue.len() - moved.len()).ok_or_else(out_of_range)
    }

    pub fn insert_at(&mut self, target: Option<Target>, entries: Vec<Arc<Entry>>) -> Outcome {
        self.queue.check_room(entries.len())?;
        let place = target.map_or(Ok(self.queue.len()), |target| self.place_at(target, &(0..0)))?;
        let (heard, reached) = (self.transport.current_item(), self.transport.route.current.clone());
        let spot = match (target, &heard) {
            _ if entries.is_empty() => return Ok(()),
            (Some(Target::After(0)), Some(item)) => Spot::After { item, scattered: false },
            _ => Spot::Mingled { place, current: reached.as_ref() },
        };
        self.queue.add(entries, spot, None);
        Ok(())
    }

    pub fn revise(&mut self, item: Item) -> Outcome {
        self.queue.with_id(item.id)?;
        self.queue.revise(&item);
        self.transport
            .route
            .current
            .iter_mut()
            .filter(|it| it.id == item.id)
            .for_each(|it| *it = item.clone());
        Ok(())
    }

    /// Only music that is playing moves on from a track that is deleted.
    pub fn delete(&mut self, pick: &Pick) -> Outcome {
        let (range, state) = (self.places(pick)?, self.transport.state);
        let loses_current = self.current_place().is_some_and(|place| range.contains(&place));
        as_places(&range).map(|places| self.remove(&[places])).transpose()?;
        match state {
            State::Paused if loses_current => self.transport.stop(None),
            State::Stopped if loses_current => self.transport.route.current = None,
            _ => {}
        }
        Ok(())
    }

    pub fn move_picked(&mut self, pick: &Pick, target: Target) -> Outcome {
        let range = self.places(pick)?;
        let is_cut = matches!(pick, Pick::Places(asked) if ![range.end, usize::MAX].contains(&asked.end));
        let places = as_places(&range).filter(|_| !is_cut).ok_or_else(out_of_range)?;
        self.move_to(&[places], Place(self.place_at(target, &range)?))
    }

    pub fn swap(&mut self, one: &Pick, other: &Pick) -> Outcome {
        self.queue.swap(Place(self.places(one)?.start), Place(self.places(other)?.start))
    }

    pub fn scramble_picked(&mut self, pick: &Pick) -> Outcome {
        let playing = self.transport.current_item().filter(|_| self.transport.state != State::Stopped);
        as_places(&self.places(pick)?)
            .map_or(Ok(()), |places| self.queue.scramble_within(places, playing.as_ref()))
    }

    pub fn prioritise(&mut self, picks: &[Pick], priority: u8) -> Outcome {
        let mut ranges = picks.iter().map(|pick| self.places(pick)).collect::<Outcome<Vec<_>>>()?;
        ranges.sort_by_key(|range| range.start);
        let (mut ids, mut next) = (Vec::<ItemId>::new(), 0);
        for Range { start, end } in ranges {
            let items = self.queue.contents().list.iter_from(start.max(next));
            ids.extend(items.take(end.saturating_sub(start.max(next))).map(|item| item.id));
            next = next.max(end);
        }
        self.queue.prioritise(ids.into_iter(), priority, self.transport.route.current.as_ref());
        Ok(())
    }

    pub fn play_picked(&mut self, pick: &Pick, offset: Time) -> Outcome {
        let item = self.picked(pick)?;
        let playing = self.transport.current_item().filter(|_| self.transport.state != State::Stopped);
        self.queue.bring_forward(&item, playing.as_ref());
        self.transport.play(item, offset, None);
        Ok(())
    }

    pub fn seek_picked(&mut self, pick: &Pick, time: Time) -> Outcome {
        let (item, state) = (self.picked(pick)?, self.transport.state);
        match state {
            State::Stopped => self.play_picked(pick, time),
            _ if self.transport.current_item().is_some_and(|it| it.id == item.id) => {
                self.seek(SeekTo::At(time), None)
            }
            _ => {
                self.queue.bring_forward(&item, self.transport.current_item().as_ref());
                self.transport.skip_to(Some(item), time, None);
                Ok(())
            }
        }
    }

    pub fn step(&mut self, forward: bool) -> Outcome {
        let item = self.transport.current_item().filter(|_| self.transport.state != State::Stopped);
        let is_first = self.queue.turn_of(&item.ok_or_else(not_playing)?) == Some(0);
        match self.queue.order().get(self.queue.len() - 1).cloned() {
            _ if forward => self.transport.next(None, &self.queue),
            last if is_first && self.transport.route.repeat == Repeat::One => {
                self.transport.skip_to(last, Time::ZERO, None)
            }
            _ => self.transport.previous(None, &self.queue),
        }
        if self.transport.state == State::Paused {
            self.resume(None);
        }
        Ok(())
    }

    pub fn halts_after_each_track(&self) -> bool {
        self.transport.route.halts_after_each_track()
    }

    /// `set repeat one` is the two together.
    pub fn single(&self) -> Single {
        match (self.transport.route.repeat, self.transport.route.single) {
            (Repeat::One, Single::Off) => Single::On,
            (_, single) => single,
        }
    }

    pub fn set_repeat_and_single(&mut self, repeats: Option<bool>, single: Option<Single>) {
        let (single, route) = (single.unwrap_or(self.single()), &mut self.transport.route);
        route.single = single;
        route.repeat = match (repeats.unwrap_or(route.repeat != Repeat::Off), single) {
            (false, _) => Repeat::Off,
            (true, Single::Off) => Repeat::All,
            (true, _) => Repeat::One,
        };
    }
}
