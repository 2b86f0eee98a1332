#!/bin/sh
# Builds the Debian package from a copy of the work tree, and leaves it in BUILD.
#   build.sh VERSION BUILD JOBS
set -eu

version=$1
build=$2
jobs=$3
stage=$build/deb/mergebot
umask 022

rm -rf "$build/deb"
mkdir -p "$stage"
cp -R Makefile README.md bot deploy docs rules webhooks "$stage"
cp -R deploy/debian "$stage/debian"

# The last commit's time, so that the files in the package do not carry the time of the build.
changed=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
cat >"$stage/debian/changelog" <<EOF
mergebot ($version) unstable; urgency=medium

  * Version $version. The project's git history lists the changes.

 -- $(sed -n 's/^Maintainer: //p' deploy/debian/control)  $(date -u -R -d "@$changed")
EOF

# The caller's PREFIX or BUILD must not reach the package's own make.
(cd "$stage" && env -u MAKEFLAGS -u MAKELEVEL -u BUILD JOBS="$jobs" \
    dpkg-buildpackage --build=binary --no-sign --no-check-builddeps)
mv "$build"/deb/*.deb "$build"
echo "Built $build/mergebot_${version}_$(dpkg --print-architecture).deb"
