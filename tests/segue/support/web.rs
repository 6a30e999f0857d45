//! HTTP servers on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

pub trait Wire: Read + Write {}

impl<T: Read + Write> Wire for T {}

/// Answers each request, which it is given in lower case, on a thread. Returns the port.
pub fn serve(answer: impl Fn(&str, &mut dyn Wire) + Send + Sync + 'static) -> u16 {
    serve_over(|stream| Box::new(stream), answer)
}

pub fn serve_over(
    wrap: impl Fn(TcpStream) -> Box<dyn Wire + Send> + Send + 'static,
    answer: impl Fn(&str, &mut dyn Wire) + Send + Sync + 'static,
) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let answer = Arc::new(answer);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let mut wire = wrap(stream);
            let answer = answer.clone();
            thread::spawn(move || {
                let lines = BufReader::new(&mut wire).lines().map_while(Result::ok);
                let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                answer(&request.join("\n").to_lowercase(), &mut wire);
            });
        }
    });
    port
}

pub fn respond(wire: &mut dyn Wire, status: &str, headers: &str, body: &[u8]) {
    let head = format!("HTTP/1.1 {status}\r\nConnection: close\r\n{headers}\r\n");
    let _ = wire.write_all(&[head.as_bytes(), body].concat()).and_then(|()| wire.flush());
}

/// The byte that a request for a range starts at.
pub fn range_start(request: &str) -> Option<usize> {
    request.split_once("range: bytes=")?.1.split_once('-')?.0.parse().ok()
}

/// Answers as a static file server does, with ranges.
pub fn send_file(request: &str, wire: &mut dyn Wire, file: &[u8]) {
    let start = range_start(request).unwrap_or(0);
    let length = file.len();
    let headers = format!("Accept-Ranges: bytes\r\nContent-Length: {}\r\n", length - start);
    match range_start(request) {
        None => respond(wire, "200 OK", &headers, file),
        Some(_) => {
            let headers = format!("{headers}Content-Range: bytes {start}-{}/{length}\r\n", length - 1);
            respond(wire, "206 Partial Content", &headers, &file[start..]);
        }
    }
}
