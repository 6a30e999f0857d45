# Finds sounds, players, devices and playlists. It fails where the line takes none of them.
function __fish_segue_takes_names
    set -g __fish_segue_names (command segue completions fish --line=(commandline -cp | string collect) 2>/dev/null)
end

complete -c segue -n __fish_segue_takes_names -f -a '$__fish_segue_names'
complete -c segue -n __fish_segue_takes_names -l name -l device -l playlist -x -a '$__fish_segue_names'
