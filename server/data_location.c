// Chooses the data folder, and sees to it that a temporary one is deleted however the server ends.
#include "server/data_location.h"

#include "host/system/file.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

#define TEMPORARY_NAME "volleyd-data-"

// ---- A temporary folder ----

// This process only waits for the server's end, and holds a lock on the folder meanwhile.
static _Noreturn void delete_after(pid_t server, const char *path) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "volley-cleanup");
    prctl(PR_SET_PDEATHSIG, SIGUSR1);
    close_range(0, ~0U, 0);
    flock(open(path, O_RDONLY), LOCK_EX);
    while (getppid() == server) sigwaitinfo(&all, NULL);
    file_remove_tree(path, NULL);
    _exit(0);
}

// A folder is left behind only if that process is killed too. One that is new may lack its lock
// yet.
static void delete_abandoned(const char *parent) {
    enum { NEW_S = 10 };
    char pattern[PATH_MAX];
    glob_t found;
    if (!file_join(pattern, parent, TEMPORARY_NAME "??????", NULL) ||
        glob(pattern, 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        const int folder = open(found.gl_pathv[i], O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (folder < 0) continue;
        if (fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
            status.st_mtime + NEW_S < time(NULL) && flock(folder, LOCK_EX | LOCK_NB) == 0)
            file_remove_tree(found.gl_pathv[i], NULL);
        close(folder);
    }
    globfree(&found);
}

static bool make_temporary(char path[PATH_MAX], volley_error *error) {
    char parent[PATH_MAX] = "";
    uv_os_tmpdir(parent, &(size_t){sizeof parent});
    delete_abandoned(parent);
    if (!file_join(path, parent, TEMPORARY_NAME "XXXXXX", error)) return false;
    if (!mkdtemp(path)) return file_fail(error, path);
    const pid_t server = getpid(), cleanup = fork();
    if (cleanup == 0) delete_after(server, path);
    return cleanup > 0 || file_fail(error, "cannot start a process");
}

// ---- The user's state folder ----

// Two servers can have one port only if each has an address of its own.
static bool find_in_state_folder(const struct settings *settings, char path[PATH_MAX],
                                 volley_error *error) {
    const char *state = getenv("XDG_STATE_HOME"), *below = "";
    char home[PATH_MAX / 2];
    if (!state || state[0] != '/') {
        if (uv_os_homedir(home, &(size_t){sizeof home}) != 0)
            return volley_fail(error, "this user has no home folder: give --data or --no-data");
        state = home;
        below = "/.local/state";
    }
    const bool is_usual =
        strcmp(settings->bind, "127.0.0.1") == 0 || strcmp(settings->bind, "0.0.0.0") == 0;
    snprintf(path, PATH_MAX, "%s%s/volley/%s%s%d", state, below, is_usual ? "" : settings->bind,
             is_usual ? "" : "-", (int)settings->port);
    volley_error why;
    return file_make_folder(path, &why) ||
           volley_fail(error, "%s; give --data or --no-data", why.message);
}

bool data_location_choose(const struct settings *settings, char temporary[PATH_MAX],
                          char path[PATH_MAX], volley_error *error) {
    const bool is_temporary = settings->no_data || (!settings->data && settings->port == 0);
    if (is_temporary && !temporary[0] && !make_temporary(temporary, error)) return false;
    if (!is_temporary && !settings->data) return find_in_state_folder(settings, path, error);
    if (snprintf(path, PATH_MAX, "%s", is_temporary ? temporary : settings->data) < PATH_MAX)
        return true;
    return volley_fail(error, "--data: the path is too long");
}
