# shellcheck shell=bash
# What the two scripts of `volley build` share: messages, and compilers that run side by side.

# The folder that holds Volley's sources, and takes all that is made.
tree=$1

fail() {
    echo "volley build: $1" >&2
    exit 1
}

# Usage: require PROGRAM PACKAGE
require() {
    command -v "$1" >/dev/null || fail "there is no $1; install $2"
}

# Starts a command, once a processor is free for it.
start() {
    while (($(jobs -rp | wc -l) >= $(nproc))); do wait -n || true; done
    "$@" || touch "$tree/failed" &
}

# Waits for every command, and exits if one has failed.
finish() {
    wait
    [[ ! -e $tree/failed ]] || exit 1
}
