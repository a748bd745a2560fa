// Gathers the files of the server's packs: from what is at hand, from the host, and from the
// server.
#include "proto/session/internal.h"

#include <string.h>

// ---- A complete pack ----

// Joins and commands may have come before the first pack.
static bool open_timeline(volley_session *session, struct pack *pack, volley_error *error) {
    struct timeline opened;
    if (!timeline_open_with(&opened, session->rules, pack, &session->welcome.setup, error))
        return false;
    timeline_swap_entries(&opened, &session->timeline);
    session->timeline = opened;
    confirm_show_match(session);
    return true;
}

static bool finish_if_complete(volley_session *session, volley_error *error) {
    struct pack *pack = session->download.pack;
    if (pack->missing_count > 0) return true;
    const bool is_taken = session->timeline.game
                              ? timeline_add_revision(&session->timeline, pack, error)
                              : open_timeline(session, pack, error);
    download_free(&session->download);
    return is_taken;
}

// ---- Asking the server ----

// Files that have the same bytes are fetched once.
static bool is_to_be_fetched(const struct pack *pack, size_t index) {
    const struct pack_entry *entry = &pack->entries[index];
    return !entry->blob && pack_find_entry(pack, entry->digest) == entry;
}

static uint32_t missing_bytes(const struct pack *pack) {
    uint32_t bytes = 0;
    for (size_t i = 0; i < pack->files.file_count; i++)
        if (is_to_be_fetched(pack, i)) bytes += pack->entries[i].size;
    return bytes;
}

static struct file_request begin_fetching(volley_session *session) {
    struct download *download = &session->download;
    const struct pack_entry *first = pack_first_missing(download->pack);
    if (!first || !digests_are_equal(first->digest, download->partial_digest) ||
        download->partial.size >= first->size)
        buffer_free(&download->partial);

    struct file_request request = {.offset = (uint32_t)download->partial.size};
    session->status.downloaded_bytes = download->fetched_bytes + request.offset;
    session->status.download_bytes = download->fetched_bytes + missing_bytes(download->pack);
    for (size_t i = 0; i < download->pack->files.file_count; i++)
        if (is_to_be_fetched(download->pack, i)) file_request_add(&request, i);
    return request;
}

// ---- Asking the host ----

static volley_file_id describe_file(const struct pack_entry *entry, char hash[DIGEST_TEXT_BYTES]) {
    digest_to_text(entry->digest, hash);
    return (volley_file_id){entry->name, hash, entry->size};
}

// Once the host has been asked for each file from `index` on, the server is asked for the rest.
static bool ask_for_files(volley_session *session, size_t index, volley_error *error) {
    struct download *download = &session->download;
    const struct pack *pack = download->pack;
    for (; session->options.has_files && index < pack->files.file_count; index++) {
        if (!is_to_be_fetched(pack, index)) continue;
        download->wanted_index = index;
        download->wanted = describe_file(&pack->entries[index], download->wanted_hash);
        return true;
    }
    download->wanted.name = NULL;
    struct message message = {.type = MESSAGE_FILE_REQUEST,
                              .file_request = begin_fetching(session)};
    session_send(session, &message);
    return finish_if_complete(session, error);
}

static void offer(struct pack *pack, const uint8_t *bytes, size_t size) {
    struct blob *blob = blob_create(bytes, size);
    if (blob) pack_supply(pack, blob);
    blob_release(blob);
}

const volley_file_id *volley_session_wanted_file(const volley_session *session) {
    return session->download.wanted.name ? &session->download.wanted : NULL;
}

bool session_offer_file(volley_session *session, const uint8_t *bytes, size_t size) {
    const struct download *download = &session->download;
    if (size == download->wanted.size) offer(download->pack, bytes, size);
    return download->pack->entries[download->wanted_index].blob != NULL;
}

void volley_session_provide_file(volley_session *session, const uint8_t *bytes, size_t size) {
    struct download *download = &session->download;
    volley_error error;
    if (!download->wanted.name) return;
    if (bytes) session_offer_file(session, bytes, size);
    if (!ask_for_files(session, download->wanted_index + 1, &error))
        session_fail(session, error.message);
}

// ---- What the server sends ----

// Only a file of the right name and size is worth hashing.
static void offer_built_in_files(struct pack *pack, const volley_pack *built_in) {
    for (size_t i = 0; i < pack->files.file_count; i++)
        for (size_t k = 0; !pack->entries[i].blob && k < built_in->file_count; k++) {
            const volley_file *file = &built_in->files[k];
            if (file->size == pack->entries[i].size &&
                strcmp(file->name, pack->entries[i].name) == 0)
                offer(pack, file->bytes, file->size);
        }
}

bool download_take_manifest(volley_session *session, const struct buffer *bytes,
                            volley_error *error) {
    struct download *download = &session->download;
    const struct timeline *timeline = &session->timeline;
    if (download->is_current) return volley_fail(error, "a pack came out of turn");
    struct pack *pack = pack_from_manifest(bytes->bytes, bytes->size, error);
    if (!pack) return false;
    for (uint32_t i = timeline->pack_count; i-- > 0 && pack->missing_count > 0;)
        pack_supply_from(pack, timeline->packs[i]);
    const bool is_asked = timeline->game ? missing_bytes(pack) >= LARGE_PACK_BYTES
                                         : pack_needs_request(pack, session->hello.shipped_packs);
    if (is_asked && download->pack) pack_supply_from(pack, download->pack);
    pack_release(download->pack);
    download->pack = pack;
    download->is_current = true;

    if (!is_asked) {
        buffer_free(&download->partial);
        download->fetched_bytes = 0;
        begin_fetching(session);
        return finish_if_complete(session, error);
    }
    for (const volley_pack *const *each = session->rules->packs; each && *each; each++)
        offer_built_in_files(pack, *each);
    return ask_for_files(session, 0, error);
}

static bool take_file(volley_session *session, const struct pack_entry *entry,
                      volley_error *error) {
    struct download *download = &session->download;
    const volley_session_options *options = &session->options;
    offer(download->pack, download->partial.bytes, download->partial.size);
    buffer_free(&download->partial);
    if (!entry->blob) return volley_fail(error, "the server's file '%s' is damaged", entry->name);
    download->fetched_bytes += entry->size;
    if (options->downloaded && pack_is_large(download->pack)) {
        char hash[DIGEST_TEXT_BYTES];
        const volley_file_id file = describe_file(entry, hash);
        options->downloaded(session->downloaded_user, &file, entry->blob->bytes);
    }
    return finish_if_complete(session, error);
}

bool download_take_piece(volley_session *session, const struct buffer *bytes, volley_error *error) {
    struct download *download = &session->download;
    const bool is_due = download->is_current && !download->wanted.name;
    const struct pack_entry *entry = is_due ? pack_first_missing(download->pack) : NULL;
    if (!entry || download->piece.index != (size_t)(entry - download->pack->entries) ||
        download->piece.offset != download->partial.size ||
        bytes->size > entry->size - download->partial.size)
        return volley_fail(error, "a piece of a file came out of turn");
    if (!buffer_append(&download->partial, bytes->bytes, bytes->size))
        return volley_fail(error, "out of memory");
    memcpy(download->partial_digest, entry->digest, DIGEST_BYTES);
    session->status.downloaded_bytes += (uint32_t)bytes->size;
    return download->partial.size < entry->size || take_file(session, entry, error);
}

// ---- Stopping ----

void download_interrupt(struct download *download) {
    download->is_current = false;
    download->wanted.name = NULL;
}

void download_keep(struct download *download, struct pack *pack) {
    download_free(download);
    download->pack = pack_retain(pack);
}

void download_free(struct download *download) {
    pack_release(download->pack);
    buffer_free(&download->partial);
    *download = (struct download){0};
}
