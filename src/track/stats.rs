//! What the user's own data says of a track. `library::StatsReader` finds it out.

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

/// Times are in Unix seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub struct Stats {
    /// From 1 to 5 stars.
    pub rating: Option<u8>,
    pub plays: Option<u32>,
    pub added: Option<u32>,
    pub last_played: Option<u32>,
}

impl Stats {
    /// Their names in JSON and in `--format`.
    pub const FIELDS: [&str; 4] = ["rating", "plays", "added", "last_played"];
}

/// In JSON each is a field of the track. A brief listing leaves out those that are unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "Stats")]
pub struct ListedStats {
    pub values: Stats,
    pub(super) is_brief: bool,
}

impl From<Stats> for ListedStats {
    fn from(values: Stats) -> Self {
        Self { values, is_brief: false }
    }
}

impl Serialize for ListedStats {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Stats { rating, plays, added, last_played } = self.values;
        let mut fields = serializer.serialize_map(None)?;
        for (name, value) in Stats::FIELDS.into_iter().zip([rating.map(u32::from), plays, added, last_played])
        {
            if value.is_some() || !self.is_brief {
                fields.serialize_entry(name, &value)?;
            }
        }
        fields.end()
    }
}
