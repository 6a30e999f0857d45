//! Where features meet. An option of a track must give the same samples by every road, and a setting
//! the same `status` by every door, also after a restart.
//!
//! A new option needs a row in the table of `options.rs`, and a new setting one in that of `settings.rs`.
//! Both tables are held against the help texts, so a test fails until the row is there.

mod options;
mod settings;

use crate::support::Sandbox;

/// A result whose error says what went wrong with one row.
type Checked<T = ()> = Result<T, String>;

fn run(sandbox: &Sandbox, line: &str) -> Checked<String> {
    let said = sandbox.try_sh(line);
    if said.exit == Some(0) { Ok(said.out) } else { Err(format!("`{line}` failed: {}", said.err.trim())) }
}

#[track_caller]
fn assert_no_faults(faults: &[String]) {
    assert!(faults.is_empty(), "{} rows fail:\n{}", faults.len(), faults.join("\n"));
}

/// Ends the player, whether or not a row has left it running.
fn quit(sandbox: &Sandbox) {
    sandbox.try_sh("segue quit");
}

/// The first word of each entry under a heading of a help text.
fn listed_under(heading: &str, help: &str) -> Vec<String> {
    let section = help.lines().skip_while(|line| *line != heading).skip(1);
    let mut names = Vec::new();
    for line in section.take_while(|line| line.is_empty() || line.starts_with(' ')) {
        // An entry's description is indented further, and a short flag stands before the long one.
        let indent = line.len() - line.trim_start().len();
        let name = line.split_whitespace().find(|word| !word.ends_with(','));
        if let Some(name) = name
            && indent <= 6
        {
            names.push(name.split(['[', '=']).next().unwrap().to_owned());
        }
    }
    assert!(!names.is_empty(), "the help has nothing under {heading}");
    names
}
