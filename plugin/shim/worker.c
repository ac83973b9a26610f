/* The one worker process: starting it, talking to it, and replacing it when it dies or hangs. */
#include "shim.h"

#include <stdlib.h>
#include <string.h>

/* Seconds of silence. The first frame on a machine compiles kernels and converts the model. */
enum { FRAME_PATIENCE = 180, PATIENCE = 20, ABORT_POLL_MS = 500 };

typedef enum { FINE, MISSING, DIED, HUNG, GARBLED, ABANDONED } Outcome;

static const char *const REASONS[] = {
    [MISSING] = "the Python worker cannot be started; run rehue install again",
    [DIED] = "the Python worker stopped; run rehue doctor",
    [HUNG] = "the Python worker did not answer in time; run rehue doctor",
    [GARBLED] = "the Python worker sent a malformed reply; run rehue install again",
};

static struct {
    Process process;
    bool is_running, has_answered;
    unsigned generation;
    double resting_until;
    Channel *idle;
} worker;

static bool find_resource(char path[PATH_BYTES], const char *name) {
    if (!find_own_path(path)) return false;
    size_t end = strlen(path);
    for (int levels = 2; levels && end;) levels -= strchr("/\\", path[--end]) != NULL;
    return (size_t)snprintf(path + end, PATH_BYTES - end, "/Resources/%s", name) < PATH_BYTES - end;
}

static FILE *open_resource(const char *name) {
    char path[PATH_BYTES];
    return find_resource(path, name) ? open_to_read(path) : NULL;
}

static bool start_locked(void) {
    char python[PATH_BYTES] = "", script[PATH_BYTES];
    FILE *file = open_resource("python.txt");
    if (!file) return false;
    bool is_named = fgets(python, sizeof python, file);
    fclose(file);
    python[strcspn(python, "\r\n")] = 0;
    worker.has_answered = false;
    return is_named && find_resource(script, "worker.py") && start_process(&worker.process, python, script);
}

static void close_channels(Channel *channel) {
    for (Channel *next; channel; channel = next) {
        next = channel->next;
        if (channel->memory) unshare_memory(channel->memory, channel->memory_size);
        close_pipe(channel->pipe);
        free(channel);
    }
}

static void stop_locked(void) {
    if (worker.is_running) stop_process(&worker.process);
    worker.is_running = false;
    worker.generation++;
    close_channels(worker.idle);
    worker.idle = NULL;
}

void stop_worker(void) {
    lock();
    stop_locked();
    worker.resting_until = 0;
    unlock();
}

void close_idle_channels(void) {
    lock();
    close_channels(worker.idle);
    worker.idle = NULL;
    unlock();
}

static Outcome take_channel_locked(Action *action) {
    if (seconds() < worker.resting_until) return HUNG;
    if (!worker.is_running && !(worker.is_running = start_locked())) return MISSING;
    Channel *channel = worker.idle;
    if (channel) {
        worker.idle = channel->next;
        channel->next = NULL;
    } else {
        if (!(channel = malloc(sizeof *channel))) return MISSING;
        *channel = (Channel){
            .generation = worker.generation, .process_id = worker.process.id, .pipe = open_pipe(&worker.process)};
        if (channel->pipe == CLOSED) return free(channel), stop_locked(), DIED;
    }
    action->channel = channel;
    return FINE;
}

static double patience(const Action *action) {
    const char *chosen = getenv("REHUE_TIMEOUT");
    if (chosen && atoi(chosen) > 0) return atoi(chosen);
    bool needs_model = action->is_render || !strcmp(action->name, "OfxImageEffectActionGetFramesNeeded") ||
                       !strcmp(action->name, "OfxActionInstanceChanged");
    return needs_model ? FRAME_PATIENCE : PATIENCE;
}

static void return_channel_locked(Action *action, Outcome outcome) {
    Channel *channel = action->channel;
    action->channel = NULL;
    bool is_current = channel->generation == worker.generation;
    if (is_current && outcome == FINE) {
        worker.has_answered = true;
        channel->next = worker.idle;
        worker.idle = channel;
        return;
    }
    close_channels(channel);
    if (!is_current || outcome == ABANDONED) return;
    /* One that hangs while starting would freeze the host again at every action. */
    if (outcome == HUNG && !worker.has_answered) worker.resting_until = seconds() + 3 * patience(action);
    stop_locked();
}

static Outcome move(Action *action, void *bytes, size_t size, bool writing) {
    /* No poll counts for more than its own length, so a laptop may sleep through a render. */
    for (int silence = 0; size;) {
        double before = seconds();
        long moved = transfer(action->channel->pipe, bytes, size, writing, ABORT_POLL_MS);
        if (moved == CLOSED) return DIED;
        bytes = (char *)bytes + moved, size -= (size_t)moved;
        if (moved) continue;
        double waited = (seconds() - before) * 1e3;
        silence += waited < ABORT_POLL_MS ? (int)waited + 1 : ABORT_POLL_MS;
        if (action->is_render && host.effect->aborted(action->effect)) return ABANDONED;
        if (silence >= patience(action) * 1e3) return HUNG;
    }
    return FINE;
}

static Outcome send_reply(Action *action) {
    Message *reply = &action->reply;
    if (reply->broken) return GARBLED;
    memcpy(reply->bytes, &(uint32_t){(uint32_t)(reply->size - SIZE_BYTES)}, SIZE_BYTES);
    return move(action, reply->bytes, reply->size, true);
}

static Outcome receive_request(Action *action) {
    uint32_t size = 0;
    Outcome outcome = move(action, &size, sizeof size, false);
    if (outcome) return outcome;
    return restart(&action->request, size) ? move(action, action->request.bytes, size, false) : GARBLED;
}

static Outcome converse(Action *action) {
    restart(&action->reply, SIZE_BYTES);
    put_text(&action->reply, action->name);
    put_int(&action->reply, (intptr_t)action->effect);
    put_int(&action->reply, action->overlay != NULL);
    Outcome outcome = send_reply(action);
    while (!outcome && !(outcome = receive_request(action))) {
        Next next = serve(action);
        if (action->request.broken) return GARBLED;
        if (next == FINISHED) break;
        if (next == ANSWER) outcome = send_reply(action);
    }
    return outcome;
}

static Outcome attempt(Action *action) {
    lock();
    Outcome outcome = take_channel_locked(action);
    unlock();
    if (outcome) return outcome;
    outcome = converse(action);
    end_calls(action);
    lock();
    return_channel_locked(action, outcome);
    unlock();
    return outcome;
}

bool forward(Action *action) {
    Outcome outcome = attempt(action);
    if (outcome == DIED && (action->is_render || !action->has_acted)) outcome = attempt(action);
    if (outcome == ABANDONED) action->status = OFX_FAILED;
    else if (outcome) snprintf(action->reason, sizeof action->reason, "%s", REASONS[outcome]);
    return outcome == FINE || outcome == ABANDONED;
}

bool replay(Action *action) {
    FILE *file = open_resource(action->name);
    if (!file) return false;
    Message *request = &action->request;
    Next next = GO_ON;
    uint32_t size;
    while (next != FINISHED && fread(&size, sizeof size, 1, file) && restart(request, size) &&
           fread(request->bytes, size, 1, file)) {
        next = serve(action);
        if (request->broken) break;
    }
    fclose(file);
    end_calls(action);
    return next == FINISHED && !request->broken;
}
