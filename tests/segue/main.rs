//! Tests that run the real binary, each in a folder of its own. `make test` installs the tools
//! that they call.

mod support;

mod card;
mod control;
mod crossings;
mod desktop;
mod device;
mod effects;
mod faults;
mod ffmpeg;
mod fitted_joins;
mod folders;
mod formats;
mod hls;
mod http;
mod jingles;
mod joins;
mod library;
mod listening;
mod manual;
mod mpd;
mod mpd_answers;
mod mpd_queue;
mod mutants;
mod network;
mod operator;
mod playlists;
mod queue;
mod rendering;
mod restart;
mod scripts;
mod servers;
mod shows;
mod soak;
mod sources;
mod station;
mod stored;
mod strain;
mod tag_schemes;
mod tags;
mod terminal;
mod ui;
mod urls;
mod views;
