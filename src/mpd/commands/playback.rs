//! The transport and its options.

use clap::ValueEnum;

use super::status::volume_of;
use crate::audio::{Level, Time};
use crate::command::{
    Command, Crossfade, Fade, Pick, SeekTo, Setting, Single, State, Switch, Volume, VolumeChange, Wordless,
};
use crate::decode::ReplayGain;
use crate::mpd::client::Client;
use crate::mpd::wire::{self, Answered, Code, expected};

pub fn play(client: &mut Client, words: &[String], pick: fn(&str) -> Answered<Pick>) -> Answered {
    let pick = words.first().filter(|word| *word != "-1").map(|word| pick(word)).transpose()?;
    client.order(Wordless::ClearError)?;
    client.run(pick.map_or(Command::Resume(Fade::default()), |pick| Command::Wordless(Wordless::Play(pick))))
}

/// It never starts music that is stopped.
pub fn pause(client: &mut Client, words: &[String]) -> Answered {
    let (wanted, fade) = (words.first().map(|word| wire::switch(word)).transpose()?, Fade::default());
    match (client.hub.player.latest().bare_status().state, wanted) {
        (State::Playing, None | Some(true)) => client.run(Command::Pause { after: None, fade }),
        (State::Paused, None | Some(false)) => client.run(Command::Resume(fade)),
        _ => Ok(()),
    }
}

pub fn seek(client: &mut Client, words: &[String]) -> Answered {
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
    match client.hub.player.latest().bare_status().muted {
        true => client.run(Command::Mute { switch: Some(Switch::Off), fade: Fade::default() }),
        false => Ok(()),
    }
}

/// `random 1` leaves a shuffle by album as it is.
pub fn random(client: &mut Client, words: &[String]) -> Answered {
    match wire::switch(&words[0])? {
        on if on == client.hub.player.latest().bare_status().shuffle => Ok(()),
        on => client.run(Command::Set(Setting::Shuffle { mode: on.into() })),
    }
}

pub fn single(client: &mut Client, words: &[String]) -> Answered {
    client.order(Wordless::Single(match &*words[0] {
        "0" => Single::Off,
        "1" => Single::On,
        "oneshot" => Single::Once,
        other => return Err(expected("0, 1 or oneshot", other)),
    }))
}

pub fn crossfade(client: &mut Client, words: &[String]) -> Answered {
    let length = Crossfade(Time::from_seconds(wire::number::<u32>(&words[0])?.into()));
    length.frames(client.hub.player.rate()).map_err(|failure| Code::Argument.ack(failure))?;
    client.run(Command::Set(Setting::Crossfade { length }))
}

pub fn replay_gain(client: &mut Client, words: &[String]) -> Answered {
    let mode = ReplayGain::from_str(&words[0], false)
        .map_err(|_| expected("off, track, album or auto", &words[0]))?;
    client.run(Command::Set(Setting::Replaygain { mode }))
}

pub fn output(client: &mut Client, id: &str, enable: Option<bool>) -> Answered {
    match wire::place(id)? {
        0 => client.order(Wordless::Output(enable)),
        _ => Err(Code::Missing.ack("there is only output 0")),
    }
}
