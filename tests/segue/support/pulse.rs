//! A private PulseAudio server whose one sink is recorded: a sound card that a test can listen to.

use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixStream;
use std::time::Duration;
use std::{fs, thread};

use super::sandbox::Process;
use super::{RATE, Sandbox, Sound, from_floats, until};

const RECORDING: &str = "recording.f32";

pub struct Pulse {
    _recorder: Process,
    pub server: Process,
}

impl Pulse {
    pub fn in_new_sandbox() -> (Sandbox, Self) {
        let mut sandbox = Sandbox::alone();
        sandbox.set("SEGUE_DEVICE", "");
        let pulse = Self::start(&sandbox);
        (sandbox, pulse)
    }

    /// Only the server, with nothing recorded.
    pub fn server(sandbox: &Sandbox, rate: u32) -> Process {
        sandbox.write(".config/pulse/client.conf", "autospawn = no\n");
        let server = sandbox.start(&format!(
            "pulseaudio -n --daemonize=no --exit-idle-time=-1 --use-pid-file=no 2>pulse.log \
             -L 'module-null-sink sink_name=out rate={rate} format=float32le channels=2 norewinds=1' \
             -L \"module-native-protocol-unix socket=$HOME/pulse.sock auth-anonymous=1\""
        ));
        until("PulseAudio starts", || sandbox.try_sh("pactl info").exit == Some(0));
        server
    }

    pub fn start(sandbox: &Sandbox) -> Self {
        let _ = fs::remove_file(sandbox.path(RECORDING));
        let server = Self::server(sandbox, RATE);
        // A prompt recorder also keeps the idle sink from stalling a new stream.
        let recorder = sandbox.start(&format!("parec -d out.monitor --raw --format=float32le --rate={RATE} --latency-msec=20 >{RECORDING} 2>parec.log"));
        until("the recorder runs", || !sandbox.text(RECORDING).is_empty());
        Self { _recorder: recorder, server }
    }

    /// Another address for the server, at which each of its answers comes `delay` late.
    pub fn slow_address(&self, sandbox: &Sandbox, delay: Duration) -> String {
        let (listener, socket) = (TcpListener::bind("127.0.0.1:0").unwrap(), sandbox.path("pulse.sock"));
        let address = format!("tcp:{}", listener.local_addr().unwrap());
        thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                let Ok(mut server) = UnixStream::connect(&socket) else { continue };
                client.set_nodelay(true).unwrap();
                let (mut asks, mut asked) = (client.try_clone().unwrap(), server.try_clone().unwrap());
                thread::spawn(move || io::copy(&mut asks, &mut asked));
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

    /// The recording, once what has sounded has had time to get into it.
    pub fn heard(&self, sandbox: &Sandbox) -> Sound {
        let enough = self.so_far(sandbox).len() + RATE as usize / 3;
        thread::sleep(Duration::from_millis(300));
        until("the recording goes on", || self.so_far(sandbox).len() >= enough);
        self.so_far(sandbox)
    }
}
