//! The head of a response. Small servers write it more loosely than ureq will read it.

/// What the bytes that have come so far begin with.
pub(super) enum ResponseHead {
    Incomplete,
    NotHttp,
    /// The head in strict form, followed by the start of the body.
    Mended(Vec<u8>),
}

struct HttpHeader {
    /// In lower case.
    name: String,
    value: Vec<u8>,
}

pub(super) fn mend(mut received: &[u8]) -> ResponseHead {
    loop {
        received = received.trim_ascii_start();
        let Some(protocol) = received.get(..4) else { return ResponseHead::Incomplete };
        // SHOUTcast answers `ICY 200 OK`.
        if !protocol.eq_ignore_ascii_case(b"HTTP") && !protocol.eq_ignore_ascii_case(b"ICY ") {
            return ResponseHead::NotHttp;
        }
        let Some((lines, rest)) = split_head(received) else { return ResponseHead::Incomplete };
        let Some(status) = status_code(lines[0]) else { return ResponseHead::NotHttp };
        if status >= 200 {
            let mut mended = strict_head(status, headers(&lines[1..]));
            mended.extend(rest);
            return ResponseHead::Mended(mended);
        }
        // An interim response is followed by the real one.
        received = rest;
    }
}

/// The lines before the first empty one, and what follows that.
fn split_head(mut rest: &[u8]) -> Option<(Vec<&[u8]>, &[u8])> {
    let mut lines = Vec::new();
    loop {
        let (line, after) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
        if line == b"\n" || line == b"\r\n" {
            return Some((lines, after));
        }
        lines.push(line);
        rest = after;
    }
}

fn status_code(line: &[u8]) -> Option<u16> {
    String::from_utf8_lossy(line).split_whitespace().nth(1)?.get(..3)?.parse().ok()
}

/// A folded line is joined to its header, and a line that is no header is left out.
fn headers(lines: &[&[u8]]) -> Vec<HttpHeader> {
    let mut unfolded: Vec<Vec<u8>> = Vec::new();
    for line in lines {
        match unfolded.last_mut() {
            Some(last) if matches!(line, [b' ' | b'\t', ..]) => {
                last.push(b' ');
                last.extend(line.trim_ascii());
            }
            _ => unfolded.push(line.trim_ascii().to_vec()),
        }
    }
    unfolded.iter().filter_map(|line| header(line)).collect()
}

fn header(line: &[u8]) -> Option<HttpHeader> {
    let colon = memchr::memchr(b':', line)?;
    let name = ureq::http::HeaderName::from_bytes(line[..colon].trim_ascii()).ok()?;
    let value = line[colon + 1..].iter().map(|&byte| if byte.is_ascii_control() { b' ' } else { byte });
    Some(HttpHeader { name: name.as_str().into(), value: value.collect() })
}

/// It says HTTP/1.1 whatever the server said, since ureq would ignore the chunks of an older version.
fn strict_head(status: u16, headers: Vec<HttpHeader>) -> Vec<u8> {
    let mut head = format!("HTTP/1.1 {status} \r\n").into_bytes();
    if let Some(length) = body_length(&headers) {
        head.extend(format!("content-length: {length}\r\n").bytes());
    }
    for HttpHeader { name, value } in headers {
        if name != "content-length" {
            head.extend([name.as_bytes(), b":", &value, b"\r\n"].concat());
        }
    }
    head.extend(b"\r\n");
    head
}

/// `None` if the body is in chunks, or its length is no number or is stated in two ways.
fn body_length(headers: &[HttpHeader]) -> Option<u64> {
    let values = |name: &'static str| {
        let named = headers.iter().filter(move |header| header.name == name);
        named.flat_map(|header| header.value.split(|&byte| byte == b',')).map(<[u8]>::trim_ascii)
    };
    if values("transfer-encoding").any(|coding| coding.eq_ignore_ascii_case(b"chunked")) {
        return None;
    }
    let mut lengths = values("content-length").map(|digits| str::from_utf8(digits).ok()?.parse::<u64>().ok());
    let first = lengths.next()?;
    if lengths.all(|other| other == first) { first } else { None }
}
