//! The two interfaces of the MPRIS specification. Each method becomes a [`Command`].

use std::collections::HashMap;

use zbus::fdo::{Error, Result};
use zbus::interface;
use zbus::object_server::SignalEmitter;
use zbus::zvariant::{ObjectPath, Value};

use crate::audio::{Level, Speed, Time};
use crate::base::text::printable;
use crate::base::{Exit, Failure, urls};
use crate::command::{
    Add, Command, Fade, Repeat, SeekTo, SettingsChange, Skip, State, Status, Volume, VolumeChange,
};
use crate::decode::{Tag, Tags};
use crate::mixer::PlayId;
use crate::player::Remote;
use crate::source::Location;

const NO_TRACK: &str = "/org/mpris/MediaPlayer2/TrackList/NoTrack";
const LOOPS: [(Repeat, &str); 3] = [(Repeat::Off, "None"), (Repeat::One, "Track"), (Repeat::All, "Playlist")];
const FADE: Fade = Fade { time: None };

fn failed(failure: Failure) -> Error {
    Error::Failed(printable(&failure.message))
}

fn micros(seconds: f64) -> i64 {
    (seconds * 1e6) as i64
}

/// The status, in the specification's terms.
pub(super) struct MprisStatus {
    status: Status,
    /// The current track's, with each value apart.
    tags: Tags,
    /// With whether it began at the start of its track.
    play: Option<(PlayId, bool)>,
    can_seek: bool,
    can_play: bool,
}

impl MprisStatus {
    pub fn of(player: &Remote) -> Self {
        let now = player.snapshot();
        let tags = now.current.as_ref().map(|current| current.track.description().tags).unwrap_or_default();
        Self {
            status: now.status(),
            tags,
            play: now.play(),
            can_seek: now.can_seek(),
            can_play: now.can_play(),
        }
    }

    pub fn position(&self) -> i64 {
        micros(self.status.position)
    }

    /// Whether the position is not what a client would expect: the same track starts again, or any
    /// starts from within.
    pub fn has_jumped_since(&self, earlier: &Self) -> bool {
        let is_same_track = earlier.play.is_some() && self.track_id() == earlier.track_id();
        self.play != earlier.play && self.play.is_some_and(|(_, from_start)| is_same_track || !from_start)
    }

    fn playback_status(&self) -> &'static str {
        match self.status.state {
            State::Playing => "Playing",
            State::Paused => "Paused",
            State::Stopped => "Stopped",
        }
    }

    fn loop_status(&self) -> &'static str {
        LOOPS.iter().find(|(mode, _)| *mode == self.status.repeat).map_or("None", |(_, name)| name)
    }

    fn volume(&self) -> f64 {
        self.status.volume / 100.0
    }

    fn has_tracks(&self) -> bool {
        self.status.queue_length > 0
    }

    fn track_id(&self) -> ObjectPath<'static> {
        let id = self.status.track.as_ref().and_then(|track| track.id);
        ObjectPath::from_string_unchecked(id.map_or(NO_TRACK.into(), |id| format!("/segue/track/{id}")))
    }

    fn list_of(&self, tag: Tag) -> Option<Value<'static>> {
        let values: Vec<String> = self.tags.values(tag).map(printable).collect();
        if values.is_empty() { None } else { Some(values.into()) }
    }

    fn number_of(&self, tag: Tag) -> Option<Value<'static>> {
        Some(i32::try_from(self.tags.number(tag)?).ok()?.into())
    }

    fn metadata(&self) -> HashMap<&'static str, Value<'static>> {
        let mut fields = HashMap::from([("mpris:trackid", self.track_id().into())]);
        let Some(track) = &self.status.track else { return fields };
        let art = track.cover.as_deref().map_or_else(|| super::art::url_for(&track.path), shown_url);
        let optional = [
            ("xesam:title", Some(printable(track.title_or_file_name()).into())),
            ("xesam:artist", self.list_of(Tag::Artist).or_else(|| self.list_of(Tag::AlbumArtist))),
            ("xesam:albumArtist", self.list_of(Tag::AlbumArtist)),
            ("xesam:composer", self.list_of(Tag::Composer)),
            ("xesam:genre", self.list_of(Tag::Genre)),
            ("xesam:comment", self.list_of(Tag::Comment)),
            ("xesam:trackNumber", self.number_of(Tag::Track)),
            ("xesam:discNumber", self.number_of(Tag::Disc)),
            ("xesam:album", track.album.as_deref().map(|album| printable(album).into())),
            ("xesam:url", shown_url(&track.path).map(Into::into)),
            ("mpris:artUrl", art.map(Into::into)),
            ("mpris:length", track.duration.map(|duration| micros(duration).into())),
        ];
        fields.extend(optional.into_iter().filter_map(|(name, value)| Some((name, value?))));
        fields
    }

    /// Those whose changes are to be signalled.
    pub fn changing_properties(&self) -> HashMap<&'static str, Value<'static>> {
        HashMap::from([
            ("PlaybackStatus", self.playback_status().into()),
            ("LoopStatus", self.loop_status().into()),
            ("Rate", f64::from(self.status.speed).into()),
            ("Shuffle", self.status.shuffle.into()),
            ("Metadata", self.metadata().into()),
            ("Volume", self.volume().into()),
            ("CanGoNext", self.has_tracks().into()),
            ("CanGoPrevious", self.has_tracks().into()),
            ("CanPlay", self.can_play.into()),
            ("CanPause", self.can_play.into()),
            ("CanSeek", self.can_seek.into()),
        ])
    }
}

/// Desktops show it, and every program on the bus can read it.
fn shown_url(path: &str) -> Option<String> {
    let location = Location::parse(urls::redact(path).as_ref(), None).ok()?;
    Some(location.normalised().to_url())
}

pub(super) struct Application(pub Remote);

#[interface(name = "org.mpris.MediaPlayer2")]
impl Application {
    /// There is no window to raise, as `CanRaise` says.
    fn raise(&self) {}

    /// The reply has to go out before the process ends, so this does not wait for that.
    fn quit(&self) {
        self.0.quit(Exit::Done);
    }

    #[zbus(property)]
    fn can_quit(&self) -> bool {
        true
    }

    #[zbus(property)]
    fn can_raise(&self) -> bool {
        false
    }

    #[zbus(property)]
    fn has_track_list(&self) -> bool {
        false
    }

    #[zbus(property)]
    fn identity(&self) -> &str {
        "segue"
    }

    #[zbus(property)]
    fn supported_uri_schemes(&self) -> Vec<&str> {
        vec!["file", "http", "https"]
    }

    #[zbus(property)]
    fn supported_mime_types(&self) -> Vec<&str> {
        vec![
            "audio/ogg",
            "audio/flac",
            "audio/mpeg",
            "audio/mp4",
            "audio/aac",
            "audio/x-wav",
            "audio/x-aiff",
            "audio/x-mpegurl",
            "audio/x-scpls",
        ]
    }
}

pub(super) struct PlayerInterface(pub Remote);

impl PlayerInterface {
    fn send(&self, command: Command) -> Result<()> {
        self.0.command(command).map_err(failed)
    }

    fn now(&self) -> MprisStatus {
        MprisStatus::of(&self.0)
    }
}

// Without `spawn`, calls are handled in the order they came.
#[interface(name = "org.mpris.MediaPlayer2.Player", spawn = false)]
impl PlayerInterface {
    fn next(&self) -> Result<()> {
        self.send(Command::Next(Skip::default()))
    }

    fn previous(&self) -> Result<()> {
        self.send(Command::Prev(Skip::default()))
    }

    fn pause(&self) -> Result<()> {
        self.send(Command::Pause { after: None, fade: FADE })
    }

    fn play_pause(&self) -> Result<()> {
        self.send(Command::Toggle(FADE))
    }

    fn stop(&self) -> Result<()> {
        self.send(Command::Stop { after: None, all: false, fade: FADE })
    }

    fn play(&self) -> Result<()> {
        self.send(Command::Resume(FADE))
    }

    fn seek(&self, offset: i64) -> Result<()> {
        let step = Time::from_seconds(offset.unsigned_abs() as f64 / 1e6);
        let to = if offset < 0 { SeekTo::Back(step) } else { SeekTo::Forward(step) };
        if self.now().can_seek { self.send(Command::Seek { to, fade: FADE }) } else { Ok(()) }
    }

    /// A stale track or a position outside it is ignored, as the specification asks.
    fn set_position(&self, track_id: ObjectPath, position: i64) -> Result<()> {
        let now = self.now();
        let applies = now.can_seek
            && track_id == now.track_id()
            && (0..=micros(now.status.duration.unwrap_or(0.0))).contains(&position);
        let to = SeekTo::At(Time::from_seconds(position as f64 / 1e6));
        if applies { self.send(Command::Seek { to, fade: FADE }) } else { Ok(()) }
    }

    fn open_uri(&self, uri: &str) -> Result<()> {
        let mut add = Add { now: true, ..Add::default() };
        add.selection.sources.push(uri.into());
        self.send(Command::Add(Box::new(add)))
    }

    #[zbus(signal)]
    async fn seeked(emitter: &SignalEmitter<'_>, position: i64) -> zbus::Result<()>;

    #[zbus(property)]
    fn playback_status(&self) -> &str {
        self.now().playback_status()
    }

    #[zbus(property)]
    fn loop_status(&self) -> &str {
        self.now().loop_status()
    }

    #[zbus(property)]
    fn set_loop_status(&self, status: &str) -> Result<()> {
        let known = LOOPS.iter().find(|(_, name)| *name == status);
        let &(mode, _) = known.ok_or(Error::InvalidArgs("expected None, Track or Playlist".into()))?;
        self.send(SettingsChange { repeat: Some(mode), ..Default::default() }.into())
    }

    #[zbus(property)]
    fn rate(&self) -> f64 {
        self.now().status.speed.into()
    }

    /// The specification takes 0 as a pause.
    #[zbus(property)]
    fn set_rate(&self, rate: f64) -> Result<()> {
        if rate == 0.0 {
            self.pause()
        } else {
            self.send(SettingsChange { speed: Some(rate.into()), ..Default::default() }.into())
        }
    }

    #[zbus(property)]
    fn minimum_rate(&self) -> f64 {
        Speed::LEAST.into()
    }

    #[zbus(property)]
    fn maximum_rate(&self) -> f64 {
        Speed::MOST.into()
    }

    #[zbus(property)]
    fn shuffle(&self) -> bool {
        self.now().status.shuffle
    }

    #[zbus(property)]
    fn set_shuffle(&self, on: bool) -> Result<()> {
        self.send(SettingsChange { shuffle: Some(on.into()), ..Default::default() }.into())
    }

    #[zbus(property)]
    fn metadata(&self) -> HashMap<&'static str, Value<'static>> {
        self.now().metadata()
    }

    #[zbus(property)]
    fn volume(&self) -> f64 {
        self.now().volume()
    }

    #[zbus(property)]
    fn set_volume(&self, volume: f64) -> Result<()> {
        let level = Level::from_percent(volume * 100.0);
        self.send(Command::Volume(Volume::changing(VolumeChange::To(level))))
    }

    #[zbus(property(emits_changed_signal = "false"))]
    fn position(&self) -> i64 {
        self.now().position()
    }

    #[zbus(property)]
    fn can_go_next(&self) -> bool {
        self.now().has_tracks()
    }

    #[zbus(property)]
    fn can_go_previous(&self) -> bool {
        self.now().has_tracks()
    }

    #[zbus(property)]
    fn can_play(&self) -> bool {
        self.now().can_play
    }

    #[zbus(property)]
    fn can_pause(&self) -> bool {
        self.now().can_play
    }

    #[zbus(property)]
    fn can_seek(&self) -> bool {
        self.now().can_seek
    }

    #[zbus(property(emits_changed_signal = "const"))]
    fn can_control(&self) -> bool {
        true
    }
}
