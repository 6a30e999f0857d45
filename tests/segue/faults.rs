//! Full disks, files that vanish, mutated input and random commands.

use std::collections::HashMap;

use serde_json::Value;

use crate::control::long_tracks;
use crate::support::*;

/// Makes writes past 4 KiB fail, as a full disk does.
const SMALL_DISK: &str = "trap '' XFSZ; ulimit -f 4;";

#[test]
fn a_full_disk_is_an_error_and_earlier_data_stays() {
    let sandbox = long_tracks();
    sandbox.fails("segue a.wav -o /dev/full", 1, &["/dev/full", "No space"]);
    sandbox.fails("segue a.wav -o nowhere/out.wav", 1, &["nowhere/out.wav", "No such file"]);
    sandbox.write("out.wav", "earlier");
    sandbox.fails(&format!("{SMALL_DISK} segue a.wav -o out.wav"), 1, &["out.wav", "too large"]);

    sandbox.sh(&format!("{SMALL_DISK} segue add b.wav; segue save list.m3u8"));
    until("the queue is saved", || sandbox.text(".local/state/segue/main.queue.json").contains("b.wav"));
    let mut events = sandbox.events();
    sandbox.sh(&format!("segue add {}", "a.wav ".repeat(500)));
    sandbox.fails("segue save list.m3u8", 1, &["list.m3u8", "too large"]);
    assert!(
        events.find(|event| event["event"] == "error").unwrap()["error"]
            .as_str()
            .unwrap()
            .contains("main.queue.json")
    );
    sandbox.fails("segue quit", 1, &["main.queue.json", "too large"]);
    sandbox.sh("segue resume");
    assert_eq!((sandbox.queue(), sandbox.text("out.wav")), (vec!["b.wav".into()], "earlier".into()));
    assert!(sandbox.text("list.m3u8").ends_with("b.wav\n"));
    assert_eq!(sandbox.sh("find . -name '.segue-*'"), "");
}

#[test]
fn a_file_that_vanishes_costs_only_its_own_turn() {
    let sandbox = long_tracks();
    let _player = sandbox.serve("");
    let mut events = sandbox.events();
    sandbox.sh("segue add a.wav b.wav c.wav; rm b.wav; segue next");
    let error = events.find(|event| event["event"] == "error").unwrap();
    assert!(error["error"].as_str().unwrap().ends_with("b.wav: No such file or directory"), "{error}");
    assert_eq!(events.find(|event| event["event"] == "track_started").unwrap()["index"], 3);
}

#[test]
fn an_absurd_header_is_refused_within_a_small_memory() {
    let sandbox = Sandbox::new();
    let plain = wav(&[0.1; 200], 2, RATE);
    for (at, field) in [
        (22, &[0xff, 0xff][..]),
        (22, &[0, 0]),
        (24, &[0xff; 4]),
        (24, &[0; 4]),
        (16, &[0xff, 0xff, 0xff, 0x7f]),
    ] {
        sandbox.write("absurd.wav", [&plain[..at], field, &plain[at + field.len()..]].concat());
        sandbox.fails("ulimit -v 500000; segue absurd.wav -o out.wav", 1, &["absurd.wav"]);
    }
}

fn random_command(random: &mut fastrand::Rng) -> String {
    let (place, frames, fade) =
        (random.u8(1..5), random.u32(..3000), random.choice(["", "--fade 0", "--fade 900f"]).unwrap());
    let (track, id) =
        (random.choice(["one.wav", "short.wav", "long.wav", "slow.wav", "bad.ogg"]).unwrap(), random.u8(..3));
    let mut one_of = |words: &str| random.choice(words.split('|').collect::<Vec<_>>()).unwrap().to_owned();
    let commands = [
        format!("add {track} short.wav {} {fade}", one_of("||--next|--now|--replace|--loop 2")),
        format!("{} {fade}", one_of("pause|resume|resume|toggle|stop|next|prev|mute")),
        format!(
            "{} {fade}",
            one_of(&format!(
                "jump {place}|seek {frames}f|seek -99f|seek 100%|stop --after {frames}f|stop --after track"
            ))
        ),
        one_of(&format!("remove {place}|move {place} 1|clear|shuffle|insert short.wav")),
        format!(
            "set {}",
            one_of("repeat one|repeat all|repeat off|shuffle on|shuffle off|crossfade 700f|crossfade 0")
        ),
        format!(
            "fx short.wav --id {id} --retrigger {} {}",
            one_of("overlap|restart|skip|queue"),
            one_of("|--loop forever|--pitch 1.3")
        ),
        format!("fx {} {fade}", one_of(&format!("stop {id}|pause {id}|resume {id}|seek {id} 9f|stop --all"))),
        format!("wait {frames}f"),
        format!("wait {}f", frames / 100),
    ];
    random.choice(commands).unwrap()
}

fn random_stage() -> Sandbox {
    let sandbox = Sandbox::new();
    [("one.wav", 1, 8000), ("short.wav", 500, 8000), ("long.wav", 30_000, 8000), ("slow.wav", 900, 5000)]
        .into_iter()
        .for_each(|(name, frames, rate)| sandbox.wav_at(name, &noise(frames, 1), rate));
    sandbox.write("bad.ogg", "not audio");
    sandbox
}

/// Returns how many starts there were.
fn assert_each_start_has_one_end(events: impl Iterator<Item = Value>) -> usize {
    let (mut sounding, mut starts) = (HashMap::<_, i32>::new(), 0);
    for event in events {
        let name = event["event"].as_str().unwrap();
        let step = match name.split_once('_') {
            Some(("track" | "fx", "started")) => 1,
            Some(("track" | "fx", _)) => -1,
            _ => continue,
        };
        let count = sounding.entry(format!("{} {}", event["path"], event["id"])).or_default();
        *count += step;
        starts += usize::from(step > 0);
        assert!(*count >= 0, "an end with no start: {event}");
    }
    assert!(sounding.values().all(|&count| count == 0), "starts with no end: {sounding:?}");
    starts
}

#[test]
fn random_scripts_render_the_same_twice_and_each_start_has_one_end() {
    let (sandbox, mut starts) = (random_stage(), 0);
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let lines: Vec<_> = (0..150).map(|_| random_command(&mut random)).collect();
        sandbox.write("s.segue", format!("events\n{}\nquit", lines.join("\n")));
        let run = || {
            // Some commands do not apply when their turn comes, which is exit 2.
            let said = sandbox.try_sh("segue run s.segue --rate 8000 --voices 3 --seed 1 -o out.wav");
            assert!(matches!(said.exit, Some(0..=2)), "seed {seed}: {}", said.err);
            (sandbox.output(), said.out)
        };
        let (first, second) = (run(), run());
        assert!(first.0 == second.0, "seed {seed} gave two sounds");
        starts +=
            assert_each_start_has_one_end(first.1.lines().map(|line| serde_json::from_str(line).unwrap()));
    }
    assert!(starts > 1000, "{starts}");
}

#[test]
fn under_random_commands_a_live_player_gives_each_start_one_end() {
    let (sandbox, mut random) = (random_stage(), fastrand::Rng::with_seed(1));
    let mut player = sandbox.serve("--rate 8000 --voices 3 --latency 4ms");
    let (events, mut door) = (sandbox.events(), sandbox.connect());
    let listener = std::thread::spawn(|| assert_each_start_has_one_end(events));
    for _ in 0..3000 {
        let command = Some(random_command(&mut random))
            .filter(|command| !command.starts_with("wait"))
            .unwrap_or("wait 5ms".into());
        assert!(door.ask(&format!("--cwd {} {command}", sandbox.path("").display()))["ok"].is_boolean());
    }
    door.ask("quit");
    assert!(listener.join().unwrap() > 100);
    assert_eq!(player.exit_code(), Some(0));
    assert!(!sandbox.text("serve.log").contains("panicked"));
}
