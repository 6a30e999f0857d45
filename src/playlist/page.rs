//! The tracks of a web page, as `track` hands them over. A track's number stands for its line.

use super::ParsedRows;
use crate::base::{Failure, Outcome};
use crate::track::PageRow;

pub(super) fn parse(text: &str) -> Outcome<ParsedRows> {
    let tracks: Vec<PageRow> = serde_json::from_str(text).map_err(Failure::new)?;
    let mut rows = ParsedRows::default();
    for (track, number) in tracks.into_iter().zip(1..) {
        match track {
            Ok((location, label)) => rows.push(&location.to_url(), label, number)?,
            Err(cause) => rows.fault(number, cause)?,
        }
    }
    Ok(rows)
}
