//! Has the linker keep together the functions that playing uses.
//!
//! Linux maps code in pieces of 64 KiB. Those functions are a tenth of the binary, but left where
//! they fall they make most of it resident. A stale list costs some memory and nothing else.

use std::env::var;

const LAYOUT: &str = "packaging/layout.ld";

fn main() {
    println!("cargo::rerun-if-changed={LAYOUT}");
    let is = |name, value| var(name).is_ok_and(|found| found == value);
    // The default linkers read the script; mold and gold do not.
    let flags = var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let own_linker = var("RUSTC_LINKER").is_ok() || flags.contains("link");
    if let Ok(root) = var("CARGO_MANIFEST_DIR")
        && is("PROFILE", "release")
        && is("CARGO_CFG_TARGET_OS", "linux")
        && !own_linker
    {
        println!("cargo::rustc-link-arg-bins=-T{root}/{LAYOUT}");
    }
}
