//! The commands that only a script's runner can carry out, on their way to it.

use crossbeam_channel::Sender;

use crate::command::{Command, Reply};

pub struct OperatorRequest {
    pub command: Command,
    pub reply: Sender<Reply>,
}
