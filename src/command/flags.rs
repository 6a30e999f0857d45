//! Flags that are given one at a time, by name, as `set` and the config file give them.

use std::ffi::{OsStr, OsString};

use clap::Args;

/// A grammar that has only the flags of `T`.
pub fn flags_of<T: Args>() -> clap::Command {
    T::augment_args(clap::Command::new("segue").no_binary_name(true).disable_help_flag(true))
}

/// Does to `target` what `--NAME=VALUE` would.
pub fn set_flag<T: Args>(target: &mut T, name: &str, value: &OsStr) -> Result<(), clap::Error> {
    let mut word = OsString::from(format!("--{name}="));
    word.push(value);
    target.update_from_arg_matches(&flags_of::<T>().try_get_matches_from([word])?)
}
