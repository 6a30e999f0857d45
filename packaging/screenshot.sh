#!/usr/bin/env bash
# Takes a picture of `segue ui` playing the samples, in a real xterm: `make screenshot`.
# Usage: screenshot.sh SEGUE PICTURE [COLUMNSxROWS [dark|light]]
set -euo pipefail
[[ -n ${ON_OWN_DISPLAY-} ]] || ON_OWN_DISPLAY=1 exec xvfb-run -a -s "-screen 0 2000x1200x24 -nocursor" "$0" "$@"
segue=$(realpath "$1")
picture=$2
size=${3-104x26}

home=$(mktemp -d)
trap '"$segue" quit || true; rm -r "$home"' EXIT
unset "${!XDG_@}" TMUX NO_COLOR DBUS_SESSION_BUS_ADDRESS SEGUE_NAME
export HOME=$home XDG_RUNTIME_DIR=$home SEGUE_DEVICE=null LC_ALL=C.UTF-8

if [[ ${4-dark} == dark ]]; then
    colours=(1c1d2b d8dae8 1c1d2b f0718b 9ad08a f0c070 7fa6f5 c59af0 6fd0d8 d8dae8 6a6e8a)
else
    colours=(fafaf7 2c2e3a 2c2e3a c0304a 3d7d35 a06a00 2a5fc0 8540b8 11808c fafaf7 8a8d9c)
fi
look=(-bg "#${colours[0]}" -fg "#${colours[1]}" -fa "DejaVu Sans Mono" -fs 11 -b 14 -bw 0)
for number in {0..8}; do
    look+=(-xrm "*color$number: #${colours[number + 2]}")
done

mkdir "$home/Music"
cp -r samples/album "$home/Music/Three Joins"
"$segue" library scan
"$segue" add "$home/Music" samples/sounds --repeat all --volume 80
"$segue" jump 2
# shellcheck disable=SC2016 # The shell inside the terminal expands these.
xterm -ti vt340 -xrm "*numColorRegisters: 256" -xrm "*faintIsRelative: true" -geometry "$size+0+0" "${look[@]}" \
    -e bash -c 'echo "$WINDOWID" >~/window; exec "$0" ui' "$segue" &
"$segue" wait 3s
ffmpeg -v error -y -f x11grab -draw_mouse 0 -window_id "$(<"$home/window")" -i "$DISPLAY" -frames:v 1 "$picture"
kill $!
wait $! || true
