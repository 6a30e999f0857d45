//! What each command does: first whatever is slow or may fail, on the caller's thread, and then the
//! quick rest on the player's. A command that fails in the first part has changed nothing.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex};

use crossbeam_channel::Receiver;

use super::effects::{Frames, Streaming};
use super::finding;
use super::inspect::{self, Known, Patience};
use super::music::{Jingle, Music, Stored};
use super::snapshot::{Shared, Snapshot};
use super::state::Player;
use super::waiting::Until;
use crate::audio::Time;
use crate::base::{Exit, Failure, Outcome, lock};
use crate::command::{
    Add, Answer, Between, Command, Fade, Fire, Fx, Library, Listing, QueueView, ReadOptions, Retries,
    Selection, Setting, Shuffle, ShuffleBy, State, StreamOptions, Switch, Voices, WaitFor, Wordless,
};
use crate::library::{self, Listener, Progress, Track};
use crate::mixer::{Order, VoiceOrder};
use crate::output::list_devices;
use crate::playlist::{self, Expansion};
use crate::queue::Item;
use crate::source::{Input, ListFormat, Location, lowercase_extension};
use crate::track::{Entry, Options, Standby};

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
    /// Set by a script on a device, whose thread also has to mix.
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
            Command::Insert { sound, reading } => {
                let sound = shared.sounds.pick(
                    &sound,
                    folder,
                    (reading, Streaming::Never),
                    self.caller.piped.take(),
                )?;
                let Frames::Whole(frames) = sound.frames else {
                    return Err(Failure::new("a jingle cannot be streamed"));
                };
                let jingle =
                    Jingle { name: sound.name, frames, only_between_tracks: self.caller.only_between_tracks };
                doing(|player| player.music.insert(jingle))
            }
            Command::Remove { places } => doing(move |player| player.music.remove(&places)),
            Command::Move { places, to } => doing(move |player| player.music.move_to(&places, to)),
            Command::Clear => doing(|player| player.music.clear()),
            Command::Shuffle { seed } => on_music(move |music| music.scramble(seed)),
            Command::Undo => self.undo()?,
            Command::Set(mut setting) => {
                match &mut setting {
                    Setting::Shuffle { mode: Shuffle::Album } => self.note_albums(&[]),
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
                let id = finding::next_match(&shared.latest(), &search.unwrap_or_default())?;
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
            Command::Mute { switch, fade } => doing(move |player| mute(player, switch, fade.time)),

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

            Command::Status(_) => {
                Prepared::Answer(Answer::Status(Box::new(inspect::status(&shared.settled()))))
            }
            Command::Queue(view) => Prepared::Answer(self.list_queue(&shared.latest(), &view)),
            Command::Save { file } => telling_watchers(self.save(&file)?),
            // The caller subscribes by itself.
            Command::Events(_) => Prepared::Answer(Answer::Done),
            Command::Info { sources, sort, reading, loudness, .. } => {
                let reply =
                    inspect::info(without_standard_input(&sources)?, folder, (sort, reading), loudness);
                self.problems.extend(reply.problems);
                Prepared::Answer(reply.answer)
            }
            Command::Chapters { source: None, .. } => {
                Prepared::Answer(inspect::current_chapters(&shared.settled())?)
            }
            Command::Chapters { source: Some(source), .. } => {
                Prepared::Answer(inspect::chapters(&without_standard_input(&[source])?[0], folder)?)
            }
            Command::Search(search) => {
                let index = library::ready(&|_| ())?;
                let tracks =
                    finding::matches(&index, &search.query())?.into_iter().map(Track::listing).collect();
                Prepared::Answer(Answer::Found { tracks })
            }
            Command::Library(Library::Status(_)) => {
                Prepared::Answer(Answer::Library(self.scanning(library::status)?))
            }
            Command::Library(command) => {
                telling_watchers(self.scanning(|listener| finding::tend_library(&command, folder, listener))?)
            }
            Command::Devices(_) => Prepared::Answer(Answer::Devices { devices: list_devices()? }),
            Command::Players(_) => Prepared::Answer(Answer::Players { players: (shared.list_players)()? }),
            Command::Wordless(command) => self.wordless(command),
        })
    }

    fn wordless(&mut self, command: Wordless) -> Prepared {
        let mut entries = std::mem::take(&mut self.caller.entries);
        match command {
            Wordless::Insert(target) => {
                if self.shared.latest().status.shuffle_by == Some(ShuffleBy::Album) {
                    self.note_albums(&entries);
                }
                answering(move |Player { music, .. }| {
                    let (added, id) = (entries.len(), Some(music.queue.next_id()));
                    music.insert_at(target, entries).map(|()| Answer::Added { added, id })
                })
            }
            Wordless::Revise(id) => doing(move |player| {
                entries.pop().map_or(Ok(()), |entry| player.music.revise(Item { id, entry }))
            }),
            Wordless::Delete(pick) => doing(move |player| player.music.delete(&pick)),
            Wordless::Move(pick, target) => doing(move |player| player.music.move_picked(&pick, target)),
            Wordless::Swap(one, other) => doing(move |player| player.music.swap(&one, &other)),
            Wordless::Scramble(pick) => doing(move |player| player.music.scramble_picked(&pick)),
            Wordless::Prioritise(picks, priority) => {
                doing(move |player| player.music.prioritise(&picks, priority))
            }
            Wordless::Play(pick) => doing(move |player| player.music.play_picked(&pick, Time::ZERO)),
            Wordless::Next => doing(|player| player.music.step(true)),
            Wordless::Previous => doing(|player| player.music.step(false)),
            Wordless::Seek(pick, time) => self.once_open(move |music| music.seek_picked(&pick, time)),
            Wordless::Repeat(on) => on_music(move |music| music.set_repeat_and_single(Some(on), None)),
            Wordless::Single(single) => {
                on_music(move |music| music.set_repeat_and_single(None, Some(single)))
            }
            Wordless::Output(enable) => doing(move |player| {
                player.is_output_disabled = !enable.unwrap_or(player.is_output_disabled);
                mute(player, Some(player.is_muted.into()), None)
            }),
            Wordless::ClearError => doing(|player| {
                player.last_error = None;
                Ok(())
            }),
        }
    }

    fn scanning<T>(&mut self, scan: impl FnOnce(Listener) -> T) -> T {
        let problems = Mutex::new(&mut *self.problems);
        scan(&|progress| {
            if let Progress::Problem(problem) = progress
                && let mut problems = lock(&problems)
                && problems.len() < inspect::MOST_FAULTS
            {
                problems.push(problem);
            }
        })
    }

    fn note_albums(&self, new: &[Arc<Entry>]) {
        finding::note_albums(self.shared.latest().queue.list.iter().map(|item| &item.entry).chain(new));
    }

    /// For what needs the length of a track that may have only just been asked for.
    fn once_open(&self, apply: impl FnOnce(&mut Music) -> Outcome + Send + 'static) -> Prepared {
        self.shared.settled();
        doing(|player| apply(&mut player.music))
    }

    fn add(&mut self, mut add: Box<Add>) -> Outcome<Prepared> {
        add.selection.queue.resolve(self.caller.folder, self.shared.rate)?;
        let sources = std::mem::take(&mut add.selection.sources);
        let Expansion { entries, problems } =
            self.caller.expansion.take().map_or_else(|| add.expand(&sources, self.caller.folder), Ok)?;
        self.problems.extend(problems);
        // A queue is not given up for nothing.
        let faults = add.replace.then(|| inspect::faults_of_all(&entries)).flatten();
        if entries.is_empty() || faults.is_some() {
            self.problems.extend(faults.into_iter().flatten());
            return Ok(Prepared::Answer(Answer::Added { added: 0, id: None }));
        }
        if add.selection.queue.shuffle.or(self.shared.latest().status.shuffle_by) == Some(ShuffleBy::Album) {
            self.note_albums(&entries);
        }
        Ok(action(move |player| {
            let (added, id) = (entries.len(), Some(player.music.queue.next_id()));
            player.music.add(&add, entries)?;
            Ok((Answer::Added { added, id }, add.then_wait.then(|| player.until(WaitFor::Queue, None))))
        }))
    }

    /// An untouched queue gives way to the saved one.
    fn resume(&mut self, Fade { time: fade }: Fade, toggles: bool) -> Outcome<Prepared> {
        let store = self.shared.store.get().filter(|_| self.shared.latest().is_untouched);
        let saved = store.map(|store| store.load(self.problems)).transpose()?.flatten();
        Ok(answering(move |Player { music, .. }| {
            match saved.filter(|saved: &Stored| music.queue.version() == 0 && !saved.entries.is_empty()) {
                Some(saved) => music.restore(saved, fade)?,
                None if toggles && music.transport.state == State::Playing => music.transport.pause(fade),
                None if music.resume(fade) => {}
                None => {
                    return Ok(Answer::Note {
                        note: "there is nothing to resume; queue music with `segue add`".into(),
                    });
                }
            }
            Ok(Answer::Done)
        }))
    }

    fn undo(&self) -> Outcome<Prepared> {
        let shelved = self
            .shared
            .latest()
            .shelf
            .clone()
            .map(|shelf| shelf.read().map(|stored| (shelf, stored)))
            .transpose()?;
        Ok(doing(|player| match shelved {
            Some((shelf, stored))
                if player.shelf == Some(shelf.clone()) && player.music.queue.undoes_shelved_step() =>
            {
                player.music.undo_stored(stored)
            }
            _ => player.music.undo(),
        }))
    }

    fn patience(&self, waits_for_all: bool) -> Patience<'_> {
        match (self.caller.in_a_hurry, waits_for_all) {
            (true, _) => Patience::Glance,
            (_, true) => Patience::WhileTheyCome(self.caller.presence),
            _ => Patience::Second,
        }
    }

    fn list_queue(&self, snapshot: &Snapshot, view: &QueueView) -> Answer {
        let (places, total) = finding::listed_places(snapshot, view);
        let items: Vec<&Item> = places.iter().filter_map(|&place| snapshot.queue.list.get(place)).collect();
        let entries = view.shows_tags().then(|| items.iter().map(|item| item.entry.clone()).collect());
        // A screen would rather draw at once, and ask again.
        let patience = if view.rows.is_some() && !view.all_tags {
            Patience::Glance
        } else {
            self.patience(view.all_tags)
        };
        let known = entries.map(|all| Known::gather(all, Some(self.shared.rate), patience));
        let listing = |(row, (item, place)): (usize, (&Item, usize))| Listing {
            id: Some(item.id),
            index: Some(place + 1),
            ..known.as_ref().map_or_else(|| item.entry.listing(), |known| known.listing(row))
        };
        let unread = known.as_ref().map_or(0, |known| known.unread());
        let index = snapshot.current.as_ref().map(|current| current.place + 1);
        Answer::Queue {
            index,
            queue: items.into_iter().zip(places).enumerate().map(listing).collect(),
            unread,
            total,
        }
    }

    fn save(&self, file: &Path) -> Outcome<Answer> {
        let entries: Vec<Arc<_>> =
            self.shared.latest().queue.list.iter().map(|item| item.entry.clone()).collect();
        let known = Known::gather(entries, Some(self.shared.rate), self.patience(false));
        let path = Location::absolute(file, self.caller.folder)?;
        playlist::save(&path, &known.entries, |place| known.listing(place), self.shared.rate)?;
        Ok(match ListFormat::of_extension(&lowercase_extension(file)) {
            None | Some(ListFormat::M3u) => Answer::Done,
            Some(_) => Answer::Note {
                note: format!("warning: {} is an M3U8 playlist, whatever its name", file.display()),
            },
        })
    }

    fn effect(&mut self, fx: Fx) -> Outcome<Prepared> {
        let (sounds, folder) = (&self.shared.sounds, self.caller.folder);
        let steer = |voices: Voices, order| {
            doing(move |Player { effects, out, .. }| effects.order(&voices, order, out))
        };
        Ok(match fx {
            Fx::Play(fire) => self.fire(fire)?,
            Fx::Set { id, shape, fade } => {
                doing(move |Player { effects, out, .. }| effects.set(&id, shape, fade.time, out))
            }
            Fx::Pause(voices) => steer(voices, VoiceOrder::Pause),
            Fx::Resume(voices) => steer(voices, VoiceOrder::Resume),
            Fx::Seek { id, to, fade } => doing(move |Player { effects, out, .. }| {
                effects.seek(&id, out.clock.frames(to), fade.time, out)
            }),
            Fx::Stop { voices, optional } => doing(move |Player { effects, out, .. }| {
                effects.stop(&voices, out).or_else(|failure| if optional { Ok(()) } else { Err(failure) })
            }),
            Fx::Volume { volume, group } => answering(move |Player { effects, out, .. }| {
                Ok(Answer::Volume { volume: effects.set_volume(group.as_deref(), &volume, out)?.percent() })
            }),
            Fx::List(_) => {
                let loaded = sounds.list();
                answering(|Player { effects, out, .. }| {
                    Ok(Answer::Effects { voices: effects.list(out.clock.heard, out.clock.rate), loaded })
                })
            }
            Fx::Load { sounds: words, reading } => {
                self.problems.extend(
                    words.iter().filter_map(|word| {
                        sounds.load(word, folder, (reading, Streaming::Never), true).err()
                    }),
                );
                doing(|player| {
                    player.expects_effects = true;
                    Ok(())
                })
            }
            Fx::Unload { sounds: words } => {
                self.problems.extend(words.iter().filter_map(|word| sounds.unload(word, folder).err()));
                // A player that holds no sound any more may be due to end.
                doing(|_| Ok(()))
            }
        })
    }

    fn fire(&mut self, fire: Box<Fire>) -> Outcome<Prepared> {
        let mut sound = self.shared.sounds.pick(
            &fire.sound,
            self.caller.folder,
            fire.way_to_read(),
            self.caller.piped.take(),
        )?;
        let (warning, is_piped) = (sound.warning.take(), fire.stream && fire.sound == "-");
        Ok(action(move |player| {
            let (id, voice) = player.effects.fire(&fire, sound, &mut player.out)?;
            let until = voice.map(|voice| match (fire.wait, is_piped) {
                (true, _) => Until::Voices(vec![voice]),
                (_, true) => Until::Read(voice),
                _ => Until::DeviceRuns(voice),
            });
            Ok((Answer::Fired { id, warning }, until.filter(|until| !player.is_over(until))))
        }))
    }
}

fn mute(player: &mut Player, switch: Option<Switch>, fade: Option<Time>) -> Outcome {
    player.is_muted = switch.map_or(!player.is_muted, |switch| switch == Switch::On);
    let fade =
        player.out.clock.ramp(fade, player.music.transport.is_audible() || player.effects.is_audible());
    player.out.orders.push_back(Order::Master {
        gain: if player.is_muted || player.is_output_disabled { 0.0 } else { 1.0 },
        fade,
    });
    Ok(())
}

impl Fire {
    pub fn way_to_read(&self) -> (ReadOptions, Streaming) {
        (self.reading, if self.stream { Streaming::Always } else { Streaming::IfLong })
    }
}

impl Selection {
    /// What its entries share. A fallback that has nothing to play is refused now, not when it is needed.
    pub fn options(&self, folder: Option<&Path>) -> Outcome<Options> {
        let StreamOptions { retry, fallback } = &self.stream;
        let locate = |source: &OsString| {
            let found = playlist::expand(
                without_standard_input(std::slice::from_ref(source))?,
                folder,
                self.sort,
                Options::default(),
            )?;
            let faults = inspect::faults_of_all(&found.entries)
                .map(|faults| found.problems.into_iter().chain(faults).next());
            faults.map_or_else(
                || Location::parse(source, folder),
                |fault| Err(fault.unwrap_or(Failure::new("it has nothing to play"))),
            )
        };
        let fallback =
            fallback.as_ref().map(locate).transpose().map_err(|failure| failure.about("--fallback"))?;
        let retries = retry.or(fallback.as_ref().map(|_| Retries::Forever));
        Ok(Options {
            track: self.track,
            reading: self.reading,
            standby: retries.map(|retries| Arc::new(Standby { retries, fallback })),
        })
    }
}

impl Add {
    /// The entries for its query, or else for sources that are added with these options.
    pub fn expand(&self, sources: &[OsString], folder: Option<&Path>) -> Outcome<Expansion> {
        let options = self.selection.options(folder)?;
        if let Some(query) = &self.selection.search {
            return finding::entries_matching(query, options, &|_| ())
                .map(|entries| Expansion { entries, problems: Vec::new() });
        }
        Self::check_sources(sources)?;
        let mut all = Expansion::default();
        for run in sources.chunk_by(|one, other| !library::names_part(one) && !library::names_part(other)) {
            let found = match finding::part_named(&run[0], folder, options.clone()) {
                Some(entry) => Expansion { entries: vec![entry], problems: Vec::new() },
                None => playlist::expand(run, folder, self.selection.sort, options.clone())?,
            };
            if run.len() == sources.len() {
                return Ok(found);
            }
            let found = found.fitting_beside(all.entries.len())?;
            all.entries.extend(found.entries);
            all.problems.extend(found.problems);
        }
        Ok(all)
    }

    pub fn check_sources(sources: &[OsString]) -> Outcome {
        match without_standard_input(sources)? {
            [] => Err(Failure::usage(
                "`add` needs a SOURCE, a list of them on standard input, or --search QUERY",
            )),
            _ => Ok(()),
        }
    }
}

fn without_standard_input(sources: &[OsString]) -> Outcome<&[OsString]> {
    match sources.iter().any(|source| source == "-") {
        true => Err(Failure::usage("audio on standard input plays only in the foreground, with `segue -`")),
        false => Ok(sources),
    }
}
