#!/bin/sh
# Checks that includes point one way (bot to webhooks to rules), and that each library stays in its module.
set -u
status=0

forbid() { # PATTERN WHY GREP_ARGUMENT...
    pattern=$1 why=$2
    shift 2
    if grep -rnsE --include='*.[ch]' "^#include [<\"]($pattern)" "$@" | grep .; then
        echo "layers: $why" >&2
        status=1
    fi
}

forbid 'bot/|webhooks/' "rules/ knows nothing of bot/ and webhooks/" rules
forbid 'unistd|fcntl|time\.h|sys/|gio/|glib/gstdio|curl/|sqlite' "rules/ is pure: no I/O and no clock" rules
forbid 'bot/' "webhooks/ knows nothing of bot/" webhooks
forbid 'bot/(jobs|server|cli)/' "what jobs are built on knows nothing of them" bot/forge bot/git bot/registry bot/store bot/sys
forbid 'git2|bot/git/private' "only bot/git may see libgit2" --exclude-dir=git bot rules webhooks
exit $status
