#![allow(dead_code, unused_imports)]
mod audio;
mod base;
mod command;
mod mixer;
mod decode;
mod track;
mod playlist;
mod source;
fn main() {}
