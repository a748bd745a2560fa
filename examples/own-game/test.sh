#!/bin/sh
# Plays a match over loopback, has a desync explained, and finds the planted bug.
set -eux
server=$1 tool=$2 client=$3 buggy=$4
data=$(mktemp -d)
"$server" --port 0 --http-port 0 --data "$data" >"$data/log" &
server_pid=$!
trap 'kill $server_pid 2>/dev/null || true; rm -rf "$data"' EXIT
until grep -q listening "$data/log"; do sleep 0.1; done
address=127.0.0.1:$(sed -n '1s/.*"port":\([0-9]*\).*/\1/p' "$data/log")

"$tool" bot --connect "$address" --match m --corrupt-at 100 --json >"$data/bot" &
hash=$("$client" "$address" m | cut -d ' ' -f 1)
wait $!
grep "\"resyncs\":1,.*\"hash\":\"$hash\",\"outcome\":\"victory\"" "$data/bot"
kill $server_pid
wait $server_pid

"$tool" replay verify "$data"/*.vrp
"$tool" desync "$data"/desync-* | grep -F "$(sed 's/.*"corrupted":"\([^"]*\)".*/\1/' "$data/bot")"
"$tool" synctest
"$buggy" synctest | grep 'baskets\[[01]\]\.x'
