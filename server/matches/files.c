// Keeps the shared files that a match needs, and sees to it that the data folder has them.
#include "server/matches/table.h"

#include <stdlib.h>
#include <string.h>

enum { RETRY_US = 1000000 };

struct files_job {
    struct work work;
    struct match_entry *entry; // NULL once that has gone.
    struct data_folder *folder;
    char name[FILE_NAME_BYTES];
    struct blob_list files;
    bool is_written;
};

static void write_files(struct work *work) {
    struct files_job *job = (struct files_job *)work;
    volley_error error;
    job->is_written = shared_files_write(job->folder, job->name, &job->files, &error);
    if (!job->is_written) disk_note_failure(&job->folder->disk, error.message);
}

static void finish_job(struct work *work) {
    struct files_job *job = (struct files_job *)work;
    struct match_files *files = job->entry ? &job->entry->files : NULL;
    if (files) {
        files->job = NULL;
        files->written_count += job->is_written ? job->files.count : 0;
        files->retry_us = job->is_written ? 0 : job->entry->table->now_us + RETRY_US;
    }
    blob_list_free(&job->files);
    free(job);
}

void entry_write_files(struct match_entry *entry) {
    struct match_files *files = &entry->files;
    if (!entry_has_unwritten_files(entry) || files->job || entry->table->now_us < files->retry_us)
        return;
    struct files_job *job = malloc(sizeof *job);
    if (!job) return;
    *job = (struct files_job){{write_files, finish_job}, entry, entry->table->store->folder};
    strcpy(job->name, entry->record.file_name);
    for (size_t i = files->written_count; i < files->list.count; i++)
        if (!blob_list_add(&job->files, files->list.items[i])) break;
    files->job = job;
    if (!work_queue_submit(&job->folder->scans, &job->work)) finish_job(&job->work);
}

void entry_need_pack(struct match_entry *entry, const struct pack *pack) {
    if (!blob_list_add_pack(&entry->files.list, pack))
        entry_want_end(entry, RESULT_ABANDONED, "the server is out of memory");
}

void entry_drop_files(struct match_entry *entry) {
    struct match_files *files = &entry->files;
    if (files->job) files->job->entry = NULL;
    blob_list_free(&files->list);
    *files = (struct match_files){0};
}
