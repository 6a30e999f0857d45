//! The one table of commands. `commands` lists it, so it lists only what works.

mod channels;
mod connection;
mod covers;
mod database;
mod outputs;
mod playback;
mod playlists;
mod queue;
mod status;
mod stickers;

use std::ops::RangeInclusive;

use super::client::Client;
use super::places::{at, with_id, within};
use super::wire::{Answered, Code, Stop};
use crate::command::{Command, Fade};

type Handler = fn(&mut Client, &[String]) -> Answered;

const ANY: usize = usize::MAX;
/// What works before the password has been given.
const OPEN: [&str; 7] = ["binarylimit", "close", "commands", "notcommands", "password", "ping", "tagtypes"];

/// By name, each with how many arguments it takes.
#[rustfmt::skip]
static TABLE: &[(&str, RangeInclusive<usize>, Handler)] = &[
    ("add", 1..=2, queue::add),
    ("addid", 1..=2, queue::add_one),
    ("addtagid", 3..=3, queue::add_tag),
    ("albumart", 2..=2, covers::of_folder),
    ("binarylimit", 1..=1, connection::binary_limit),
    ("channels", 0..=0, channels::list),
    ("clear", 0..=0, |client, _| client.run(Command::Clear)),
    ("clearerror", 0..=0, |client, _| client.run(Command::ClearError)),
    ("cleartagid", 1..=2, queue::clear_tag),
    ("close", 0..=ANY, |_, _| Err(Stop::Close)),
    ("commands", 0..=0, |client, _| list(client, true)),
    ("config", 0..=0, connection::config),
    ("consume", 1..=1, playback::consume),
    ("count", 1..=ANY, database::count),
    ("crossfade", 1..=1, playback::crossfade),
    ("currentsong", 0..=0, status::current_song),
    ("decoders", 0..=0, connection::decoders),
    ("delete", 1..=1, |client, it| queue::delete(client, it, within)),
    ("deleteid", 1..=1, |client, it| queue::delete(client, it, with_id)),
    ("disableoutput", 1..=1, |client, it| outputs::switch(client, &it[0], Some(false))),
    ("enableoutput", 1..=1, |client, it| outputs::switch(client, &it[0], Some(true))),
    ("find", 1..=ANY, |client, it| database::find(client, it, false)),
    ("findadd", 1..=ANY, |client, it| database::find_and_add(client, it, false)),
    ("getvol", 0..=0, status::volume),
    ("idle", 0..=ANY, |_, _| Err(Code::Argument.ack("`idle` cannot be part of a command list"))),
    ("kill", 0..=0, |client, _| client.run(Command::Quit).and(Err(Stop::Close))),
    ("list", 1..=ANY, database::list),
    ("listall", 0..=1, |client, it| database::list_all(client, it, false)),
    ("listallinfo", 0..=1, |client, it| database::list_all(client, it, true)),
    ("listfiles", 0..=1, database::list_files),
    ("listmounts", 0..=0, connection::mounts),
    ("listpartitions", 0..=0, |client, _| client.out.pair("partition", "default")),
    ("listplaylist", 1..=1, |client, it| playlists::show(client, &it[0], false)),
    ("listplaylistinfo", 1..=1, |client, it| playlists::show(client, &it[0], true)),
    ("listplaylists", 0..=0, |client, _| playlists::list(client)),
    ("load", 1..=3, playlists::load),
    ("lsinfo", 0..=1, database::list_folder),
    ("move", 2..=2, |client, it| queue::move_to(client, it, within)),
    ("moveid", 2..=2, |client, it| queue::move_to(client, it, with_id)),
    ("next", 0..=0, playback::next),
    ("notcommands", 0..=0, |client, _| list(client, false)),
    ("outputs", 0..=0, outputs::list),
    ("partition", 1..=1, connection::partition),
    ("password", 1..=1, connection::password),
    ("pause", 0..=1, playback::pause),
    ("ping", 0..=0, |_, _| Ok(())),
    ("play", 0..=1, |client, it| playback::play(client, it, at)),
    ("playid", 0..=1, |client, it| playback::play(client, it, with_id)),
    ("playlist", 0..=0, queue::list_files),
    ("playlistadd", 2..=3, playlists::add),
    ("playlistclear", 1..=1, playlists::clear),
    ("playlistdelete", 2..=2, playlists::delete),
    ("playlistfind", 1..=ANY, |client, it| queue::find(client, it, false)),
    ("playlistid", 0..=1, |client, it| queue::list(client, it, with_id)),
    ("playlistinfo", 0..=1, |client, it| queue::list(client, it, within)),
    ("playlistmove", 3..=3, playlists::move_song),
    ("playlistsearch", 1..=ANY, |client, it| queue::find(client, it, true)),
    ("plchanges", 1..=2, |client, it| queue::changes(client, it, true)),
    ("plchangesposid", 1..=2, |client, it| queue::changes(client, it, false)),
    ("previous", 0..=0, playback::previous),
    ("prio", 2..=ANY, |client, it| queue::prioritise(client, it, within)),
    ("prioid", 2..=ANY, |client, it| queue::prioritise(client, it, with_id)),
    ("random", 1..=1, playback::random),
    ("rangeid", 2..=2, queue::cut),
    ("readcomments", 1..=1, database::comments),
    ("readmessages", 0..=0, channels::read),
    ("readpicture", 2..=2, covers::embedded),
    ("rename", 2..=2, playlists::rename),
    ("repeat", 1..=1, playback::repeat),
    ("replay_gain_mode", 1..=1, playback::replay_gain),
    ("replay_gain_status", 0..=0, status::replay_gain),
    ("rescan", 0..=1, |client, it| database::update(client, it, true)),
    ("rm", 1..=1, playlists::remove),
    ("save", 1..=1, playlists::save),
    ("search", 1..=ANY, |client, it| database::find(client, it, true)),
    ("searchadd", 1..=ANY, |client, it| database::find_and_add(client, it, true)),
    ("searchaddpl", 2..=ANY, playlists::add_found),
    ("seek", 2..=2, |client, it| playback::seek(client, it, at)),
    ("seekcur", 1..=1, playback::seek_current),
    ("seekid", 2..=2, |client, it| playback::seek(client, it, with_id)),
    ("sendmessage", 2..=2, channels::send),
    ("setvol", 1..=1, playback::set_volume),
    ("shuffle", 0..=1, queue::shuffle),
    ("single", 1..=1, playback::single),
    ("stats", 0..=0, status::stats),
    ("status", 0..=0, status::status),
    ("sticker", 3..=ANY, stickers::sticker),
    ("stop", 0..=0, |client, _| client.run(Command::Stop { after: None, all: false, fade: Fade::default() })),
    ("subscribe", 1..=1, channels::subscribe),
    ("swap", 2..=2, |client, it| queue::swap(client, it, at)),
    ("swapid", 2..=2, |client, it| queue::swap(client, it, with_id)),
    ("tagtypes", 0..=ANY, connection::tag_types),
    ("toggleoutput", 1..=1, |client, it| outputs::switch(client, &it[0], None)),
    ("unsubscribe", 1..=1, channels::unsubscribe),
    ("update", 0..=1, |client, it| database::update(client, it, false)),
    ("urlhandlers", 0..=0, connection::url_handlers),
    ("volume", 1..=1, playback::change_volume),
];

fn is_allowed(client: &Client, name: &str) -> bool {
    (client.is_admitted || OPEN.contains(&name)) && (client.mailbox.is_local || name != "config")
}

/// `words` is not empty.
pub fn run(client: &mut Client, words: &[String]) -> Answered {
    let name = &*words[0];
    let arguments = &words[1..];
    let Ok(place) = TABLE.binary_search_by_key(&name, |(name, ..)| name) else {
        return Err(
            Code::Unknown.ack(format_args!("unknown command \"{}\"", &name[..name.floor_char_boundary(80)]))
        );
    };
    match &TABLE[place] {
        _ if !is_allowed(client, name) => {
            Err(Code::Permission.ack(format_args!("you don't have permission for \"{name}\"")))
        }
        (_, counts, _) if !counts.contains(&arguments.len()) => {
            Err(Code::Argument.ack("wrong number of arguments"))
        }
        (.., handler) => handler(client, arguments),
    }
}

/// Whether a line can run before the changes of the lines ahead of it are written.
pub fn only_adds_to_files(words: &[String]) -> bool {
    match words {
        [name, _playlist, _uri] => name == "playlistadd",
        [name, verb, ..] => name == "sticker" && verb == "set",
        _ => false,
    }
}

/// Whether a command changes nothing, and may take long to answer.
pub fn is_a_slow_question(name: &str) -> bool {
    const OTHERS: [&str; 10] = [
        "albumart",
        "count",
        "find",
        "lsinfo",
        "playlistfind",
        "playlistsearch",
        "readcomments",
        "readpicture",
        "search",
        "stats",
    ];
    name.starts_with("list") || OTHERS.contains(&name)
}

fn list(client: &mut Client, allowed: bool) -> Answered {
    let names: Vec<_> =
        TABLE.iter().map(|(name, ..)| name).filter(|name| is_allowed(client, name) == allowed).collect();
    names.into_iter().try_for_each(|name| client.out.pair("command", name))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_table_can_be_searched() {
        assert!(super::TABLE.is_sorted_by(|one, other| one.0 < other.0));
    }
}
