//! Finds what Tab offers in the `:` prompt.

use crate::command;
use crate::completion::{Typed, complete};

pub fn offers(line: &str) -> Vec<String> {
    let Some(Typed { earlier, last, .. }) = Typed::of(line) else { return Vec::new() };
    // A line may start with the program's name, as one that is pasted does.
    let earlier = match earlier.split_first() {
        Some((first, rest)) if first == "segue" => rest,
        _ => &earlier[..],
    };
    complete(command::grammar(), earlier, &last).words
}
