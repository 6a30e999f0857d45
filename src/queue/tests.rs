//! The queue against a model that keeps plain vectors, and whole copies of them for undo.

use proptest::prelude::*;

use super::*;
use crate::source::Location;

fn entries(count: usize) -> Vec<Arc<Entry>> {
    let entry = Arc::new(Entry::new(Location::Stdin, None, None, Arc::default()));
    vec![entry; count]
}

fn ids(list: &ItemList) -> Vec<ItemId> {
    list.iter().map(|item| item.id).collect()
}

fn sorted(mut ids: Vec<ItemId>) -> Vec<ItemId> {
    ids.sort_unstable();
    ids
}

#[derive(Default)]
struct Model {
    list: Vec<ItemId>,
    earlier: Vec<Vec<ItemId>>,
    last_id: ItemId,
}

impl Model {
    fn edit(&mut self, change: impl FnOnce(&mut Vec<ItemId>)) {
        self.earlier.push(self.list.clone());
        self.earlier.drain(..self.earlier.len().saturating_sub(20));
        change(&mut self.list);
    }

    fn new_ids(&mut self, count: usize) -> Vec<ItemId> {
        self.last_id += count as u64;
        (self.last_id + 1 - count as u64..=self.last_id).collect()
    }

    fn replace_everywhere(&mut self, old: ItemId, new: &[ItemId]) {
        for list in self.earlier.iter_mut().chain([&mut self.list]) {
            *list = list.iter().flat_map(|&id| if id == old { new.to_vec() } else { vec![id] }).collect();
        }
    }
}

/// Makes one random change to both.
fn change(queue: &mut Queue, model: &mut Model, random: &mut fastrand::Rng) {
    let (length, count, before) = (model.list.len(), random.usize(1..12), ids(queue.order()));
    let place = random.usize(..=length);
    let item = queue.at(Place::Index(place)).ok().cloned();
    let spans = [0; 2]
        .map(|_| random.usize(..=length))
        .map(|first| (first, first + random.usize(..3) * random.usize(..4)));
    let places = spans.map(|(first, last)| Places { first: Place::Index(first), last: Place::Index(last) });
    let is_valid = spans.iter().all(|&(_, last)| last < length);
    let is_chosen = |at: &usize| spans.iter().any(|(first, last)| (first..=last).contains(&at));
    let chosen: Vec<_> = (0..length).filter(is_chosen).map(|at| model.list[at]).collect();
    match (random.u8(..16), &item) {
        (0..=2, _) => {
            let new = model.new_ids(count);
            let spot = if item.is_some() {
                InsertSpot::Mingled { index: length, current: item.as_ref() }
            } else {
                InsertSpot::End
            };
            queue.add(entries(count), spot, None);
            model.edit(|list| list.extend(new));
            let played = item
                .and_then(|item| before.iter().position(|&id| id == item.id))
                .map_or(length, |turn| turn + 1);
            assert_eq!(ids(queue.order())[..played], before[..played], "what has played keeps its turn");
        }
        (3 | 4, Some(item)) => {
            let new = model.new_ids(count);
            let first =
                queue.add(entries(count), InsertSpot::After { item, scattered: false }, None).unwrap();
            assert_eq!((first.id, queue.turn_of(&first)), (new[0], queue.turn_of(item).map(|turn| turn + 1)));
            model.edit(|list| drop(list.splice(place + 1..place + 1, new)));
        }
        (5 | 6, _) => {
            assert_eq!(queue.remove(&places).is_ok(), is_valid);
            if is_valid {
                model.edit(|list| list.retain(|id| !chosen.contains(id)));
                assert!(before.iter().filter(|id| !chosen.contains(id)).eq(&ids(queue.order())));
            }
        }
        (7 | 8, _) => {
            assert_eq!(queue.move_to(&places, Place::Index(place)).is_ok(), is_valid && place < length);
            if is_valid && place < length {
                model.edit(|list| {
                    list.retain(|id| !chosen.contains(id));
                    let to = place.min(list.len());
                    list.splice(to..to, chosen);
                });
            }
        }
        (9, Some(item)) if count < 4 => {
            queue.scramble(Some(item));
            let scrambled = ids(&queue.contents.list);
            assert_eq!((scrambled[0], sorted(scrambled.clone())), (item.id, sorted(model.list.clone())));
            model.edit(|list| *list = scrambled);
        }
        (9, _) if count < 7 => {
            let new = model.new_ids(count);
            queue.add(entries(count), InsertSpot::Alone, None);
            model.edit(|list| *list = new);
        }
        (10, _) => queue.set_shuffle(
            [None, Some(ShuffleBy::Track), Some(ShuffleBy::Album)][random.usize(..3)],
            item.as_ref(),
        ),
        (11, Some(item)) => {
            queue.consume(item);
            model.replace_everywhere(item.id, &[]);
        }
        (12, Some(item)) => {
            let new = model.new_ids(count);
            queue.unfold(item, entries(count));
            model.replace_everywhere(item.id, &new);
        }
        (13, _) => {
            let was_shuffled = queue.shuffle.is_some();
            for _ in 0..if count == 1 { 25 } else { 1 } {
                let earlier = model.earlier.pop();
                assert_eq!(queue.undo(None).is_ok(), earlier.is_some());
                model.list = earlier.unwrap_or(model.list.clone());
            }
            assert_eq!(queue.shuffle.is_some(), was_shuffled);
        }
        _ => {}
    }
}

proptest! {
    #![proptest_config(crate::base::seeded(150))]

    #[test]
    fn any_edits_give_what_plain_vectors_do(seed: u64) {
        let (mut queue, mut model) = (Queue::default(), Model::default());
        let mut random = fastrand::Rng::with_seed(seed);
        queue.random.seed(seed);
        for _ in 0..150 {
            let (earlier, earlier_ids, version) = (queue.contents.clone(), model.list.clone(), queue.version());
            change(&mut queue, &mut model, &mut random);
            prop_assert_eq!(&ids(&queue.contents.list), &model.list);
            prop_assert_eq!(&ids(&earlier.list), &earlier_ids, "a state that was shared has changed");
            prop_assert!(queue.version() > version || earlier_ids == model.list);
            let order = ids(queue.order());
            prop_assert_eq!(Vec::from_iter(queue.contents.places_by_turn().iter().map(|&at| model.list[at])), &order[..]);
            prop_assert_eq!(sorted(order.clone()), sorted(model.list.clone()));
            for (turn, item) in earlier.order().iter().enumerate() {
                prop_assert_eq!(queue.index_of(item), model.list.iter().position(|&id| id == item.id));
                prop_assert_eq!(queue.turn_of(item), order.iter().position(|&id| id == item.id));
                let survivor = ids(earlier.order()).split_off(turn + 1).into_iter().find(|id| order.contains(id));
                prop_assert_eq!(queue.survivor_after(item, &earlier).map(|item| item.id), survivor);
            }
        }
    }
}

#[test]
fn the_history_shares_what_an_edit_left_alone() {
    let (mut queue, entries) = (Queue::default(), entries(1000));
    let entry = entries[0].clone();
    queue.add(entries, InsertSpot::Alone, None);
    (0..20).for_each(|at| {
        queue.remove(&[Places { first: Place::Index(at * 40), last: Place::Index(at * 40) }]).unwrap()
    });
    assert!(Arc::strong_count(&entry) < 1100, "{} items are held", Arc::strong_count(&entry));
}
