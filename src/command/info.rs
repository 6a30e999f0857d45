//! The options of `info`.

use std::ffi::OsString;

use clap::{Args, ValueHint};

use super::Json;
use crate::decode::ReadOptions;
use crate::track::Sorting;

#[derive(Clone, Debug, Args)]
pub struct Info {
    /// Audio files, folders, playlists, feeds or URLs
    #[arg(value_name = "SOURCE", required_unless_present = "playlist", value_hint = ValueHint::AnyPath)]
    pub sources: Vec<OsString>,
    /// Instead of sources, a stored playlist; each track is shown with its place
    #[arg(long, value_name = "NAME", conflicts_with = "sources")]
    pub playlist: Option<String>,
    /// Only the first N episodes of each feed
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub limit: Option<u32>,
    /// Measure the loudness (EBU R128) and the peak too
    #[arg(long)]
    pub loudness: bool,
    #[command(flatten)]
    pub output: Json,
    #[command(flatten)]
    pub sort: Sorting,
    #[command(flatten)]
    pub reading: ReadOptions,
}
