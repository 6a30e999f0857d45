//! From words to a [`Command`], for the doors that take lines: the socket and scripts.

use std::cell::LazyCell;
use std::ffi::OsString;
use std::sync::{LazyLock, Mutex};

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, FromArgMatches, Parser};

use super::{Add, Command, Fade, Info, PlaylistsArgs, WaitFor};
use crate::base::{Failure, Outcome, lock, text};
use crate::playlist::stored;
use crate::queue::Place;

#[derive(Parser)]
#[command(name = "segue", no_binary_name = true, disable_help_subcommand = true, disable_help_flag = true)]
#[command(defer = true)]
enum LineGrammar {
    Play(Box<Add>),
    #[command(flatten)]
    Command(Command),
}

/// Building the grammar costs far more than using it. So it is kept, and each command's part is deferred
/// until it is first used.
static GRAMMAR: LazyLock<Mutex<clap::Command>> = LazyLock::new(|| Mutex::new(grammar()));

/// All that a line may say.
pub fn grammar() -> clap::Command {
    LineGrammar::command()
}

/// The words that a line may start with.
pub fn verbs() -> Vec<String> {
    lock(&GRAMMAR).get_subcommands().map(|verb| verb.get_name().into()).collect()
}

pub fn parse(mut words: Vec<OsString>) -> Outcome<Command> {
    let verb = words.first().ok_or(Failure::usage("the line has no command"))?.to_string_lossy();
    let mut grammar = lock(&GRAMMAR);
    let Some(definition) = grammar.find_subcommand(&*verb) else {
        let near = text::closest(&verb, grammar.get_subcommands().map(clap::Command::get_name));
        let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        return Err(Failure::usage(format!(
            "unknown command `{}`{hint}",
            verb.chars().take(40).collect::<String>()
        )));
    };
    if verb == "fx" {
        default_subcommand(definition, &mut words, 1);
    }
    let matches = grammar.try_get_matches_from_mut(words);
    drop(grammar);
    let command = match matches.and_then(|mut matches| LineGrammar::from_arg_matches_mut(&mut matches)) {
        Ok(LineGrammar::Play(add)) if add.selection.is_empty() => {
            Command::Resume(Fade { time: add.fade.time })
        }
        Ok(LineGrammar::Play(add)) => Command::Add(Box::new(Add { then_wait: true, ..*add })),
        Ok(LineGrammar::Command(command)) => command,
        Err(error) => return Err(refusal(&error)),
    };
    command.check()?;
    Ok(command)
}

impl Command {
    /// The usage errors that the grammar cannot express.
    pub fn check(&self) -> Outcome {
        match self {
            Self::Add(add) => add.selection.check(),
            Self::Insert { track, .. } => track.check(),
            Self::Rating(rating) => rating.stars().map(drop),
            Self::Jump { place: Some(Place::Id(_)), chapter: true, .. } => {
                Err(Failure::usage("a chapter has a number, from 1, and no id"))
            }
            Self::Playlists(PlaylistsArgs { edit: Some(edit), .. }) => edit.check(),
            Self::Save { playlist: Some(name), .. } | Self::Info(Info { playlist: Some(name), .. }) => {
                stored::check_name(name)
            }
            Self::Save { file: Some(file), .. } if file == "-" => {
                Err(Failure::usage("`save` writes a file; `queue` prints the queue"))
            }
            Self::Wait { what, id: Some(id) } if !matches!(what, WaitFor::Fx | WaitFor::Go) => {
                Err(Failure::usage(format!(
                    "unexpected `{id}`: only `wait fx` takes an id, and `wait go` a label"
                )))
            }
            _ => Ok(()),
        }
    }
}

/// With the arguments that were deferred, for a look at them.
pub fn built(mut grammar: clap::Command) -> clap::Command {
    grammar.build();
    grammar
}

/// Makes `words[at]` a subcommand of `parent`: the first word that is not an option if it names
/// one, and else `play`.
pub fn default_subcommand(parent: &clap::Command, words: &mut Vec<OsString>, at: usize) {
    let Some(play) = parent.find_subcommand("play") else { return };
    let play = LazyCell::new(|| built(play.clone()));
    let takes_value = |word: &str| {
        let spells = |option: &&clap::Arg| match word.strip_prefix("--") {
            Some(long) => option.get_long() == Some(long),
            None => word.len() == 2 && option.get_short() == word.chars().last(),
        };
        word == "--name"
            || play
                .get_arguments()
                .find(spells)
                .is_some_and(|option| option.get_action().takes_values() && !option.is_require_equals_set())
    };
    let mut place = at;
    while let Some(word) = words.get(place).and_then(|word| word.to_str()) {
        match word {
            "-h" | "--help" | "help" | "-V" | "--version" if place == at => return,
            _ if parent.find_subcommand(word).is_some() => return words[at..=place].rotate_right(1),
            _ if word == "--" || word == "-" || !word.starts_with('-') => break,
            _ if takes_value(word) => place += 2,
            _ => place += 1,
        }
    }
    words.insert(at, "play".into());
}

/// A clap error on one line, without the usage text.
pub fn refusal(error: &clap::Error) -> Failure {
    if error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        return Failure::usage("the command is incomplete");
    }
    let text = error.render().to_string();
    let lines = text.lines().map(str::trim).take_while(|line| !line.starts_with("Usage:"));
    // A mistyped option is far likelier than a file whose name starts with two dashes.
    let is_noise =
        |line: &str| line.starts_with("For more information") || line.starts_with("tip: to pass '--");
    let lines = lines.filter(|line| !line.is_empty() && !is_noise(line));
    let message = lines.collect::<Vec<_>>().join(" ").replace(" tip: ", "; ");
    let hint = match error.get(ContextKind::InvalidArg) {
        Some(ContextValue::String(word)) if error.kind() == ErrorKind::UnknownArgument => hint_for(word),
        _ => "",
    };
    Failure::usage(format!("{}{hint}", message.strip_prefix("error: ").unwrap_or(&message)))
}

/// For a word that is right, but with another command.
fn hint_for(word: &str) -> &'static str {
    match word {
        "--device" => {
            "; `segue set device NAME` moves the sound, and `segue serve`, `play` and `run` take this flag"
        }
        "--latency" | "--voices" | "--rate" => {
            "; it is chosen when a player starts: give it to `segue serve`, `play` or `run`, or put it in the config file"
        }
        "--duration" => "; `--end` cuts each track, and `stop --after` the music",
        "on" | "off" => {
            "; only `mute`, `set shuffle`, `set single` and `set consume` take on or off; a flag takes it after =, as in --shuffle=off"
        }
        _ => "",
    }
}
