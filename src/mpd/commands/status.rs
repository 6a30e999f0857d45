//! Questions about the player.

use std::collections::HashSet;

use clap::ValueEnum;

use super::queue::write_item;
use crate::command::{Repeat, Single, State, Status};
use crate::decode::Tag;
use crate::library;
use crate::mpd::client::Client;
use crate::mpd::wire::{Answered, unix_seconds};

/// MPD has no mute, and no level above 100.
pub fn volume_of(status: &Status) -> i32 {
    if status.muted { 0 } else { (status.volume.round() as i32).min(100) }
}

pub fn volume(client: &mut Client, _: &[String]) -> Answered {
    client.out.pair("volume", volume_of(client.hub.snapshot().bare_status()))
}

pub fn status(client: &mut Client, _: &[String]) -> Answered {
    let (snapshot, versions) = client.hub.snapshot_with_versions();
    let out = &mut client.out;
    let status = snapshot.bare_status();
    let list = &snapshot.queue.list;
    out.pair("volume", volume_of(status))?;
    out.pair("repeat", u8::from(status.repeat != Repeat::Off))?;
    out.pair("random", u8::from(status.shuffle))?;
    let single = match snapshot.settings.single {
        Single::Off => "0",
        Single::On => "1",
        Single::Once => "oneshot",
    };
    out.pair("single", single)?;
    out.pair("consume", u8::from(status.consume))?;
    out.pair("partition", "default")?;
    out.pair("playlist", versions.latest)?;
    out.pair("playlistlength", list.len())?;
    let state = match status.state {
        State::Playing => "play",
        State::Paused => "pause",
        State::Stopped => "stop",
    };
    out.pair("state", state)?;
    if status.crossfade > 0.0 {
        out.pair("xfade", status.crossfade.round().max(1.0))?;
    }
    if let Some(current) = &snapshot.current {
        out.pair("song", current.place)?;
        out.pair("songid", current.track.item.id)?;
    }
    if let Some(current) = &snapshot.current
        && status.state != State::Stopped
    {
        let details = current.track.details.clone().or_else(|| current.track.item.entry.details());
        let duration = details.as_ref().and_then(|details| details.duration());
        let position = snapshot.position(duration);
        out.pair("time", format_args!("{}:{}", position.round(), duration.unwrap_or(0.0).round()))?;
        out.pair("elapsed", format_args!("{position:.3}"))?;
        if let Some(duration) = duration {
            out.pair("duration", format_args!("{duration:.3}"))?;
        }
        if let Some(facts) = details.as_ref().map(|details| &details.facts) {
            if let Some(rate) = facts.kilobits_a_second() {
                out.pair("bitrate", rate)?;
            }
            out.pair("audio", format_args!("{}:f:{}", facts.rate, facts.channels))?;
        }
    }
    if let Some(job) = client.hub.running_job() {
        out.pair("updating_db", job)?;
    }
    let lost = if status.device_lost { Some("the sound device is gone") } else { None };
    if let Some(error) = lost.or(status.last_error.as_deref()) {
        out.pair("error", error)?;
    }
    let near = snapshot.current.as_ref().map_or(0, |current| current.place);
    if let Some((id, place)) =
        snapshot.following.as_ref().and_then(|next| Some((next.id, list.find(next.id, near)?)))
    {
        out.pair("nextsong", place)?;
        out.pair("nextsongid", id)?;
    }
    Ok(())
}

pub fn current_song(client: &mut Client, _: &[String]) -> Answered {
    let snapshot = client.hub.snapshot();
    let Some(place) = snapshot.current.as_ref().map(|current| current.place) else { return Ok(()) };
    let catalogue = client.hub.catalogue();
    let describer = client.describer(&catalogue, true);
    snapshot
        .queue
        .list
        .get(place)
        .map_or(Ok(()), |item| write_item(client, &describer.item(item, &snapshot), item, place, &snapshot))
}

pub fn stats(client: &mut Client, _: &[String]) -> Answered {
    let index = client.hub.catalogue().index;
    let out = &mut client.out;
    let distinct = |tag| index.tracks().flat_map(|track| track.ids(tag)).collect::<HashSet<_>>().len();
    out.pair("uptime", client.hub.begun.elapsed().as_secs())?;
    out.pair("playtime", client.hub.snapshot().played().round())?;
    out.pair("artists", distinct(Tag::Artist))?;
    out.pair("albums", distinct(Tag::Album))?;
    out.pair("songs", index.len())?;
    out.pair("db_playtime", index.tracks().filter_map(|track| track.duration()).sum::<f64>() as u64)?;
    out.pair("db_update", library::last_changed().map_or(0, unix_seconds))
}

pub fn replay_gain(client: &mut Client, _: &[String]) -> Answered {
    let mode = client.hub.snapshot().bare_status().replaygain.to_possible_value();
    mode.map_or(Ok(()), |mode| client.out.pair("replay_gain_mode", mode.get_name()))
}
