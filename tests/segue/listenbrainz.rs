//! Sending plays to a stand-in for ListenBrainz.

use std::io::{BufRead, BufReader, Read};
use std::net::TcpListener;
use std::sync::atomic::{AtomicU16, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

use crate::history::song;
use crate::support::web::respond;
use crate::support::*;

const TOKEN: &str = "s3cret-t0ken";
const UNSENT: &str = ".local/share/segue/unsent-listens.jsonl";
/// In place of a status, it makes the service never answer.
const HANGS: u16 = 0;

#[derive(Default)]
struct Service {
    port: u16,
    status: AtomicU16,
    /// The first line, the body and the status of each request that had the token.
    requests: Mutex<Vec<(String, Value, u16)>>,
}

impl Service {
    /// It refuses any request that holds the title "bad".
    fn start(status: u16) -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let service = Arc::new(Self { port, status: status.into(), ..Self::default() });
        let shared = service.clone();
        thread::spawn(move || {
            let mut unanswered = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let mut reader = BufReader::new(&stream);
                let lines = reader.by_ref().lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name));
                let mut body = String::new();
                let length = header("content-length: ").map_or(0, |length| length.parse().unwrap());
                let _ = reader.take(length).read_to_string(&mut body);
                let status = match shared.status.load(SeqCst) {
                    200 if body.contains("\"bad\"") => 400,
                    other => other,
                };
                if header("authorization: Token ") == Some(TOKEN)
                    && let Ok(body) = serde_json::from_str(&body)
                {
                    shared.requests.lock().unwrap().push((head[0].clone(), body, status));
                }
                if status == HANGS {
                    unanswered.push(stream);
                } else {
                    let headers = "Content-Length: 0\r\nX-RateLimit-Reset-In: 600\r\n";
                    respond(&mut stream, &format!("{status} Status"), headers, b"");
                }
            }
        });
        service
    }

    fn count(&self) -> usize {
        self.requests.lock().unwrap().len()
    }

    /// The titles of the listens that it has taken.
    fn listens(&self) -> Vec<String> {
        let requests = self.requests.lock().unwrap();
        let taken = requests
            .iter()
            .filter(|(_, body, status)| *status == 200 && body["listen_type"] != "playing_now");
        let listens = taken.flat_map(|(_, body, _)| body["payload"].as_array().unwrap());
        listens.map(|listen| listen["track_metadata"]["track_name"].as_str().unwrap().into()).collect()
    }

    fn configure(&self, sandbox: &Sandbox) {
        let url = format!("http://127.0.0.1:{}/api/", self.port);
        sandbox.write(
            ".config/segue/config.toml",
            format!("listenbrainz-token = '{TOKEN}'\nlistenbrainz-url = '{url}'"),
        );
        for name in ["a", "b", "bad"] {
            song(sandbox, &format!("{name}.flac"), 0.1);
        }
    }
}

#[test]
fn listens_outlast_an_outage_and_each_is_sent_once() {
    let sandbox = Sandbox::new();
    let service = Service::start(503);
    service.configure(&sandbox);
    sandbox.wav("untagged.wav", &noise(4410, 1));
    sandbox.sh("segue a.flac bad.flac untagged.wav b.flac; segue a.flac --end 10ms; segue a.flac -o out.wav");
    assert_eq!(sandbox.text(UNSENT).lines().count(), 1 + 3);

    service.status.store(200, SeqCst);
    let _players =
        ["one", "two"].map(|name| sandbox.start(&format!("segue serve --name {name} 2>{name}.log")));
    until("all is sent", || sandbox.text(UNSENT).lines().count() == 1);
    assert_eq!(service.listens(), ["a", "b"]);
    assert!(sandbox.text(".local/share/segue/refused-listens.jsonl").contains("bad.flac"));

    let started = sandbox.json("segue history --json")[4]["time"].as_f64().unwrap() as u64;
    for (line, body, _) in service.requests.lock().unwrap().iter() {
        assert_eq!(line, "POST /api/1/submit-listens HTTP/1.1");
        assert!(!body.to_string().contains(".flac"));
        let listen = &body["payload"][0];
        if body["listen_type"] == "playing_now" {
            assert_eq!(listen.get("listened_at"), None);
        } else if listen["track_metadata"]["track_name"] == "a" {
            assert_eq!(listen["listened_at"], started);
        }
    }
}

#[test]
fn a_service_that_hangs_or_limits_holds_up_nothing() {
    for status in [HANGS, 429] {
        let sandbox = Sandbox::new();
        let service = Service::start(status);
        service.configure(&sandbox);
        sandbox.sh("segue add a.flac");
        until("the first request", || service.count() == 1);
        sandbox.sh("timeout 20 sh -c 'segue add b.flac; segue wait queue; segue quit'");
        assert_eq!((service.count(), sandbox.text(UNSENT).lines().count()), (1, 1 + 2));
    }
}

#[test]
fn nothing_is_sent_without_a_token_and_a_token_is_never_shown() {
    let mut sandbox = Sandbox::new();
    let service = Service::start(401);
    service.configure(&sandbox);
    sandbox.sh("segue add a.flac; segue wait queue");
    until("the refusal", || sandbox.status()["last_error"].to_string().contains("refuses the token"));
    let shown = sandbox
        .sh("segue status --json; segue history --json; segue quit; segue b.flac 2>&1; cat .local/*/segue/*");
    assert!(!shown.contains(TOKEN));

    let config = sandbox.text(".config/segue/config.toml");
    sandbox.write(".config/segue/config.toml", config.replace(TOKEN, &format!("Token {TOKEN}")));
    assert!(!sandbox.fails("segue a.flac", 2, &["listenbrainz-token"]).contains(TOKEN));

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    sandbox.set("all_proxy", &url);
    sandbox.write(".config/segue/config.toml", format!("listenbrainz-url = '{url}'"));
    sandbox.sh("segue a.flac");
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}

#[test]
fn listens_go_through_a_proxy() {
    let mut sandbox = Sandbox::new();
    let service = Service::start(200);
    service.configure(&sandbox);
    sandbox.set("http_proxy", &format!("http://127.0.0.1:{}", service.port));
    sandbox.sh("segue add a.flac");
    until("the listen", || service.listens() == ["a"]);
    let line = format!("POST http://127.0.0.1:{}/api/1/submit-listens HTTP/1.1", service.port);
    assert_eq!(service.requests.lock().unwrap()[0].0, line);
}
