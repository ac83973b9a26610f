/* What the shim needs from the operating system: posix.c and windows.c. Paths are UTF-8. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum { PATH_BYTES = 4096, CLOSED = -1 };

typedef intptr_t Handle;
typedef struct {
    Handle control, job;
    long id;
} Process;

void lock(void);
void unlock(void);
double seconds(void);
/* To the host's standard error, if it has one. */
void print_error(const char *line);

bool find_own_path(char path[PATH_BYTES]);
FILE *open_to_read(const char *path);
/* A function of the OpenGL library that the host has already loaded, or NULL. */
void *find_gl(const char *name);

/* Run `python -I script` with the control pipe as its standard input. */
bool start_process(Process *process, const char *python, const char *script);
void stop_process(Process *process);

/* A new two-way pipe, whose other end goes to the process through its control pipe. */
Handle open_pipe(const Process *process);
void close_pipe(Handle pipe);
/* The bytes moved: 0 if none within the time, or CLOSED. */
long transfer(Handle pipe, void *bytes, size_t size, bool writing, int milliseconds);

/* Nameless memory, so that none can outlive its users. It goes to the process through `pipe`. */
void *share_memory(long process_id, Handle pipe, size_t size);
void unshare_memory(void *memory, size_t size);
