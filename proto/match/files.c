// Sends a peer the packs that it lacks: each one's manifest, and then files, a piece at a time.
//
// The peer says which files of the first pack it needs, if it can have any. A revision brings the
// files that no earlier pack has. The peer is asked about those only if they are large, since
// asking takes a round trip and the match does not wait.
#include "proto/match/internal.h"

#include <string.h>

static void send_manifest(struct match_peer *peer) {
    const struct timeline *timeline = &peer->match->timeline;
    const uint32_t revision = peer->packs_sent;
    const struct pack *pack = timeline->packs[revision];
    struct buffer manifest = {0};
    const bool is_sent =
        pack_write_manifest(pack, &manifest) &&
        peer_announce(peer, &(struct message){.type = MESSAGE_PACK}, COMPRESSION_NONE, &manifest);
    buffer_free(&manifest);
    if (!is_sent) return;

    peer->packs_sent++;
    peer->files = (struct file_request){0};
    peer->file_index = 0;
    size_t new_bytes = 0;
    for (uint32_t index = 0; index < pack->files.file_count; index++) {
        if (!packs_have_new_file(timeline->packs, revision, index)) continue;
        file_request_add(&peer->files, index);
        new_bytes += pack->entries[index].size;
    }
    const bool asks = revision == 0 ? pack_needs_request(pack, peer->shipped_packs)
                                    : new_bytes >= LARGE_PACK_BYTES;
    peer->download = asks ? DOWNLOAD_AWAITS_REQUEST : DOWNLOAD_SENDING;
}

bool peer_take_file_request(struct match_peer *peer, const struct file_request *request) {
    if (peer->download != DOWNLOAD_AWAITS_REQUEST) return false;
    peer->download = DOWNLOAD_SENDING;
    peer->files = *request;
    return true;
}

// Returns false if no file is left.
static bool send_piece(struct match_peer *peer) {
    const struct pack *pack = peer->match->timeline.packs[peer->packs_sent - 1];
    uint32_t *offset = &peer->files.offset;
    for (; peer->file_index < pack->files.file_count; peer->file_index++) {
        const struct blob *blob = pack->entries[peer->file_index].blob;
        if (!file_request_has(&peer->files, peer->file_index)) continue;
        if (*offset >= blob->size) {
            *offset = 0;
            continue;
        }
        const size_t left = blob->size - *offset;
        const struct buffer piece = {(uint8_t *)blob->bytes + *offset,
                                     left < FILE_PIECE_BYTES ? left : FILE_PIECE_BYTES};
        struct message message = {.type = MESSAGE_FILE_PIECE,
                                  .file_piece = {peer->file_index, *offset}};
        if (peer_announce(peer, &message, COMPRESSION_DEFLATE, &piece))
            *offset += (uint32_t)piece.size;
        return true;
    }
    return false;
}

void peer_go_on_with_packs(struct match_peer *peer) {
    if (peer->download == DOWNLOAD_SENDING && !send_piece(peer)) peer->download = DOWNLOAD_DONE;
    if (peer->download == DOWNLOAD_DONE && peer_lacks_packs(peer)) send_manifest(peer);
}
