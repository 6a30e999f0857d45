#!/usr/bin/env bash
# Builds the Debian package from the release binary, and holds it against lintian.
# Usage: [EMULATOR=PROGRAM] deb.sh BINARY ARCHITECTURE FOLDER
set -euo pipefail
umask 022
binary=$1
architecture=$2
folder=$3
version=$(${EMULATOR:+"$EMULATOR"} "$binary" --version | cut -d' ' -f2)
package=$(realpath -m "$folder")/segue_${version}_$architecture.deb
maintainer=${DEB_MAINTAINER:-$(git log -1 --format='%an <%ae>')}
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(date -r "$binary" +%s)}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/segue
docs=$root/usr/share/doc/segue

make --silent install-files SEGUE="$binary" EMULATOR="${EMULATOR:-}" DESTDIR="$root" PREFIX=/usr
gzip -9n "$root/usr/share/man/man1/segue.1"
# Debian's zsh and systemd have their own places for what a package brings.
mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
mkdir -p "$root/usr/lib" "$docs" "$root/DEBIAN"
mv "$root/usr/share/systemd" "$root/usr/lib"
cp -r --no-preserve=mode README.md docs samples "$docs"
rm "$docs/samples/generate.rs"

{
    echo "segue is under the MIT licence below or, as you choose, the Apache License 2.0"
    echo "in /usr/share/common-licenses/Apache-2.0."
    echo
    cat LICENSE-MIT
    echo
    echo "The binary holds these crates, each under its own licence. Their texts and"
    echo "sources are at https://crates.io."
    echo
    "${CARGO:-cargo}" tree --locked --edges normal,no-proc-macro --prefix none --format '{p}: {l}' |
        sed '1d; s/ (\*)$//' | sort -u
} >"$docs/copyright"

gzip -9n >"$docs/changelog.gz" <<END
segue ($version) stable; urgency=medium

  * See docs/upgrading.md for what this version brings.

 -- $maintainer  $(date -Rud "@$SOURCE_DATE_EPOCH")
END

# dpkg-shlibdeps wants to stand in a source package.
echo "Source: segue" >"$work/debian/control"
depends=$(cd "$work" && DEB_HOST_ARCH=$architecture dpkg-shlibdeps -O "$root/usr/bin/segue")

(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
cat >"$root/DEBIAN/control" <<END
Package: segue
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}
Recommends: ca-certificates
Suggests: ffmpeg, yt-dlp
Section: sound
Priority: optional
Description: gapless music player, cue-script runner and sound-effect trigger
 segue plays files, folders, playlists and radio in a terminal or in the
 background, where MPD's clients can drive it. It fires sound effects over the
 music, and runs scripts with the same samples live and rendered.
 .
 With ffmpeg it also plays WavPack, APE, WMA and the like, and writes lossy
 formats.
END

mkdir -p "$folder"
dpkg-deb --root-owner-group --build "$root" "$package"
lintian --fail-on error "$package"
