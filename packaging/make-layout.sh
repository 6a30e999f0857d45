#!/usr/bin/env bash
# Rewrites layout.txt, the list of the functions that a player runs: `make layout`. build.rs says why.
# It needs valgrind and a PulseAudio or PipeWire server, and plays for a few seconds, muted.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cargo rustc --release --locked --bin segue -- -C strip=none
segue=${CARGO_TARGET_DIR:-target}/release/segue

# The first word ranks the run, so that what only a later one needs is not spread among the rest.
traced() {
    valgrind --quiet --tool=callgrind --demangle=no --callgrind-out-file="$work/trace.$1" "$segue" "${@:2}" >/dev/null
}

traced 1 samples/album --volume 0 --end 4s --duration 10s --rate 44100
XDG_STATE_HOME=$work traced 2 serve --name layout --rate 48000 &
for _ in $(seq 100); do
    "$segue" status --name layout >/dev/null 2>&1 && break
    sleep 0.2
done
traced 3 add samples/album --volume 0 --end 1s --name layout
traced 4 status --name layout
"$segue" wait queue --name layout
"$segue" quit --name layout
wait

for trace in "$work"/trace.*; do
    sed -nE "s/^c?fn=\([0-9]+\) (_ZN.*17h[0-9a-f]{16}E|_R[^'.]*).*/\1/p" "$trace" | LC_ALL=C sort
done | awk '!seen[$0]++' >packaging/layout.txt
