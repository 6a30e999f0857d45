//! The full screen, which is a client of the socket like any other.
//!
//! [`App`] is a plain value: keys and [`News`] go in, and [`Task`]s come out. Other threads carry those
//! out, so the thread that draws waits for nothing but the next news.
//!
//! Each file imports only from those below it in this list.

// What has threads, files or a terminal.
mod tty;
mod work;

mod link;

mod draw;
mod paint;

// The state, and what keys do to it.
mod app;

mod views;

mod messages;

mod keys;

mod catalogue;
mod cover;
mod cursor;

#[cfg(test)]
mod tests;

pub use tty::restore;
pub use work::PrintAnswer;

use std::time::Instant;

use crossbeam_channel::{at, never, select};

use crate::base::colour::Colour;
use crate::base::{Exit, Outcome};
use crate::ipc::{Name, SocketFolder};
use crate::keys::{KeyScope, Keymap, Preferences};
use app::App;
use link::ShownPlayer;
use messages::{News, Task};
use tty::Tty;
use work::Workers;

/// Shows the named player, or else the one that last started music, until the user leaves.
pub fn run(name: Option<Name>, preferences: Preferences, printer: PrintAnswer) -> Outcome<Exit> {
    tty::check()?;
    let (sender, news) = crossbeam_channel::unbounded();
    let link = ShownPlayer::start(SocketFolder::open()?, name, sender.clone())?;
    let workers = Workers::start(link.clone(), printer, sender.clone())?;
    let mut tty = Tty::open(sender)?;
    let mut app = App::new(std::env::current_dir().unwrap_or("/".into()), tty.has_colour());
    app.keymap = Keymap::new(KeyScope::Screen, &preferences.keys);
    app.accent = preferences.accent.map(Colour::for_terminal);
    loop {
        app.settle();
        link.want_lyrics(app.shows_lyrics());
        let mut frame = tty.blank_frame();
        let layout = draw::screen(&app, &mut frame, tty.cell());
        let (cover, caret) = (layout.cover.zip(app.cover.clone()), layout.caret);
        app.adopt(layout);
        for task in app.take_tasks() {
            match task {
                Task::Leave(exit) => {
                    drop(tty);
                    workers.finish();
                    return Ok(exit);
                }
                Task::Suspend => tty.suspend(),
                Task::Repaint => tty.forget_screen(),
                other => workers.take(other),
            }
        }
        tty.paint(frame, cover, caret)?;
        select! {
            recv(news) -> first => first.into_iter().chain(news.try_iter()).for_each(|it| app.handle(it)),
            recv(app.next_tick().map_or_else(never, at)) -> _ => app.handle(News::Tick(Instant::now())),
        }
    }
}
