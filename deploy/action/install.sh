#!/usr/bin/env bash
# Gets the Action a mergebot: the one on PATH, or else a build of the checkout that this file is in.
#   install.sh find     sets the step's output `program` and, unless that is on PATH, the `key` of its cache
#   install.sh build    installs the libraries, and builds the program unless the cache has supplied it
set -euo pipefail

program=$RUNNER_TEMP/mergebot/mergebot

# Many commits share a version, and a build runs only with the libraries of the system that made it.
cache_key() {
    local version digest
    version=$(sed -n 's/^VERSION := //p' Makefile)
    digest=$(find /etc/os-release Makefile bot rules webhooks -xtype f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum |
        sha256sum)
    echo "mergebot-$version-$(uname -m)-${digest:0:20}"
}

if [ "$(uname -s)" != Linux ]; then
    echo "::error::mergebot runs on Linux only; give this job 'runs-on: ubuntu-latest'"
    exit 1
fi
cd "$(dirname "$0")/../.."

case ${1:-} in
find)
    if present=$(command -v mergebot); then
        echo "program=$present"
    else
        key=$(cache_key)
        printf 'program=%s\nkey=%s\n' "$program" "$key"
    fi >>"$GITHUB_OUTPUT"
    ;;
build)
    deploy/packages.sh install build
    if ! "$program" --version 2>/dev/null; then
        make -j"$(nproc)" BUILD=build build/mergebot
        install -D -s build/mergebot "$program"
    fi
    ;;
*) echo "usage: install.sh find|build" >&2 && exit 2 ;;
esac
