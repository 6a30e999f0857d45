//! `segue outputs`.

use clap::{Args, Subcommand};

use super::Json;

#[derive(Clone, Debug, Default, Args)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct OutputsArgs {
    #[command(subcommand)]
    pub switch: Option<OutputSwitch>,
    #[command(flatten)]
    pub view: Json,
}

#[derive(Clone, Copy, Debug, Subcommand)]
pub enum OutputSwitch {
    /// Send the sound to an output again
    Enable {
        /// Its number in the list, from 1
        #[arg(value_name = "N")]
        index: usize,
    },
    /// Stop sending to an output; with all of them disabled, the music stays paused
    Disable {
        /// Its number in the list, from 1
        #[arg(value_name = "N")]
        index: usize,
    },
}
