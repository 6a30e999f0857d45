//! What a script shares with its terminal: its schedule, its keys, and those that were pressed.

use std::collections::VecDeque;

use crate::command::KeyName;

#[derive(Default)]
pub struct Board {
    /// The next few `at`, `clock` and `every` lines.
    pub agenda: Vec<String>,
    /// Each key comes with the command that it runs.
    pub keys: Vec<(KeyName, String)>,
    pub pressed: VecDeque<KeyName>,
}

impl Board {
    pub(super) fn binds(&self, key: KeyName) -> bool {
        self.keys.iter().any(|(bound, _)| *bound == key)
    }

    /// Returns whether the key is the script's, which goes before the player's own.
    pub(super) fn press(&mut self, key: KeyName) -> bool {
        let is_bound = self.binds(key);
        if is_bound {
            self.pressed.push_back(key);
        }
        is_bound
    }
}
