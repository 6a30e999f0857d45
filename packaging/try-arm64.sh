#!/usr/bin/env bash
# Renders every native format with this machine's binary and, under qemu-user, with the one for arm64.
# It prints the largest difference of any sample, and fails if that could be heard.
# Usage: try-arm64.sh BINARY ARM_BINARY
set -euo pipefail
own=$(realpath "$1")
arm=$(realpath "$2")
samples=$(cd "$(dirname "$0")/../samples" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -m 700 run
export HOME=$work XDG_RUNTIME_DIR=$work/run SEGUE_DEVICE=null
unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME

# The two processors round some sums differently. This is a quarter of a step at 16 bits.
tolerance_db=-102
failures=0

# With no PATH, neither binary can hand a format to ffmpeg.
emulator=$(command -v qemu-aarch64)
on_own() { PATH='' "$own" "$@"; }
on_arm() { PATH='' "$emulator" "$arm" "$@"; }

compare() {
    rm -f own.wav arm.wav
    on_own "$@" -o own.wav --sample-format f32
    on_arm "$@" -o arm.wav --sample-format f32
    local verdict=identical
    if (($(stat -c %s own.wav) != $(stat -c %s arm.wav))); then
        verdict="FAILED: another length"
    elif ! cmp -s own.wav arm.wav; then
        local peak
        peak=$(ffmpeg -nostdin -i own.wav -i arm.wav -f null - \
            -filter_complex 'amerge,aeval=val(0)-val(2)|val(1)-val(3):c=stereo,astats' 2>&1 |
            sed -n 's/.*Peak level dB: //p' | tail -1)
        verdict="within ${peak%.*} dB"
        ((${peak%.*} <= tolerance_db)) || verdict="FAILED: $verdict"
    fi
    [[ $verdict != FAILED* ]] || failures=$((failures + 1))
    printf '%-50s %s\n' "${*//$samples/samples}" "$verdict"
}

encode() {
    ffmpeg -nostdin -v error -i source.wav "${@:2}" "$1"
    compare "$1"
}

on_own "$samples/album" --duration 8s -o source.wav --sample-format f32

encode vorbis.ogg -c:a libvorbis
compare vorbis.ogg --vorbis lewton
encode vorbis.mka -c:a libvorbis
encode opus.opus
encode speech.opus -b:a 12k -ac 1 -application voip
encode opus.webm -c:a libopus
encode 16.flac -sample_fmt s16
encode 24.flac -sample_fmt s32
encode flac.oga -c:a flac
encode mp3.mp3
encode mp2.mp2
encode aac.m4a
encode aac.aac
encode aac.ts -c:a aac
encode hls.m3u8 -c:a aac -hls_time 2 -hls_playlist_type vod
encode alac.m4a -c:a alac
encode 16.wav
encode 24.wav -c:a pcm_s24le
encode float.wav -c:a pcm_f32le
encode adpcm.wav -c:a adpcm_ima_wav
encode rf64.wav -rf64 always
encode 16.aiff
ffmpeg -nostdin -v error -i source.wav -f s16be pcm.raw
compare pcm.raw --raw s16be:44100:2

compare 16.flac --rate 48000
compare 16.flac --speed 1.5
compare 16.flac --eq 1kHz:+3dB
compare run "$samples/tour.segue"

on_arm 16.flac --duration 1s --quiet
echo "It also plays in real time, on the null device."
((failures == 0))
