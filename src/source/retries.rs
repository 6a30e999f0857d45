//! When a source that was lost is asked for again.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// How often in a row a lost stream is tried again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Retries {
    Times(u32),
    Forever,
}

impl Retries {
    pub fn are_spent_after(self, count: usize) -> bool {
        matches!(self, Self::Times(most) if count >= most as usize)
    }
}

impl FromStr for Retries {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let forever = text.eq_ignore_ascii_case("forever").then_some(Self::Forever);
        forever.or(text.parse().ok().map(Self::Times)).ok_or("expected a count from 0, or `forever`")
    }
}
