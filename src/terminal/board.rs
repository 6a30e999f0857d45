//! What a script shares with its terminal: the cues to come, its keys, and those that were pressed.

use std::collections::VecDeque;

use crate::command::KeyName;

#[derive(Default)]
pub struct Board {
    pub cues: Vec<String>,
    /// Each with what it does.
    pub keys: Vec<(KeyName, String)>,
    pub pressed: VecDeque<KeyName>,
}

impl Board {
    /// Returns whether the key is the script's. That goes before the player's own.
    pub(super) fn press(&mut self, key: KeyName) -> bool {
        let is_bound = self.keys.iter().any(|(bound, _)| *bound == key);
        self.pressed.extend(is_bound.then_some(key));
        is_bound
    }
}
