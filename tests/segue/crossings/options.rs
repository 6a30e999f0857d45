//! Each option of a track, by each road. The foreground's samples are the reference.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use serde_json::json;

use super::{Checked, assert_no_faults, listed_under, quit, run};
use crate::station::endless_wav_header;
use crate::support::*;

/// The ways in which a track comes to be played.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Road {
    Foreground,
    Add,
    Script,
    SavedPlaylist,
    Restart,
    Jingle,
    /// The options are given with the stream, and the track is its `--fallback`.
    Fallback,
    /// The track and its options are in a saved playlist, which is a stream's `--fallback`.
    FallbackPlaylist,
    CueTrack,
    Url,
}

struct OptionRow {
    /// One of the files that [`Stage::new`] writes. `{web}` is a server that has them too.
    source: &'static str,
    /// The first is the option that the row is for.
    flags: &'static str,
    /// The roads on which it has no meaning, each with the reason.
    meaningless: &'static [(Road, &'static str)],
}

const OF_THE_STREAM: (Road, &str) =
    (Road::Fallback, "it counts in the stream's own time, which runs on through the fallback");
const JINGLE_IS_LOCAL: (Road, &str) = (Road::Jingle, "a jingle is a file, not a playlist or a URL");
const ALREADY_A_URL: (Road, &str) = (Road::Url, "the source is a URL on every road");

/// Every row must change the samples. All roads play with ReplayGain on.
#[rustfmt::skip]
const OPTIONS: &[OptionRow] = &[
    OptionRow { source: "a.wav", flags: "--start 50ms", meaningless: &[OF_THE_STREAM] },
    OptionRow { source: "a.wav", flags: "--end 150ms", meaningless: &[OF_THE_STREAM] },
    OptionRow { source: "a.wav", flags: "--gain -6dB", meaningless: &[] },
    OptionRow { source: "a.wav", flags: "--fade-in 50ms", meaningless: &[OF_THE_STREAM] },
    OptionRow { source: "a.wav", flags: "--fade-out 50ms", meaningless: &[OF_THE_STREAM] },
    OptionRow {
        source: "a.wav",
        flags: "--loop 2",
        meaningless: &[(Road::Fallback, "a fallback of one file repeats anyway")],
    },
    OptionRow {
        source: "a.wav",
        flags: "--loop 2 --start 40ms --end 160ms --fade-in 20ms --fade-out 30ms --gain -3dB",
        meaningless: &[OF_THE_STREAM],
    },
    OptionRow { source: "a.wav", flags: "--resume", meaningless: &[OF_THE_STREAM, (Road::FallbackPlaylist, "a fallback goes on from where it was, and has no bookmark")] },
    OptionRow { source: "a.pcm", flags: "--raw s16le:44100:2", meaningless: &[] },
    OptionRow { source: "a.ogg", flags: "--vorbis lewton", meaningless: &[] },
    OptionRow { source: "cyrillic.m3u", flags: "--encoding windows-1251", meaningless: &[JINGLE_IS_LOCAL] },
    // A playlist from the network is read only in its turn, so its entry has to keep the option.
    OptionRow {
        source: "{web}/cyrillic.m3u",
        flags: "--encoding windows-1251",
        meaningless: &[JINGLE_IS_LOCAL, ALREADY_A_URL, (Road::CueTrack, "a sheet cannot name a playlist")],
    },
    OptionRow {
        source: "{web}/late.wav",
        flags: "--retry 2",
        meaningless: &[
            JINGLE_IS_LOCAL,
            ALREADY_A_URL,
            (Road::Fallback, "it is the stream that is tried again"),
            (Road::FallbackPlaylist, "a fallback that fails is tried again anyway"),
        ],
    },
    OptionRow {
        source: "{web}/away",
        flags: "--fallback a.wav --end 300ms",
        meaningless: &[
            JINGLE_IS_LOCAL,
            ALREADY_A_URL,
            (Road::Fallback, "a fallback has no fallback"),
            (Road::FallbackPlaylist, "a fallback has no fallback"),
        ],
    },
    OptionRow {
        source: "{web}/pausing",
        flags: "--silence 200ms --retry 1 --end 600ms",
        meaningless: &[
            JINGLE_IS_LOCAL,
            ALREADY_A_URL,
            (Road::Fallback, "it is the stream that falls silent"),
            (Road::FallbackPlaylist, "a fallback has nothing to cover for its own silence"),
        ],
    },
    // These two have ReplayGain tags.
    OptionRow { source: "loud.flac", flags: "", meaningless: &[] },
    // This gain is an eighth, so the order in which the two are multiplied rounds nothing.
    OptionRow { source: "loud.flac", flags: "--gain 50%", meaningless: &[] },
];

/// The files are 200 ms long, which is 15 frames of a CUE sheet.
const LENGTH: usize = RATE as usize / 5;

/// The files and the web server that the rows of [`OPTIONS`] name.
struct Stage {
    sandbox: Sandbox,
    /// It records the background player, on the roads that need one to be heard.
    pulse: Option<Pulse>,
    web: String,
    /// While this is set, the next request for `late.wav` fails.
    is_late: Arc<AtomicBool>,
}

impl Stage {
    fn new(sandbox: Sandbox, pulse: Option<Pulse>) -> Self {
        let sound = noise(LENGTH, 1);
        sandbox.wav("a.wav", &sound);
        sandbox.wav("я.wav", &sound);
        sandbox.wav("disc.wav", &[noise(LENGTH, 2), sound.clone(), noise(LENGTH, 3)].concat());
        sandbox.wav("marker.wav", &marker());
        sandbox.wav("gap.wav", &steady(0.0, LENGTH));
        sandbox.wav_at("silence.wav", &steady(0.0, 200_000), 1000);
        sandbox.write("a.pcm", pcm(sound.as_flattened()));
        sandbox.write("cyrillic.m3u", b"\xff.wav\n");
        sandbox.encode("a.ogg", &sound, RATE);
        sandbox
            .sh("flac -s -T REPLAYGAIN_TRACK_GAIN='-9 dB' -T REPLAYGAIN_TRACK_PEAK=0.5 -o loud.flac a.wav");

        let is_late = Arc::new(AtomicBool::new(false));
        let web = serve_folder(sandbox.path(""), is_late.clone());
        Self { sandbox, pulse, web, is_late }
    }

    /// Puts back what playing uses up: the bookmarks, and the one failure of `late.wav`.
    fn reset(&self) {
        self.is_late.store(true, SeqCst);
        let folder = self.sandbox.path("").canonicalize().unwrap();
        let bookmarks = json!({
            format!("file://{}/a.wav", folder.display()): 0.1,
            format!("file://{}/Music/disc.wav#t=0.2s,0.4s", folder.display()): 0.1,
            format!("{}/a.wav", self.web): 0.1,
        });
        let file = json!({ "version": 1, "bookmarks": bookmarks });
        self.sandbox.write(".local/share/segue/bookmarks.json", file.to_string());
    }

    /// What `segue ARGUMENTS -o` writes, without the silence around it.
    fn render(&self, arguments: &str) -> Checked<Sound> {
        self.reset();
        run(&self.sandbox, &format!("segue {arguments} --rate {RATE} -o out.wav"))?;
        Ok(trimmed(&self.sandbox.output()).to_vec())
    }

    fn foreground(&self, arguments: &str) -> Checked<Sound> {
        self.render(&format!("play {arguments} --replaygain track"))
    }

    fn script(&self, lines: &str) -> Checked<Sound> {
        self.sandbox.write("s.segue", format!("set replaygain track\n{lines}"));
        self.render("run s.segue")
    }

    /// What the background player sends to the sound server, from these commands to the queue's end.
    fn listen(&self, commands: &str) -> Checked<Sound> {
        let pulse = self.pulse.as_ref().expect("this road needs a sound server");
        self.reset();
        let start = pulse.frames_recorded(&self.sandbox);
        run(&self.sandbox, &format!("{commands}; segue wait queue"))?;
        let deadline = pulse.frames_recorded(&self.sandbox) + RATE as usize;
        let mut heard = Sound::new();
        until("the sound has been recorded", || {
            heard = pulse.since(&self.sandbox, start);
            let has_ended = peak(&heard) > 0.0 && heard.ends_with(&steady(0.0, LENGTH / 4));
            has_ended || start + heard.len() > deadline
        });
        Ok(trimmed(&heard).to_vec())
    }

    /// Queues tracks behind a long silence, so that they are not played.
    fn queue_unheard(&self, tracks: &[&str]) -> Checked {
        run(&self.sandbox, "segue add --replace silence.wav --replaygain track; segue pause")?;
        for track in tracks {
            run(&self.sandbox, &format!("segue add {track}"))?;
        }
        Ok(())
    }

    /// Writes `saved.m3u8`. Each of `tracks` is a source with its options.
    fn save(&self, tracks: &[&str]) -> Checked {
        self.queue_unheard(tracks)?;
        run(&self.sandbox, "segue remove 1; segue save saved.m3u8; segue quit")?;
        Ok(())
    }

    /// A source that is one track of a CUE sheet, and has the sound of `source`.
    fn as_cue_track(&self, source: &str) -> &'static str {
        let whole =
            |file: &[u8]| [b"FILE \"", file, b"\" WAVE\nTRACK 01 AUDIO\nINDEX 01 00:00:00\n"].concat();
        match source {
            "a.wav" => {
                let later_tracks = b"TRACK 02 AUDIO\nINDEX 01 00:00:15\nTRACK 03 AUDIO\nINDEX 01 00:00:30\n";
                self.sandbox.write("disc.cue", [&whole(b"disc.wav")[..], later_tracks].concat());
                self.sandbox.sh("mkdir -p Music; cp disc.wav disc.cue Music; segue library scan");
                return "Music/disc.wav/track0002";
            }
            "cyrillic.m3u" => self.sandbox.write("one.cue", whole(b"\xff.wav")),
            _ => self.sandbox.write("one.cue", whole(source.as_bytes())),
        }
        "one.cue"
    }

    /// Plays a row by a road, and compares that with the foreground.
    fn check(&self, road: Road, row: &OptionRow) -> Checked {
        let source = row.source.replace("{web}", &self.web);
        let flags = row.flags;
        let track = format!("{source} {flags}");
        let expected = self.foreground(&track)?;
        let outage = format!("{}/away --duration 1200ms", self.web);
        let got = match road {
            Road::Foreground => {
                let plain = if flags.is_empty() {
                    self.render(&format!("play {source}"))
                } else {
                    self.foreground(&source)
                };
                if expected.is_empty() || plain.as_ref() == Ok(&expected) {
                    return Err("it gives no sound, or changes no sample".into());
                }
                return Ok(());
            }
            Road::Add => self.listen(&format!("segue add --replace --replaygain track {track}"))?,
            Road::Script => self.script(&format!("play {track}"))?,
            Road::SavedPlaylist => {
                self.save(&[&track])?;
                self.foreground("saved.m3u8")?
            }
            Road::Restart => {
                self.queue_unheard(&[&track])?;
                quit(&self.sandbox);
                self.listen("segue resume; segue next --fade 0")?
            }
            Road::Jingle => self.script(&format!("add gap.wav gap.wav\ninsert {track}"))?,
            Road::Fallback => {
                // A fallback fades in at first, so it is the later rounds that can match.
                let got = self.foreground(&format!("{outage} --fallback {track}"))?;
                return contains(&got, &expected.repeat(2));
            }
            Road::FallbackPlaylist => {
                // The gap takes the fade with which a fallback begins.
                self.save(&["gap.wav", "marker.wav", &track, "marker.wav"])?;
                let got = self.foreground(&format!("{outage} --fallback saved.m3u8"))?;
                return contains(&audible(&got), &[marker(), audible(&expected), marker()].concat());
            }
            Road::CueTrack => self.foreground(&format!("{} {flags}", self.as_cue_track(&source)))?,
            Road::Url => self.foreground(&format!("{}/{track}", self.web))?,
        };
        same(&got, &expected)
    }
}

/// A sound that shows where the track beside it begins or ends.
fn marker() -> Sound {
    steady(0.25, 100)
}

/// Radio that is silent for 300 ms, after 200 ms of sound.
fn pausing_broadcast() -> Vec<u8> {
    let sound = [noise(LENGTH, 1), steady(0.0, LENGTH * 3 / 2), noise(10 * LENGTH, 2)].concat();
    [endless_wav_header(RATE), pcm(sound.as_flattened())].concat()
}

/// Serves the files of a folder, and returns the URL. What is not there is "away".
fn serve_folder(folder: PathBuf, is_late: Arc<AtomicBool>) -> String {
    let port = web::serve(move |request, wire| {
        let file = match request.split(' ').nth(1).unwrap_or_default() {
            "/late.wav" if is_late.swap(false, SeqCst) => "away",
            "/late.wav" => "a.wav",
            "/pausing" => return web::respond(wire, "200 OK", "icy-name: Air\r\n", &pausing_broadcast()),
            "/%d1%8f.wav" => "я.wav",
            path => path.trim_start_matches('/'),
        };
        match fs::read(folder.join(file)) {
            Ok(bytes) => web::send_file(request, wire, &bytes),
            Err(_) => web::respond(wire, "503 Away", "", b""),
        }
    });
    format!("http://127.0.0.1:{port}")
}

fn same(got: &[Frame], expected: &[Frame]) -> Checked {
    if got.len() != expected.len() {
        return Err(format!("it has {} frames, not {}", got.len(), expected.len()));
    }
    match (0..got.len()).find(|&at| got[at] != expected[at]) {
        Some(at) => Err(format!("frame {at} is {:?}, not {:?}", got[at], expected[at])),
        None => Ok(()),
    }
}

fn contains(got: &[Frame], expected: &[Frame]) -> Checked {
    if locate(expected, got).is_some() {
        return Ok(());
    }
    Err(format!(
        "no round has the expected samples; the peak is {}, and theirs is {}",
        peak(got),
        peak(expected)
    ))
}

#[track_caller]
fn check_every_option(road: Road) {
    let rows = OPTIONS.iter().filter(|row| row.meaningless.iter().all(|(other, _)| *other != road));
    let fault_of = |stage: &Stage, row: &OptionRow| {
        let fault = stage.check(road, row).err();
        quit(&stage.sandbox);
        fault.map(|fault| format!("{} {}: {fault}", row.source, row.flags))
    };
    let faults: Vec<_> = match road {
        Road::Add | Road::Restart => {
            let (sandbox, pulse) = Pulse::in_new_sandbox();
            let stage = Stage::new(sandbox, Some(pulse));
            rows.filter_map(|row| fault_of(&stage, row)).collect()
        }
        // An outage is rendered in real time, so these rows run side by side.
        Road::Fallback | Road::FallbackPlaylist => thread::scope(|scope| {
            let start = |row| scope.spawn(move || fault_of(&Stage::new(Sandbox::new(), None), row));
            let threads: Vec<_> = rows.map(start).collect();
            threads.into_iter().filter_map(|thread| thread.join().unwrap()).collect()
        }),
        _ => {
            let stage = Stage::new(Sandbox::new(), None);
            rows.filter_map(|row| fault_of(&stage, row)).collect()
        }
    };
    assert_no_faults(&faults);
}

#[test]
fn every_option_of_a_track_has_a_row() {
    let help = Sandbox::new().sh("segue add --help");
    let headings = ["Each track:", "Reading:", "Radio:"];
    let options: BTreeSet<_> = headings.iter().flat_map(|heading| listed_under(heading, &help)).collect();
    let rows = OPTIONS.iter().filter_map(|row| row.flags.split_whitespace().next());
    assert_eq!(rows.map(String::from).collect::<BTreeSet<_>>(), options);
}

#[test]
fn every_option_changes_the_samples_in_the_foreground() {
    check_every_option(Road::Foreground);
}

#[test]
fn every_option_sounds_the_same_by_add() {
    check_every_option(Road::Add);
}

#[test]
fn every_option_sounds_the_same_in_a_script() {
    check_every_option(Road::Script);
}

#[test]
fn every_option_sounds_the_same_from_a_saved_playlist() {
    check_every_option(Road::SavedPlaylist);
}

#[test]
fn every_option_sounds_the_same_after_a_restart() {
    check_every_option(Road::Restart);
}

#[test]
fn every_option_sounds_the_same_on_a_jingle() {
    check_every_option(Road::Jingle);
}

#[test]
fn every_option_sounds_the_same_on_a_fallback() {
    check_every_option(Road::Fallback);
}

#[test]
fn every_option_sounds_the_same_in_a_playlist_that_is_a_fallback() {
    check_every_option(Road::FallbackPlaylist);
}

#[test]
fn every_option_sounds_the_same_on_a_cue_track() {
    check_every_option(Road::CueTrack);
}

#[test]
fn every_option_sounds_the_same_on_a_url() {
    check_every_option(Road::Url);
}
