# Offers sounds, players, devices and playlists. It fails where the line takes none of them.
_segue_names() {
    local names
    names=$(command segue completions bash --line="${COMP_LINE:0:COMP_POINT}" --word="$2" 2>/dev/null) || return
    COMPREPLY=()
    if [[ $names ]]; then
        mapfile -t COMPREPLY <<<"$names"
    fi
    compopt +o default +o bashdefault 2>/dev/null
    if [[ ${COMPREPLY[0]-} == */ ]]; then
        compopt -o nospace 2>/dev/null
    fi
    return 0
}
