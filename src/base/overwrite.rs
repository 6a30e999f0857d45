//! The rule that `-o` never destroys a source, and never reads its own output.
//!
//! A process has one output, so the rule is kept here and not passed along. Whatever names a source
//! calls [`check_named`], and whatever opens one [`check_source`]. Once the file that is to be
//! replaced has been refused, the output is not written.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::files::Identity;
use super::{Failure, Outcome};

static TO_BE_REPLACED: OnceLock<Identity> = OnceLock::new();
static REFUSED: OnceLock<PathBuf> = OnceLock::new();
/// To read it would be to chase its end until the disk is full.
static BEING_WRITTEN: OnceLock<Identity> = OnceLock::new();

fn is_at(file: &OnceLock<Identity>, path: &Path) -> bool {
    file.get().is_some_and(|&file| Identity::of(path) == Some(file))
}

/// Call this before any source is looked at.
pub fn will_replace(path: &Path) {
    let _ = Identity::of(path).map(|file| TO_BE_REPLACED.set(file));
}

pub fn will_write(file: &Metadata) {
    let _ = BEING_WRITTEN.set(file.into());
}

pub fn is_being_written(path: &Path) -> bool {
    is_at(&BEING_WRITTEN, path)
}

pub fn check_named(path: &Path) -> Outcome {
    if !is_at(&TO_BE_REPLACED, path) {
        return Ok(());
    }
    REFUSED.get_or_init(|| path.into());
    Err(Failure::usage("-o would overwrite this source; choose another file"))
}

pub fn check_source(path: &Path) -> Outcome {
    check_named(path)?;
    if is_being_written(path) { Err(Failure::new("it is the file that -o is writing")) } else { Ok(()) }
}

pub fn check_output() -> Outcome {
    let refusal = Failure::usage("nothing was written, as -o would overwrite this source");
    REFUSED.get().map_or(Ok(()), |path| Err(refusal.about(path.display())))
}
