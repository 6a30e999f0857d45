//! What is on its way out of the player: orders for the mixer, and notices for listeners.

use std::collections::VecDeque;

use super::clock::Clock;
use super::notices::Notices;
use crate::mixer::Order;

#[derive(Default)]
pub(super) struct Outbox {
    /// The moment at which they are sent.
    pub clock: Clock,
    pub orders: VecDeque<Order>,
    pub notices: Notices,
}
