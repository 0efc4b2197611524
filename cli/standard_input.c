/* The path `-`. Parquet is read from its end, so what cannot be read in place is first copied to a nameless file. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"

#define PATH "/dev/stdin"

static bool can_read_in_place(const struct stat *about)
{
    return S_ISREG(about->st_mode) && lseek(STDIN_FILENO, 0, SEEK_CUR) == 0 && access(PATH, R_OK) == 0;
}

/* 0 or an errno value. */
static int spool(const char *folder)
{
    text path = {0};
    text_format(&path, "%s/unlay-XXXXXX", folder);
    const int copy = mkstemp(path.data);
    int problem = copy < 0 || unlink(path.data) ? errno : 0;
    text_free(&path);
    char bytes[65536];
    for (ssize_t size; !problem && (size = read(STDIN_FILENO, bytes, sizeof bytes));)
        problem = size > 0 ? write_all(copy, bytes, (size_t)size) : await_retry(STDIN_FILENO, POLLIN);
    if (!problem && dup2(copy, STDIN_FILENO) < 0) problem = errno;
    if (copy >= 0) close(copy);
    return problem;
}

const char *standard_input_path(void)
{
    if (isatty(STDIN_FILENO)) {
        fail(EXIT_BAD_USAGE, "standard input is a terminal: redirect it, or name a file");
        return NULL;
    }
    struct stat about;
    if (fstat(STDIN_FILENO, &about)) {
        fail(EXIT_BAD_DATA, "cannot read standard input: %s", strerror(errno));
        return NULL;
    }
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder) folder = "/tmp";
    const int problem = can_read_in_place(&about) ? 0 : spool(folder);
    if (problem) fail(EXIT_BAD_DATA, "cannot copy standard input to %s (see TMPDIR): %s", folder, strerror(problem));
    return problem ? NULL : PATH;
}
