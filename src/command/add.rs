//! The options of `add`.

use clap::Args;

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
    #[command(flatten)]
    pub fade: Fade,
    #[command(flatten)]
    pub selection: Selection,
    /// Set by `play`, which is `add` and then `wait queue`.
    #[arg(skip)]
    pub then_wait: bool,
}
