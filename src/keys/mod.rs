//! What each key does, on the full screen and in the foreground: the table of defaults, and the
//! user's `[keys]` on top of it. Every list and hint of keys is made from these.

mod keymap;
mod line;
mod table;

pub use keymap::{HelpGroup, Keymap, OwnKeys};
pub use line::TypedCommand;
pub use table::{Binding, KeyScope};

use crate::base::colour::Colour;

/// What the config file says about the terminal.
#[derive(Default)]
pub struct Preferences {
    pub keys: OwnKeys,
    pub accent: Option<Colour>,
}
