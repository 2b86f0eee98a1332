#!/bin/sh
# Prints the man page: mergebot.1.in, with the commands and options that the program's --help lists.
#   generate.sh PATH_TO_MERGEBOT PREFIX
set -eu

mergebot=$1
prefix=$2
overview=$("$mergebot" --help)
version=$("$mergebot" --version)

# The lines of the help on stdin from the heading that starts with $1 to the next empty line.
section() {
    sed -n "/^$1/,/^\$/p" | sed '1d; /^$/d'
}

escape() {
    sed 's/\\/\\e/g; s/-/\\-/g; s/'\''/\\(aq/g; s/^\./\\\&./'
}

# Turns "  -C, --directory DIR   Use the clone" into a tagged paragraph.
format_options() {
    escape | sed -E 's/^ *((\\-., )?\\-\\-[^ ]+)( [A-Z][A-Z][^ ]*| [A-Z]\b[^ ]*)? +/.TP\n\\fB\1\\fI\3\\fR\n/'
}

common_options=$(printf '%s\n' "$overview" | section Options)

format_command() {
    # shellcheck disable=SC2086 # a command's name may be two words
    help=$("$mergebot" $1 --help)
    printf '%s\n' "$help" | escape | sed -n -E '1s/^Usage: mergebot (.*[^ ]) +\[OPTION.*/.SS \1/p; 3p'
    printf '%s\n' "$help" | section Options | grep -vxF "$common_options" | format_options
    # The examples, and any notes after them; the last two lines are the same for every command.
    printf '%s\n' "$help" | sed '1,/^Examples:/d' | head -n -2 | escape | awk '
        /^$/ { if (shown) print ".EE"; shown = 0; inside = 0; next }
        !inside { print ".PP"; inside = 1; if (/^ /) { print ".EX"; shown = 1 } }
        { print }'
}

while IFS= read -r line; do
    case $line in
    @COMMANDS@)
        printf '%s\n' "$overview" | section Commands | sed -E 's/^ +([a-z-]+( [a-z-]+)?) .*/\1/' |
            while read -r name; do format_command "$name"; done
        ;;
    @OPTIONS@) printf '%s\n' "$common_options" | format_options ;;
    *@VERSION@*) printf '%s\n' "${line%%@VERSION@*}$version${line#*@VERSION@}" ;;
    *@PREFIX@*) printf '%s\n' "${line%%@PREFIX@*}$prefix${line#*@PREFIX@}" ;;
    *) printf '%s\n' "$line" ;;
    esac
done <"$(dirname "$0")/mergebot.1.in"
