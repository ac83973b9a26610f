#ifndef _WIN32
#define _GNU_SOURCE
#include "system.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#define QUIETLY 0
#else
#include <sys/syscall.h>
#define QUIETLY MSG_NOSIGNAL
#endif

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void lock(void) { pthread_mutex_lock(&mutex); }
void unlock(void) { pthread_mutex_unlock(&mutex); }

double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void print_error(const char *line) { fputs(line, stderr); }

bool find_own_path(char path[PATH_BYTES]) {
    Dl_info library;
    return dladdr(&mutex, &library) && realpath(library.dli_fname, path);
}

FILE *open_to_read(const char *path) { return fopen(path, "rb"); }

void *find_gl(const char *name) {
    void *function = dlsym(RTLD_DEFAULT, name);
    void *library = function ? NULL : dlopen("libGL.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (library) {
        function = dlsym(library, name);
        dlclose(library);
    }
    return function;
}

static bool make_pair(int ends[2]) {
#ifdef __APPLE__
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) return false;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    setsockopt(ends[0], SOL_SOCKET, SO_NOSIGPIPE, &(int){1}, sizeof(int));
#else
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return false;
#endif
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    return true;
}

/* The host's environment without what points at the host's own libraries. The caller frees it. */
static char **clean_environment(void) {
    static const char *const unwanted[] = {"LD_", "DYLD_", "PYTHON", "QT_"};
    size_t count = 0, kept = 0;
    while (environ[count]) count++;
    char **clean = calloc(count + 1, sizeof *clean);
    for (size_t at = 0; clean && at < count; at++) {
        bool wanted = true;
        for (size_t which = 0; which < sizeof unwanted / sizeof *unwanted; which++)
            wanted = wanted && strncmp(environ[at], unwanted[which], strlen(unwanted[which]));
        if (wanted) clean[kept++] = environ[at];
    }
    return clean;
}

bool start_process(Process *process, const char *python, const char *script) {
    int ends[2];
    if (access(python, X_OK) || !make_pair(ends)) return false;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
    /* In its own group, a Ctrl-C meant for the host does not look like a crash. */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    char *words[] = {(char *)python, "-I", (char *)script, NULL}, **environment = clean_environment();
    pid_t id = 0;
    bool started = environment && !posix_spawn(&id, python, &files, &attributes, words, environment);
    free(environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    if (started) *process = (Process){.control = ends[0], .id = id};
    else close(ends[0]);
    return started;
}

void stop_process(Process *process) {
    pid_t id = (pid_t)process->id;
    /* If the host has reaped the worker, its id may be another's by now. */
    if (waitpid(id, NULL, WNOHANG) == 0 && kill(id, SIGKILL) == 0)
        while (waitpid(id, NULL, 0) < 0 && errno == EINTR) continue;
    close((int)process->control);
}

static bool lend(Handle pipe, int descriptor) {
    union {
        struct cmsghdr aligned;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {0};
    struct iovec token = {&(int64_t){0}, sizeof(int64_t)};
    struct msghdr message = {
        .msg_iov = &token, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control.bytes};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    return sendmsg((int)pipe, &message, QUIETLY) == sizeof(int64_t);
}

Handle open_pipe(const Process *process) {
    int ends[2];
    if (!make_pair(ends)) return CLOSED;
    bool lent = lend(process->control, ends[1]);
    close(ends[1]);
    if (!lent) close(ends[0]);
    return lent ? ends[0] : CLOSED;
}

void close_pipe(Handle pipe) { close((int)pipe); }

long transfer(Handle pipe, void *bytes, size_t size, bool writing, int milliseconds) {
    struct pollfd wanted = {.fd = (int)pipe, .events = writing ? POLLOUT : POLLIN};
    if (poll(&wanted, 1, milliseconds) <= 0) return 0;
    long moved = writing ? send(wanted.fd, bytes, size, QUIETLY) : recv(wanted.fd, bytes, size, 0);
    if (moved < 0 && (errno == EINTR || errno == EAGAIN)) return 0;
    return moved > 0 ? moved : CLOSED;
}

static int nameless_file(void) {
#ifdef __APPLE__
    char name[32];
    snprintf(name, sizeof name, "/rehue-%x-%x", getpid(), arc4random());
    int file = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
    if (file >= 0) shm_unlink(name);
    return file;
#else
    enum { CLOSE_ON_EXEC = 1 };
    return (int)syscall(SYS_memfd_create, "rehue", CLOSE_ON_EXEC); /* glibc wraps it only from 2.27. */
#endif
}

void *share_memory(long process_id, Handle pipe, size_t size) {
    (void)process_id;
    int file = nameless_file();
    if (file < 0) return NULL;
    void *memory =
        ftruncate(file, (off_t)size) ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory != MAP_FAILED && !lend(pipe, file)) {
        munmap(memory, size);
        memory = MAP_FAILED;
    }
    close(file);
    return memory == MAP_FAILED ? NULL : memory;
}

void unshare_memory(void *memory, size_t size) { munmap(memory, size); }
#endif
