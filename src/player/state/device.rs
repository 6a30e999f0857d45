//! The player's side of its device: moving to another, and following the tracks' rates.
//!
//! `set device` finds its device while it is prepared, and then ends the stream. The next stream opens on
//! the new device at the mixer's rate. The rings keep the first device's reach, which is enough for any
//! other, as every reach holds a full second ahead.

use super::{DeviceState, Player};
use crate::base::{Failure, Outcome};
use crate::output::Device;

impl Player {
    /// Call this before it takes commands, with the device that it is going to be given.
    pub fn prepare_for(&mut self, device: &Device) {
        self.shared.device_request.get_or_init(|| device.request.clone());
        self.decoders.play_at(device.followed_rates());
    }

    /// `found` is what the search for the name gave, if the player has a device. A render has none to
    /// move, and takes the command so that a script renders as it plays.
    pub(in crate::player) fn move_to(&mut self, name: &str, found: Option<Outcome<Device>>) -> Outcome {
        // A card that is in use cannot be opened again to be found.
        if !self.is_real_time() || self.outputs.device_name() == Some(name) {
            return Ok(());
        }
        let device = found.ok_or(Failure::new("this player has no device, only the outputs of -o"))??;
        self.outputs.rename_device(device.name.clone());
        self.decoders.play_at(device.followed_rates());
        self.pending.new_device = Some(device);
        // Only a stream that runs shows that a device is back.
        self.pending.expects_effects |= self.device == DeviceState::Lost;
        Ok(())
    }

    /// The mixer has taken the rate that the music was waiting for.
    pub(in crate::player) fn note_output_rate(&mut self, rate: u32) {
        self.apply(|player| player.music.set_output_rate(rate));
    }
}
