#ifdef _WIN32
#include "system.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <windows.h>

enum { PIPE_BYTES = 1 << 16, PATIENCE_MS = 20000 };

static SRWLOCK mutex = SRWLOCK_INIT;

void lock(void) { AcquireSRWLockExclusive(&mutex); }
void unlock(void) { ReleaseSRWLockExclusive(&mutex); }
double seconds(void) { return (double)GetTickCount64() / 1e3; }

void print_error(const char *line) {
    WriteFile(GetStdHandle(STD_ERROR_HANDLE), line, (DWORD)strlen(line), &(DWORD){0}, NULL);
}

static bool widen(const char *text, wchar_t wide[PATH_BYTES]) {
    return MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, PATH_BYTES);
}

bool find_own_path(char path[PATH_BYTES]) {
    HMODULE library;
    wchar_t wide[PATH_BYTES];
    DWORD by_address = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    return GetModuleHandleExW(by_address, (LPCWSTR)&mutex, &library) &&
           GetModuleFileNameW(library, wide, PATH_BYTES) &&
           WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, PATH_BYTES, NULL, NULL);
}

FILE *open_to_read(const char *path) {
    wchar_t wide[PATH_BYTES];
    return widen(path, wide) ? _wfopen(wide, L"rb") : NULL;
}

void *find_gl(const char *name) {
    HMODULE library = GetModuleHandleW(L"opengl32.dll");
    return library ? (void *)GetProcAddress(library, name) : NULL;
}

/* Only a named pipe can time out. Its one instance is taken at once, so nothing else can connect. */
static bool make_pair(HANDLE *ours, HANDLE *theirs) {
    static unsigned made;
    wchar_t name[96];
    swprintf(name, 96, L"\\\\.\\pipe\\rehue-%lu-%p-%u", GetCurrentProcessId(), (void *)&made, made++);
    *ours = CreateNamedPipeW(name, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                             PIPE_REJECT_REMOTE_CLIENTS, 1, PIPE_BYTES, PIPE_BYTES, 0, NULL);
    if (*ours == INVALID_HANDLE_VALUE) return false;
    *theirs = CreateFileW(name, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING, 0, NULL);
    if (*theirs == INVALID_HANDLE_VALUE) CloseHandle(*ours);
    return *theirs != INVALID_HANDLE_VALUE;
}

static bool create_suspended(const char *python, const char *script, HANDLE input, PROCESS_INFORMATION *child) {
    wchar_t program[PATH_BYTES], argument[PATH_BYTES], line[2 * PATH_BYTES + 16], hosts_folder[PATH_BYTES] = L"";
    if (!widen(python, program) || !widen(script, argument)) return false;
    swprintf(line, sizeof line / sizeof *line, L"\"%ls\" -I \"%ls\"", program, argument);
    STARTUPINFOEXW start = {.StartupInfo = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES, .hStdInput = input}};
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    start.lpAttributeList = malloc(size);
    if (!start.lpAttributeList || !InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size)) {
        free(start.lpAttributeList);
        return false;
    }
    /* Nuke's DLL folder would pass to the child, and with it Nuke's own libraries. */
    GetDllDirectoryW(PATH_BYTES, hosts_folder);
    if (*hosts_folder) SetDllDirectoryW(NULL);
    bool created = SetHandleInformation(input, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) &&
                   UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, &input,
                                             sizeof input, NULL, NULL) &&
                   CreateProcessW(program, line, NULL, NULL, TRUE,
                                  CREATE_NO_WINDOW | CREATE_SUSPENDED | EXTENDED_STARTUPINFO_PRESENT, NULL, NULL,
                                  &start.StartupInfo, child);
    if (*hosts_folder) SetDllDirectoryW(hosts_folder);
    DeleteProcThreadAttributeList(start.lpAttributeList);
    free(start.lpAttributeList);
    return created;
}

bool start_process(Process *process, const char *python, const char *script) {
    HANDLE ours, theirs;
    PROCESS_INFORMATION child;
    if (!make_pair(&ours, &theirs)) return false;
    bool created = create_suspended(python, script, theirs, &child);
    CloseHandle(theirs);
    if (!created) return CloseHandle(ours), false;
    HANDLE job = CreateJobObjectW(NULL, NULL);
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    AssignProcessToJobObject(job, child.hProcess);
    ResumeThread(child.hThread);
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    /* A virtual environment's python.exe only launches the real one, so the worker says who it is. */
    int64_t id = 0;
    bool greeted = transfer((Handle)ours, &id, sizeof id, false, PATIENCE_MS) == sizeof id;
    *process = (Process){(Handle)ours, (Handle)job, (long)id};
    if (!greeted) stop_process(process);
    return greeted;
}

void stop_process(Process *process) {
    CloseHandle((HANDLE)process->control);
    CloseHandle((HANDLE)process->job);
}

static bool lend(long process_id, Handle pipe, HANDLE handle) {
    HANDLE process = OpenProcess(PROCESS_DUP_HANDLE, FALSE, (DWORD)process_id), copy;
    if (!process) return false;
    bool copied = DuplicateHandle(GetCurrentProcess(), handle, process, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS);
    CloseHandle(process);
    return copied && transfer(pipe, &(int64_t){(intptr_t)copy}, sizeof(int64_t), true, PATIENCE_MS) == sizeof(int64_t);
}

Handle open_pipe(const Process *process) {
    HANDLE ours, theirs;
    if (!make_pair(&ours, &theirs)) return CLOSED;
    bool lent = lend(process->id, process->control, theirs);
    CloseHandle(theirs);
    if (!lent) CloseHandle(ours);
    return lent ? (Handle)ours : CLOSED;
}

void close_pipe(Handle pipe) { CloseHandle((HANDLE)pipe); }

long transfer(Handle pipe, void *bytes, size_t size, bool writing, int milliseconds) {
    HANDLE file = (HANDLE)pipe;
    OVERLAPPED pending = {.hEvent = CreateEventW(NULL, TRUE, FALSE, NULL)};
    if (!pending.hEvent) return CLOSED;
    DWORD moved = 0, part = size < PIPE_BYTES ? (DWORD)size : PIPE_BYTES;
    BOOL done = writing ? WriteFile(file, bytes, part, NULL, &pending) : ReadFile(file, bytes, part, NULL, &pending);
    long result = CLOSED;
    if (done || GetLastError() == ERROR_IO_PENDING) {
        if (WaitForSingleObject(pending.hEvent, (DWORD)milliseconds) != WAIT_OBJECT_0) CancelIoEx(file, &pending);
        if (GetOverlappedResult(file, &pending, &moved, TRUE) || GetLastError() == ERROR_OPERATION_ABORTED)
            result = (long)moved;
    }
    CloseHandle(pending.hEvent);
    return result;
}

void *share_memory(long process_id, Handle pipe, size_t size) {
    HANDLE mapping =
        CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, (DWORD)(size >> 32), (DWORD)size, NULL);
    if (!mapping) return NULL;
    void *memory = MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, size);
    if (memory && !lend(process_id, pipe, mapping)) {
        UnmapViewOfFile(memory);
        memory = NULL;
    }
    CloseHandle(mapping);
    return memory;
}

void unshare_memory(void *memory, size_t size) {
    (void)size;
    UnmapViewOfFile(memory);
}
#endif
