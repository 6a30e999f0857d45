//! `segue include`: a script's lines, given one by one to a player that has its own clock.

use std::path::Path;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, TryRecvError};

use super::check::{Checker, Venue};
use super::lines::Script;
use super::passes::{PassStep, Passes};
use super::schedule::Cue;
use super::statement::Statement;
use crate::audio::Plays;
use crate::base::{Exit, Failure, Outcome};
use crate::command::{Answer, Command, Reply};
use crate::player::{Caller, Remote};
use crate::source::Location;

/// A line that may wait, and took less than this, has found nothing to wait for.
const NO_TIME: Duration = Duration::from_millis(1);
const MAX_PROBLEMS: usize = 100;

/// It stops at the next line once `presence` has disconnected.
pub fn give_scene(
    file: &Path,
    plays: Plays,
    folder: Option<&Path>,
    player: &Remote,
    presence: &Receiver<()>,
) -> Reply {
    let mut problems = Vec::new();
    let mut give = || -> Outcome {
        if file == "-" {
            return Err(Failure::usage("`include` needs a file; `segue run -` reads lines from a pipe"));
        }
        let script = Script::read(&Location::absolute(file, folder)?)?;
        if let Err(mistakes) = Checker::new(player.clone(), Venue::Scene, false).check(script.clone()) {
            problems = mistakes;
            return Ok(());
        }
        let mut passes = Passes::default();
        let mut waits = 0;
        passes.include(script.clone(), plays, script.start(), waits)?;
        while !passes.is_done() && presence.try_recv() == Err(TryRecvError::Empty) {
            let PassStep::Line(cue) = passes.step(waits, true)? else { continue };
            let Cue { statement, spot, .. } = *cue;
            let begun = Instant::now();
            let may_wait = statement.may_wait();
            match statement {
                Statement::Include { file, plays } => {
                    if let Some(script) = spot.script.included(&file) {
                        passes.include(script, plays, spot, waits)?;
                    }
                }
                Statement::Scheduled { .. } => {}
                Statement::Command(command) => {
                    let is_last = matches!(command, Command::Quit);
                    let caller = Caller {
                        folder: Some(&spot.script.folder),
                        presence: Some(presence),
                        ..Caller::default()
                    };
                    let reply = player.run(command, caller);
                    let ends = is_last || matches!(reply.exit(), Exit::NoPlayer | Exit::NoDevice);
                    let blamed = reply
                        .problems
                        .into_iter()
                        .map(|it| if ends { it.about(&spot) } else { spot.blame(it) });
                    problems.extend(blamed.take(MAX_PROBLEMS.saturating_sub(problems.len())));
                    if ends {
                        break;
                    }
                }
            }
            if may_wait && begun.elapsed() > NO_TIME {
                waits += 1;
            }
        }
        Ok(())
    };
    let outcome = give();
    Reply::after(problems, outcome.map(|()| Answer::Done))
}
