//! What a feed says about one of its episodes, besides the tags.

use serde::{Deserialize, Serialize};

use crate::source::Location;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Episode {
    /// As it was named, before any redirect.
    pub feed: Location,
    /// It tells the episode from the feed's others, whatever its URL becomes.
    pub guid: String,
}
