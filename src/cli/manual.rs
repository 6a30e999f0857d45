//! The man page, made from the same definitions as `--help`.

use std::io::{self, Write};

use clap::{Arg, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Inline, Roff, bold, italic, roman};

use super::grammar::Cli;
use super::help::DESCRIPTION;
use super::print::to_stdout;
use crate::base::Outcome;
use crate::command::built;

/// The sections that no definition holds.
const SECTIONS: &str = concat!(
    include_str!("../../man/sections/player.roff"),
    include_str!("../../man/sections/screen.roff"),
    include_str!("../../man/sections/sources.roff"),
    include_str!("../../man/sections/library.roff"),
    include_str!("../../man/sections/shows.roff"),
    include_str!("../../man/sections/system.roff"),
);

pub fn page() -> Outcome {
    let grammar = Cli::command().long_about(DESCRIPTION);
    let man = Man::new(grammar.clone()).title("SEGUE").manual("User Commands");
    to_stdout(|out| {
        man.render_title(out)?;
        man.render_name_section(out)?;
        write!(out, ".SH SYNOPSIS\n\\fBsegue\\fR [\\fBplay\\fR] [\\fIOPTIONS\\fR] \\fISOURCE\\fR...\n.br\n")?;
        writeln!(out, "\\fBsegue\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]")?;
        man.render_description_section(out)?;
        man.render_options_section(out)?;
        let mut commands = Roff::new();
        commands.control("SH", ["COMMANDS"]);
        describe_subcommands(&built(grammar), "segue", &mut commands);
        commands.to_writer(out)?;
        io::copy(&mut SECTIONS.as_bytes(), out).map(drop)
    })
}

fn describe_subcommands(parent: &clap::Command, prefix: &str, page: &mut Roff) {
    for command in parent.get_subcommands().filter(|it| !it.is_hide_set() && it.get_name() != "help") {
        let name = format!("{prefix} {}", command.get_name());
        let mut heading = vec![name.clone()];
        heading.extend(command.get_positionals().map(operand));
        page.control("SS", [heading.join(" ").as_str()]);
        let about =
            command.get_long_about().or(command.get_about()).map(ToString::to_string).unwrap_or_default();
        for paragraph in about.split("\n\n") {
            page.control("PP", []).text([roman(sentence(paragraph))]);
        }
        for argument in own_arguments(command).filter(|argument| !argument.is_hide_set()) {
            page.control("TP", []).text(spelling(argument)).text([roman(explanation(argument))]);
        }
        describe_subcommands(command, &name, page);
    }
}

/// Leaves out the arguments that every command has.
pub fn own_arguments(command: &clap::Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|argument| !argument.is_global_set() && argument.get_id() != "help")
}

fn value_name(argument: &Arg) -> String {
    argument
        .get_value_names()
        .and_then(<[_]>::first)
        .map_or(argument.get_id().as_str().to_uppercase(), ToString::to_string)
}

fn operand(argument: &Arg) -> String {
    let name = value_name(argument)
        + if matches!(argument.get_action(), clap::ArgAction::Append) { "..." } else { "" };
    if argument.is_required_set() { name } else { format!("[{name}]") }
}

fn spelling(argument: &Arg) -> Vec<Inline> {
    let mut names = Vec::new();
    if let Some(short) = argument.get_short() {
        names.push(format!("-{short}"));
    }
    if let Some(long) = argument.get_long() {
        names.push(format!("--{long}"));
    }
    let is_value_optional = argument.is_require_equals_set();
    let mut parts = Vec::new();
    if !names.is_empty() {
        parts.push(bold(names.join(", ")));
        parts.push(roman(if is_value_optional { "[=" } else { " " }));
    }
    if argument.get_action().takes_values() {
        parts.push(italic(value_name(argument)));
    }
    if is_value_optional {
        parts.push(roman("]"));
    }
    parts
}

fn explanation(argument: &Arg) -> String {
    let help = sentence(
        &argument.get_long_help().or(argument.get_help()).map(ToString::to_string).unwrap_or_default(),
    );
    let values: Vec<_> =
        argument.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
    if values.is_empty() || argument.is_hide_possible_values_set() || !argument.get_action().takes_values() {
        help
    } else {
        format!("{help} One of: {}.", values.join(", "))
    }
}

fn sentence(text: &str) -> String {
    format!("{}.", text.trim().trim_end_matches('.'))
}
