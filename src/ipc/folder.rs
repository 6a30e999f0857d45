//! The private folder where players are found: `NAME.sock`, `NAME.mpd`, `NAME.lock` and their markers.

use std::fmt::{self, Display};
use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::base::{Failure, Outcome};

/// A player's name. It is safe as part of a file's name.
#[derive(Clone, Debug, PartialEq)]
pub struct Name(String);

impl Name {
    pub fn main() -> Self {
        Self("main".into())
    }

    pub fn of_this_process() -> Self {
        Self(format!("fg-{}", std::process::id()))
    }

    /// The process that it was made up for, if it was. Such a name will not be used again.
    pub(super) fn pid(&self) -> Option<u32> {
        self.0.strip_prefix("fg-")?.parse().ok()
    }
}

impl FromStr for Name {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let plain = !text.starts_with(['.', '-']) && !text.contains(|c: char| c == '/' || c.is_control());
        if !plain || !(1..=48).contains(&text.len()) {
            return Err("a player's name is 1 to 48 bytes, has no `/`, and does not start with `.` or `-`");
        }
        Ok(Self(text.into()))
    }
}

impl Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[derive(Clone)]
pub struct SocketFolder(PathBuf);

impl SocketFolder {
    /// Creates it if need be, and refuses one that another user could tamper with.
    pub fn open() -> Outcome<Self> {
        let user = rustix::process::geteuid().as_raw();
        let named = std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from).filter(|path| path.is_absolute());
        let usual = PathBuf::from(format!("/run/user/{user}"));
        let path = match named {
            Some(runtime) => runtime.join("segue"),
            None if usual.metadata().is_ok_and(|it| it.uid() == user) => usual.join("segue"),
            None => std::env::temp_dir().join(format!("segue-{user}")),
        };
        make_private(&path, user)
            .map_err(|failure| failure.about(format!("the socket folder {}", path.display())))?;
        Ok(Self(path))
    }

    pub(super) fn socket(&self, name: &Name) -> PathBuf {
        self.0.join(format!("{name}.sock"))
    }

    /// Where a background player speaks the MPD protocol.
    pub fn mpd_socket(&self, name: &Name) -> PathBuf {
        self.0.join(format!("{name}.mpd"))
    }

    /// It holds the pid of the player that last had the name.
    pub(super) fn lock(&self, name: &Name) -> PathBuf {
        self.0.join(format!("{name}.lock"))
    }

    /// Its time of modification is when the player last started music.
    pub(super) fn marker(&self, name: &Name) -> PathBuf {
        self.0.join(format!("{name}.music"))
    }

    /// It exists while the player belongs to a script.
    pub(super) fn script_marker(&self, name: &Name) -> PathBuf {
        self.0.join(format!("{name}.script"))
    }

    /// The player's pid, if it has been stopped by Ctrl-Z or a signal. Only Linux tells.
    pub fn suspended(&self, name: &Name) -> Option<u32> {
        let pid = name.pid().or_else(|| fs::read_to_string(self.lock(name)).ok()?.parse().ok())?;
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let (_, after_program) = stat.rsplit_once(") ")?;
        if after_program.starts_with('T') && self.socket(name).exists() { Some(pid) } else { None }
    }

    /// The players that have started music, the latest first. Some may have died.
    pub fn by_latest_music(&self) -> Vec<Name> {
        let mut names = self.names_with("music");
        names.sort_by_cached_key(|name| {
            std::cmp::Reverse(self.marker(name).metadata().and_then(|it| it.modified()).ok())
        });
        names
    }

    /// The names that have a socket. Some may have died.
    pub fn players(&self) -> Vec<Name> {
        self.names_with("sock")
    }

    /// The names of the players of scripts, in order. Some may have died.
    pub fn scripts(&self) -> Vec<Name> {
        let mut names = self.names_with("script");
        names.sort_by(|one, other| one.0.cmp(&other.0));
        names
    }

    pub fn is_script(&self, name: &Name) -> bool {
        self.script_marker(name).exists()
    }

    fn names_with(&self, extension: &str) -> Vec<Name> {
        let paths = self.0.read_dir().into_iter().flatten().flatten().map(|found| found.path());
        let paths = paths.filter(|path| path.extension().is_some_and(|found| found == extension));
        paths.filter_map(|path| path.file_stem()?.to_str()?.parse().ok()).collect()
    }

    /// Removes the sockets and the markers. The lock file stays for ever: if it were deleted, two
    /// players could each hold a lock on a file of that name.
    pub(super) fn forget(&self, name: &Name) {
        for path in [self.marker(name), self.socket(name), self.mpd_socket(name), self.script_marker(name)] {
            let _ = fs::remove_file(path);
        }
    }
}

fn make_private(path: &Path, user: u32) -> Outcome {
    let found = match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            DirBuilder::new().recursive(true).mode(0o700).create(path)?;
            path.symlink_metadata()?
        }
        other => other?,
    };
    if !found.is_dir() {
        return Err(Failure::new("refused: it is not a folder"));
    }
    if found.uid() != user {
        return Err(Failure::new("refused: another user owns it"));
    }
    let mode = found.mode() & 0o777;
    if mode & 0o022 != 0 {
        return Err(Failure::new("refused: other users can write to it; its mode should be 0700"));
    }
    if mode != 0o700 {
        fs::set_permissions(path, fs::Permissions::from_mode(0o700))?;
    }
    Ok(())
}
