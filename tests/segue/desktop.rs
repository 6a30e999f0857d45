//! MPRIS.

use crate::control::long_tracks;
use crate::support::web::{send_file, serve};
use crate::support::*;

/// Returns the bus, which starts only after a player has had to do without.
fn on_a_desktop() -> (Sandbox, Process) {
    let mut sandbox = long_tracks();
    sandbox.set("DBUS_SESSION_BUS_ADDRESS", &format!("unix:path={}", sandbox.path("bus").display()));
    sandbox.sh("segue add --name early a.wav; segue quit");
    let bus = sandbox.start_bus();
    (sandbox, bus)
}

#[test]
fn media_keys_follow_the_rules_of_the_commands() {
    let (sandbox, _bus) = on_a_desktop();
    sandbox.sh("segue add a.wav b.wav; segue quit");
    let _player = sandbox.serve("");
    until("the play key resumes the saved queue", || {
        sandbox.try_sh("playerctl play");
        sandbox.status()["state"] == "playing"
    });
    sandbox.sh("playerctl volume 80");
    until("the volume is at its limit", || sandbox.status()["volume"] == 200.0);
    let id = "playerctl metadata mpris:trackid";
    assert_eq!(sandbox.sh(id), sandbox.sh(&format!("segue move 1 2; {id}")));

    let _monitor = sandbox.start("dbus-monitor member=Seeked >signals");
    until("a seek from the shell is signalled", || {
        sandbox.sh("segue seek 30; cat signals").contains("int64 30")
    });
    sandbox.sh("mkfifo pipe; segue add --now pipe; cat a.wav >pipe 2>&- &");
    let can_seek = "dbus-send --print-reply --dest=org.mpris.MediaPlayer2.segue /org/mpris/MediaPlayer2 \
                    org.freedesktop.DBus.Properties.Get string:org.mpris.MediaPlayer2.Player string:CanSeek";
    until("a pipe cannot seek", || sandbox.sh(can_seek).contains("false"));
}

#[test]
fn the_desktop_gets_the_cover_of_an_episode() {
    let (sandbox, _bus) = on_a_desktop();
    let sound = sandbox.read("a.wav");
    let host = format!("http://127.0.0.1:{}", serve(move |request, wire| send_file(request, wire, &sound)));
    let item = format!("<item><itunes:image href='{host}/art.png'/><enclosure url='{host}/a.wav'/></item>");
    let namespace = "xmlns:itunes='http://www.itunes.com/dtds/podcast-1.0.dtd'";
    sandbox.write("show.rss", format!("<rss {namespace}><channel>{item}</channel></rss>"));
    sandbox.sh("segue add show.rss");
    let art = || sandbox.try_sh("playerctl metadata mpris:artUrl").out;
    until("the episode's cover", || art() == format!("{host}/art.png\n"));
}

#[test]
fn the_desktop_gets_the_cover_from_the_tags_or_the_folder() {
    let (sandbox, _bus) = on_a_desktop();
    sandbox.sh("ffmpeg -v error -f lavfi -i color=red:s=8x8 -frames:v 1 own.png; cp own.png Folder.PNG");
    sandbox.sh("flac -s --lax --picture own.png a.wav; segue add a.flac b.wav");
    let art = || sandbox.try_sh("playerctl metadata mpris:artUrl").out.trim().replace("file://", "");
    until("the track's own cover", || art().contains("/covers/"));
    assert_eq!(sandbox.read(&art()), sandbox.read("own.png"));
    sandbox.sh("segue next");
    assert!(art().ends_with("/Folder.PNG"));
}

#[test]
fn playerctl_drives_the_player_and_hears_of_changes() {
    let (sandbox, _bus) = on_a_desktop();
    sandbox.sh("flac -s --lax -T TITLE=One -T ARTIST=音楽 a.wav");
    sandbox.sh("segue add a.flac b.wav");
    until("playerctl finds it", || {
        sandbox.try_sh("playerctl metadata -f '{{artist}} {{title}} {{mpris:length}}'").out
            == "音楽 One 200000000\n"
    });
    let _follower = sandbox.start("playerctl --follow metadata -f '{{status}} {{title}}' >followed");
    until("playerctl follows", || sandbox.text("followed").contains("Playing One"));
    for (command, format, want) in [
        ("play-pause", "{state}", "paused"),
        ("position 12", "{position}", "12"),
        ("position 5-", "{position}", "7"),
        ("volume 0.4", "{volume}", "40"),
        ("loop Track", "{repeat}", "one"),
        ("next", "{index}", "2"),
        ("previous", "{index}", "1"),
        ("shuffle On", "{shuffle}", "true"),
        ("open file://$HOME/c.wav", "{state} {title}", "playing c.wav"),
        ("stop", "{state}", "stopped"),
    ] {
        sandbox.sh(&format!("playerctl {command}"));
        until(command, || sandbox.sh(&format!("segue status --format '{format}'")).trim() == want);
    }
    sandbox.sh("segue resume; segue pause");
    until("the change is signalled", || sandbox.text("followed").ends_with("Paused c.wav\n"));
    sandbox.sh("segue add b.wav --name second");
    until("a second player has its own name", || sandbox.sh("playerctl -l").contains("segue.instance"));
}
