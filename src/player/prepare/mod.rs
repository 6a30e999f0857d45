//! What each command does: first whatever is slow or may fail, on the caller's thread, and then the
//! quick rest on the player's. A command that fails in the first part has changed nothing.

mod listing;
mod queue;
mod sounds;
mod wordless;

use std::path::Path;
use std::sync::{Arc, Mutex};

use crossbeam_channel::Receiver;

use super::listing::{current_chapters, next_match, status};
use super::music::Music;
use super::snapshot::Shared;
use super::state::Player;
use super::waiting::Until;
use crate::base::{Exit, Failure, Outcome, lock};
use crate::command::{Answer, Between, Command, Library, Setting, Shuffle, Switch, WaitFor};
use crate::library::{self, Listener, Progress, Track};
use crate::lookup::{self, without_standard_input};
use crate::mixer::Order;
use crate::output::list_devices;
use crate::playlist::Expansion;
use crate::queue::ShuffleBy;
use crate::source::Input;
use crate::track::{Entry, Options};

#[derive(Default)]
pub struct Caller<'a> {
    /// Where relative paths start. Without it they are refused.
    pub folder: Option<&'a Path>,
    /// What `-` stands for.
    pub piped: Option<Input>,
    /// What a wordless command queues, as its door has found them already.
    pub entries: Vec<Arc<Entry>>,
    /// What an `add` queues, if that has been found ahead of time.
    pub expansion: Option<Expansion>,
    /// Keeps an `insert` from playing after the last track.
    pub only_between_tracks: bool,
    /// Set by a script in real time, whose thread also has to mix.
    pub in_a_hurry: bool,
    /// Disconnects when the caller has left, which ends a wait.
    pub presence: Option<&'a Receiver<()>>,
}

/// The answer, and what must be over before it is given.
pub(super) type Applied = (Answer, Option<Until>);
pub(super) type Action = Box<dyn FnOnce(&mut Player) -> Outcome<Applied> + Send>;

pub(super) enum Prepared {
    Answer(Answer),
    Action(Action),
}

/// Faults that leave the rest of the command standing go into `problems`.
pub(super) fn prepare(
    command: Command,
    shared: &Shared,
    caller: Caller,
    problems: &mut Vec<Failure>,
) -> Outcome<Prepared> {
    Preparation { shared, caller, problems }.prepare(command)
}

fn action(apply: impl FnOnce(&mut Player) -> Outcome<Applied> + Send + 'static) -> Prepared {
    Prepared::Action(Box::new(apply))
}

fn answering(apply: impl FnOnce(&mut Player) -> Outcome<Answer> + Send + 'static) -> Prepared {
    action(|player| Ok((apply(player)?, None)))
}

fn doing(apply: impl FnOnce(&mut Player) -> Outcome + Send + 'static) -> Prepared {
    answering(|player| apply(player).map(|()| Answer::Done))
}

/// For what has changed only files, which those who watch the player may be showing.
fn telling_watchers(answer: Answer) -> Prepared {
    answering(|player| {
        player.files_version += 1;
        Ok(answer)
    })
}

/// For what the music cannot refuse.
fn on_music(apply: impl FnOnce(&mut Music) + Send + 'static) -> Prepared {
    doing(|player| {
        apply(&mut player.music);
        Ok(())
    })
}

struct Preparation<'a> {
    shared: &'a Shared,
    caller: Caller<'a>,
    problems: &'a mut Vec<Failure>,
}

impl Preparation<'_> {
    fn prepare(&mut self, command: Command) -> Outcome<Prepared> {
        let (shared, folder) = (self.shared, self.caller.folder);
        Ok(match command {
            Command::Add(add) => self.add(add)?,
            Command::Insert { sound, track, reading } => {
                self.jingle(&sound, Options { track, reading, standby: None })?
            }
            Command::Remove { places } => doing(move |player| player.music.remove(&places)),
            Command::Move { places, to } => doing(move |player| player.music.move_to(&places, to)),
            Command::Clear => doing(|player| player.music.clear()),
            Command::Shuffle { seed } => {
                self.note_albums(None, &[]);
                on_music(move |music| music.scramble(seed))
            }
            Command::Undo => self.undo()?,
            Command::Set(mut setting) => {
                match &mut setting {
                    Setting::Shuffle { mode: Shuffle::Album } => {
                        self.note_albums(Some(ShuffleBy::Album), &[])
                    }
                    Setting::Eq { source } => source.resolve(folder, shared.rate)?,
                    _ => {}
                }
                doing(move |player| player.music.set(setting))
            }

            Command::Resume(fade) => self.resume(fade, false)?,
            Command::Toggle(fade) => self.resume(fade, true)?,
            Command::Pause { after: None, fade } => on_music(move |music| music.transport.pause(fade.time)),
            Command::Stop { after: None, fade } => on_music(move |music| music.transport.stop(fade.time)),
            Command::Pause { after: Some(after), fade } => {
                self.once_open(move |Music { transport, .. }| {
                    transport.timer(after, fade.time).map(|timer| transport.pause_timer = timer)
                })
            }
            Command::Stop { after: Some(after), fade } => {
                self.once_open(move |Music { transport, .. }| {
                    transport.timer(after, fade.time).map(|timer| transport.stop_timer = timer)
                })
            }
            Command::Next(skip) | Command::Prev(skip) => {
                let is_forward = matches!(command, Command::Next(_));
                let skip_it = move |music: &mut Music| music.skip(is_forward, skip);
                if skip.chapter {
                    self.once_open(skip_it)
                } else {
                    doing(move |player| skip_it(&mut player.music))
                }
            }
            Command::Jump { place: Some(place), chapter: true, fade, .. } => {
                self.once_open(move |music| music.jump_to_chapter(place, fade.time))
            }
            Command::Jump { place: Some(place), fade, .. } => {
                doing(move |player| player.music.jump(place, fade.time))
            }
            Command::Jump { search, fade, .. } => {
                let id = next_match(&shared.latest(), &search.unwrap_or_default())?;
                doing(move |player| player.music.jump_to(id, fade.time))
            }
            Command::Seek { to, fade } => self.once_open(move |music| music.seek(to, fade.time)),
            Command::Volume(volume) => answering(move |Player { music, .. }| {
                volume
                    .applied_to(music.volume)
                    .into_iter()
                    .for_each(|level| music.set_volume(level, volume.fade.time));
                Ok(Answer::Volume { volume: music.volume.percent() })
            }),
            Command::Mute { switch, fade } => doing(move |player| {
                player.mute(switch.map_or(!player.is_muted, |switch| switch == Switch::On), fade.time);
                Ok(())
            }),

            Command::Fx(fx) => self.effect(fx)?,
            Command::Listener { xyz, facing, fade } => doing(move |Player { effects, out, .. }| {
                let ([at, facing], fade) = (
                    [xyz, facing].map(|it| it.map(|xyz| xyz.0)),
                    out.clock.ramp(fade.time, effects.is_audible()),
                );
                out.orders.push_back(Order::Listener { at, facing, fade });
                Ok(())
            }),

            Command::Wait { what: WaitFor::Go, .. } => {
                return Err(Failure::usage("`wait go` is for a script's own lines"));
            }
            Command::Include { .. } => {
                return Err(Failure::usage("`include` is for a shell, the socket or a script"));
            }
            Command::Go => doing(|player| {
                player.waiting_for.take().map(drop).ok_or(Failure::new("no cue is waiting for go"))
            }),
            Command::Wait { what: WaitFor::Time(times), .. } => action(move |player| {
                let time = player.draw(times);
                Ok((
                    Answer::Done,
                    Some(player.until(WaitFor::Time(Between { least: time, most: time }), None)),
                ))
            }),
            Command::Wait { what, id } => {
                action(move |player| Ok((Answer::Done, Some(player.until(what, id.as_deref())))))
            }
            Command::Quit => action(|player| {
                player.quit(Exit::Done);
                Ok((Answer::Done, Some(Until::Exit)))
            }),

            Command::Status(_) => Prepared::Answer(Answer::Status(Box::new(status(&shared.settled())))),
            Command::Queue(view) => Prepared::Answer(self.list_queue(&shared.latest(), &view)),
            Command::Save { file } => telling_watchers(self.save(&file)?),
            // The caller subscribes by itself.
            Command::Events(_) => Prepared::Answer(Answer::Done),
            Command::Info { sources, sort, reading, loudness, .. } => {
                let reply =
                    lookup::info(without_standard_input(&sources)?, folder, (sort, reading), loudness);
                self.problems.extend(reply.problems);
                Prepared::Answer(reply.answer)
            }
            Command::Chapters { source: None, .. } => Prepared::Answer(current_chapters(&shared.settled())?),
            Command::Chapters { source: Some(source), .. } => {
                Prepared::Answer(lookup::chapters(&without_standard_input(&[source])?[0], folder)?)
            }
            Command::Search(search) => {
                let index = library::ready(&|_| ())?;
                let tracks =
                    lookup::matches(&index, &search.query())?.into_iter().map(Track::listing).collect();
                Prepared::Answer(Answer::Found { tracks })
            }
            Command::Library(Library::Status(_)) => {
                Prepared::Answer(Answer::Library(self.scanning(library::status)?))
            }
            Command::Library(command) => {
                telling_watchers(self.scanning(|listener| lookup::tend_library(&command, folder, listener))?)
            }
            Command::Devices(_) => Prepared::Answer(Answer::Devices { devices: list_devices()? }),
            Command::Players(_) => Prepared::Answer(Answer::Players { players: (shared.list_players)()? }),
            Command::Wordless(command) => self.wordless(command),
        })
    }

    fn scanning<T>(&mut self, scan: impl FnOnce(Listener) -> T) -> T {
        let problems = Mutex::new(&mut *self.problems);
        scan(&|progress| {
            if let Progress::Problem(problem) = progress
                && let mut problems = lock(&problems)
                && problems.len() < lookup::MOST_FAULTS
            {
                problems.push(problem);
            }
        })
    }

    /// Of the queue and of `new`, if they are going to be shuffled by album.
    fn note_albums(&self, asked: Option<ShuffleBy>, new: &[Arc<Entry>]) {
        let snapshot = self.shared.latest();
        if snapshot.shuffles_albums(asked) {
            lookup::note_albums(snapshot.queue.list.iter().map(|item| &item.entry).chain(new));
        }
    }

    /// For what needs the length of a track that may have only just been asked for.
    fn once_open(&self, apply: impl FnOnce(&mut Music) -> Outcome + Send + 'static) -> Prepared {
        self.shared.settled();
        doing(|player| apply(&mut player.music))
    }
}
