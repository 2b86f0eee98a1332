# Completes mergebot's command line in bash. The commands and options come from its --help.
# shellcheck shell=bash

# Offers those of the lines on stdin that start with the current word. They are never expanded: a branch's name may
# hold shell syntax.
_mergebot_offer() {
    local line
    while IFS= read -r line; do
        if [[ -n $line && $line == "$current"* ]]; then
            printf -v line %q "$line"
            COMPREPLY+=("$line")
        fi
    done
}

_mergebot_branches() {
    git -C "${directory/#\~/$HOME}" for-each-ref --format='%(refname)' refs/heads refs/remotes 2>/dev/null |
        sed -E 's,^refs/(heads|remotes/[^/]+)/,,; /^HEAD$/d' | sort -u
}

# Prints what the option $1 takes, such as FILE, or nothing.
_mergebot_value_of() {
    awk -v option="$1" '/^  (-.,|   ) --/ {
        long = $1 ~ /,$/ ? 2 : 1
        if (($1 == option "," || $long == option) && $(long + 1) ~ /^[A-Z]([A-Z]|$)/) print $(long + 1)
    }' <<<"$help"
}

_mergebot() {
    local program=${1/#\~/$HOME} current=$2 directory=. option='' help word i
    local -a name=()
    help=$("$program" --help 2>/dev/null) || return
    COMPREPLY=()

    # bash splits words at =, : and @, so --to=main is three, and so is a URL.
    for ((i = 1; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == = ]]; then
            continue
        elif [[ $word == [:@] ]]; then
            ((i++))
        elif [[ $option ]]; then
            [[ $option == -C || $option == --directory ]] && directory=$word
            option=
        elif [[ $word == -* ]]; then
            [[ $(_mergebot_value_of "$word") ]] && option=$word
        elif [[ $help == *$'\nCommands '* && $word != help ]]; then
            name+=("$word")
            help=$("$program" "${name[@]}" --help 2>/dev/null) || return
        fi
    done

    if [[ $option ]]; then
        case $option:$(_mergebot_value_of "$option") in
        *:DIR) compopt -o dirnames 2>/dev/null ;;
        *:*FILE* | *:LOG) compopt -o default 2>/dev/null ;;
        --branch:* | *:BRANCH | *:TARGET) _mergebot_offer < <(_mergebot_branches) ;;
        esac
    elif [[ $current == -* ]]; then
        _mergebot_offer < <(sed -n -E 's/^  (-.,|   ) (--[^ ]+).*/\2/p' <<<"$help")
    elif [[ $help == *$'\nCommands '* ]]; then
        _mergebot_offer < <(sed -n '/^Commands /,/^$/p' <<<"$help" |
            awk -v field=$((${#name[@]} + 1)) '/^ / && !seen[$field]++ { print $field }')
    else
        case ${help%%$'\n'*} in
        *BRANCH*) _mergebot_offer < <(_mergebot_branches) ;;
        *FILE* | *LOG*) compopt -o default 2>/dev/null ;;
        esac
    fi
    return 0
}

complete -F _mergebot mergebot
