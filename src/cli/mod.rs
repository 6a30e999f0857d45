//! The command line: from arguments to one of the ways segue runs, and from there to an exit code.

mod client;
mod completions;
mod config;
mod endings;
mod follow;
mod grammar;
mod help;
mod history;
mod host;
mod input;
mod keys;
mod library;
mod manual;
mod outputs;
mod play;
mod players;
mod playlists;
mod print;
mod printer;
mod run;
mod search;
mod serve;

use std::ffi::OsString;
use std::io::Write;

use clap::{CommandFactory, FromArgMatches};

use crate::base::{Exit, Failure, Outcome, overwrite, system, text};
use crate::command::{self, Command, Fade};
use crate::ipc::Name;
use grammar::{Cli, Verb};

const NULL_OR_FILE: &str = "Use --device null to keep time without sound, or -o FILE.wav to write a file";

pub fn run() -> Exit {
    system::keep_heap_small();
    endings::restore_terminal_on_panic();
    crate::library::set_encoding_source(|| Ok(config::Config::load()?.encoding));
    crate::library::set_announcer(library::tell_players);
    let outcome = dispatch(std::env::args_os().skip(1).collect());
    overwrite::check_output().and(outcome).unwrap_or_else(|failure| {
        if failure.exit != Exit::Done {
            text::complain(&failure);
        }
        failure.exit
    })
}

fn dispatch(mut words: Vec<OsString>) -> Outcome<Exit> {
    let mut grammar = Cli::command();
    if words.is_empty() && !input::is_piped() {
        return print::to_stdout(|out| write!(out, "{}", grammar.render_help())).map(|()| Exit::Done);
    }
    command::default_subcommand(&grammar, &mut words, 0);
    if let Some(fx) = grammar.find_subcommand("fx")
        && words[0] == "fx"
    {
        command::default_subcommand(fx, &mut words, 1);
    }
    let matches = grammar.try_get_matches_from(std::iter::once("segue".into()).chain(words.iter().cloned()));
    let cli = match matches.and_then(|mut matches| Cli::from_arg_matches_mut(&mut matches)) {
        Ok(cli) => cli,
        Err(error) => return explain(&error),
    };
    let name = if cli.name.is_some() { cli.name.clone() } else { name_from_environment()? };
    let words = without_name(words, cli.name.as_ref());
    match cli.verb {
        Verb::Play(_) if words.len() == 1 && !input::is_piped() => {
            client::send(Command::Resume(Fade::default()), vec!["resume".into()], name)
        }
        Verb::Play(play) => play::play(*play, name).map_err(if_no_device(NULL_OR_FILE)),
        Verb::Run(run) => run::run(*run, name).map_err(if_no_device(NULL_OR_FILE)),
        // The commands that start a player on demand take no `--device`.
        Verb::Serve(serve) => serve::serve(*serve, name.unwrap_or(Name::main()))
            .map_err(if_no_device("Set SEGUE_DEVICE=null to keep time without sound")),
        Verb::Ui => crate::ui::run(name, config::Config::load()?.preferences(), print::text),
        Verb::Completions(options) => completions::completions(options),
        Verb::Manual => manual::page().map(|()| Exit::Done),
        Verb::Command(Command::Library(command)) => library::tend(&command),
        Verb::Command(Command::Search(search)) => search::search(&search),
        Verb::Command(Command::History(command)) => history::history(&command),
        Verb::Command(command) => client::send(command, words, name),
    }
}

fn if_no_device(way_out: &str) -> impl Fn(Failure) -> Failure {
    move |failure| match failure.exit {
        Exit::NoDevice => Failure::with_exit(failure.exit, format!("{failure}. {way_out}")),
        _ => failure,
    }
}

/// Help goes out as clap made it. An error may quote a file's name, so it is made safe first.
fn explain(error: &clap::Error) -> Outcome<Exit> {
    if !error.use_stderr() || error.kind() == clap::error::ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
    {
        let _ = error.print();
        return Ok(if error.use_stderr() { Exit::Usage } else { Exit::Done });
    }
    Err(command::refusal(error))
}

fn environment(variable: &str) -> Option<String> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into())
}

fn name_from_environment() -> Outcome<Option<Name>> {
    let Some(name) = environment("SEGUE_NAME") else { return Ok(None) };
    name.parse().map(Some).map_err(|why| Failure::usage(format!("SEGUE_NAME: {why}")))
}

/// `--name` picks the socket, and is no part of the command that goes through it.
fn without_name(mut words: Vec<OsString>, name: Option<&Name>) -> Vec<OsString> {
    let Some(name) = name.map(Name::to_string) else { return words };
    let joined = format!("--name={name}");
    let mut place = 0;
    while place < words.len() && words[place] != "--" {
        if words[place] == *joined {
            words.remove(place);
        } else if words[place] == "--name" && words.get(place + 1).is_some_and(|next| *next == *name) {
            words.drain(place..place + 2);
        } else {
            place += 1;
        }
    }
    words
}
