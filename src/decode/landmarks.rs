//! Places in long local files from which decoding can go on exactly.
//!
//! Bare MP3 and ADTS have no index, so the only exact way to a frame is to count the packets before
//! it. Each seek opens a new decoder, so what one has counted is kept here for the next.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Mutex;

use super::container::MpegCheckpoint;
use crate::base::files::Stamp;
use crate::base::lock;

/// The frames between two landmarks, which are 24 s at 44.1 kHz.
pub(super) const INTERVAL: i64 = 1 << 20;
const MAX_FILES: usize = 8;

#[derive(Clone)]
pub(super) struct Landmark {
    pub checkpoint: MpegCheckpoint,
    /// The frames of the links before it, and its place within its own link.
    pub base: u64,
    pub cursor: i64,
}

/// The landmarks of one file, each under the first frame that is right when decoded from there.
type Landmarks = BTreeMap<u64, Landmark>;

/// The file that was last read comes last.
static FILES: Mutex<VecDeque<(Stamp, Landmarks)>> = Mutex::new(VecDeque::new());

pub(super) fn add(file: Stamp, first_frame: u64, landmark: Landmark) {
    let mut files = lock(&FILES);
    let index = files.iter().position(|(stamp, _)| *stamp == file);
    let (_, mut landmarks) = index.and_then(|index| files.remove(index)).unwrap_or((file, Landmarks::new()));
    landmarks.insert(first_frame, landmark);
    if files.len() == MAX_FILES {
        files.pop_front();
    }
    files.push_back((file, landmarks));
}

/// The nearest landmark from which `frame` can be reached.
pub(super) fn before(file: Stamp, frame: u64) -> Option<Landmark> {
    let files = lock(&FILES);
    let (_, landmarks) = files.iter().find(|(stamp, _)| *stamp == file)?;
    let (_, landmark) = landmarks.range(..=frame).next_back()?;
    Some(landmark.clone())
}
