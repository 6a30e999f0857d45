//! How long a large feed takes to list, from a server on this machine.

use std::time::Instant;

use crate::rig::median;
use crate::support::Sandbox;
use crate::support::web::{send_file, serve};

const EPISODES: usize = 2000;

/// Each has the show notes of a usual episode, which are most of a feed's bytes.
fn item(number: usize) -> String {
    let notes = "<p>Some notes, with <a href=\"https://example.com/\">a link</a>.</p>".repeat(30);
    let (year, day) = (1950 + number / 28, 1 + number % 28);
    format!(
        "<item><title>Episode {number} &amp; more</title><guid>episode-{number}</guid>\
         <link>https://example.com/{number}</link><pubDate>{day} Mar {year} 06:00:00 +0000</pubDate>\
         <description><![CDATA[{notes}]]></description><itunes:duration>1:02:03</itunes:duration>\
         <itunes:image href=\"https://example.com/{number}.jpg\"/>\
         <enclosure url=\"/{number}.mp3\" type=\"audio/mpeg\" length=\"60000000\"/></item>\n"
    )
}

pub fn feeds() {
    let items = String::from_iter((0..EPISODES).map(item));
    let feed = format!("<rss version=\"2.0\"><channel><title>A show</title>{items}</channel></rss>");
    let megabytes = feed.len() as f64 / 1e6;
    let port = serve(move |request, wire| send_file(request, wire, feed.as_bytes()));
    let sandbox = Sandbox::new();
    let line = format!("segue info --json http://127.0.0.1:{port}/feed.xml");
    assert_eq!(sandbox.json(&line).as_array().unwrap().len(), EPISODES);
    let millis = median(11, || {
        let begun = Instant::now();
        sandbox.sh(&line);
        begun.elapsed().as_secs_f64() * 1e3
    });
    println!("| | Time |\n|---|---|");
    println!("| `info --json` of a feed of 2,000 episodes, {megabytes:.1} MB | {millis:.0} ms |");
}
