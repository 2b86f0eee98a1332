#!/bin/sh
# Installs or lists the system packages that mergebot needs.
#   packages.sh install|list GROUP...      groups: build, test, lint, bench, coverage, fuzz, deb
set -eu

packages_of() {
    case $1 in
    build)
        echo gcc libc6-dev make pkg-config git ca-certificates libgit2-dev libcurl4-openssl-dev libjansson-dev \
            libpcre2-dev libglib2.0-dev libyaml-dev libexpat1-dev libmicrohttpd-dev libsqlite3-dev libssl-dev \
            libzstd-dev libpq-dev
        ;;
    test)
        echo libcmocka-dev python3-pytest python3-pytest-xdist python3-jsonschema python3-yaml openssl npm \
            chromium python3-pip zstd openssh-client gnupg postgresql zsh groff-base systemd
        ;;
    lint) echo clang-format clang-tidy shellcheck flake8 mypy ;;
    bench) echo webhook wrk ;;
    coverage) echo gcovr ;;
    fuzz) echo clang libclang-rt-dev llvm ;;
    deb) echo debhelper ;;
    *) echo "packages.sh: there is no group '$1'; use build, test, lint, bench, coverage, fuzz or deb" >&2 && exit 2 ;;
    esac
}

# Some come from elsewhere as often as not, and Debian's would then clash with them.
is_present() {
    case $1 in
    npm | git) command -v "$1" >/dev/null ;;
    # Ubuntu's is a snap, which a container cannot install: the tests say so if they find no browser.
    chromium) command -v chromium >/dev/null || command -v chromium-browser >/dev/null ||
        command -v google-chrome >/dev/null || grep -qs '^ID=ubuntu' /etc/os-release ;;
    libcurl4-openssl-dev) pkg-config --exists libcurl 2>/dev/null ;;
    *) [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ] ;;
    esac
}

action=$1
shift
wanted=$(for group in "$@"; do packages_of "$group"; done | tr '\n' ' ')

if [ "$action" = list ] || ! command -v apt-get >/dev/null; then
    echo "mergebot needs these packages (Debian's names; \`make demo\` installs them on Debian and Ubuntu):" >&2
    echo "  $wanted" >&2
    exit 0
fi

set --
for package in $wanted; do
    is_present "$package" || set -- "$@" "$package"
done
[ $# -gt 0 ] || exit 0

echo "Installing the missing system packages: $*"
as_root=
if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || { echo "That needs root. As root, run: apt-get install $*" >&2 && exit 1; }
    as_root=sudo
fi
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
