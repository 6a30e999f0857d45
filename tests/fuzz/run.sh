#!/usr/bin/env bash
# Runs each target for SECONDS, under a cap on memory and on the time for one input.
set -euo pipefail
seconds=${1:?usage: run.sh SECONDS}
cd "$(dirname "$0")"

# The targets get the versions of the crates that users get.
cp ../../Cargo.lock .
# The sanitizers need a nightly compiler, and no parser has unsafe code.
cargo fuzz build --fuzz-dir . --sanitizer none --codegen-units 16
binaries=${CARGO_TARGET_DIR:-target}/$(rustc --print host-tuple)/release

mkdir -p corpus/{audio,playlists,protocols} artifacts
cp seeds/playlists/* corpus/playlists
cp seeds/protocols/* corpus/protocols
while read -r name options; do
    # shellcheck disable=SC2086 # The options are several words.
    ffmpeg -nostdin -v error -y -f lavfi -i anoisesrc=d=0.1:r=48000:seed=1 -metadata title=Tï -metadata genre=17 \
        $options "corpus/audio/seed.$name"
done <<'KINDS'
wav -ar 8000
alaw.wav -ar 8000 -c:a pcm_alaw
mp3.wav -c:a libmp3lame
aiff -ar 8000 -write_id3v2 1
flac -ar 8000 -frame_size 192
ogg
opus
mp3 -write_id3v1 1
v3.mp3 -id3v2_version 3
aac -write_apetag 1
m4a
keys.m4a -movflags use_metadata_tags
dash.m4a -frag_duration 30000
webm -cluster_time_limit 30
mka -ar 8000 -c:a flac
ts -c:a aac
KINDS

for target in ${FUZZ_TARGETS:-audio playlists protocols}; do
    # With no PATH, nothing goes to ffmpeg.
    env PATH= "$binaries/$target" "corpus/$target" -artifact_prefix="artifacts/$target-" -verbosity=0 \
        -print_final_stats=1 -max_total_time="$seconds" -max_len=16384 -timeout=10 -rss_limit_mb=1024
done
