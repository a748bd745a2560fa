# shellcheck shell=bash
# The Debian packages that each job needs, and how `run` gets them.

# shellcheck disable=SC2034 # Each is read by its name.
{
    base=(gcc libc6-dev meson ninja-build pkg-config locales libuv1-dev libenet-dev libcjson-dev check
        libxxhash-dev zlib1g-dev libsodium-dev libcurl4-openssl-dev libexpat1-dev libhiredis-dev libssl-dev
        libwslay-dev libsqlite3-dev)
    clients=(libsdl2-dev libspng-dev clang lld llvm wasi-libc libclang-rt-dev-wasm32 wabt dpkg-dev)
    node=()
    linters=(clang-format clang-tidy shellcheck lua-check libbox2d-dev liblua5.4-dev)
    tests=(g++ chromium xvfb xdotool prometheus neovim python3 openssl util-linux redis-server jq curl
        libc++-dev-wasm32 wabt liblua5.4-dev libbox2d-dev nginx-light strace libfaketime iproute2
        libbulletml-dev rrootage-data noiz2sa-data parsec47-data tumiki-fighters-data)
    deep=(libclang-rt-dev qemu-user gcc-{aarch64,i686,s390x}-linux-gnu libc6-dev-{arm64,i386,s390x}-cross
        xz-utils firefox-esr rustc libstd-rust-dev-wasm32)
    windows=(gcc-mingw-w64-x86-64-win32 dpkg-dev make llvm zip)
    platforms=(clang-tidy wine wine64 unzip cmake love bsdutils)
    bench=(luajit valgrind util-linux git g++ dpkg-dev wabt libc++-dev-wasm32)
    fleet=(redis-server jq curl)
    coverage=(gcovr)
    image=(chromium)
    debian=(debootstrap debian-archive-keyring util-linux)
}
# These releases have llhttp only as source, in a package for Node.js.
if grep -qsxE 'VERSION_CODENAME=(bookworm|jammy|noble)' /etc/os-release; then
    base+=(node-llhttp)
else
    base+=(libllhttp-dev)
fi
command -v node >/dev/null && command -v npm >/dev/null || node+=(nodejs npm)
docker info >/dev/null 2>&1 || image+=(debootstrap buildah procps)

install_packages() {
    local sudo=()
    if ((EUID != 0)); then sudo=(sudo); fi
    say "Installing${sudo[*]:+ through sudo}: $*"
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# Usage: need GROUP...
need() {
    local group members package wanted=() missing=()
    for group; do
        members="${group}[@]"
        wanted+=("${!members}")
    done
    if command -v apt-get >/dev/null; then
        for package in "${wanted[@]}"; do
            [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
                missing+=("$package")
        done
        ((${#missing[@]} == 0)) || install_packages "${missing[@]}"
    else
        say "This is not Debian or Ubuntu. If the build fails, install your system's form of: ${wanted[*]}"
    fi
    if [[ " $* " == *" node "* && ! node_modules/.package-lock.json -nt package-lock.json ]]; then
        say "Installing the npm packages"
        npm ci --no-audit --no-fund --loglevel=error
    fi
}

# Debian has no .NET, no Zig to link for macOS, no meson that knows Zig, and no Valkey. Unless they are
# on the PATH, they come from conda-forge into the build folder. Without them, their tests fail.
tools=$BUILD_DIR/tools
PATH=$PATH:$tools/bin:$tools/lib/dotnet
need_from_conda() {
    if hash dotnet zig valkey-server 2>/dev/null; then return; fi
    if ! command -v micromamba >/dev/null; then
        say "Install .NET 8, Zig, a recent meson and Valkey, or micromamba, for the tests of C#, macOS and Valkey"
        return
    fi
    say "Installing from conda-forge: .NET, Zig, meson, Valkey"
    micromamba create --quiet --yes --prefix "$tools" --override-channels --channel conda-forge \
        dotnet-sdk=8 zig=0.15 meson valkey-server=9
}
