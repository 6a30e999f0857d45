#![allow(dead_code, unused_imports)]
mod audio;
mod base;
mod command;
mod mixer;
mod source;
fn main() {}
