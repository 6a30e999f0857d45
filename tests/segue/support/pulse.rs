//! A private sound server whose one sink is recorded: a sound card that a test can listen to.

use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixStream;
use std::time::Duration;
use std::{fs, thread};

use rustix::process::Signal;

use super::sandbox::Process;
use super::{Frame, RATE, Sandbox, Sound, from_floats, until};

const RECORDING: &str = "recording.f32";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Server {
    PulseAudio,
    PipeWire,
}

impl Server {
    /// Its processes, of which the first speaks to the players. Its one sink is called `out`.
    pub fn start(self, sandbox: &Sandbox, rate: u32) -> Vec<Process> {
        sandbox.write(".config/pulse/client.conf", "autospawn = no\n");
        let processes = match self {
            Self::PulseAudio => vec![sandbox.start(&format!(
                "pulseaudio -n --daemonize=no --exit-idle-time=-1 --use-pid-file=no 2>pulse.log \
                 -L 'module-null-sink sink_name=out rate={rate} format=float32le channels=2 norewinds=1' \
                 -L module-stream-restore \
                 -L \"module-native-protocol-unix socket=$HOME/pulse.sock auth-anonymous=1\""
            ))],
            Self::PipeWire => start_pipewire(sandbox, rate),
        };
        until("the sound server starts", || sandbox.try_sh("pactl get-default-sink").out == "out\n");
        processes
    }
}

fn start_pipewire(sandbox: &Sandbox, rate: u32) -> Vec<Process> {
    let sink = "factory.name = support.null-audio-sink, node.name = out, media.class = Audio/Sink, \
                audio.position = [ FL FR ], object.linger = true";
    sandbox.write(
        ".config/pipewire/pipewire.conf.d/test.conf",
        format!("context.properties = {{ default.clock.rate = {rate} }}\ncontext.objects = [ {{ factory = adapter, args = {{ {sink} }} }} ]"),
    );
    let bus = "DBUS_SESSION_BUS_ADDRESS=unix:path=$HOME/pipewire-bus";
    let start = |line: &str, socket: &str| {
        let process = sandbox.start(&format!("env {bus} {line} 2>>pipewire.log"));
        until(line, || sandbox.path(socket).exists());
        process
    };
    sandbox.sh("ln -sf pulse/native pulse.sock");
    let mut processes = vec![
        start("dbus-daemon --session --nofork --address=unix:path=$HOME/pipewire-bus", "pipewire-bus"),
        start("pipewire", "pipewire-0"),
        start("wireplumber", "pipewire-0"),
        start("pipewire-pulse", "pulse/native"),
    ];
    processes.reverse();
    processes
}

pub struct Pulse {
    _recorder: Process,
    pub processes: Vec<Process>,
}

impl Pulse {
    pub fn in_new_sandbox() -> (Sandbox, Self) {
        Self::of_kind(Server::PulseAudio)
    }

    pub fn of_kind(server: Server) -> (Sandbox, Self) {
        let mut sandbox = Sandbox::alone();
        sandbox.set("SEGUE_DEVICE", "");
        let pulse = Self::start(&sandbox, server);
        (sandbox, pulse)
    }

    pub fn start(sandbox: &Sandbox, server: Server) -> Self {
        let _ = fs::remove_file(sandbox.path(RECORDING));
        let processes = server.start(sandbox, RATE);
        // A prompt recorder keeps PulseAudio's idle sink from stalling a new stream. PipeWire drops
        // whatever a busy machine makes late, so there the period is long.
        let millis = if server == Server::PipeWire { 200 } else { 20 };
        let recorder = sandbox.start(&format!("parec -d out.monitor --raw --format=float32le --rate={RATE} --latency-msec={millis} >{RECORDING} 2>parec.log"));
        until("the recorder runs", || !sandbox.text(RECORDING).is_empty());
        Self { _recorder: recorder, processes }
    }

    pub fn signal(&self, signal: Signal) {
        self.processes[0].signal(signal);
    }

    /// Another address for the server, at which each of its answers comes `delay` late.
    pub fn slow_address(&self, sandbox: &Sandbox, delay: Duration) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let socket = sandbox.path("pulse.sock");
        let address = format!("tcp:{}", listener.local_addr().unwrap());
        thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                let Ok(mut server) = UnixStream::connect(&socket) else { continue };
                client.set_nodelay(true).unwrap();
                let mut from_client = client.try_clone().unwrap();
                let mut to_server = server.try_clone().unwrap();
                thread::spawn(move || io::copy(&mut from_client, &mut to_server));
                thread::spawn(move || {
                    let mut answer = [0; 4096];
                    while let Ok(length @ 1..) = server.read(&mut answer) {
                        thread::sleep(delay);
                        let _ = client.write_all(&answer[..length]);
                    }
                });
            }
        });
        address
    }

    /// All that has been recorded so far.
    pub fn so_far(&self, sandbox: &Sandbox) -> Sound {
        from_floats(&sandbox.read(RECORDING))
    }

    pub fn frames_recorded(&self, sandbox: &Sandbox) -> usize {
        sandbox.path(RECORDING).metadata().unwrap().len() as usize / size_of::<Frame>()
    }

    /// What has been recorded from a frame on.
    pub fn since(&self, sandbox: &Sandbox, frame: usize) -> Sound {
        from_floats(&sandbox.read(RECORDING)[frame * size_of::<Frame>()..])
    }

    /// The recording, once what has sounded has had time to get into it.
    pub fn heard(&self, sandbox: &Sandbox) -> Sound {
        let enough = self.so_far(sandbox).len() + RATE as usize / 3;
        thread::sleep(Duration::from_millis(300));
        until("the recording goes on", || self.so_far(sandbox).len() >= enough);
        self.so_far(sandbox)
    }
}
