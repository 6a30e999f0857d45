#!/usr/bin/env bash
# Plays the samples with the binary that is given: `make demo`.
set -euo pipefail
segue=$1

show() {
    printf '\n%s\n$ segue %s\n' "$1" "${*:2}"
    "$segue" "${@:2}"
}

found=0
"$segue" run - </dev/null 2>/dev/null || found=$?
device=()
if ((found == 4)); then
    echo "There is no sound card here, so this uses --device null, which keeps time in silence."
    device=(--device null)
    export SEGUE_DEVICE=null
fi

show "An album with no gap: both joins fall in the middle of a note. Press ? for the keys." samples/album "${device[@]}"

trap '"$segue" quit --name demo 2>/dev/null || true' EXIT
show "An effect from the shell. A background player starts by itself." fx success --wait --name demo

show "A cue script, with effects over the music." run samples/tour.segue "${device[@]}"
