#!/usr/bin/env bash
# Takes a picture of `segue ui` in a real xterm: `make screenshot`.
# Usage: screenshot.sh SEGUE PICTURE [COLUMNSxROWS [dark|light]]
set -euo pipefail
[[ -n ${ON_OWN_DISPLAY-} ]] || ON_OWN_DISPLAY=1 exec xvfb-run -a -s "-screen 0 2000x1200x24 -nocursor" "$0" "$@"
segue=$(realpath "$1")
picture=$2
size=${3-140x30}

home=$(mktemp -d)
trap '"$segue" quit || true; rm -r "$home"' EXIT
unset "${!XDG_@}" TMUX NO_COLOR DBUS_SESSION_BUS_ADDRESS SEGUE_NAME
export HOME=$home XDG_RUNTIME_DIR=$home SEGUE_DEVICE=null LC_ALL=C.UTF-8

if [[ ${4-dark} == dark ]]; then
    colours=(1c1d2b d8dae8 1c1d2b f0718b 9ad08a f0c070 7fa6f5 c59af0 6fd0d8 d8dae8 6a6e8a)
else
    colours=(fafaf7 2c2e3a 2c2e3a c0304a 3d7d35 a06a00 2a5fc0 8540b8 11808c fafaf7 8a8d9c)
fi
look=(-bg "#${colours[0]}" -fg "#${colours[1]}" -fa "DejaVu Sans Mono" -fs 12 -b 14 -bw 0)
for number in {0..8}; do
    look+=(-xrm "*color$number: #${colours[number + 2]}")
done

# Usage: album COMPOSER WORK YEAR, with a length, a rating and a title on each line of the input.
# The tracks are silence under the names of works in the public domain, and have the samples' cover.
album() {
    local folder=$home/Music/$2 number=0 length stars title
    mkdir -p "$folder"
    cp samples/album/cover.png "$folder"
    while read -r length stars title; do
        number=$((number + 1))
        ffmpeg -nostdin -v error -f lavfi -i anullsrc=r=44100:n=44100 -t "$length" -compression_level 0 \
            -metadata title="$title" -metadata artist="$1" -metadata album="$2" -metadata date="$3" \
            -metadata track=$number -metadata genre=Classical "$folder/$number.flac"
        [[ $stars == - ]] || "$segue" rating "$stars" "$folder/$number.flac"
    done
    albums+=("$folder")
}

albums=()
album "Erik Satie" "Trois Gymnopédies" 1888 <<END
3:24 5 Lent et douloureux
2:51 - Lent et triste
2:37 4 Lent et grave
END
album "Claude Debussy" "Suite bergamasque" 1905 <<END
4:12 4 Prélude
4:26 - Menuet
5:08 5 Clair de lune
3:47 4 Passepied
END
album "Frédéric Chopin" "Nocturnes, Op. 9" 1832 <<END
5:41 4 Nocturne in B-flat minor
4:29 5 Nocturne in E-flat major
6:52 - Nocturne in B major
END
album "Antonín Dvořák" "Serenade for Strings" 1875 <<END
4:33 - Moderato
6:48 5 Tempo di valse
5:36 3 Scherzo: Vivace
5:19 4 Larghetto
6:04 - Finale: Allegro vivace
END
album "Edvard Grieg" "Peer Gynt Suite No. 1" 1888 <<END
4:02 4 Morning Mood
4:41 - The Death of Åse
3:28 3 Anitra's Dance
2:34 - In the Hall of the Mountain King
END
album "Bedřich Smetana" "Má vlast" 1879 <<END
15:07 - Vyšehrad
12:16 5 Vltava
END

"$segue" library scan
"$segue" add "${albums[@]}" --repeat all --volume 80
"$segue" jump 6
"$segue" seek 1:52
# shellcheck disable=SC2016 # The shell inside the terminal expands these.
xterm -ti vt340 -xrm "*numColorRegisters: 256" -xrm "*faintIsRelative: true" -geometry "$size+0+0" "${look[@]}" \
    -e bash -c 'echo "$WINDOWID" >~/window; exec "$0" ui' "$segue" &
"$segue" wait 4s
ffmpeg -v error -y -f x11grab -draw_mouse 0 -window_id "$(<"$home/window")" -i "$DISPLAY" -frames:v 1 "$picture"
kill $!
wait $! || true
