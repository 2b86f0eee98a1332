#compdef mergebot
# Completes mergebot's command line in zsh. The commands and options come from its --help.

_mergebot_branches() {
    local directory=${(Q)${opt_args[-C]:-${opt_args[--directory]:-.}}} expl
    local -a refs=(${(f)"$(git -C ${directory/#\~/$HOME} for-each-ref --format='%(refname)' \
        refs/heads refs/remotes 2>/dev/null)"})
    refs=(${(u)${refs#refs/(heads|remotes/[^/]##)/}:#HEAD})
    _wanted branches expl branch compadd -a refs
}

# Offers the next word of each command in $help that starts with the words in $name.
_mergebot_commands() {
    local line
    local -a choices parts match mbegin mend
    for line in ${(f)${${help#*$'\nCommands '*$'\n'}%%$'\n\n'*}}; do
        [[ $line == (#b)'  '([a-z\ -]##)' '([A-Z]*) ]] || continue
        parts=(${=match[1]})
        if (($#parts > $#name + 1)); then
            choices+=("$parts[1]:Commands of its own")
        else
            choices+=("$parts[-1]:$match[2]")
        fi
    done
    choices=(${(u)choices})
    _describe command choices
}

_mergebot() {
    local program=${${(Q)words[1]}/#\~/$HOME} help word line action value i
    local -a name specs match mbegin mend
    help=$($program --help 2>/dev/null) || return

    for ((i = 2; i < CURRENT; i++)); do
        word=${(Q)words[i]}
        if [[ $word == -* ]]; then
            [[ $help == *" $word"(', --'[a-z-]##|)' '[A-Z][A-Z\ ]* ]] && ((i++))
        elif [[ $help == *$'\nCommands '* && $word != help ]]; then
            name+=($word)
            help=$($program $name --help 2>/dev/null) || return
        fi
    done

    for line in ${(f)help}; do
        [[ $line == (#b)'  '(-?,|'   ')' '(--[a-z0-9-]##)(' '[A-Z][A-Z][^\ ]#|' '[A-Z]|)' '##([^\ ]*) ]] || continue
        local short=${${match[1]%,}// } long=$match[2] takes=${match[3]# } meaning=${match[4]//(#m)[\[\]\\]/\\$MATCH}
        case $long:$takes in
        *:DIR) action='_files -/' ;;
        *:*FILE* | *:LOG) action=_files ;;
        --branch:* | *:BRANCH | *:TARGET) action=_mergebot_branches ;;
        *) action=' ' ;;
        esac
        value=${takes:+:${takes//:/\\:}:$action}
        specs+=("*$long${takes:+=}[$meaning]$value" ${short:+"*${short}[$meaning]$value"})
    done

    if [[ $help == *$'\nCommands '* ]]; then
        action=_mergebot_commands
    else
        case ${help%%$'\n'*} in
        *BRANCH*) action=_mergebot_branches ;;
        *FILE* | *LOG*) action=_files ;;
        *) action=' ' ;;
        esac
    fi
    _arguments $specs "*:argument:{$action}"
}

_mergebot "$@"
