#!/bin/sh
# Runs the libFuzzer targets one after another, and fails if any has a finding.
#   run.sh BUILD SECONDS TARGET...
set -eu

build=$1 seconds=$2
shift 2
# Without G_SLICE, GLib pools its small structs and hides them from ASan. A misuse of GLib is only a warning by default.
export G_SLICE=always-malloc G_DEBUG=fatal-warnings UBSAN_OPTIONS=print_stacktrace=1
status=0

for target in "$@"; do
    seeds=tests/fuzz/seeds/$target
    dictionary=tests/fuzz/dictionaries/$target.txt
    log=$build/$target.log
    [ "$target" != logs ] || seeds=tests/logs
    mkdir -p "$build/corpus/$target" "$build/findings"
    if "$build/tests/fuzz/$target" -max_total_time="$seconds" -max_len=4096 -len_control=0 -timeout=10 \
        -dict="$dictionary" -artifact_prefix="$build/findings/$target-" \
        "$build/corpus/$target" "$seeds" >"$log" 2>&1; then
        echo "$target: $(tail -n 1 "$log")"
    else
        grep -v '^#[0-9]' "$log" >&2
        echo "$target: failed; the whole log is $log" >&2
        status=1
    fi
done
exit $status
