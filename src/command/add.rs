//! The options of `add`.

use clap::{Args, ValueEnum};

use super::{Fade, Selection};

#[derive(Clone, Debug, Default, Args)]
pub struct Add {
    /// Put them right after the current track
    #[arg(long, conflicts_with_all = ["now", "replace"])]
    pub next: bool,
    /// Put them after the current track, and skip to them
    #[arg(long, conflicts_with = "replace")]
    pub now: bool,
    /// Empty the queue first, and play them
    #[arg(long)]
    pub replace: bool,
    /// With --replace, let the current track play to its end first
    #[arg(long, value_name = "WHAT", ignore_case = true, requires = "replace", conflicts_with_all = ["next", "now", "fade"])]
    pub after: Option<ReplaceAfter>,
    #[command(flatten)]
    pub fade: Fade,
    #[command(flatten)]
    pub selection: Selection,
    /// Set by `play`, which is `add` and then `wait queue`.
    #[arg(skip)]
    pub then_wait: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum ReplaceAfter {
    Track,
}
