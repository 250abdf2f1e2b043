# Completion for fish. Where daybook has nothing to offer, file names are completed.
function __daybook_complete
    set -l words (commandline -opc)
    set -l partial (commandline -ct)
    set -l offered ($words[1] complete -- $words[2..] "$partial" 2>/dev/null)
    if set -q offered[1]
        printf '%s\n' $offered
    else
        __fish_complete_path "$partial"
    end
end
complete -c daybook -f -a '(__daybook_complete)'
