//! The player's outputs, which MPD counts from 0.

use crate::command::{Answer, Command, OutputSwitch, OutputsArgs};
use crate::mpd::client::Client;
use crate::mpd::wire::{self, Answered, Code};
use crate::output::OutputListing;

fn all(client: &Client) -> Answered<Vec<OutputListing>> {
    match client.ask(Command::Outputs(OutputsArgs::default()))? {
        Answer::Outputs { outputs } => Ok(outputs),
        _ => Ok(Vec::new()),
    }
}

/// The device goes by the player's name, which stays the same when the sound is moved.
pub fn list(client: &mut Client, _: &[String]) -> Answered {
    let device_name = format!("segue {}", client.hub.snapshot().bare_status().name);
    for output in all(client)? {
        client.out.pair("outputid", output.index - 1)?;
        client.out.pair("outputname", if output.is_device { &device_name } else { &output.target })?;
        client.out.pair("plugin", "segue")?;
        client.out.pair("outputenabled", u8::from(output.enabled))?;
    }
    Ok(())
}

/// Without `enable` it toggles.
pub fn switch(client: &mut Client, id: &str, enable: Option<bool>) -> Answered {
    let outputs = all(client)?;
    let Some(&OutputListing { index, enabled, .. }) = outputs.get(wire::place(id)?) else {
        return Err(Code::Missing.ack("there is no such output"));
    };
    let switch = if enable.unwrap_or(!enabled) {
        OutputSwitch::Enable { index }
    } else {
        OutputSwitch::Disable { index }
    };
    client.run(Command::Outputs(OutputsArgs { switch: Some(switch), ..OutputsArgs::default() }))
}
