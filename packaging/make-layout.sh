#!/usr/bin/env bash
# Rewrites layout.ld from the functions that a player runs: `make layout`. See build.rs for why.
# It needs valgrind and a PulseAudio or PipeWire server, and plays for a few seconds, muted.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cargo rustc --release --locked --bin segue -- -C strip=none
segue=${CARGO_TARGET_DIR:-target}/release/segue

traced() {
    valgrind --quiet --tool=callgrind --demangle=no --callgrind-out-file="$work/trace.%p" "$segue" "$@" >/dev/null
}

traced samples/album --volume 0 --end 4s --rate 44100
XDG_STATE_HOME=$work traced serve --name layout --rate 48000 &
for _ in $(seq 100); do
    "$segue" status --name layout >/dev/null 2>&1 && break
    sleep 0.2
done
traced add samples/album --volume 0 --end 1s --name layout
traced status --name layout
"$segue" wait queue --name layout
"$segue" quit --name layout
wait

# The hashes in the names change with every build, so they become wildcards.
{
    echo '/* Written by make-layout.sh. */'
    echo 'SECTIONS { .text.playing : {'
    sed -nE "s/^c?fn=\([0-9]+\) (_ZN.*17h|_R[^'.]*).*/\1/p" "$work"/trace.* |
        sed -E 's/Cs[0-9A-Za-z]+_/Cs*_/g; s/.*/*(.text.*&*)/' | LC_ALL=C sort -u
    echo '} } INSERT BEFORE .text;'
} >packaging/layout.ld
