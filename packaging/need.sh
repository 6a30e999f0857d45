#!/usr/bin/env bash
# Installs those of the named Debian packages that are missing.
set -euo pipefail

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so install the like of these yourself: $*" >&2
    exit 0
fi

missing=()
for package in "$@"; do
    # A bare name would also match the package of another architecture.
    known=$(dpkg-query -W -f '${Architecture} ${db:Status-Status}\n' "$package" 2>/dev/null || true)
    if [[ $package == *:* ]]; then
        wanted=${package#*:}
    else
        wanted=$(dpkg --print-architecture)
    fi
    grep -qxE "($wanted|all) installed" <<<"$known" || missing+=("$package")
done
((${#missing[@]})) || exit 0

echo "Installing ${missing[*]}"
as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
for package in "${missing[@]}"; do
    if [[ $package == *:* ]]; then
        "${as_root[@]}" dpkg --add-architecture "${package#*:}"
    fi
done
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
