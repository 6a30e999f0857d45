#![no_main]

libfuzzer_sys::fuzz_target!(init: segue::fuzz::set_up(), |bytes: &[u8]| segue::fuzz::playlists(bytes));
