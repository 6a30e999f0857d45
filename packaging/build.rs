//! Gives the linker two instructions. One redirects `memset`; `src/output/zeroing.rs` says why.
//!
//! The other keeps together the functions that playing uses, which `layout.txt` lists. Linux maps
//! code in pieces of 64 KiB. Those functions are an eighth of the binary, but left where they fall
//! they make most of it resident. A stale list costs some memory and nothing else.

use std::collections::BTreeSet;
use std::env::var;
use std::fs;

const LAYOUT: &str = "packaging/layout.txt";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={LAYOUT}");
    let is = |name, value| var(name).is_ok_and(|found| found == value);
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") {
        println!("cargo::rustc-link-arg-bins=-Wl,--wrap=memset");
    }
    // The default linkers read the script; mold and gold do not.
    let flags = var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let own_linker = var("RUSTC_LINKER").is_ok() || flags.contains("link");
    if is("PROFILE", "release") && is("CARGO_CFG_TARGET_OS", "linux") && !own_linker {
        let script = format!("{}/layout.ld", var("OUT_DIR")?);
        fs::write(&script, linker_script(&fs::read_to_string(LAYOUT)?))?;
        println!("cargo::rustc-link-arg-bins=-T{script}");
    }
    Ok(())
}

/// The hash that ends a name changes with the compiler and the dependencies. So the names are
/// followed by their stems, which always match, but also take in unused instances of generics.
fn linker_script(names: &str) -> String {
    let stems: BTreeSet<_> = names.lines().filter_map(|name| Some(name.rsplit_once("17h")?.0)).collect();
    let patterns: String = names.lines().chain(stems).map(|name| format!("*(.text.*{name}*)\n")).collect();
    format!(
        "SECTIONS {{ .text.playing : {{\n*(.text.main .text.__wrap_memset)\n{patterns}}} }} INSERT BEFORE .text;\n"
    )
}
