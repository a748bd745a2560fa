# Checks that includes point one way. Each row names a folder, and the folders that it may use
# besides itself and include/. A file takes the longest row that its path begins with.
BEGIN {
    may["include/"] = ""
    may["examples/"] = ""

    may["sim/hash/"] = ""
    may["sim/rules/"] = ""
    may["sim/lang/"] = "sim/hash/ sim/rules/"
    may["sim/vm/"] = "sim/hash/ sim/rules/ sim/lang/"
    may["sim/bulletml/"] = "sim/rules/ sim/lang/"
    may["sim/game/"] = "sim/rules/"
    may["sim/lua/"] = "sim/rules/"

    may["proto/"] = "sim/hash/ sim/rules/"

    may["host/system/"] = "sim/rules/"
    may["host/"] = "sim/hash/ sim/rules/ sim/lang/edit_distance.h proto/"

    below = "sim/hash/ sim/rules/ proto/ host/"
    may["server/common/"] = below
    may["server/games/"] = below " server/common/"
    may["server/store/"] = below " server/common/ server/games/"
    may["server/outbound/"] = below " server/common/"
    may["server/matches/"] = below " server/common/ server/games/ server/store/ server/outbound/"
    may["server/http/"] = below " server/common/ server/store/ server/outbound/ server/matches/"
    may["server/transport/"] = below " server/common/ server/matches/ server/http/"
    may["server/"] = below

    may["clients/bindings/"] = ""
    may["clients/net/"] = "sim/rules/ proto/ host/"
    may["clients/view/"] = "sim/rules/ sim/lua/frame.h proto/"
    may["clients/web/"] = "sim/ proto/ clients/view/"
    may["clients/"] = "sim/ proto/ host/ clients/net/ clients/view/"

    may["tests/"] = "sim/ proto/ host/ server/ clients/"
}

function begins(text, start) {
    return index(text, start) == 1
}

function refuse(why) {
    print FILENAME ":" FNR ": " why >"/dev/stderr"
    failed = 1
}

FNR == 1 {
    row = ""
    for (folder in may) if (begins(FILENAME, folder) && length(folder) > length(row)) row = folder
    if (row == "") refuse("this folder has no row in .ci/includes.awk")
    own = row
    if (row == "clients/" && split(FILENAME, parts, "/")) own = parts[1] "/" parts[2] "/"
}

/^#include ["<]/ {
    header = substr($2, 2, length($2) - 2)
    if (begins(FILENAME, "proto/") && header ~ /^(bs|bs_.*|volley\/shooter)\.h$/)
        refuse("proto/ knows a game only by its rules, and may not include " header)
    if (header ~ /\.\.\//) refuse("name a header by its path from the top, not " header)
    if (header !~ /^(sim|proto|host|server|clients|tests|examples)\// || begins(header, own)) next
    for (count = split(may[row], allowed, " "); count > 0; count--)
        if (begins(header, allowed[count])) next
    refuse(own " may not include " header)
}

END { exit failed }
