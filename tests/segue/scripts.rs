//! Scripts, and through them the exact effect of each command.

use rustix::process::Signal;

use crate::support::*;

fn stage() -> (Sandbox, [Sound; 3]) {
    let (sandbox, sounds) = (Sandbox::new(), [noise(50_000, 1), noise(40_000, 2), noise(3001, 3)]);
    ["a.wav", "b.wav", "hit.wav"].iter().zip(&sounds).for_each(|(name, sound)| sandbox.wav(name, sound));
    (sandbox, sounds)
}

#[test]
fn cues_land_on_their_frame() {
    let (sandbox, [a, b, hit]) = stage();
    let out = sandbox.script("at 777f fx hit.wav # early\nplay a.wav\nwait 250ms\nadd b.wav\nwait track\nfx hit.wav --wait\nfx hit.wav");
    assert_same(
        &out,
        &mixed(107_027, &[(0, &a), (777, &hit), (61_025, &b), (101_025, &hit), (104_026, &hit)]),
    );
}

#[test]
fn waits_and_periods_that_are_no_whole_frames_do_not_drift() {
    let sandbox = Sandbox::new();
    sandbox.wav("tick.wav", &steady(0.5, 1));
    sandbox.write("beat.segue", "wait 1.5ms\nfx tick.wav");
    let ticks = |sound: Sound| (0..sound.len()).filter(|&at| sound[at][0] != 0.0).collect::<Vec<_>>();
    let want: Vec<_> = (1..=3000).map(|count| (count * 6615 + 50) / 100).collect();
    assert_eq!(ticks(sandbox.script("include beat.segue --loop 3000")), want);
    assert_eq!(ticks(sandbox.script("every 1.5ms fx tick.wav\nwait 4501ms")), want);
}

#[test]
fn transport_commands_cut_on_their_frame() {
    let (sandbox, [a, b, _]) = stage();
    let out = sandbox.script(
        "add a.wav b.wav\nwait 1001f\nseek 30000f --fade 0\nwait 100f\nseek -50f --fade 0\nwait 10f\npause --fade 0\nwait 7f\n\
         resume --fade 0\nwait 20f\nnext --fade 0\nwait 30f\nprev --fade 0\nwait 5f\njump 2 --fade 0\nseek 50% --fade 0\nwait 9f\nquit",
    );
    let pieces = [
        &a[..1001],
        &a[30_000..30_100],
        &a[30_050..30_060],
        &steady(0.0, 7),
        &a[30_060..30_080],
        &b[..30],
        &a[..5],
        &b[20_000..20_009],
    ];
    assert_same(&out, &pieces.concat());
}

#[test]
fn an_edit_one_frame_before_a_join_still_joins_exactly() {
    let (sandbox, [a, b, hit]) = stage();
    for (edit, rest) in [
        ("remove 2", vec![&hit]),
        ("move 3 2", vec![&hit, &b]),
        ("add --next a.wav", vec![&a, &b, &hit]),
        ("add a.wav", vec![&b, &hit, &a]),
        ("insert hit.wav", vec![&hit, &b, &hit]),
        ("stop --after track", vec![]),
        ("stop --after 101f --fade 0\nstop --after off", vec![&b, &hit]),
        ("set repeat one\nwait 2f\nset repeat off", vec![&a, &b, &hit]),
        ("set shuffle on\nset shuffle off", vec![&b, &hit]),
    ] {
        let out = sandbox.script(&format!("add a.wav b.wav hit.wav\nwait 49999f\n{edit}"));
        assert_same(&out, &[&a].into_iter().chain(rest).flatten().copied().collect::<Sound>());
    }
}

#[test]
fn now_replace_and_the_sleep_timer() {
    let (sandbox, [a, b, hit]) = stage();
    assert_same(
        &sandbox.script("add a.wav b.wav\nwait 9f\nadd --now hit.wav --fade 0"),
        &[&a[..9], &hit, &b].concat(),
    );
    assert_same(
        &sandbox.script("add a.wav b.wav\nwait 9f\nadd --replace hit.wav --fade 0"),
        &[&a[..9], &hit].concat(),
    );
    assert_same(
        &sandbox.script("add a.wav --repeat all\nstop --after 60000f --fade 0"),
        &a.repeat(2)[..60_000],
    );
    assert_same(
        &sandbox.script("add hit.wav b.wav\nstop --after track\nwait queue\nwait 3f\nresume"),
        &[hit, steady(0.0, 3), b].concat(),
    );
}

#[test]
fn every_change_is_ramped_within_10_ms_and_a_skip_keeps_its_power() {
    let sandbox = Sandbox::new();
    sandbox.wav("left.wav", &vec![[0.5, 0.0]; 40_000]);
    sandbox.wav("right.wav", &vec![[0.0, 0.5]; 40_000]);
    for (command, after) in [
        ("pause", 0.0),
        ("stop", 0.0),
        ("clear", 0.0),
        ("mute", 0.0),
        ("volume 50", 0.0625),
        ("next", 0.0),
        ("remove 1", 0.0),
        ("seek 0.1", 0.5),
    ] {
        let out = sandbox.script(&format!("add left.wav right.wav\nwait 1000f\n{command}\nwait 1000f\nquit"));
        assert!(largest_step(&out) < 0.005 && out[999][0] == 0.5 && out[1441][0] == after, "{command}");
    }
    let out = sandbox.script("add left.wav right.wav\nwait 1000f\nnext --fade 20000f");
    assert!(out.len() == 41_000 && out.iter().all(|frame| (frame[0].hypot(frame[1]) - 0.5).abs() < 1e-4));
    assert!((out[11_000][0] - out[11_000][1]).abs() < 1e-4);
}

#[test]
fn a_track_that_starts_while_a_pause_fades_does_not_click() {
    let sandbox = Sandbox::new();
    sandbox.wav("flat.wav", &steady(0.5, 40_000));
    for command in ["jump 1", "add --now flat.wav", "stop\nresume"] {
        let out =
            sandbox.script(&format!("add flat.wav\nwait 9f\npause --fade 10000f\nwait 9000f\n{command}"));
        assert!(largest_step(&out) < 0.005 && out[10_010] == [0.5; 2], "{command}");
    }
}

#[test]
fn a_wait_for_a_stopped_track_lasts_through_its_fade() {
    let (sandbox, [_, _, hit]) = stage();
    let out = sandbox.script("add a.wav b.wav\nwait 9f\nstop --fade 5000f\nwait track\nfx hit.wav");
    assert_same(&out[5009..], &hit);
}

#[test]
fn all_through_a_jingle_the_current_track_is_the_one_that_follows() {
    let (sandbox, [a, b, hit]) = stage();
    let jingle = noise(400_000, 4);
    sandbox.wav("jingle.wav", &jingle);
    for heard in [10, 399_990] {
        let cut = &jingle[..heard];
        for (command, rest) in [
            ("next --fade 0", [cut, &b, &hit].concat()),
            ("stop --fade 0\nresume", [cut, &b, &hit].concat()),
            ("seek 100f --fade 0", [cut, &b[100..], &hit].concat()),
            ("remove 1", [&jingle[..], &b, &hit].concat()),
            ("wait track\nstop --fade 0", [&jingle[..], &b].concat()),
        ] {
            let lines =
                format!("add a.wav b.wav hit.wav\ninsert jingle.wav\nwait {}f\n{command}", a.len() + heard);
            assert_same(&sandbox.script(&lines), &[&a[..], &rest].concat());
        }
    }
}

#[test]
fn a_track_that_fails_behind_a_jingle_is_not_the_current_one() {
    let (sandbox, _) = stage();
    sandbox.write("s.segue", "add a.wav cut.wav b.wav\ninsert b.wav\nwait 60000f\nstatus --format {index}");
    let said =
        sandbox.sh("head -c 30 a.wav >cut.wav; segue run s.segue --rate 44100 -o out.wav 2>err || true");
    assert_eq!(said.trim(), "3");
}

#[test]
fn a_source_that_stalls_a_script_is_a_counted_underrun() {
    let (sandbox, _) = stage();
    sandbox.write("s.segue", "wait 300ms\nplay slow.wav\nstatus --format {underruns}");
    let said = sandbox.sh("mkfifo slow.wav; { sleep 1; cat hit.wav; } >slow.wav & segue run s.segue");
    assert_ne!(said.trim().parse::<u32>().unwrap(), 0);
}

#[test]
fn every_counts_tracks_and_keeps_nothing_alive() {
    let (sandbox, [a, b, hit]) = stage();
    assert_same(
        &sandbox.script("every 2 tracks insert hit.wav\nplay a.wav b.wav a.wav b.wav"),
        &[&a[..], &b, &hit, &a, &b].concat(),
    );
    assert_same(
        &sandbox.script("every 1 track insert hit.wav\nplay a.wav\nplay b.wav"),
        &[&a[..], &hit, &b].concat(),
    );
    assert_same(
        &sandbox.script("every 1 tracks fx hit.wav\nadd a.wav b.wav"),
        &mixed(90_000, &[(0, &a), (50_000, &b), (50_000, &hit)]),
    );
    assert_same(
        &sandbox.script("every 2000f fx hit.wav\nwait 4500f"),
        &mixed(7001, &[(2000, &hit), (4000, &hit)]),
    );
}

#[test]
fn an_every_that_is_reached_without_end_does_not_pile_up() {
    let (sandbox, [_, _, hit]) = stage();
    let hits = |starts: &[usize]| Vec::from_iter(starts.iter().map(|&start| (start, &hit[..])));
    sandbox.write("turn.segue", "every 4000f fx hit.wav\nwait 1000f");
    let out = sandbox.script("at 12000f quit\ninclude turn.segue --loop forever");
    assert_same(&out[..11_900], &mixed(11_900, &hits(&[4000, 8000])));
    sandbox.write("cue.segue", "every 4000f fx hit.wav");
    let out = sandbox.script("every 1000f include cue.segue\nwait 12500f");
    assert_same(&out[..12_400], &mixed(12_400, &hits(&[5000, 9000])));
}

#[test]
fn a_script_reads_the_same_however_it_was_saved_and_piped() {
    let (sandbox, [a, _, hit]) = stage();
    let (text, want) = (
        "version 1\nadd '../a.wav'  # music\n\nwait 10f\ninclude parts/hit.segue\n",
        mixed(50_000, &[(0, &a), (10, &hit)]),
    );
    sandbox.write("show/parts/hit.segue", "fx ../../hit.wav");
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\u{feff}{text}"),
        text.replace(' ', "\t"),
    ];
    for bytes in texts.iter().map(String::as_bytes).chain([&utf16[..]]) {
        sandbox.write("show/main.segue", bytes);
        assert_same(&sandbox.render("run show/main.segue --rate 44100"), &want);
    }
    sandbox.write("piped", &texts[0]);
    sandbox.sh("cd show; { head -2 ../piped; sleep 0.2; tail -n +3 ../piped; } | segue run - --rate 44100 -o ../out.wav");
    assert_same(&sandbox.output(), &want);
}

#[test]
fn every_error_is_reported_with_its_line_before_any_sound() {
    let (sandbox, _) = stage();
    sandbox.write("timeless.segue", "volume 50");
    sandbox.write("bad.wav", "not audio");
    let lines = [
        ("volum 50", "did you mean `volume`"),
        ("play gone.ogg", "gone.ogg: No such file"),
        ("fx bad.wav", "bad.wav"),
        ("fx dingg", "did you mean `ding`"),
        ("at 1:30 fx ding", "`at 1m30s`"),
        ("clock 7:30 fx ding", "-o"),
        ("clock 25:00 fx ding", "time of day"),
        ("every 0 fx ding", "every 0"),
        ("every 0 tracks next", "every 0"),
        ("include s.segue", "cycle"),
        ("include timeless.segue --loop forever", "takes no time"),
        ("set crossfade 31s", "limit of 30 s"),
        ("add 'a.wav", "quote"),
        ("wait\u{a0}1s", "no-break"),
        ("fx “big hit.wav”", "curly quotes"),
        ("fx ding –pan 1", "typographic dash"),
        ("fx ding --pan 2", "from -1 to 1"),
        ("every --id", "needs a name"),
        ("every 1s --id owl fx ding", "before the time"),
        ("key f13 next", "f1 to f12"),
        ("version 2", "version 1"),
        ("play $(touch ran)", "No such file"),
    ];
    sandbox.write("s.segue", format!("play a.wav\n{}", lines.map(|(line, _)| line).join("\n")));
    let said = sandbox.fails("segue run s.segue -o out.wav", 2, &[]);
    for (number, (line, cause)) in (2..).zip(lines) {
        assert!(
            said.lines().any(|error| error.contains(&format!("s.segue:{number}: ")) && error.contains(cause)),
            "{line}: {said}"
        );
    }
    assert!(!sandbox.path("out.wav").exists() && !sandbox.path("ran").exists());
}

#[test]
fn what_would_never_end_is_refused() {
    let (sandbox, [_, _, hit]) = stage();
    sandbox.write("part.segue", "fx hit.wav --wait");
    sandbox.write("idle.segue", "wait track");
    for endless in [
        "fx hit.wav --loop forever",
        "play a.wav --repeat all",
        "include part.segue --loop forever",
        "add a.wav\npause\nwait queue",
        "fx hit.wav --id x --loop forever\nfx hit.wav --id x --retrigger queue --wait",
        "every 1h set crossfade 1s\nevery 1h fx stop --all\nevery 1h next\nplay a.wav --repeat all",
        "fx hit.wav --id x\nevery 1s fx stop x\nfx hit.wav --loop forever",
        "every 1s jump 1\nplay a.wav --loop forever",
        "every 2 tracks quit\nplay a.wav --loop forever",
        "every 1s add a.wav\nwait 2s",
        "every 40000f add b.wav\nplay a.wav",
        "every 1 track add hit.wav\nplay a.wav b.wav",
        "add a.wav\nevery 1s add a.wav\nevery 1000f fx hit.wav",
        "every 500ms add a.wav\nevery 1s next\nplay a.wav",
        "every 2 tracks jump 1\nplay a.wav b.wav hit.wav",
        "every 1s seek 0\nplay a.wav",
        "every 1s prev\nplay a.wav",
    ] {
        sandbox.write("s.segue", endless);
        sandbox.fails("segue run s.segue -o out.wav", 2, &["--duration"]);
        assert!(!sandbox.path("out.wav").exists());
    }
    assert_same(&sandbox.script("at 7000f quit\ninclude part.segue --loop forever"), &hit.repeat(3)[..7000]);
    assert_same(&sandbox.render("run part.segue --rate 44100 --duration 100f"), &hit[..100]);
    sandbox.fails("echo include idle.segue --loop forever | segue run -", 2, &["-:1: ", "takes no time"]);
}

#[test]
fn what_a_cue_ends_in_time_is_not_refused() {
    let (sandbox, [a, b, hit]) = stage();
    sandbox.write("set.segue", "volume 100");
    sandbox.write("part.segue", "fx hit.wav --wait");
    for (lines, want) in [
        ("every 9f next --fade 0\nplay a.wav a.wav a.wav a.wav a.wav --loop forever", a[..9].repeat(5)),
        ("every 7000f set repeat off\nplay hit.wav --repeat one", hit.repeat(3)),
        ("every 5 tracks stop --fade 0\nplay hit.wav --repeat all", hit.repeat(5)),
        ("every 7000f fx stop --all --fade 0\nfx hit.wav --loop forever", hit.repeat(3)[..7000].into()),
        ("every 10000f add hit.wav\nplay a.wav", [a.clone(), hit.repeat(6)].concat()),
        ("every 1m add a.wav\nplay b.wav", b.clone()),
        ("every 100f add b.wav\nstop --after 9000f --fade 0\nplay b.wav", b[..9000].into()),
        ("every 40000f add b.wav\nwait 90000f", [steady(0.0, 40_000), b.repeat(2)].concat()),
        ("include set.segue --loop 200\nat 6002f quit\ninclude part.segue --loop forever", hit.repeat(2)),
    ] {
        let out = sandbox.script(lines);
        assert_eq!(out.len(), want.len(), "{lines}");
        assert_same(&out, &want);
    }
}

#[test]
fn a_script_that_only_seems_endless_renders_as_it_does_under_a_limit() {
    let sandbox = Sandbox::new();
    for (name, tenths) in [("j.wav", 1), ("a.wav", 2), ("l.wav", 3), ("long.wav", 20)] {
        sandbox.wav(name, &noise(4410 * tenths, tenths as u64));
    }
    let ten = "l.wav ".repeat(10);
    for lines in [
        "fx j.wav --loop forever\nevery 0.5s add a.wav\nevery 3 tracks quit",
        "fx j.wav --loop forever --id r\nevery 0.5s play a.wav\nevery 3 tracks fx stop r",
        "every 0.5s toggle\nevery 2 tracks stop\nplay long.wav long.wav --repeat all",
        &format!("every 0.2s add l.wav\nevery 0.1s next\nplay {ten}"),
        "every 0.1s next\nevery 1 track insert long.wav\nplay a.wav a.wav a.wav a.wav a.wav --loop forever",
        "every 0.2s add l.wav\nevery 0.1s seek +0.2\nplay long.wav",
        "every 0.4s add a.wav\nevery 0.6s add l.wav\nplay long.wav --end 0.45",
        "add a.wav --repeat all\nevery 0.5s add a.wav --replace --repeat off",
        "every 0.1s seek -0.05\nplay long.wav",
        "every 0.1s seek 0\nevery 2s seek 99\nplay long.wav",
    ] {
        let out = sandbox.script(lines);
        assert!(out.len() < 44_100 * 10, "{lines}");
        sandbox.sh("segue run s.segue --rate 44100 --duration 10s -o out.wav");
        assert_same(&out, &sandbox.output());
    }
}

#[test]
fn a_cue_that_is_set_too_late_is_warned_of() {
    let (sandbox, [a, _, hit]) = stage();
    sandbox.write("s.segue", "play a.wav\nat 1s fx hit.wav");
    sandbox.fails(
        "segue run s.segue --rate 44100 -o out.wav",
        0,
        &["warning: s.segue:2: that time has passed"],
    );
    assert_same(&sandbox.output(), &[a, hit].concat());
    sandbox.write("s.segue", "play a.wav\nevery 1s fx hit.wav");
    sandbox.fails("segue run s.segue -o out.wav", 0, &["warning: s.segue:2: the script ends before"]);
}

#[test]
fn a_dry_run_prints_the_timeline_and_writes_nothing() {
    let (sandbox, _) = stage();
    sandbox.write("s.segue", "at 10h fx ding\nplay a.wav b.wav\nsave list.m3u8");
    let lines: Vec<_> = sandbox
        .sh("segue run s.segue --dry-run")
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    let want = [
        "0:00.000 s.segue:2 play a.wav b.wav",
        "0:00.000 > a.wav",
        "0:01.134 > b.wav",
        "0:02.041 s.segue:3 save list.m3u8",
    ];
    assert_eq!(
        lines,
        [
            &want[..],
            &[
                "10:00:00.000 s.segue:1 at 10h fx ding",
                "10:00:00.000 ! silence for 9:59:57, since 0:02",
                "10:00:00.700 the end"
            ]
        ]
        .concat()
    );
    assert!(!sandbox.path("list.m3u8").exists());
}

#[test]
fn a_clock_cue_comes_at_its_local_time() {
    let mut sandbox = Sandbox::new();
    sandbox.set("TZ", "XYZ-5:45");
    let said = sandbox.sh("due=$(($(date +%s) + 3)); echo \"clock $(date -d @$due +%T) volume\" | segue run -; echo $(($(date +%s) >= due))");
    assert_eq!(said, "100%\n1\n");
}

#[test]
fn an_interrupted_render_ramps_out_into_a_valid_file() {
    let sandbox = Sandbox::new();
    sandbox.wav_at("flat.wav", &steady(0.5, 8000), 8000);
    sandbox.write("s.segue", "play flat.wav --repeat one");
    let mut render = sandbox.start("segue run s.segue --duration 100h -o out.wav");
    until("it writes", || sandbox.path("out.wav").metadata().is_ok_and(|file| file.len() > 100_000));
    render.signal(Signal::INT);
    assert_eq!(render.exit_code(), Some(130));
    let out = sandbox.output();
    assert!(largest_step(&out[1000..]) < 0.005 && out.last().unwrap()[0] < 0.005);
}

#[test]
fn a_render_that_is_interrupted_on_a_join_ramps_out_too() {
    let sandbox = Sandbox::new();
    let flat = steady(0.5, 100_000);
    sandbox.wav("flat.wav", &flat);
    sandbox.sh("mkfifo stalled.wav");
    let mut render = sandbox.start("segue flat.wav stalled.wav -o out.wav");
    until("it writes", || sandbox.path("out.wav").metadata().is_ok_and(|file| file.len() > 100_000));
    sandbox.sh("sleep 1");
    render.signal(Signal::INT);
    assert_eq!(render.exit_code(), Some(130));
    let out = sandbox.output();
    assert_same(&out[..flat.len()], &flat);
    assert!(largest_step(&out[1000..]) < 0.005 && out.last().unwrap()[0] < 0.005);
}

#[test]
fn the_sample_scripts_render() {
    let sandbox = Sandbox::new();
    for (name, seconds) in [("tour", 18..23), ("radio", 20..60), ("intervals", 60..600)] {
        let out = sandbox.render(&format!("run '{PROJECT}/samples/{name}.segue' --seed 1 --rate 8000"));
        assert!(
            seconds.contains(&(out.len() / 8000)) && rms(&out, 0) > 0.02 && peak(&out) < 1.0,
            "{name}: {} frames",
            out.len()
        );
        assert_same(
            &sandbox.render(&format!("run '{PROJECT}/samples/{name}.segue' --seed 1 --rate 8000")),
            &out,
        );
    }
}
