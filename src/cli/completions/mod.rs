//! `segue completions`. Each script has the commands and options in it, and asks segue for the user's names.

use std::io::Write;

use clap::builder::Resettable;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::grammar::Cli;
use super::manual::own_arguments;
use super::print::to_stdout;
use crate::base::{Exit, Outcome};
use crate::command::built;
use crate::completion::{Typed, complete, escaped};
use crate::library::QUERY_FIELDS;

/// The start of the function that the generator writes for bash and for zsh.
const MAIN_FUNCTION: &str = "_segue() {\n";

#[derive(Args)]
pub struct Completions {
    /// The shell to complete in
    shell: Shell,
    /// Print the names that may end this line, and fail if it takes none
    #[arg(long, hide = true)]
    line: Option<String>,
    /// The end of the line that bash will replace
    #[arg(long, hide = true, requires = "line")]
    word: Option<String>,
}

pub fn completions(Completions { shell, line, word }: Completions) -> Outcome<Exit> {
    let text = match line {
        None => script(shell),
        Some(line) => match names(shell, &line, &word.unwrap_or_default()) {
            Some(names) => names.iter().flat_map(|name| [name.as_str(), "\n"]).collect(),
            None => return Ok(Exit::Failed),
        },
    };
    to_stdout(|out| out.write_all(text.as_bytes()))?;
    Ok(Exit::Done)
}

fn script(shell: Shell) -> String {
    // The script is made in memory, because the generator panics on a closed pipe.
    let mut generated = Vec::new();
    clap_complete::generate(shell, &mut with_default_subcommands(), "segue", &mut generated);
    let generated = String::from_utf8_lossy(&generated);
    let asking_first = |function: &str| {
        let start = format!("{function}\n{MAIN_FUNCTION}    _segue_names \"$@\" && return\n");
        generated.replacen(MAIN_FUNCTION, &start, 1)
    };
    match shell {
        Shell::Bash => asking_first(include_str!("names.bash")),
        Shell::Zsh => with_files_for_commands(&asking_first(include_str!("names.zsh"))),
        Shell::Fish => {
            // For fish, the generator leaves out the values of what is not an option.
            let fields = QUERY_FIELDS.join(" ");
            let search =
                format!("complete -c segue -n '__fish_segue_using_subcommand search' -f -a '{fields}'");
            format!("{generated}{search}\n\n{}", include_str!("names.fish"))
        }
        _ => generated.to_string(),
    }
}

/// The word `play` may be left out, so its arguments are offered in its place as well.
fn with_default_subcommands() -> clap::Command {
    let hoist = |parent: clap::Command| {
        let play = parent.find_subcommand("play").cloned().map(built);
        let arguments = play.iter().flat_map(own_arguments).cloned();
        parent.args(arguments.map(|argument| argument.required(false).group(Resettable::Reset)))
    };
    hoist(Cli::command()).mut_subcommand("fx", hoist)
}

/// The generator has zsh expect the operand of `play` before a subcommand, so it would never find that.
/// Here a file may stand in place of the subcommand, and more files may follow it.
fn with_files_for_commands(script: &str) -> String {
    let mut lines: Vec<String> = script.replace("$line[2]", "$line[1]").lines().map(String::from).collect();
    for commands in ["_segue_commands", "_segue__subcmd__fx_commands"] {
        if let Some(place) = lines.iter().position(|line| line.starts_with(&format!("\":: :{commands}\""))) {
            lines[place] = format!("\":: :{{{commands}; _files}}\" \\");
            lines.remove(place - 1);
        }
    }
    lines.join("\n").replacen("case $line[1] in\n", "case $line[1] in\n(*[./]*) _files ;;\n", 1) + "\n"
}

/// Gives `None` where the shell's own script knows the answer.
fn names(shell: Shell, line: &str, replaced: &str) -> Option<Vec<String>> {
    let typed = Typed::of(line)?;
    let completion = complete(Cli::command(), typed.earlier.get(1..)?, &typed.last);
    if !completion.is_about_names {
        return None;
    }
    if shell == Shell::Bash {
        // bash quotes nothing itself, and replaces only what follows a quote, a `=` or a `:`.
        let kept = Typed::of(line.strip_suffix(replaced)?)?;
        let ends = completion.words.iter().filter_map(|word| word.strip_prefix(&kept.last));
        let mut ends: Vec<_> = ends.map(|end| escaped(end, kept.open_quote)).collect();
        // bash closes the quote after a sole match, unless that ends in one.
        if let [only] = &mut ends[..]
            && let Some(quote) = kept.open_quote
            && only.ends_with(quote)
        {
            only.push(quote);
        }
        return Some(ends);
    }
    // The others see to the `--option=` before a value themselves.
    let flag = match typed.last.find('=') {
        Some(sign) if typed.last.starts_with("--") => &typed.last[..=sign],
        _ => "",
    };
    Some(completion.words.iter().filter_map(|word| word.strip_prefix(flag)).map(String::from).collect())
}
