//! How a command names entries of the queue.

use std::str::FromStr;

/// A place in the queue: typed from 1, held from 0.
#[derive(Clone, Copy, Debug)]
pub struct Place(pub usize);

impl FromStr for Place {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let from_one = text.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        from_one.map(Self).ok_or("expected a place in the queue, from 1")
    }
}

/// One place, or a span of them with both ends.
#[derive(Clone, Copy, Debug)]
pub struct Places {
    pub first: Place,
    pub last: Place,
}

impl FromStr for Places {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match [first, last].map(|place| place.trim().parse::<Place>()) {
            [Ok(first), Ok(last)] if first.0 <= last.0 => Ok(Self { first, last }),
            [Ok(_), Ok(_)] => Err("a span runs from the lower place to the higher, as in 2-5"),
            _ => Err("expected a place in the queue, from 1, or a span such as 2-5"),
        }
    }
}
