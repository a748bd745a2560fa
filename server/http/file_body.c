// A file that is the body of an answer.
#include "server/http/file_body.h"

#include "proto/timeline/hash_chain.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HASHED_BYTES_MAX = 4 << 20 };

struct file_reader {
    struct file_body body;
    uv_work_t work;
    const struct web_handlers *page_handlers; // NULL unless the file is a page.
    const char *folder;
    char path[PATH_MAX];
    int descriptor;
    uint64_t offset;

    // These belong to the loop.
    uv_loop_t *loop;
    void (*ready)(void *owner);
    void *owner; // NULL once it has closed the body.
    bool is_working;
};

// ---- On libuv's threads ----

// Links are followed before the check, so none leads out of the folder.
static bool find_file(const struct file_reader *reader, char real[PATH_MAX]) {
    const struct web_handlers *handlers = reader->page_handlers;
    char root[PATH_MAX];
    struct stat status;
    if (!realpath(reader->folder, root) || !realpath(reader->path, real)) return false;
    if (strncmp(real, root, strlen(root)) != 0 || real[strlen(root)] != '/') return false;
    if (stat(real, &status) != 0 || !S_ISREG(status.st_mode)) return false;
    return !handlers || !handlers->is_private(handlers->context, real);
}

// A tag that is made of the content is the same on every server behind a load balancer. A file that
// is too large to hash for each request is tagged by its inode and the time of its last change.
static void make_etag(struct file_reader *reader, const struct stat *status) {
    struct file_body *body = &reader->body;
    uint64_t hashes[2] = {0};
    if (body->size > HASHED_BYTES_MAX) {
        hashes[0] = status->st_ino;
        hashes[1] = hash_bytes(&status->st_ctim, sizeof status->st_ctim);
    }
    for (uint64_t at = 0; at < body->size && body->size <= HASHED_BYTES_MAX;) {
        const ssize_t count = pread(reader->descriptor, body->piece,
                                    MIN(sizeof body->piece, body->size - at), (off_t)at);
        if (count <= 0) break;
        hashes[0] = hash_bytes(hashes, sizeof hashes);
        hashes[1] = hash_bytes(body->piece, (size_t)count);
        at += (uint64_t)count;
    }
    snprintf(body->etag, sizeof body->etag, "\"%016" PRIx64 "\"",
             hash_bytes(hashes, sizeof hashes));
}

static void open_file(uv_work_t *work) {
    struct file_reader *reader = work->data;
    char real[PATH_MAX];
    struct stat status;
    if (!find_file(reader, real)) return;
    reader->body.status = FILE_BODY_UNREADABLE;
    reader->descriptor = open(real, O_RDONLY | O_CLOEXEC);
    if (reader->descriptor < 0 || fstat(reader->descriptor, &status) != 0) return;
    reader->body.status = FILE_BODY_GOOD;
    reader->body.type = response_type_of(real);
    reader->body.size = (uint64_t)status.st_size;
    make_etag(reader, &status);
}

static void read_piece(uv_work_t *work) {
    struct file_reader *reader = work->data;
    struct file_body *body = &reader->body;
    body->piece_size = MIN(sizeof body->piece, body->size - reader->offset);
    reader->offset += body->piece_size;
    if (read(reader->descriptor, body->piece, body->piece_size) != (ssize_t)body->piece_size)
        body->status = FILE_BODY_UNREADABLE;
}

static void close_file(uv_work_t *work) {
    struct file_reader *reader = work->data;
    close(reader->descriptor);
    reader->descriptor = -1;
}

// ---- On the loop ----

static void on_done(uv_work_t *work, int status) {
    (void)status;
    struct file_reader *reader = work->data;
    reader->is_working = false;
    if (reader->owner)
        reader->ready(reader->owner);
    else
        file_body_close(&reader->body);
}

static void start(struct file_reader *reader, uv_work_cb run) {
    reader->is_working = true;
    reader->work.data = reader;
    uv_queue_work(reader->loop, &reader->work, run, on_done);
}

struct file_body *file_body_open(const struct web_port *port, const struct response *response,
                                 void (*ready)(void *owner), void *owner) {
    struct file_reader *reader = malloc(sizeof *reader);
    if (!reader) return NULL;
    *reader = (struct file_reader){
        .page_handlers = response->folder ? NULL : &port->web->handlers,
        .folder = response->folder ? response->folder : port->web->root,
        .descriptor = -1,
        .loop = port->poll.loop,
        .ready = ready,
        .owner = owner,
    };
    const char *name = response->file;
    const bool is_index = !name[0] || name[strlen(name) - 1] == '/';
    if (snprintf(reader->path, PATH_MAX, "%s/%s%s", reader->folder, name,
                 is_index ? "index.html" : "") >= PATH_MAX)
        reader->path[0] = '\0';
    start(reader, open_file);
    return &reader->body;
}

void file_body_read(struct file_body *body) {
    start((struct file_reader *)body, read_piece);
}

void file_body_close(struct file_body *body) {
    struct file_reader *reader = (struct file_reader *)body;
    if (!reader) return;
    reader->owner = NULL;
    if (reader->is_working) return;
    if (reader->descriptor >= 0)
        start(reader, close_file);
    else
        free(reader);
}
