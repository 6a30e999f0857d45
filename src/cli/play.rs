//! `segue play`: a list of sources, to a device or to a file.

use std::ffi::OsString;
use std::path::Path;

use super::config::Config;
use super::grammar::{Foreground, PlayArgs};
use super::{endings, host, input, keys, library, search};
use crate::base::{Exit, Failure, Outcome, text};
use crate::command::{self, Add};
use crate::ipc::Name;
use crate::lookup::render_rate;
use crate::output::DEFAULT_RATE;
use crate::player::{Lifetime, Remote, Stepper, play_live};
use crate::playlist::Expansion;
use crate::queue::Batch;
use crate::terminal::{Console, TrackLog};

pub fn play(PlayArgs { mut selection, foreground }: PlayArgs, name: Option<Name>) -> Outcome<Exit> {
    selection.check()?;
    selection.fix_random_choice();
    if foreground.has_targets() {
        host::refuse_source_rate(foreground.device.rate, "an output of -o")?;
    }
    // The config file has no say in a render, so that one command line always gives one file.
    let config = if foreground.has_targets() { Config::default() } else { Config::load()? };
    let sources =
        if selection.is_empty() { input::piped_list()? } else { std::mem::take(&mut selection.sources) };
    if sources.is_empty() && selection.is_empty() {
        return Err(Failure::usage("there is nothing to play; name a SOURCE, or pipe in a list of them"));
    }
    foreground.output.guard(foreground.is_live())?;
    let folder = std::env::current_dir().ok();
    let Expansion { entries, problems } =
        library::showing_progress(|listener| selection.expand(&sources, folder.as_deref(), listener)).0?;
    for problem in &problems {
        text::complain(problem);
    }
    if entries.is_empty() {
        // A feed with nothing new is no fault, unless a file was to be made of it.
        if foreground.uses_device() && !problems.is_empty() && !problems.iter().any(Failure::is_fault) {
            return Ok(Exit::Done);
        }
        let hint =
            sources.first().and_then(suggest_a_command).or_else(|| search::suggest_a_search("", &sources));
        return hint.map_or(Ok(Exit::Failed), Err);
    }
    let batch = selection.batch(entries, &sources, folder.as_deref())?;
    let add = Add { selection, ..Add::default() };
    let exit = if foreground.uses_device() {
        on_device(batch, add, &foreground, config, name)?
    } else {
        render(batch, add, &foreground, name)?
    };
    Ok(if problems.iter().any(Failure::is_fault) { exit.max(Exit::Failed) } else { exit })
}

/// `segue puase` is taken for a file, and so are the commands of other players.
fn suggest_a_command(word: &OsString) -> Option<Failure> {
    if Path::new(word).exists() {
        return None;
    }
    let verbs = command::verbs();
    let known = verbs.iter().map(String::as_str).chain(["run", "ui", "serve", "completions"]);
    let near = match word.to_str()? {
        "single" => "set single on",
        "repeat" => "set repeat all",
        "consume" => "set consume on",
        "crossfade" => "set crossfade TIME",
        "speed" => "set speed RATIO",
        "eq" => "set eq BANDS",
        "replaygain" => "set replaygain track",
        "list" | "ls" | "playlist" => "queue",
        "skip" => "next",
        "previous" => "prev",
        place if place.parse::<usize>().is_ok() => &format!("jump {place}"),
        other => text::closest(other, known)?,
    };
    Some(Failure::new(format!("did you mean `segue {near}`?")))
}

fn on_device(
    batch: Batch,
    mut add: Add,
    options: &Foreground,
    mut config: Config,
    name: Option<Name>,
) -> Outcome<Exit> {
    let device = options.device.find(&config, name.as_ref())?;
    let rate = device.rate;
    add.selection.settings.resolve(Some("".as_ref()), rate)?;
    let own_name = name.clone().unwrap_or_else(Name::of_this_process);
    let (mut player, mixer) = options.device.player(&config, &own_name, rate, host::live_timing(&device));
    player.prepare_for(&device);
    config.settings.resolve(None, rate)?;
    player.configure(&config.settings, None)?;
    player.keep_bookmarks(config.remember());
    if options.has_targets() {
        config = Config::load_or_warn();
    }
    let controls = Some(keys::controls(config.preferences()));
    config.plays.apply_to(&mut player)?;
    let server = host::listen(&player, name.as_ref())?;
    if let Some(server) = &server {
        player.when_music_starts(server.music_marker());
    }
    options.output.start(&mut player, Some(device.name.clone()))?;
    player.add(&add, batch)?;
    if let Some(duration) = options.duration {
        player.limit_music_to(duration);
    }
    let _console = Console::start(
        player.subscribe(),
        Remote::of(&player),
        options.show(rate, TrackLog::Stdout),
        controls,
    )?;
    host::offer_to_desktop(&player);
    play_live(player, mixer, device, Lifetime::UntilDone)
}

fn render(mut batch: Batch, mut add: Add, options: &Foreground, name: Option<Name>) -> Outcome<Exit> {
    let (source_rate, problems) = match &mut batch {
        _ if options.device.rate.is_some() => Default::default(),
        Batch::Once(entries) => render_rate(entries),
        // What fails stays in the pool until its turn, so that a seed draws the same as on a device.
        Batch::Endless(pool) => (render_rate(&mut pool.entries().cloned().collect()).0, Vec::new()),
    };
    for problem in &problems {
        text::complain(problem);
    }
    if matches!(&batch, Batch::Once(entries) if entries.is_empty()) {
        return Ok(Exit::Failed);
    }
    let rate = options.device.hertz().or(source_rate).unwrap_or(DEFAULT_RATE);
    add.selection.settings.resolve(Some("".as_ref()), rate)?;
    let own_name = name.clone().unwrap_or_else(Name::of_this_process);
    let (mut player, mixer) = options.device.player(&Config::default(), &own_name, rate, options.timing());
    let mut server = None;
    let mut controls = None;
    if options.is_live() {
        let config = Config::load_or_warn();
        controls = Some(keys::controls(config.preferences()));
        config.plays.apply_to(&mut player)?;
        server = host::listen(&player, name.as_ref())?;
    } else {
        endings::quit_on_signals(Remote::of(&player))?;
    }
    if let Some(server) = &server {
        player.when_music_starts(server.music_marker());
    }
    if !options.is_live() && options.output.has_file_with_tags() {
        player.keep_tracklist();
    }
    let notices = player.subscribe();
    player.add(&add, batch)?;
    let _console =
        Console::start(notices, Remote::of(&player), options.show(rate, TrackLog::Stderr), controls)?;
    let exit = options.write(player, |player, file| {
        let mut stepper = Stepper::new(player, mixer, file, options.duration);
        stepper.play_queue()?;
        // With nothing played, an earlier file at that path is worth more than an empty one.
        if stepper.now() == 0 && !stepper.must_end() {
            Ok(stepper.abandon().max(Exit::Failed))
        } else {
            stepper.finish()
        }
    })?;
    Ok(if problems.iter().any(Failure::is_fault) { exit.max(Exit::Failed) } else { exit })
}
