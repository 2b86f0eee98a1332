#!/bin/sh
# Runs the server's end-to-end tests on a build with ThreadSanitizer, and fails on any report: also on one from a server
# that its test has killed.
#   run.sh BUILD_DIR [PYTEST_ARGUMENT...]
set -eu

build=$(realpath "$1")
shift
[ $# -gt 0 ] || for name in serve door queue status_page app reconcile gate replicas; do
    set -- "$@" "tests/e2e/test_$name.py"
done

rm -f "$build"/race.*
status=0
MERGEBOT=$build/mergebot TSAN_OPTIONS="log_path=$build/race" \
    "${PYTHON:-/usr/bin/python3}" -m pytest -q -rfEs "$@" || status=$?
for report in "$build"/race.*; do
    [ ! -e "$report" ] || { cat "$report" && status=1; }
done
exit $status
