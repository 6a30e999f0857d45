# Offers sounds, players, devices and playlists. It fails where the line takes none of them.
_segue_names() {
    local answer line="${(j: :)words[1,CURRENT-1]} $QIPREFIX$PREFIX"
    answer=$(command segue completions zsh --line="$line" 2>/dev/null) || return
    local -a names=(${(f)answer})
    compset -P 1 '--[^=]#='
    compadd -M 'm:{[:lower:][:upper:]}={[:upper:][:lower:]}' -- ${names:#*/}
    compadd -S '' -- ${(M)names:#*/}
    return 0
}
