//! The options of `add`.

use clap::{Args, ValueEnum};

use super::views::Rows;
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
    /// Queue them all, and play the Nth at once: the Nth source, or the Nth track or row of the only one
    #[arg(long, value_name = "N", allow_negative_numbers = true, conflicts_with_all = ["next", "after", "endless"])]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub from: Option<u32>,
    /// Queue only these rows of a playlist, from 1, such as 3 or 2-5
    #[arg(long, value_name = "ROWS", value_delimiter = ',', conflicts_with_all = ["from", "search", "endless"])]
    pub rows: Vec<Rows>,
    /// Give --resume only to the files that have a bookmark, and to the books that are under way
    #[arg(long, conflicts_with = "endless", hide_short_help = true)]
    pub bookmarked: bool,
    #[command(flatten)]
    pub fade: Fade,
    #[command(flatten)]
    pub selection: Selection,
    /// Set by `play`, which is `add` and then `wait queue`.
    #[arg(skip)]
    pub then_wait: bool,
    /// The index of the entry that `from` leads to, once the sources have been expanded.
    #[arg(skip)]
    pub first_entry: Option<usize>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum ReplaceAfter {
    Track,
}
