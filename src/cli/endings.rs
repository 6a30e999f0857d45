//! Signals and panics: a player ramps out if it can, and the terminal is restored in any case.

use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::base::{Exit, Outcome, spawn, system};
use crate::decode::panic_is_caught;
use crate::player::Remote;
use crate::{terminal, ui};

/// How long a player gets to end by itself, which a blocked pipe or a frozen server can prevent.
const GRACE: Duration = Duration::from_secs(2);

pub fn restore_terminal_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic_is_caught() {
            terminal::restore();
            let had_the_screen = ui::restore();
            report(panic);
            // Its other threads would go on drawing over the message.
            if had_the_screen {
                std::process::exit(101);
            }
        }
    }));
}

/// A second signal ends the process at once.
pub fn quit_on_signals(player: Remote) -> Outcome {
    let mut handled = vec![SIGINT, SIGTERM, SIGQUIT];
    // Under nohup, a hang-up is to be ignored.
    if !system::is_ignored(SIGHUP) {
        handled.push(SIGHUP);
    }
    let mut signals = Signals::new(handled)?;
    let listen = move || {
        for (count, signal) in signals.forever().enumerate() {
            let exit = match signal {
                SIGTERM => Exit::Terminated,
                SIGHUP => Exit::HungUp,
                _ => Exit::Interrupted,
            };
            let leave = move || {
                terminal::restore();
                signal_hook::low_level::exit(128 + signal)
            };
            if count > 0 || signal == SIGQUIT {
                leave();
            }
            player.quit(exit);
            let _ = spawn("grace", move || {
                thread::sleep(GRACE);
                leave();
            });
        }
    };
    spawn("signals", listen).map(drop)
}
