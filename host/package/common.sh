# shellcheck shell=bash disable=SC2034,SC2154 # The scripts beside this one set `work` and `tree`.
# What the packages' scripts share. Each takes the build folder as its one argument.
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$(realpath -m "$1")
sources=$build/sources
dist=$build/dist
version=$(sed -n "s/^  version: '\(.*\)',$/\1/p" "$root/meson.build")
mkdir -p "$dist"

# The caller's compiler settings are meant for the caller's machine.
unset CC CFLAGS CPPFLAGS LDFLAGS PKG_CONFIG_PATH

quietly() {
    local output
    output=$("$@" 2>&1) || { printf '%s\n' "$output" >&2 && return 1; }
}

# Builds other people's libraries in $work/libraries. Usage: build_libraries SYSTEM CC AR LIBRARY...
build_libraries() {
    "$root/host/package/fetch-sources" "$sources" love libsodium cjson zlib expat libsdl2 libspng
    quietly make -s -C "$sources" -j "$(nproc)" -f "$root/host/package/libraries.mk" \
        SYSTEM="$1" CC="$2" AR="$3" PREFIX="../$(basename "$work")/libraries" "${@:4}"
}

# Builds Volley in $work/build, and installs it as $tree. Usage: install_volley MESON-OPTION...
install_volley() {
    if [[ ! -f $work/build/build.ninja ]]; then
        quietly meson setup "$work/build" "$root" --prefix / --libdir lib --bindir bin --strip "$@"
    fi
    rm -rf "$tree"
    quietly ninja --quiet -C "$work/build"
    quietly meson install -C "$work/build" --no-rebuild --destdir "$tree"
    # shellcheck disable=SC2016 # The variable is pkg-config's.
    sed -i 's|^prefix=.*|prefix=${pcfiledir}/../..|' "$tree"/lib/pkgconfig/*.pc
    cp -r "$root/README.md" "$root/CHANGELOG.md" "$root/docs" "$root/examples" "$tree"
}
