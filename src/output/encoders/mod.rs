//! Encoders that give their bytes as the sound goes on.

#[allow(dead_code)]
pub(super) mod opus;
