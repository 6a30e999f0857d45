//! Has the stored playlists follow files that have moved. Only the lines that name those files change.

use std::path::{Path, PathBuf};

use super::m3u::line_of;
use super::resolve::{stored_folder, unquoted};
use super::stored::{self, M3uDocument};
use crate::base::{Outcome, files};
use crate::source::Location;

/// Returns how it went for each playlist. `roots` are the library's folders.
pub fn relocate_stored(roots: &[PathBuf], new_path: impl Fn(&Path) -> Option<PathBuf>) -> Vec<Outcome> {
    let Some(folder) = stored_folder().ok().filter(|folder| folder.is_dir()) else { return Vec::new() };
    let mut bases = vec![&*folder];
    bases.extend(roots.iter().map(PathBuf::as_path));
    // In a library of several folders, MPD's clients start a path with the name of one.
    if roots.len() > 1 {
        bases.extend(roots.iter().filter_map(|root| root.parent()));
    }
    let relocate = |path: &Path| {
        let mut document = M3uDocument::read(path).map_err(|failure| failure.about(path.display()))?;
        let mut has_changed = false;
        for block in &mut document.blocks {
            let lines = block.trim_end_matches('\n');
            let start = lines.rfind('\n').map_or(0, |end| end + 1);
            if let Some(line) = new_line(&lines[start..], &bases, &new_path) {
                block.replace_range(start.., &(line + "\n"));
                has_changed = true;
            }
        }
        if has_changed {
            document.write(path)?;
        }
        Ok(())
    };
    let _turn = files::take_turn(&folder);
    stored::list().iter().map(|playlist| relocate(&playlist.path)).collect()
}

/// A relative path starts from the first of `bases` that has the file, and stays relative if it can.
fn new_line(line: &str, bases: &[&Path], new_path: impl Fn(&Path) -> Option<PathBuf>) -> Option<String> {
    let target = unquoted(line.trim_start_matches('\u{feff}'));
    if let Some(location) = Location::from_url(target) {
        return Some(line_of(&Location::File(new_path(location.ok()?.path()?)?)));
    }
    let slashed = target.replace('\\', "/");
    let moved_from = |base: &Path| new_path(&base.join(target)).or_else(|| new_path(&base.join(&slashed)));
    let (place, new) = bases.iter().enumerate().find_map(|(place, base)| Some((place, moved_from(base)?)))?;
    if bases[..place].iter().any(|base| base.join(target).exists()) {
        return None;
    }
    let relative = new.strip_prefix(bases[place]).ok().and_then(Path::to_str).map(String::from);
    let absolute = line_of(&Location::File(new));
    let is_plain = |text: &String| absolute.starts_with('/') && text.starts_with(char::is_alphanumeric);
    match relative {
        Some(relative) if Path::new(target).is_relative() && is_plain(&relative) => Some(relative),
        _ => Some(absolute),
    }
}
