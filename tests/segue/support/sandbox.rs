//! A folder that is the whole world of the programs that a test runs.

use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{PoisonError, RwLock};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::{Frame, RATE, SEGUE, Sound, read_wav, wav};

/// This only guards against a hang. No test is about speed.
const TIMEOUT: Duration = Duration::from_secs(60);

/// Tests that listen in real time have the machine to themselves.
static MACHINE: RwLock<()> = RwLock::new(());

#[track_caller]
pub fn until(what: &str, mut condition: impl FnMut() -> bool) {
    let begun = Instant::now();
    while !condition() {
        assert!(begun.elapsed() < TIMEOUT / 2, "it never happened: {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// A child that ends with the test.
pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    #[track_caller]
    pub fn exit_code(&mut self) -> Option<i32> {
        until("the process ends", || self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Said {
    pub exit: Option<i32>,
    pub out: String,
    pub err: String,
}

pub struct Sandbox {
    folder: tempfile::TempDir,
    variables: Vec<(String, String)>,
    _turn: Box<dyn std::any::Any>,
}

impl Sandbox {
    /// Its players use the null device.
    pub fn new() -> Self {
        Self::holding(Box::new(MACHINE.read().unwrap_or_else(PoisonError::into_inner)))
    }

    pub fn alone() -> Self {
        Self::holding(Box::new(MACHINE.write().unwrap_or_else(PoisonError::into_inner)))
    }

    fn holding(turn: Box<dyn std::any::Any>) -> Self {
        let folder = tempfile::Builder::new().prefix("segue").tempdir().unwrap();
        let mut sandbox = Self { folder, variables: Vec::new(), _turn: turn };
        let home = sandbox.folder.path().display().to_string();
        let path = format!("{}:{}", SEGUE.trim_end_matches("/segue"), std::env::var("PATH").unwrap());
        // With this empty configuration, ALSA has no device, whatever the machine has.
        sandbox.write("alsa.conf", "");
        for (name, value) in [
            ("PATH", path),
            ("HOME", home.clone()),
            ("XDG_RUNTIME_DIR", home.clone()),
            ("XDG_DATA_DIRS", format!("{home}/share")),
            ("PULSE_SERVER", format!("unix:{home}/pulse.sock")),
            ("ALSA_CONFIG_PATH", format!("{home}/alsa.conf")),
            ("SEGUE_DEVICE", "null".into()),
            ("LC_ALL", "C.UTF-8".into()),
        ] {
            sandbox.set(name, &value);
        }
        sandbox
    }

    pub fn set(&mut self, variable: &str, value: &str) {
        self.variables.push((variable.into(), value.into()));
    }

    pub fn path(&self, name: impl AsRef<OsStr>) -> PathBuf {
        self.folder.path().join(name.as_ref())
    }

    pub fn write(&self, name: impl AsRef<OsStr>, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into()
    }

    pub fn wav(&self, name: impl AsRef<OsStr>, sound: &[Frame]) {
        self.wav_at(name, sound, RATE);
    }

    pub fn wav_at(&self, name: impl AsRef<OsStr>, sound: &[Frame], rate: u32) {
        self.write(name, wav(sound.as_flattened(), 2, rate));
    }

    /// Encodes by the name's extension.
    pub fn encode(&self, name: &str, sound: &[Frame], rate: u32) {
        self.wav_at("source.tmp.wav", sound, rate);
        self.sh(&match name.rsplit('.').next().unwrap() {
            "ogg" => format!("oggenc -Q -q7 -o {name} source.tmp.wav"),
            "flac" => format!("flac -sf -o {name} source.tmp.wav"),
            "mp3" => format!("lame --quiet -b 256 source.tmp.wav {name}"),
            "opus" => format!("opusenc --quiet --bitrate 256 source.tmp.wav {name}"),
            "m4a" => format!("ffmpeg -v error -y -i source.tmp.wav -b:a 256k {name}"),
            _ => format!("ffmpeg -v error -y -i source.tmp.wav {name}"),
        });
        fs::remove_file(self.path("source.tmp.wav")).unwrap();
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(self.variables.iter().cloned())
            .current_dir(self.folder.path())
            .stdin(Stdio::null());
        command
    }

    /// Runs a line of bash, in which `segue` is the binary under test.
    pub fn try_sh(&self, line: &str) -> Said {
        let limit = TIMEOUT.as_secs().to_string();
        let output = self
            .command("timeout")
            .args(["-k1", &limit, "bash", "-eo", "pipefail", "-c", line])
            .output()
            .unwrap();
        let out = String::from_utf8_lossy(&output.stdout).into_owned();
        let err = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(!err.contains("panicked"), "{line}: {err}");
        Said { exit: output.status.code(), out, err }
    }

    /// Returns what it printed.
    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        let said = self.try_sh(line);
        assert_eq!(said.exit, Some(0), "{line}: {}", said.err);
        said.out
    }

    /// Expects an exit code and parts of the message, and returns the message.
    #[track_caller]
    pub fn fails(&self, line: &str, exit: i32, parts: &[&str]) -> String {
        let said = self.try_sh(line);
        assert!(
            said.exit == Some(exit) && parts.iter().all(|part| said.err.contains(part)),
            "{line}: exit {:?}: {}",
            said.exit,
            said.err
        );
        said.err
    }

    /// Starts one program, with the shell's redirections.
    pub fn start(&self, line: &str) -> Process {
        Process(
            self.command("bash").args(["-c", &format!("exec {line}")]).stdout(Stdio::null()).spawn().unwrap(),
        )
    }

    pub fn serve(&self, options: &str) -> Process {
        let player = self.start(&format!("segue serve {options} 2>serve.log"));
        until("the player answers", || self.try_sh("segue status").exit == Some(0));
        player
    }

    /// Starts a session bus, which the programs that are started from now on use.
    pub fn start_bus(&mut self) -> Process {
        self.set("DBUS_SESSION_BUS_ADDRESS", &format!("unix:path={}", self.path("bus").display()));
        let bus = self.start("dbus-daemon --session --nofork --address $DBUS_SESSION_BUS_ADDRESS 2>bus.log");
        until("the bus", || self.path("bus").exists());
        bus
    }

    pub fn output(&self) -> Sound {
        read_wav(&self.read("out.wav")).0
    }

    /// What `segue ARGUMENTS -o` writes, with nothing to complain of.
    #[track_caller]
    pub fn render(&self, arguments: &str) -> Sound {
        let complaint = self.fails(&format!("segue {arguments} -o out.wav"), 0, &[]);
        assert_eq!(complaint, "", "{arguments}");
        self.output()
    }

    #[track_caller]
    pub fn script(&self, text: &str) -> Sound {
        self.write("s.segue", text);
        self.render(&format!("run s.segue --rate {RATE}"))
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.sh(line)).unwrap()
    }

    #[track_caller]
    pub fn status(&self) -> Value {
        self.json("segue status --json")
    }

    pub fn position(&self) -> f64 {
        self.status()["position"].as_f64().unwrap()
    }

    /// The file names in the queue.
    pub fn queue(&self) -> Vec<String> {
        let name = |entry: &Value| entry["path"].as_str().unwrap().rsplit('/').next().unwrap().to_owned();
        self.json("segue queue --json").as_array().unwrap().iter().map(name).collect()
    }

    pub fn connect(&self) -> Door {
        let stream = UnixStream::connect(self.path("segue/main.sock")).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        Door(BufReader::new(stream))
    }

    pub fn events(&self) -> Door {
        let mut door = self.connect();
        assert_eq!(door.ask("events")["ok"], true);
        door
    }
}

/// Background players are not the test's children, so they are asked to go.
impl Drop for Sandbox {
    fn drop(&mut self) {
        let all = fs::read_dir(self.path("segue")).into_iter().flatten().flatten();
        for found in all.filter(|found| found.path().extension().is_some_and(|it| it == "sock")) {
            if let Ok(mut stream) = UnixStream::connect(found.path()) {
                let _ = stream
                    .set_read_timeout(Some(Duration::from_secs(5)))
                    .and_then(|()| stream.write_all(b"quit\n"));
                let _ = std::io::copy(&mut stream, &mut std::io::sink());
            }
        }
    }
}

/// A connection to the socket.
pub struct Door(pub BufReader<UnixStream>);

impl Door {
    pub fn ask(&mut self, line: &str) -> Value {
        self.0.get_mut().write_all(format!("{line}\n").as_bytes()).unwrap();
        self.next().expect("no answer")
    }

    /// The names of the events up to and with the first of that name.
    #[track_caller]
    pub fn names_until(&mut self, last: &str) -> Vec<String> {
        let mut names = Vec::new();
        while names.last().is_none_or(|name| name != last) {
            match self.read() {
                Ok(Some(event)) => names.push(event["event"].as_str().unwrap().to_owned()),
                end => panic!("no {last} after {names:?}: {end:?}"),
            }
        }
        names
    }

    fn read(&mut self) -> std::io::Result<Option<Value>> {
        let mut line = String::new();
        Ok((self.0.read_line(&mut line)? > 0).then(|| serde_json::from_str(&line).unwrap()))
    }
}

impl Iterator for Door {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        self.read().unwrap()
    }
}
