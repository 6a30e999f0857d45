//! What each command does: first whatever is slow or may fail, on the caller's thread, and then the
//! quick rest on the player's. A command that fails in the first part has changed nothing.

mod listing;
mod queue;
mod sounds;

use std::path::Path;
use std::sync::{Arc, Mutex};

use crossbeam_channel::Receiver;

use super::listing::{current_chapters, full_status, next_match};
use super::music::Music;
use super::snapshot::Shared;
use super::state::Player;
use super::waiting::Until;
use crate::base::{Exit, Failure, Outcome, lock};
use crate::command::{
    Answer, Between, Command, HistoryArgs, HistoryEdit, LibraryCommand, OutputSwitch, OutputsArgs,
    PlaylistEdit, Set, Shuffle, WaitFor,
};
use crate::library::{self, Moves, OnProgress, ScanProgress, StatsReader, history};
use crate::lookup::{self, Asker, without_standard_input};
use crate::mixer::Order;
use crate::output::{Device, DeviceRequest, list_devices};
use crate::playlist::{Expansion, MAX_PROBLEMS};
use crate::queue::Place;
use crate::source::Input;
use crate::track::{Entry, Options};

#[derive(Default)]
pub struct Caller<'a> {
    /// Where relative paths start. Without it they are refused.
    pub folder: Option<&'a Path>,
    /// What `-` stands for.
    pub piped: Option<Input>,
    /// What an `add` queues, if that has been found ahead of time.
    pub expansion: Option<Expansion>,
    /// Keeps an `insert` from playing after the last track.
    pub only_between_tracks: bool,
    /// The line of a script that gives an `insert` again and again. While its jingle waits, it adds no other.
    pub repeating_line: Option<String>,
    /// Set by a script in real time, whose thread also has to mix.
    pub in_a_hurry: bool,
    /// Disconnects when the caller has left, which ends a wait or the work on a question.
    pub presence: Option<&'a Receiver<()>>,
}

/// The answer, and what must be over before it is given.
pub(super) type Applied = (Answer, Option<Until>);
pub(super) type PreparedAction = Box<dyn FnOnce(&mut Player) -> Outcome<Applied> + Send>;

pub(super) enum Prepared {
    Answer(Answer),
    Action(PreparedAction),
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

fn on_music(apply: impl FnOnce(&mut Music) -> Outcome + Send + 'static) -> Prepared {
    doing(|player| apply(&mut player.music))
}

/// For what cannot be refused.
fn always(apply: impl FnOnce(&mut Player) + Send + 'static) -> Prepared {
    doing(|player| {
        apply(player);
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
        let shared = self.shared;
        let folder = self.caller.folder;
        Ok(match command {
            Command::Add(add) => self.add(add)?,
            Command::Insert { sound, track, reading } => {
                self.jingle(&sound, Options { track, reading, ..Options::default() })?
            }
            Command::Enqueue { entries, at } => self.enqueue(entries, at),
            Command::Remove { places } => on_music(move |music| music.remove(&places)),
            Command::Move { places, to } => on_music(move |music| music.move_to(&places, to)),
            Command::Swap(one, other) => on_music(move |music| music.queue.swap(one, other)),
            Command::Revise(item) => on_music(|music| music.revise(item)),
            Command::Clear => on_music(Music::clear),
            Command::Shuffle { seed } => {
                self.note_albums(None, &[]);
                always(move |player| player.music.scramble(seed))
            }
            Command::ShuffleWithin(places) => on_music(move |music| music.scramble_within(places)),
            Command::Prioritise { places, priority } => {
                on_music(move |music| music.prioritise(&places, priority))
            }
            Command::Undo { verbose } => self.undo(verbose)?,
            Command::Set(Set::Settings(mut change)) => {
                change.resolve(folder, shared.rate)?;
                if change.shuffle.is_some() {
                    self.note_albums(change.shuffle, &[]);
                }
                if change.speed.is_some() {
                    // Under `remember`, the track's length decides whose speed it is.
                    self.once_open(move |music| music.set(change))
                } else {
                    on_music(move |music| music.set(change))
                }
            }
            Command::Set(Set::Device(name)) => {
                let request = shared.device_request.get().cloned();
                let found = request.map(|it| Device::find(DeviceRequest { name: Some(name.clone()), ..it }));
                doing(move |player| player.move_to(&name, found))
            }

            Command::Resume(fade) => self.resume(fade.time, false),
            Command::Toggle(fade) => self.resume(fade.time, true),
            Command::Pause { after: None, fade } => always(move |player| player.music.pause(fade.time)),
            Command::Stop { all: true, fade, .. } => doing(move |player| player.stop_all(fade)),
            Command::Stop { after: None, fade, .. } => always(move |player| player.music.stop(fade.time)),
            Command::Pause { after: Some(after), fade } => self.once_open(move |music| {
                music.pause_timer = music.timer(after, fade.time)?;
                Ok(())
            }),
            Command::Stop { after: Some(after), fade, .. } => self.once_open(move |music| {
                music.stop_timer = music.timer(after, fade.time)?;
                Ok(())
            }),
            Command::Next(skip) if skip.chapter => self.once_open(move |music| music.next(skip)),
            Command::Next(skip) => on_music(move |music| music.next(skip)),
            Command::Prev(skip) => self.previous(skip),
            Command::Jump { place: Some(Place::Index(index)), chapter: true, fade, .. } => {
                self.once_open(move |music| music.jump_to_chapter(index, fade.time))
            }
            Command::Jump { place, search, fade, .. } => {
                let place = match place {
                    Some(place) => place,
                    None => Place::Id(next_match(&shared.latest(), &search.unwrap_or_default())?),
                };
                on_music(move |music| music.jump(place, fade.time))
            }
            Command::Select { place, offset, plays } => {
                on_music(move |music| music.select(place, offset, plays))
            }
            Command::Deselect => always(|player| player.music.deselect()),
            Command::Seek { to, fade } => self.once_open(move |music| music.seek(to, fade.time)),
            Command::Volume(volume) => answering(move |Player { music, .. }| {
                if let Some(level) = volume.applied_to(music.settings().volume) {
                    music.set_volume(level, volume.fade.time);
                }
                Ok(Answer::Volume { volume: music.settings().volume.percent() })
            }),
            Command::Mute { switch, fade } => always(move |player| player.mute(switch, fade.time)),
            Command::Outputs(OutputsArgs { switch, .. }) => match switch {
                Some(OutputSwitch::Enable { index }) => {
                    doing(move |player| player.enable_output(index, true))
                }
                Some(OutputSwitch::Disable { index }) => {
                    doing(move |player| player.enable_output(index, false))
                }
                None => answering(|player| Ok(Answer::Outputs { outputs: player.list_outputs() })),
            },
            Command::ClearError => always(Player::clear_error),

            Command::Fx(fx) => self.effect(fx)?,
            Command::Listener { xyz, facing, fade } => always(move |Player { effects, out, .. }| {
                out.orders.push_back(Order::Listener {
                    at: xyz.map(|xyz| xyz.0),
                    facing: facing.map(|facing| facing.0),
                    fade: out.clock.ramp(fade.time, effects.is_audible()),
                });
            }),

            Command::Wait { what: WaitFor::Go, .. } => {
                return Err(Failure::usage("`wait go` is for a script's own lines"));
            }
            Command::Include { .. } => {
                return Err(Failure::usage("`include` is for a shell, the socket or a script"));
            }
            Command::Cues(_) => Prepared::Answer(Answer::Cues { cues: shared.latest().cues.to_vec() }),
            Command::Reload | Command::Cancel { .. } => {
                return Err(Failure::new("this player runs no script"));
            }
            Command::Go { .. } => {
                return Err(Failure::new("no cue is waiting for go, as this player runs no script"));
            }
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

            Command::Status(view) => {
                let (status, _) = full_status(shared, &shared.settled(), &view);
                Prepared::Answer(Answer::Status(Box::new(status)))
            }
            Command::Queue(view) if view.time => Prepared::Answer(self.add_up_time(&shared.latest(), &view)),
            Command::Queue(view) => Prepared::Answer(self.list_queue(&shared.latest(), &view)),
            Command::Save { playlist: Some(name), .. } => telling_watchers(self.save_as_playlist(&name)?),
            Command::Save { file, .. } => telling_watchers(self.save(&file.unwrap_or_default())?),
            Command::Playlists(command) => {
                let answer = self.playlists(&command)?;
                match command.edit {
                    Some(PlaylistEdit::Rename { .. }) => self.follow_library(answer),
                    Some(_) => telling_watchers(answer),
                    None => Prepared::Answer(answer),
                }
            }
            // The caller subscribes by itself.
            Command::Events(_) => Prepared::Answer(Answer::Done),
            Command::Info(info) => {
                without_standard_input(&info.sources)?;
                let reply = Asker::serve(self.caller.presence, |asker| lookup::info(&info, folder, asker))?;
                self.problems.extend(reply.problems);
                Prepared::Answer(reply.answer)
            }
            Command::Chapters { source: None, .. } => Prepared::Answer(current_chapters(&shared.settled())?),
            Command::Chapters { source: Some(source), .. } => {
                without_standard_input(std::slice::from_ref(&source))?;
                Prepared::Answer(Asker::serve(self.caller.presence, |asker| {
                    lookup::chapters(&source, folder, asker)
                })?)
            }
            Command::Lyrics { source, encoding, .. } => Prepared::Answer(self.lyrics(source, encoding)?),
            Command::Search(search) => {
                let index = library::ready(&|_| ())?;
                let found = lookup::sorted_matches(&index, &search.query(), search.sort, None)?;
                let reader = StatsReader::default();
                let tracks = found.into_iter().map(|track| reader.listing(track)).collect();
                Prepared::Answer(Answer::Found { tracks })
            }
            Command::Library(LibraryCommand::Status(_)) => {
                Prepared::Answer(Answer::Library(self.scanning(library::status)?))
            }
            Command::Library(command) => {
                let answer = self.scanning(|listener| lookup::tend_library(&command, folder, listener))?;
                self.follow_library(answer)
            }
            Command::History(HistoryArgs { edit: Some(HistoryEdit::Clear), .. }) => {
                history::clear()?;
                telling_watchers(Answer::Done)
            }
            Command::History(HistoryArgs { limit, .. }) => {
                let history = lookup::plays(limit, Some(StatsReader::default()))?.collect();
                Prepared::Answer(Answer::History { history })
            }
            Command::Rating(rating) => {
                let queued = shared.latest().entries_or_current(&rating.queued)?;
                let answer = lookup::rating(&rating, queued, folder, self.problems)?;
                if rating.is_change() { telling_watchers(answer) } else { Prepared::Answer(answer) }
            }
            Command::Bookmarks(command) => Prepared::Answer(lookup::bookmarks(&command, folder)?),
            Command::Devices(_) => Prepared::Answer(Answer::Devices { devices: list_devices()? }),
            Command::Players(_) => Prepared::Answer(Answer::Players { players: (shared.list_players)()? }),
        })
    }

    /// Has the queue follow what a scan has found or a renaming has moved, in this process or another.
    fn follow_library(&mut self, answer: Answer) -> Prepared {
        if let Some(watcher) = self.shared.watcher.get() {
            watcher.look_at_folders();
        }
        let moves = Moves::since(self.shared.latest().moves_followed, self.problems);
        answering(move |player| {
            player.music.follow_moves(&moves);
            player.files_version += 1;
            Ok(answer)
        })
    }

    fn scanning<T>(&mut self, scan: impl FnOnce(OnProgress) -> T) -> T {
        let problems = Mutex::new(&mut *self.problems);
        scan(&|progress| {
            if let ScanProgress::Problem(problem) = progress
                && let mut problems = lock(&problems)
                && problems.len() < MAX_PROBLEMS
            {
                problems.push(problem);
            }
        })
    }

    /// Of the queue and of `new`, if they are going to be shuffled by album.
    fn note_albums(&self, asked: Option<Shuffle>, new: &[Arc<Entry>]) {
        let snapshot = self.shared.latest();
        if snapshot.shuffles_albums(asked) {
            lookup::note_albums(snapshot.queue.list.iter().map(|item| &item.entry).chain(new));
        }
    }

    /// For what needs the length of a track that may have only just been asked for.
    fn once_open(&self, apply: impl FnOnce(&mut Music) -> Outcome + Send + 'static) -> Prepared {
        self.shared.settled();
        on_music(apply)
    }
}
