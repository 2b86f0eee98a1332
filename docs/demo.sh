#!/bin/sh
# Makes a small repository with three version branches, forwards a fix through them and shows the graph.
#   demo.sh PATH_TO_MERGEBOT
set -eu

mergebot=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_PAGER=cat
export GIT_AUTHOR_NAME=Demo GIT_AUTHOR_EMAIL=demo@example.com
export GIT_COMMITTER_NAME=Demo GIT_COMMITTER_EMAIL=demo@example.com

commit() { # MESSAGE FILE CONTENT
    printf '%b' "$3" >"$2"
    git add "$2"
    git commit -q -m "$1"
}

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

mergebot() {
    "$mergebot" "$@"
}

git init -q -b branch-25.10
commit "Add the greeting" greet.sh 'echo "Helo, world"\n'
git switch -q -c branch-25.12
commit "Add a farewell" farewell.sh 'echo "Goodbye"\n'
git switch -q -c branch-26.02
commit "Add thanks" thanks.sh 'echo "Thank you"\n'
git switch -q branch-25.10
commit "Fix a typo in the greeting" greet.sh 'echo "Hello, world"\n'

echo "A fix has just landed on branch-25.10, the oldest of three version branches."
show mergebot forward branch-25.10
show git log --graph --oneline --decorate --all
show git show branch-26.02:greet.sh
