//! The user's folders, and writing a file so that a crash or a full disk leaves the old one.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::{Failure, Outcome, limits};

/// The folder in an XDG variable, or its default under the home folder.
pub fn xdg_folder(variable: &str, under_home: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    named.or_else(|| Some(std::env::home_dir()?.join(under_home)))
}

/// The meaning of a path that starts with `~`, where no shell has seen it.
pub fn under_home(path: &Path) -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(path.strip_prefix("~").ok()?))
}

/// Where segue keeps what is the user's own.
pub fn data_folder() -> Outcome<PathBuf> {
    let folder = xdg_folder("XDG_DATA_HOME", ".local/share");
    folder.map(|folder| folder.join("segue")).ok_or(Failure::new("there is no home folder; set HOME"))
}

/// Where segue keeps what it can make again.
pub fn cache_folder() -> Option<PathBuf> {
    xdg_folder("XDG_CACHE_HOME", ".cache").map(|folder| folder.join("segue"))
}

const PARTIAL_PREFIX: &str = ".segue-";
const PARTIAL_SUFFIX: &str = ".partial";

/// A file that will take the place of another once it is complete, and is removed otherwise.
///
/// It is locked meanwhile. One that is not was left by a kill, and the next in its folder removes it.
pub struct Replacement {
    pub file: NamedTempFile,
    target: PathBuf,
}

impl Replacement {
    pub fn of(path: &Path) -> io::Result<Self> {
        // Through a symbolic link, the file that it names is replaced and the link stays.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(Path::new("/"));
        fs::metadata(folder)?;
        remove_abandoned(folder);
        let mut builder = tempfile::Builder::new();
        let old = fs::metadata(&target).ok().map(|old| old.permissions());
        let permissions = old.clone().unwrap_or(Permissions::from_mode(0o666));
        builder.prefix(PARTIAL_PREFIX).suffix(PARTIAL_SUFFIX).permissions(permissions);
        loop {
            let file = builder.tempfile_in(folder)?;
            // Another process may have taken it for abandoned before it was locked.
            if file.as_file().lock().is_err() || file.path().exists() {
                // The umask is for new files only. Some file systems keep no modes.
                if let Some(old) = old {
                    let _ = file.as_file().set_permissions(old);
                }
                return Ok(Self { file, target });
            }
        }
    }

    pub fn target(&self) -> &Path {
        &self.target
    }

    pub fn commit(self) -> io::Result<()> {
        self.file.as_file().sync_data()?;
        self.file.persist(&self.target).map(drop).map_err(|failed| failed.error)
    }
}

fn remove_abandoned(folder: &Path) {
    let is_partial = |found: &fs::DirEntry| {
        found
            .file_name()
            .to_str()
            .is_some_and(|name| name.starts_with(PARTIAL_PREFIX) && name.ends_with(PARTIAL_SUFFIX))
            && found.file_type().is_ok_and(|kind| kind.is_file())
    };
    for found in fs::read_dir(folder).into_iter().flatten().flatten().filter(is_partial) {
        if let Ok(file) = File::open(found.path())
            && file.try_lock().is_ok()
        {
            let _ = fs::remove_file(found.path());
        }
    }
}

/// A file that `is_private` can be read only by its owner, whatever the old one allowed.
pub fn write_atomically(
    path: &Path,
    is_private: bool,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Outcome {
    let attempt = || {
        if fs::metadata(path).is_ok_and(|old| !old.is_file()) {
            return Err(io::Error::other("not a regular file"));
        }
        let replacement = Replacement::of(path)?;
        if is_private {
            replacement.file.as_file().set_permissions(Permissions::from_mode(0o600))?;
        }
        let mut writer = BufWriter::new(replacement.file.as_file());
        write(&mut writer)?;
        writer.flush()?;
        drop(writer);
        replacement.commit()
    };
    attempt().map_err(|error| Failure::io(format!("cannot write {}", path.display()), &error))
}

/// Tells whether a path, by any spelling or link, is one particular file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity(u64, u64);

impl From<&fs::Metadata> for Identity {
    fn from(file: &fs::Metadata) -> Self {
        Self(file.dev(), file.ino())
    }
}

impl Identity {
    /// `None` unless it is a regular file.
    pub fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().filter(fs::Metadata::is_file).as_ref().map(Self::from)
    }
}

/// Changes when a file is rewritten or replaced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp(Identity, u64, i64, i64);

impl Stamp {
    pub fn of(file: &fs::Metadata) -> Self {
        Self(file.into(), file.len(), file.ctime(), file.ctime_nsec())
    }

    pub fn size(self) -> u64 {
        self.1
    }
}

/// A stamp that may be stored. It leaves out the inode, which some disks renew at each mount, and has
/// the time of change, which a tagger cannot set back.
pub fn lasting_stamp(file: &fs::Metadata) -> [i64; 5] {
    [file.size() as i64, file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()]
}

/// Held while a file in the folder is read, changed and written, so that no other change is lost.
/// The folder is made if need be. Where folders cannot be locked, that risk is taken.
pub fn take_turn(folder: &Path) -> Option<File> {
    fs::create_dir_all(folder).ok()?;
    File::open(folder).ok().filter(|folder| folder.lock().is_ok())
}

/// A JSON file of the user's whose `version` is at most `newest`.
pub fn read_versioned<T: DeserializeOwned>(file: File, newest: u64) -> Outcome<T> {
    #[derive(Deserialize)]
    struct Any {
        version: u64,
    }
    let bytes = read_limited(file, None)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let damaged =
        |error| Failure::new(format!("it is damaged ({error}); mend it, or delete it to start afresh"));
    check_version(serde_json::from_str::<Any>(&text).map_err(damaged)?.version, newest)?;
    serde_json::from_str(&text).map_err(damaged)
}

/// Reads a versioned JSON file in the data folder, or gives the default if there is none yet.
pub fn read_data<T: DeserializeOwned + Default>(name: &str, newest: u64) -> Outcome<T> {
    let path = data_folder()?.join(name);
    match File::open(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(T::default()),
        opened => opened.map_err(Failure::from).and_then(|file| read_versioned(file, newest)),
    }
    .map_err(|failure| failure.about(path.display()))
}

/// Reads a file as [`read_data`] does, under the folder's lock, and writes it back if `change` has changed
/// it. Only its owner may read it. One that cannot be read is left as it is.
pub fn edit_data<T, R>(name: &str, newest: u64, change: impl FnOnce(&mut T) -> R) -> Outcome<R>
where
    T: Clone + Default + DeserializeOwned + PartialEq + Serialize,
{
    let folder = data_folder()?;
    fs::create_dir_all(&folder).map_err(|error| Failure::io(folder.display(), &error))?;
    let _turn = take_turn(&folder);
    let before: T = read_data(name, newest)?;
    let mut after = before.clone();
    let outcome = change(&mut after);
    if after != before {
        let write = |out: &mut dyn Write| writeln!(out, "{}", serde_json::to_string_pretty(&after)?);
        write_atomically(&folder.join(name), true, write)?;
    }
    Ok(outcome)
}

pub fn check_version(version: u64, newest: u64) -> Outcome {
    if version > newest {
        return Err(Failure::new(format!(
            "it is from a newer segue (version {version}; this one reads {newest})"
        )));
    }
    Ok(())
}

/// Reads a whole playlist or script.
pub fn read_limited(reader: impl Read, stated_size: Option<u64>) -> Outcome<Vec<u8>> {
    read_at_most(reader, stated_size, limits::TEXT_FILE_BYTES)
}

/// Reads to the end, and fails past `limit` bytes. A stated size past the limit is refused without reading.
pub fn read_at_most(reader: impl Read, stated_size: Option<u64>, limit: u64) -> Outcome<Vec<u8>> {
    if stated_size.is_some_and(|size| size > limit) {
        return Err(limits::larger_than(limit));
    }
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(limits::larger_than(limit));
    }
    Ok(bytes)
}
