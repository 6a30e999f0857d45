//! The library and the MPD door beside MPD itself, on one generated collection.

use std::io::BufRead;
use std::process::Stdio;
use std::time::{Instant, SystemTime};

use serde_json::{Map, json};

use crate::rig::{Cost, middle};
use crate::support::collection::{Song, generate};
use crate::support::mpd::MpdClient;
use crate::support::{Process, Sandbox, until};

pub const TRACKS: usize = 50_000;
const PLAYS_PER_TRACK: usize = 4;

/// An MPD on the folder `Music`, with its socket in `MPD_HOST`, once it has scanned that.
pub fn start_mpd(sandbox: &mut Sandbox) -> Process {
    let home = sandbox.path("").display().to_string();
    let config = format!(
        "bind_to_address \"{home}mpd.sock\"\nmusic_directory \"{home}Music\"\ndb_file \"{home}mpd.db\"\n\
         zeroconf_enabled \"no\"\nmax_playlist_length \"200000\"\nmax_output_buffer_size \"200000\"\n\
         audio_output {{\ntype \"null\"\nname \"null\"\n}}\n"
    );
    sandbox.write("mpd.conf", config);
    sandbox.set("MPD_HOST", &format!("{home}mpd.sock"));
    let mpd = sandbox.start("mpd --no-daemon mpd.conf 2>mpd.log");
    until("MPD answers", || sandbox.try_sh("mpc status").exit == Some(0));
    millis(sandbox, &["mpc", "--wait", "update"]);
    mpd
}

/// From start to exit.
fn millis(sandbox: &Sandbox, words: &[&str]) -> f64 {
    let begun = Instant::now();
    assert!(sandbox.command(words[0]).args(&words[1..]).stdout(Stdio::null()).status().unwrap().success());
    begun.elapsed().as_secs_f64() * 1e3
}

pub fn library() {
    let mut sandbox = Sandbox::new();
    let title = generate(&sandbox, "Music", TRACKS).swap_remove(777).title;
    let mpd = start_mpd(&mut sandbox);
    let rows: [(&str, &[&str], &[&str], usize); 3] = [
        ("A first scan", &["segue", "library", "add", "Music"], &["mpc", "--wait", "rescan"], 1),
        ("A scan with nothing changed", &["segue", "library", "scan"], &["mpc", "--wait", "update"], 7),
        ("A search, from start to exit", &["segue", "search", &title], &["mpc", "search", "any", &title], 21),
    ];
    println!("| With {TRACKS} tracks | segue | MPD | Ratio |\n|---|---|---|---|");
    for (name, own, theirs, runs) in rows {
        let pairs = Vec::from_iter((0..runs).map(|_| [own, theirs].map(|words| millis(&sandbox, words))));
        let [own, theirs] = [0, 1].map(|side| middle(pairs.iter().map(|pair| pair[side])));
        println!("| {name} | {own:.0} ms | {theirs:.0} ms | {:.2} |", own / theirs);
    }
    drop(mpd);
    watching(&sandbox);

    println!("\n| Tracks | A first scan | Nothing changed | A search | The index |\n|---|---|---|---|---|");
    for count in [TRACKS, 10 * TRACKS] {
        generate(&sandbox, "Music", count);
        sandbox.sh("rm -r .cache");
        let costs = [&["library", "scan"][..], &["library", "scan"], &["search", &title]].map(|words| {
            let millis = millis(&sandbox, &[&["time", "-o", "cost", "-f", "%U %M", "segue"], words].concat());
            let cost = sandbox.text("cost");
            let (user, peak) = cost.trim().split_once(' ').unwrap();
            format!("{millis:.0} ms ({user} s), {} MiB", peak.parse::<u64>().unwrap() >> 10)
        });
        let index = sandbox.path(".cache/segue/library.index").metadata().unwrap().len() >> 20;
        println!("| {count} | {} | {index} MiB |", costs.join(" | "));
    }
    history(TRACKS);
    history(10 * TRACKS);
}

/// Writes a history of the last year, and a rating for every tenth track.
fn write_history(sandbox: &Sandbox, songs: &[Song]) {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    let count = PLAYS_PER_TRACK * songs.len();
    let interval = 365.0 * 86_400.0 / count as f64;
    let mut random = fastrand::Rng::with_seed(1);
    let mut lines = String::from("{\"version\":1}\n");
    for serial in 0..count {
        let song = &songs[random.usize(..songs.len())];
        let time = (now - interval * (count - serial) as f64).round();
        let play = json!({
            "time": time, "ended": time + interval, "played": interval, "counts": true, "jingle": false,
            "player": "main", "source": format!("file://{}", sandbox.path(&song.path).display()),
            "tags": [["title", song.title], ["artist", song.artist], ["album", song.album], ["date", song.date]],
            "duration": interval, "codec": "flac", "rate": 44_100, "channels": 2,
        });
        lines += &format!("{play}\n");
    }
    sandbox.write(".local/share/segue/history.jsonl", lines);
    let rated = songs.iter().step_by(10).map(|song| {
        let halves = 2 * random.u8(1..=5);
        (sandbox.path(&song.path).display().to_string(), json!({ "rating": halves.to_string() }))
    });
    let stickers = json!({ "version": 1, "songs": Map::from_iter(rated) });
    sandbox.write(".local/share/segue/stickers.json", stickers.to_string());
}

/// What the history and the ratings cost a search, and what `history` itself costs.
fn history(tracks: usize) {
    let sandbox = Sandbox::new();
    let songs = generate(&sandbox, "Music", tracks);
    millis(&sandbox, &["segue", "library", "add", "Music"]);
    let search = ["search", &songs[777].title];
    let cost = |words: &[&str], runs: usize| {
        let time = middle((0..runs).map(|_| millis(&sandbox, &[&["segue"], words].concat())));
        millis(&sandbox, &[&["time", "-o", "cost", "-f", "%M", "segue"], words].concat());
        (time, sandbox.text("cost").trim().parse::<u64>().unwrap() >> 10)
    };
    let row = |name: &str, (time, peak): (f64, u64), reference: f64| {
        println!("| {name} | {time:.1} ms | {peak} MiB | {:.2} |", time / reference);
    };
    println!("\n| With {tracks} tracks and {} plays | Time | Memory | Ratio |", PLAYS_PER_TRACK * tracks);
    println!("|---|---|---|---|");
    let plain = cost(&search, 21);
    row("A search for a title, with no history yet", plain, plain.0);
    write_history(&sandbox, &songs);
    row("The same, with the history", cost(&search, 21), plain.0);
    let first = millis(&sandbox, &["segue", "search", "plays:12-"]);
    println!("| The first `plays:`, which sums the history | {first:.0} ms | | |");
    for words in ["plays:12-", "played:1d", "rating:5", "added:1d --limit 20", "--sort plays --limit 20"] {
        let line = format!("search {words}");
        row(&format!("`{line}`"), cost(&Vec::from_iter(line.split(' ')), 21), plain.0);
    }
    sandbox.write(".config/segue/config.toml", "watch = false");
    let _player = sandbox.serve("");
    let status = cost(&["status"], 101);
    row("`status`", status, status.0);
    row("`history --limit 20`", cost(&["history", "--limit", "20"], 101), status.0);
}

fn watching(sandbox: &Sandbox) {
    generate(sandbox, "New", 10);
    let player = sandbox.serve("");
    sandbox.sh("segue add blank.flac --loop forever; segue pause; sleep 10");
    println!(
        "\nA watching player that is paused wakes {:.1} times a second.",
        Cost::over(&[player.0.id()], 10)[0].wakeups
    );
    let begun = Instant::now();
    sandbox.sh("mv New Music");
    until("the new album", || sandbox.try_sh("segue search path:New/").exit == Some(0));
    println!("A new album shows after {:.1} s.", begun.elapsed().as_secs_f64());
    drop(player);
    sandbox.sh("rm -r Music/New");
}

/// Both servers have the whole collection in their queues.
pub fn clients() {
    let mut sandbox = Sandbox::new();
    let title = generate(&sandbox, "Music", TRACKS).swap_remove(777).title;
    sandbox.sh("segue library scan");
    let servers = [sandbox.serve(""), start_mpd(&mut sandbox)];
    let mut clients = ["segue/main.mpd", "mpd.sock"].map(|socket| MpdClient::at(&sandbox.path(socket)));
    clients.iter_mut().for_each(|client| client.run("add \"\""));
    println!("| With {TRACKS} tracks | segue | MPD | Ratio |\n|---|---|---|---|");
    let search = format!("search any \"{title}\"");
    for (line, runs) in
        [("status", 2001), ("playlistinfo", 7), (&search, 21), ("list album group albumartist", 21)]
    {
        let time = |client: &mut MpdClient| {
            let (begun, mut tail) = (Instant::now(), Vec::new());
            client.send(line);
            while !tail.ends_with(b"\nOK\n") {
                let bytes = client.0.fill_buf().unwrap();
                let count = bytes.len();
                tail = [&tail[tail.len().saturating_sub(4)..], &bytes[count.saturating_sub(4)..]].concat();
                client.0.consume(count);
            }
            begun.elapsed().as_secs_f64() * 1e3
        };
        let pairs = Vec::from_iter((0..runs).map(|_| clients.each_mut().map(time)));
        let [own, theirs] = [0, 1].map(|side| middle(pairs.iter().map(|pair| pair[side])));
        println!("| `{line}` | {own:.3} ms | {theirs:.3} ms | {:.2} |", own / theirs);
    }
    let [own, theirs] = servers.each_ref().map(|server| Cost::over(&[server.0.id()], 1)[0].mebibytes);
    println!("| Peak memory | {own:.0} MiB | {theirs:.0} MiB | {:.2} |", own / theirs);
}
