//! `--sort` and `--limit`: the order of a search's results, and how many of them count.

use clap::{Args, ValueEnum};

use super::conditions::Stat;
use super::index::{Track, tree_order};
use super::stats::sort_by_stat;
use crate::base::{Failure, Outcome};
use crate::track::{FolderOrder, Sorting};

#[derive(Clone, Copy, Debug, Default, PartialEq, Args)]
pub struct SortOptions {
    /// The order of a search's matches [default: track], or within each folder [default: name]
    #[arg(long = "sort", id = "sort", value_name = "ORDER", ignore_case = true, hide_short_help = true)]
    pub order: Option<SortOrder>,
    /// Only the first N matches of a search, or episodes of each feed
    #[arg(long, value_name = "N", allow_negative_numbers = true, hide_short_help = true)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub limit: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum SortOrder {
    /// Album by album, and then by disc and number
    Track,
    /// By path, with 2 before 10
    Name,
    /// The newest in the library first; only for a search
    Added,
    /// The last played first; only for a search
    Played,
    /// The most played first; only for a search
    Plays,
    /// The highest rated first; only for a search
    Rating,
    /// At random; only for a search
    Random,
}

impl SortOptions {
    /// Takes the matches as [`super::Index::search`] gives them.
    pub fn apply(self, found: &mut Vec<Track>, seed: Option<u64>) -> Outcome {
        match self.order.unwrap_or(SortOrder::Track) {
            SortOrder::Track => {}
            SortOrder::Name => found.sort_by_cached_key(|track| {
                let folder = track.folder();
                (folder.root(), tree_order(&folder.below_root().join(track.file_name())))
            }),
            SortOrder::Added => sort_by_stat(found, Stat::Added)?,
            SortOrder::Played => sort_by_stat(found, Stat::Played)?,
            SortOrder::Plays => sort_by_stat(found, Stat::Plays)?,
            SortOrder::Rating => sort_by_stat(found, Stat::Rating)?,
            SortOrder::Random => {
                seed.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed).shuffle(found)
            }
        }
        if let Some(limit) = self.limit {
            found.truncate(limit as usize);
        }
        Ok(())
    }

    /// The order within folders. One that only a search can have leaves them as they are.
    pub fn of_folders(self) -> Sorting {
        let order = match self.order {
            Some(SortOrder::Track) => Some(FolderOrder::Track),
            Some(SortOrder::Name) => Some(FolderOrder::Name),
            _ => None,
        };
        Sorting { order }
    }

    /// Refuses what only a search can do.
    pub fn check_for_sources(self) -> Outcome {
        if self.of_folders().order.is_none()
            && let Some(order) = self.order.and_then(|order| order.to_possible_value())
        {
            let name = order.get_name();
            let advice = "other sources take --sort name, --sort track or --shuffle";
            return Err(Failure::usage(format!("--sort {name} needs --search; {advice}")));
        }
        Ok(())
    }
}
