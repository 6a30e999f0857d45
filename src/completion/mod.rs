//! What may stand at the end of a half-typed command, for the shells and for `:` on the full screen.
//!
//! clap's own engine for this is unstable, and does not know that `play` may be left out.

mod typed;
mod values;

pub use typed::{Typed, escaped, start_of_last_word};

use std::ffi::OsString;

use clap::{Arg, ArgAction, Command};

use crate::command::built;
use values::Names;

/// The words that can take the place of the last one.
#[derive(Default)]
pub struct Completion {
    pub words: Vec<String>,
    /// Whether the answer depends on the user's sounds, players, devices or playlists. A shell's own
    /// script knows all else.
    pub is_about_names: bool,
}

/// Where in the grammar the words before the last have led.
struct GrammarPosition<'a> {
    command: &'a Command,
    /// The subcommand that is meant if none is named.
    implied: Option<&'a Command>,
    operands: usize,
    /// The option that waits for its value.
    option: Option<&'a Arg>,
    is_past_options: bool,
}

/// `earlier` are the words after the program's name. This reads the disk and may ask the sound server, but
/// starts no player.
pub fn complete(grammar: Command, earlier: &[OsString], last: &str) -> Completion {
    let grammar = built(grammar);
    let mut position = GrammarPosition::at(&grammar);
    // Only a shell lets one leave out the first `play`.
    if grammar.is_no_binary_name_set() {
        position.implied = None;
    }
    for word in earlier {
        position.pass(&word.to_string_lossy());
    }
    let mut completion = position.complete(last);
    completion.words.retain(|word| !word.contains(char::is_control));
    completion
}

impl<'a> GrammarPosition<'a> {
    fn at(command: &'a Command) -> Self {
        let implied = command.find_subcommand("play");
        Self { command, implied, operands: 0, option: None, is_past_options: false }
    }

    /// The command whose options and operands may come here.
    fn owner(&self) -> &'a Command {
        self.implied.unwrap_or(self.command)
    }

    fn is_option(&self, word: &str) -> bool {
        !self.is_past_options
            && word.strip_prefix('-').is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
    }

    fn find_option(&self, word: &str) -> Option<&'a Arg> {
        self.owner().get_arguments().find(|option| match word.strip_prefix("--") {
            Some(long) => option.get_long() == Some(long),
            None => option.get_short().is_some_and(|short| word == format!("-{short}")),
        })
    }

    fn pass(&mut self, word: &str) {
        if self.option.take().is_some() {
            return;
        }
        if word == "--" {
            self.is_past_options = true;
        } else if word != "-" && self.is_option(word) {
            let takes_next_word = |it: &&Arg| it.get_action().takes_values() && !it.is_require_equals_set();
            self.option = self.find_option(word).filter(takes_next_word);
        } else if self.operands == 0
            && let Some(subcommand) = self.command.find_subcommand(word)
        {
            *self = Self::at(subcommand);
        } else {
            self.operands += 1;
        }
    }

    fn complete(&self, last: &str) -> Completion {
        if let Some(option) = self.option {
            return self.values_of(option, last);
        }
        if self.is_option(last) {
            return self.complete_option(last);
        }
        let repeats = |operand: &Arg| matches!(operand.get_action(), ArgAction::Append);
        let mut operands = self.owner().get_positionals().enumerate();
        let operand = operands.find(|(place, operand)| *place == self.operands || repeats(operand));
        let mut completion = operand.map(|(_, operand)| self.values_of(operand, last)).unwrap_or_default();
        if self.operands == 0 {
            let shown =
                self.command.get_subcommands().filter(|it| !it.is_hide_set() && it.get_name() != "help");
            let mut names: Vec<_> = shown.map(|it| it.get_name().to_owned()).collect();
            names.retain(|name| name.starts_with(last));
            completion.words.splice(..0, names);
        }
        completion
    }

    fn complete_option(&self, last: &str) -> Completion {
        if let Some((flag, value)) = last.split_once('=') {
            let mut completion =
                self.find_option(flag).map(|it| self.values_of(it, value)).unwrap_or_default();
            for word in &mut completion.words {
                *word = format!("{flag}={word}");
            }
            return completion;
        }
        let options = self.owner().get_arguments().filter(|option| !option.is_hide_set());
        let flags = options.filter_map(Arg::get_long).map(|long| format!("--{long}"));
        Completion { words: flags.filter(|flag| flag.starts_with(last)).collect(), is_about_names: false }
    }

    fn values_of(&self, argument: &Arg, typed: &str) -> Completion {
        let paths = values::paths(argument.get_value_hint(), typed);
        let names = Names::taken_by(self.owner(), argument);
        let mut words = match names {
            Some(names) => names.list(),
            None => values::choices(argument),
        };
        values::keep_matches(&mut words, typed);
        // A sound may be a file too, and where no name fits, it can only be one.
        let is_a_path = names == Some(Names::Sounds) && words.is_empty();
        words.extend(paths);
        Completion { words, is_about_names: names.is_some() && !is_a_path }
    }
}
