#!/usr/bin/env bash
# Installs the last commit in both of cargo's ways, and plays with each away from the checkout.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# A target folder that is given saves building every crate again.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$work/target}

cd "$work"
cargo install --quiet --locked --git "file://$project" --root from-git segue

git clone --quiet "$project" clone
cargo package --quiet --locked --no-verify --manifest-path clone/Cargo.toml --target-dir packed
tar xf packed/package/segue-*.crate
cargo install --quiet --locked --path segue-*/ --root from-package

cp clone/samples/album/1-*.ogg song.ogg
rm -rf clone segue-*/ target
for root in from-git from-package; do
    mkdir -m 700 "$root/run"
    segue=(env XDG_RUNTIME_DIR="$work/$root/run" XDG_STATE_HOME="$work/$root/state" SEGUE_DEVICE=null "$root/bin/segue")
    "${segue[@]}" song.ogg --duration 1s --quiet
    "${segue[@]}" fx ding --wait
    "${segue[@]}" quit
    printf 'add song.ogg\nat 1s fx success\n' | "${segue[@]}" run - -o "$root.wav"
    echo "$root plays"
done
cmp from-git.wav from-package.wav
(($(stat -c %s from-git.wav) > 2000000))
