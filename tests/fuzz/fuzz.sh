#!/usr/bin/env bash
# Runs fuzz targets from a fixed seed. The build's `fuzz` target calls it with the table's rows,
# each "NAME SEED_GLOB...". FUZZ_SECONDS is the time for each, and FUZZ_ONLY names some of them.
set -euo pipefail
shopt -s nullglob globstar

cd "$MESON_SOURCE_ROOT"
built=$MESON_BUILD_ROOT/tests/fuzz

fuzz() {
    local name=$1 corpus=$built/corpus/$1 log=$built/$1.log count=0 seed
    shift
    rm -rf "$corpus"
    mkdir -p "$corpus"
    # shellcheck disable=SC2048 # The globs are meant to expand.
    for seed in tests/fuzz/seeds/"$name"/* $*; do
        cp "$seed" "$corpus/seed-$((++count))"
    done
    if "$built/fuzz-$name" -seed=1 -max_total_time="${FUZZ_SECONDS:-10}" -timeout=60 \
        -artifact_prefix="$built/$name-" "$corpus" >"$log" 2>&1; then
        echo "ok      fuzz $name: $count seeds; $(tail -n 1 "$log")"
    else
        tail -n 60 "$log"
        echo "FAILED  fuzz $name: see $log"
        return 1
    fi
}

# Each target uses one core, so as many run at once as there are cores.
status=0 started=() cores=$(nproc) ended=0
for row; do
    read -ra words <<<"$row"
    [[ -z ${FUZZ_ONLY:-} || " $FUZZ_ONLY " == *" ${words[0]} "* ]] || continue
    if ((${#started[@]} >= cores)); then wait "${started[ended++]}" || status=1; fi
    fuzz "${words[@]}" &
    started+=($!)
done
((${#started[@]})) || { echo "No fuzz target is called $FUZZ_ONLY." >&2 && exit 2; }
for job in "${started[@]:ended}"; do wait "$job" || status=1; done
exit $status
