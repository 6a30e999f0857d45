//! Drives a player from one frame where something happens to the next, and waits for its decoders.
//!
//! `-o` and scripts both go through it, which is why a script sounds the same on a device and in
//! a file.

mod device;
mod file;

use super::clock::Clock;
use super::prepare::{Caller, Prepared, prepare};
use super::state::{DeviceState, Player};
use super::waiting::Until;
use crate::audio::Time;
use crate::base::{Exit, Failure, Kind, Outcome};
use crate::command::{Command, Fade, Reply, VoiceSelection};
use crate::mixer::{Mixer, Pace};
use crate::output::{Device, Sink};
use device::ToDevice;
use file::ToFile;

/// The mixer, and where its frames go.
trait StepperOutput {
    /// The frame on which a command lands.
    fn now(&self) -> u64;

    /// The frame that is leaving the speaker.
    fn audible(&mut self) -> u64;

    /// Whether time has stopped waiting for the network.
    fn is_pressed(&self) -> bool;

    /// Lets the player and the mixer answer each other until both are quiet.
    fn sync(&mut self, player: &mut Player);

    /// Settles which frame `now` is, where that was still moving with the speaker.
    fn pin(&mut self, _: &mut Player) {}

    /// Moves toward the frame `goal`, or waits a little. It stops at every frame where anything happens.
    fn advance(&mut self, player: &mut Player, goal: Option<u64>) -> Outcome;

    /// Ends the sound without a click, for a player that was told to quit. It goes no further than `limit`.
    fn ramp_out(&mut self, player: &mut Player, limit: Option<u64>) -> Outcome;

    /// Skips to the end of every fade, and returns once all has been heard or written.
    fn finish(&mut self, player: &mut Player) -> Outcome;
}

fn clock_at(player: &Player, now: u64, audible: u64) -> Clock {
    Clock { rate: player.rate(), now, mixed: now, heard: now, audible }
}

fn exact_pace(player: &Player) -> Pace {
    Pace::Exact { more_coming: player.music.has_more_coming() }
}

pub struct Stepper<'a> {
    pub player: Player,
    output: Box<dyn StepperOutput + 'a>,
    /// The frame at which the output is cut.
    limit: Option<u64>,
}

impl<'a> Stepper<'a> {
    pub fn new(player: Player, mixer: Mixer, sink: &'a mut dyn Sink, duration: Option<Time>) -> Self {
        Self::with_output(player, Box::new(ToFile::new(mixer, sink)), duration)
    }

    pub fn on_device(
        mut player: Player,
        mixer: Mixer,
        device: Device,
        duration: Option<Time>,
    ) -> Outcome<Self> {
        let intake = player.intake()?;
        let output = ToDevice::new(mixer, device, player.shared.monitor.clone(), intake);
        Ok(Self::with_output(player, Box::new(output), duration))
    }

    fn with_output(
        mut player: Player,
        mut output: Box<dyn StepperOutput + 'a>,
        duration: Option<Time>,
    ) -> Self {
        player.set_device(DeviceState::Running);
        output.sync(&mut player);
        let limit = duration.map(|duration| duration.frames(player.rate()));
        Self { player, output, limit }
    }

    /// The frame on which a command lands. On a device it runs ahead to each frame where something is
    /// due, and otherwise stays just before the speaker, so it can go back a little.
    pub fn now(&self) -> u64 {
        self.output.now()
    }

    /// Like `now`, for what has to be timed from the commands that have just run. It holds until the next step.
    pub fn pinned_now(&mut self) -> u64 {
        self.output.pin(&mut self.player);
        self.now()
    }

    /// The frame that is leaving the speaker.
    pub fn audible(&mut self) -> u64 {
        self.output.audible()
    }

    /// Whether it was told to quit, or has reached its limit.
    pub fn must_end(&self) -> bool {
        self.player.quitting().is_some() || self.limit.is_some_and(|limit| self.now() >= limit)
    }

    /// Whether the last command has yet to take effect. Time stands still meanwhile.
    pub fn is_opening(&self) -> bool {
        self.player.music.is_opening() && !self.output.is_pressed()
    }

    /// Mixes toward the frame `until`, or waits a little. It returns at every frame where anything
    /// happens.
    pub fn step(&mut self, until: Option<u64>) -> Outcome {
        let goals =
            [until, self.limit, self.player.music.next_timer(), self.player.effects.next_mark(self.now())];
        self.output.advance(&mut self.player, goals.into_iter().flatten().min())?;
        self.serve();
        Ok(())
    }

    /// Carries out a command on this frame. Returns the reply, and what the command waits for.
    pub fn run(&mut self, command: Command, caller: Caller) -> (Reply, Option<Until>) {
        let mut problems = Vec::new();
        let applied = prepare(command, &self.player.shared, caller, &mut problems).and_then(|it| match it {
            Prepared::Answer(answer) => Ok((answer, None)),
            Prepared::Action(action) => self.player.apply(action),
        });
        self.output.sync(&mut self.player);
        match applied {
            Ok((answer, until)) => (Reply::after(problems, Ok(answer)), until),
            Err(failure) => (Reply::after(problems, Err(failure)), None),
        }
    }

    /// Carries out what other threads have asked for.
    pub fn serve(&mut self) {
        if self.player.serve() {
            self.output.sync(&mut self.player);
        }
    }

    /// Whether it has to come to an end by itself, as it keeps no time and has no limit.
    pub fn needs_an_end(&self) -> bool {
        self.limit.is_none() && !self.player.is_real_time()
    }

    pub fn is_interrupted(&self) -> bool {
        self.player.quitting().is_some()
    }

    /// Plays the queue to its end, and lets any effects ring out.
    pub fn play_queue(&mut self) -> Outcome {
        while !self.must_end()
            && (!self.player.is_over(&Until::Queue) || self.player.effects.is_ringing_out(self.now()))
        {
            if self.needs_an_end() && self.player.is_endless(&Until::Queue) {
                return Err(Self::endless());
            }
            self.step(None)?;
        }
        Ok(())
    }

    pub fn endless() -> Failure {
        Failure { kind: Kind::Endless, ..Failure::usage("this would play for ever; give -o a --duration") }
    }

    /// Ends without completing the sink.
    pub fn abandon(self) -> Exit {
        self.player.close()
    }

    /// Ends the output on this frame, or after a ramp if the player was told to quit.
    pub fn finish(mut self) -> Outcome<Exit> {
        if self.player.quitting().is_some() {
            self.output.ramp_out(&mut self.player, self.limit)?;
        }
        self.player.apply(|Player { music, effects, out, .. }| {
            music.stop(Some(Time::ZERO));
            effects.stop(
                &VoiceSelection { fade: Fade { time: Some(Time::ZERO) }, ..VoiceSelection::default() },
                out,
            )
        })?;
        self.output.finish(&mut self.player)?;
        Ok(self.player.close())
    }
}
