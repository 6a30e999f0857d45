//! How a command names entries of the queue.

use std::str::FromStr;

use super::ItemId;

/// One entry. An id still means the same entry after another client's edit, which an index may not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// It is typed from 1, and held from 0.
    Index(usize),
    /// It is typed as `@12`.
    Id(ItemId),
}

impl FromStr for Place {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some(id) = text.strip_prefix('@') {
            return id.parse().map(Self::Id).map_err(|_| "expected an entry's id after the @, as in @12");
        }
        match text.parse::<usize>() {
            Ok(number @ 1..) => Ok(Self::Index(number - 1)),
            _ => Err("expected a place in the queue, from 1, or an id such as @12"),
        }
    }
}

/// Where `move` puts its entries.
#[derive(Clone, Copy, Debug)]
pub enum MoveTo {
    Place(Place),
    /// They follow the current track, in a shuffled queue too.
    Next,
}

impl FromStr for MoveTo {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("next") { Ok(Self::Next) } else { text.parse().map(Self::Place) }
    }
}

/// One place, or a span of them with both ends.
#[derive(Clone, Copy, Debug)]
pub struct Places {
    pub first: Place,
    pub last: Place,
}

pub(super) const BACKWARD_SPAN: &str = "a span runs from the lower place to the higher, as in 2-5";

impl From<Place> for Places {
    fn from(place: Place) -> Self {
        Self { first: place, last: place }
    }
}

impl FromStr for Places {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match [first, last].map(|place| place.trim().parse()) {
            [Ok(Place::Index(first)), Ok(Place::Index(last))] if first > last => Err(BACKWARD_SPAN),
            [Ok(first), Ok(last)] => Ok(Self { first, last }),
            _ => Err("expected a place in the queue, from 1, a span such as 2-5, or an id such as @12"),
        }
    }
}
