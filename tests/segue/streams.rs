//! The outputs `icecast://` and `listen://`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::icecast::{self, free_port};
use crate::support::*;

const SECOND: usize = RATE as usize;
const FORMATS: [&str; 4] = ["mp3", "opus", "ogg", "flac"];
const ICY: &str = "Icy-MetaData: 1\r\n";

/// A listener, with the head of its answer in lower case.
struct Client {
    head: String,
    body: BufReader<TcpStream>,
}

impl Client {
    fn send(port: u16, request: &str) -> Self {
        let mut socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        socket.write_all(request.as_bytes()).unwrap();
        let mut body = BufReader::new(socket);
        let lines = (&mut body).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        Self { head: Vec::from_iter(lines).join("\n").to_lowercase(), body }
    }

    fn get(port: u16, path: &str, headers: &str) -> Self {
        Self::send(port, &format!("GET {path} HTTP/1.0\r\n{headers}\r\n"))
    }

    fn once_on_air(port: u16, path: &str, headers: &str) -> Self {
        let mut client = None;
        until("it is on the air", || client.insert(Self::get(port, path, headers)).status() == "200");
        client.unwrap()
    }

    fn status(&self) -> &str {
        self.head.split(' ').nth(1).unwrap_or_default()
    }

    fn bytes(&mut self, count: usize) -> Vec<u8> {
        let mut bytes = vec![0; count];
        self.body.read_exact(&mut bytes).unwrap();
        bytes
    }

    /// Reads on to the first ICY block that holds a word.
    fn block_with(&mut self, word: &str) -> String {
        let interval = self.head.lines().find_map(|line| line.strip_prefix("icy-metaint:")).unwrap();
        let interval = interval.trim().parse().unwrap();
        let mut block = String::new();
        until(word, || {
            self.bytes(interval);
            let sixteens = usize::from(self.bytes(1)[0]);
            block = String::from_utf8(self.bytes(16 * sixteens)).unwrap();
            block.contains(word)
        });
        block.trim_end_matches('\0').into()
    }

    /// Reads on until the bytes hold a text, and returns them.
    fn through(&mut self, text: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        until(text, || {
            bytes.extend(self.bytes(2048));
            count(&bytes, text.as_bytes()) > 0
        });
        bytes
    }
}

fn count(bytes: &[u8], part: &[u8]) -> usize {
    memchr::memmem::find_iter(bytes, part).count()
}

/// A tone of 441 Hz with a title, which can loop with no click.
fn song(sandbox: &Sandbox, name: &str, title: &str) {
    sandbox.encode(name, &tone(441.0, SECOND, RATE), RATE);
    sandbox.write("title.txt", title);
    sandbox.sh(&format!("metaflac --set-tag ARTIST=Ann --set-tag-from-file TITLE=title.txt {name}"));
}

fn serve_all_formats(sandbox: &Sandbox, target: impl Fn(usize) -> String) -> Process {
    let targets = (0..4).map(|number| format!("-o {}/air.{} ", target(number), FORMATS[number]));
    sandbox.serve(&format!("--rate {RATE} {}", String::from_iter(targets)))
}

fn output(sandbox: &Sandbox) -> Value {
    sandbox.json("segue outputs --json")[1].clone()
}

/// Plays a stream with segue. Its first seconds may be from before the tone began.
#[track_caller]
fn assert_has_tone(sandbox: &Sandbox, url: &str) {
    until(&format!("the tone at {url}"), || {
        if sandbox.try_sh(&format!("segue {url} --rate {RATE} --duration 1s -o out.wav")).exit != Some(0) {
            return false;
        }
        let heard = &sandbox.output()[SECOND / 2..];
        (rms(heard, 0) - 0.354).abs() < 0.03 && impurity(heard, 441.0, RATE) < -25.0
    });
}

#[test]
fn icecast_gets_every_format_with_its_titles_also_after_a_restart() {
    let sandbox = Sandbox::new();
    let port = free_port();
    let server = icecast::start(&sandbox, port);
    song(&sandbox, "a.flac", "First");
    song(&sandbox, "b.flac", "Söng';StreamUrl='x&mount=/y\r\nZ: 100%");
    let _player = serve_all_formats(&sandbox, |_| format!("icecast://source:s3cret@127.0.0.1:{port}"));
    sandbox.sh("segue add a.flac b.flac --loop forever");
    let mut mp3 = Client::once_on_air(port, "/air.mp3", ICY);
    assert_eq!(mp3.block_with("First"), "StreamTitle='Ann - First';");
    let mut oggs = ["opus", "ogg", "flac"].map(|kind| Client::once_on_air(port, &format!("/air.{kind}"), ""));
    for client in &mut oggs {
        client.through("TITLE=First");
    }
    sandbox.sh("segue next");
    let second = "StreamTitle='Ann - Söng' ;StreamUrl='x&mount=/y  Z: 100%';";
    assert_eq!(mp3.block_with("ng"), second);
    for client in &mut oggs {
        client.through("TITLE=Söng';StreamUrl='x&mount=/y  Z: 100%");
    }

    let mut events = sandbox.events();
    drop(server);
    events.names_until("output_lost");
    let _server = icecast::start(&sandbox, port);
    events.names_until("output_back");
    for kind in FORMATS {
        assert_has_tone(&sandbox, &format!("http://127.0.0.1:{port}/air.{kind}"));
    }
    assert_eq!(Client::once_on_air(port, "/air.mp3", ICY).block_with("ng"), second);
    assert!(!(sandbox.sh("segue outputs --json") + &sandbox.text("serve.log")).contains("s3cret"));
}

#[test]
fn a_wrong_password_ends_the_player_and_a_mount_in_use_is_waited_for() {
    let sandbox = Sandbox::new();
    let port = free_port();
    let _server = icecast::start(&sandbox, port);
    song(&sandbox, "a.flac", "First");
    let play = |login| format!("segue a.flac --loop forever -o icecast://{login}@127.0.0.1:{port}/air.opus");
    let said = sandbox.fails(&play("source:guess"), 1, &["air.opus", "password"]);
    assert!(said.matches("password").count() == 1 && !said.contains("guess"), "{said}");

    let rival = sandbox.start(&(play(":s3cret") + " --name rival 2>rival.log"));
    Client::once_on_air(port, "/air.opus", "");
    let _player = sandbox.serve(&format!("-o icecast://source:s3cret@127.0.0.1:{port}/air.opus"));
    until("it is told", || sandbox.text("serve.log").contains("in use"));
    drop(rival);
    until("it has the mount", || output(&sandbox)["connected"] == true);
    assert_eq!(sandbox.text("serve.log").matches("in use").count(), 1);
}

#[test]
fn icecasts_sends_only_to_a_trusted_certificate() {
    let mut sandbox = Sandbox::new();
    let port = free_port();
    sandbox.sh(
        "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=server -keyout key.pem -out cert.pem \
                  -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
                cat cert.pem key.pem >icecast.pem",
    );
    let _server = icecast::start_with_tls(&sandbox, port);
    song(&sandbox, "a.flac", "First");
    let play = format!("segue a.flac --loop forever -o icecasts://source:s3cret@127.0.0.1:{port}/air.opus");
    let doubter = sandbox.start(&format!("{play} --name doubter 2>doubter.log"));
    until("it is refused", || sandbox.text("doubter.log").contains("certificate"));
    drop(doubter);
    sandbox.set("SSL_CERT_FILE", "cert.pem");
    let _player = sandbox.start(&format!("{play} 2>player.log"));
    assert_has_tone(&sandbox, &format!("https://127.0.0.1:{port}/air.opus"));
}

#[test]
fn a_late_listener_gets_every_format_with_titles_and_ogg_stays_one_link() {
    let sandbox = Sandbox::new();
    let ports = FORMATS.map(|_| free_port());
    song(&sandbox, "a.flac", "First");
    song(&sandbox, "b.flac", &format!("It';s\n{}", "é".repeat(5000)));
    let _player = serve_all_formats(&sandbox, |number| format!("listen://127.0.0.1:{}", ports[number]));
    sandbox.sh("segue add a.flac b.flac --loop forever; segue wait 1.5s");
    let get =
        |number: usize, headers| Client::get(ports[number], &format!("/air.{}", FORMATS[number]), headers);
    let plain = [1, 2, 3].map(|number| get(number, ""));
    let mut titled = [0, 1, 2, 3].map(|number| get(number, ICY));
    for (number, client) in titled.iter_mut().enumerate() {
        assert_eq!(client.block_with("First"), "StreamTitle='Ann - First';");
        assert_has_tone(&sandbox, &format!("http://127.0.0.1:{}/air.{}", ports[number], FORMATS[number]));
    }
    sandbox.sh("segue next");
    for client in &mut titled {
        assert_eq!(client.block_with("It"), format!("StreamTitle='Ann - It' ;s {}';", "é".repeat(237)));
    }
    sandbox.sh("segue quit");
    for mut client in plain {
        let mut bytes = Vec::new();
        client.body.read_to_end(&mut bytes).unwrap();
        assert!(bytes.starts_with(b"OggS\0\x02") && count(&bytes, b"OggS\0\x02") == 1);
    }
}

#[test]
fn a_flac_stream_holds_the_very_samples() {
    let sandbox = Sandbox::new();
    let port = free_port();
    let sound = noise(SECOND / 2, 1);
    sandbox.wav("a.wav", &sound);
    let _player = sandbox.serve(&format!("--rate {RATE} -o listen://127.0.0.1:{port}/air.flac"));
    let mut client = Client::get(port, "/air.flac", "");
    sandbox.sh("segue add a.wav; segue wait queue; sleep 0.5; segue quit");
    let mut bytes = Vec::new();
    client.body.read_to_end(&mut bytes).unwrap();
    sandbox.write("heard.oga", bytes);
    sandbox.sh("ffmpeg -v error -i heard.oga -f f32le heard.raw");
    assert_same(trimmed(&from_floats(&sandbox.read("heard.raw"))), &sound);
}

#[test]
fn the_listeners_server_wants_its_login_and_serves_nothing_else() {
    let sandbox = Sandbox::new();
    let port = free_port();
    let _player = sandbox.serve(&format!("-o 'listen://ann:se%2Fsame@127.0.0.1:{port}/my air.opus'"));
    let login = "authorization: basic YW5uOnNlL3NhbWU=\r\n";
    let path = "/my%20air.opus";
    for (request, status) in [
        (format!("GET {path}?t=1 HTTP/1.1\r\n{login}\r\n"), "200"),
        (format!("HEAD {path} HTTP/1.1\r\n{login}\r\n"), "200"),
        (format!("GET {path} HTTP/1.1\r\n\r\n"), "401"),
        (format!("GET {path} HTTP/1.1\r\nAuthorization: Basic YW5uOg==\r\n\r\n"), "401"),
        (format!("GET /serve.log HTTP/1.1\r\n{login}\r\n"), "404"),
        (format!("POST {path} HTTP/1.1\r\n{login}\r\n"), "405"),
        ("quit\n".into(), "400"),
        (format!("GET {path} HTTP/1.1\r\nCookie: {}", "x".repeat(17 << 10)), "431"),
        (format!("GET {path} HTTP/1.1\r\n"), "408"),
    ] {
        assert_eq!(Client::send(port, &request).status(), status, "{request:.60}");
    }
    sandbox.sh("segue outputs disable 2");
    until("the port is closed", || TcpStream::connect(("127.0.0.1", port)).is_err());
    sandbox.sh("segue outputs enable 2");
    until("it is back", || output(&sandbox)["connected"] == true);
    assert_eq!(Client::get(port, path, login).status(), "200");
}

#[test]
fn a_hundred_listeners_are_served_and_those_who_stall_are_dropped() {
    let sandbox = Sandbox::new();
    let port = free_port();
    sandbox.wav("a.wav", &scaled(&noise(SECOND, 1), 0.9));
    let _player = sandbox.serve(&format!("--rate 96000 -o listen://127.0.0.1:{port}/air.flac"));
    let call = |_| {
        let mut socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
        socket.write_all(b"GET /air.flac HTTP/1.0\r\n\r\n").unwrap();
        socket
    };
    let _stalled = Vec::from_iter((0..99).map(call));
    let mut reader = Client::get(port, "/air.flac", "");
    std::thread::spawn(move || std::io::copy(&mut reader.body, &mut std::io::sink()));
    until("all are counted", || output(&sandbox)["listeners"] == 100);
    assert_eq!(Client::get(port, "/air.flac", "").status(), "503");
    sandbox.sh("segue add a.wav --loop forever; sleep 9");
    until("only the reader is left", || output(&sandbox)["listeners"] == 1);
}

#[test]
fn an_ffmpeg_that_dies_or_hangs_is_replaced_and_the_listener_stays() {
    let sandbox = Sandbox::new();
    let port = free_port();
    let player = sandbox.serve(&format!("-o listen://ann:sesame@127.0.0.1:{port}/air.mp3"));
    let mut client = Client::get(port, "/air.mp3", "Authorization: Basic YW5uOnNlc2FtZQ==\r\n");
    for signal in [Signal::KILL, Signal::STOP] {
        // This is three seconds of sound, which is more than was on its way.
        client.bytes(72_000);
        let child = sandbox.sh(&format!("cat /proc/{}/task/*/children", player.0.id()));
        let child = child.trim().parse().unwrap();
        assert!(!sandbox.sh(&format!("cat /proc/{child}/cmdline")).contains("sesame"));
        kill_process(Pid::from_raw(child).unwrap(), signal).unwrap();
    }
    client.bytes(72_000);
}

#[test]
fn a_stream_that_cannot_work_is_refused_at_the_start() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(100, 1));
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let place = taken.local_addr().unwrap();
    for (options, exit, cause) in [
        (format!("listen://{place}/air.wav"), 2, ".opus"),
        (format!("listen://{place}/air.opus"), 1, "in use"),
        (format!("listen://ann@{place}/air.opus"), 2, "no password"),
        (format!("listen://{place}/air.mp3 --bitrate 400k"), 1, "320k"),
        (format!("listen://{place}/air.ogg --bitrate 6k"), 1, "--bitrate 6k"),
        (format!("icecast://{place}/air.opus"), 2, "login"),
        (format!("icecast://localhost:4711/sesame@{place}/air.wav"), 2, "%2F"),
        (format!("\"listen://ann:a' sesame#@{place}/air.wav\""), 2, "%23"),
    ] {
        let said = sandbox.fails(&format!("segue a.wav -o {options}"), exit, &[cause]);
        assert!(!said.contains("sesame"), "{said}");
    }
    sandbox.fails(&format!("PATH=/nowhere {SEGUE} a.wav -o listen://{place}/air.mp3"), 1, &["not installed"]);
}
