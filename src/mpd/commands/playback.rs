//! The transport and its options.

use clap::ValueEnum;

use super::status::volume_of;
use crate::audio::{Level, Time};
use crate::command::{
    Command, Crossfade, Fade, Repeat, SeekTo, SettingsChange, Single, Skip, State, Switch, Volume,
    VolumeChange,
};
use crate::decode::ReplayGain;
use crate::mpd::client::Client;
use crate::mpd::places::{PickParser, not_playing};
use crate::mpd::wire::{self, Answered, Code, expected};
use crate::queue::Place;

pub fn play(client: &mut Client, words: &[String], pick: PickParser) -> Answered {
    let command = match words.first() {
        Some(word) if word != "-1" => {
            Command::Select { place: pick(word)?.place(), offset: Time::ZERO, plays: true }
        }
        _ => Command::Resume(Fade::default()),
    };
    client.run(Command::ClearError)?;
    client.run(command)
}

pub fn next(client: &mut Client, _: &[String]) -> Answered {
    skip(client, Command::Next(Skip::default()))
}

/// Under `repeat` the queue is a circle, with `single` too.
pub fn previous(client: &mut Client, _: &[String]) -> Answered {
    skip(client, Command::Prev(Skip { goes_round: true, ..Skip::default() }))
}

/// Unlike in the shell, a skip plays after a pause, and is refused after a stop.
fn skip(client: &Client, command: Command) -> Answered {
    let state = || client.hub.player.latest().bare_status().state;
    if state() == State::Stopped {
        return Err(not_playing());
    }
    client.run(command)?;
    if state() == State::Paused { client.run(Command::Resume(Fade::default())) } else { Ok(()) }
}

/// It never starts music that is stopped.
pub fn pause(client: &mut Client, words: &[String]) -> Answered {
    let wanted = words.first().map(|word| wire::switch(word)).transpose()?;
    let fade = Fade::default();
    match (client.hub.player.latest().bare_status().state, wanted) {
        (State::Playing, None | Some(true)) => client.run(Command::Pause { after: None, fade }),
        (State::Paused, None | Some(false)) => client.run(Command::Resume(fade)),
        _ => Ok(()),
    }
}

/// It goes to a time in any song, and a pause holds.
pub fn seek(client: &mut Client, words: &[String], pick: PickParser) -> Answered {
    let pick = pick(&words[0])?;
    let offset = wire::seconds(&words[1])?;
    let snapshot = client.hub.player.latest();
    let id = pick.item(&snapshot)?.id;
    if snapshot.current.as_ref().is_some_and(|current| current.track.item.id == id && current.play.is_some())
    {
        client.run(Command::Seek { to: SeekTo::At(offset), fade: Fade::default() })
    } else {
        client.run(Command::Select { place: Place::Id(id), offset, plays: false })
    }
}

pub fn seek_current(client: &mut Client, words: &[String]) -> Answered {
    let to = match words[0].split_at_checked(1) {
        Some(("+", step)) => SeekTo::Forward(wire::seconds(step)?),
        Some(("-", step)) => SeekTo::Back(wire::seconds(step)?),
        _ => SeekTo::At(wire::seconds(&words[0])?),
    };
    client.run(Command::Seek { to, fade: Fade::default() })
}

pub fn set_volume(client: &mut Client, words: &[String]) -> Answered {
    let percent = words[0].parse().ok().filter(|percent| (0..=100).contains(percent));
    volume_to(client, percent.ok_or_else(|| expected("0 to 100", &words[0]))?)
}

pub fn change_volume(client: &mut Client, words: &[String]) -> Answered {
    let step = words[0].parse().ok().filter(|step| (-100..=100).contains(step));
    let step: i32 = step.ok_or_else(|| expected("-100 to 100", &words[0]))?;
    volume_to(client, (volume_of(client.hub.player.latest().bare_status()) + step).clamp(0, 100))
}

/// A client sees a muted player at 0, so this is also its way to unmute.
fn volume_to(client: &Client, percent: i32) -> Answered {
    client.run(Command::Volume(Volume::changing(VolumeChange::To(Level::from_percent(percent.into())))))?;
    if client.hub.player.latest().bare_status().muted {
        client.run(Command::Mute { switch: Some(Switch::Off), fade: Fade::default() })?;
    }
    Ok(())
}

/// `random 1` leaves a shuffle by album as it is.
pub fn random(client: &mut Client, words: &[String]) -> Answered {
    let is_on = wire::switch(&words[0])?;
    if is_on == client.hub.player.latest().settings.shuffle.is_some() {
        return Ok(());
    }
    client.set(SettingsChange { shuffle: Some(is_on.into()), ..Default::default() })
}

/// It leaves `single` as it is.
pub fn repeat(client: &mut Client, words: &[String]) -> Answered {
    let repeat = if wire::switch(&words[0])? { Repeat::All } else { Repeat::Off };
    let single = client.hub.player.latest().settings.single;
    client.set(SettingsChange { repeat: Some(repeat), single: Some(single), ..Default::default() })
}

pub fn single(client: &mut Client, words: &[String]) -> Answered {
    let single = match &*words[0] {
        "0" => Single::Off,
        "1" => Single::On,
        "oneshot" => Single::Once,
        other => return Err(expected("0, 1 or oneshot", other)),
    };
    client.set(SettingsChange { single: Some(single), ..Default::default() })
}

pub fn consume(client: &mut Client, words: &[String]) -> Answered {
    client.set(SettingsChange { consume: Some(wire::switch(&words[0])?.into()), ..Default::default() })
}

/// MPD has only lengths, so any of them ends `crossfade auto`.
pub fn crossfade(client: &mut Client, words: &[String]) -> Answered {
    let length = Crossfade::Length(Time::from_seconds(wire::number::<u32>(&words[0])?.into()));
    length.frames(client.hub.player.rate()).map_err(|failure| Code::Argument.ack(failure))?;
    client.set(SettingsChange { crossfade: Some(length), ..Default::default() })
}

pub fn replay_gain(client: &mut Client, words: &[String]) -> Answered {
    let mode = ReplayGain::from_str(&words[0], false)
        .map_err(|_| expected("off, track, album or auto", &words[0]))?;
    client.set(SettingsChange { replaygain: Some(mode), ..Default::default() })
}
