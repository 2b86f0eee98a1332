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
echo 25.10.0 >VERSION && git add VERSION
commit "Start 25.10" requirements.txt 'greetlib==25.10.*\nnumpy>=1.24\n'
commit "Add the greeting" greet.sh 'echo "Helo, world"\n'
git switch -q -c branch-25.12
echo 25.12.0 >VERSION && git add VERSION
commit "Start 25.12" requirements.txt 'greetlib==25.12.*\nnumpy>=1.24\n'
commit "Add a farewell" farewell.sh 'echo "Goodbye"\n'
git switch -q -c branch-26.02
echo 26.02.0 >VERSION && git add VERSION
commit "Start 26.02" requirements.txt 'greetlib==26.2.*\nnumpy>=1.24\n'
commit "Add thanks" thanks.sh 'echo "Thank you"\n'
git switch -q branch-25.10
commit "Fix a typo in the greeting" greet.sh 'echo "Hello, world"\n'

echo "A fix has just landed on branch-25.10, the oldest of three version branches."
show mergebot forward branch-25.10
show git log --graph --oneline --decorate --all
show git show branch-26.02:greet.sh

commit "Cap numpy" requirements.txt 'greetlib==25.10.*\nnumpy>=1.24,<3\n'
printf '\n%s\n' "The next fix is beside a line with the project's version, so git would stop at a conflict."
show mergebot forward branch-25.10 --quiet
show git log -1 --format=%B branch-26.02
show git show branch-26.02:requirements.txt
