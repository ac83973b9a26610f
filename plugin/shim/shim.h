/* The shim forwards the host's actions to a Python worker and makes the suite calls that it asks for.
 *
 * No pointer crosses to the worker. It names what it wants ("clip:Source", image slot 1), and every
 * offset that it gives is checked, so a worker that has gone wrong cannot take the host down.
 */
#pragma once

#include "ofx.h"
#include "system.h"
#include "wire.h"

enum { IMAGE_SLOTS = 3, REASON_BYTES = 1024 };

typedef struct {
    void *properties;
    const PropertySuite *property;
    const EffectSuite *effect;
    const ParameterSuite *parameter;
    const MessageSuite *message, *message2;
    const InteractSuite *interact;
    const DrawSuite *draw;
    const TimelineSuite *timeline;
} Host;

/* One action at a time uses a channel. Other threads, and actions that re-enter, each take their own. */
typedef struct Channel {
    struct Channel *next;
    unsigned generation;
    long process_id;
    Handle pipe;
    char *memory;
    size_t memory_size;
} Channel;

typedef struct {
    void *handle;
    char *pixels;
    int left, bottom, right, top, row_bytes, sample_bytes, channels;
    bool is_half;
} Image;

typedef struct {
    const char *name;
    void *effect, *overlay, *in, *out;
    void *defined; /* The properties of the clip or parameter that was defined last. */
    Channel *channel;
    Message request, reply;
    Image images[IMAGE_SLOTS];
    bool is_render, is_editing, has_acted;
    int status;
    char reason[REASON_BYTES];
} Action;

extern Host host;

int overlay_entry(const char *name, const void *handle, void *in, void *out);

/* worker.c: run the action in the worker. If that fails, `reason` says why. */
bool forward(Action *action);
/* Make the calls that `rehue install` recorded for the action. */
bool replay(Action *action);
void close_idle_channels(void);
void stop_worker(void);

/* calls.c: serve `request`. A malformed one is left marked as broken. */
typedef enum { GO_ON, ANSWER, FINISHED } Next;
Next serve(Action *action);
void end_calls(Action *action);
const char *text_property(void *set, const char *name);

/* images.c */
bool fetch_image(Action *action, Image *image, const char *clip, double time);
void release_image(Image *image);
char *pixel_at(const Image *image, int x, int y);
void call_fetch(Action *), call_release(Action *), call_share(Action *), call_fingerprint(Action *);
void call_read(Action *), call_write(Action *);

/* draw.c */
void call_draw_line(Action *), call_draw_text(Action *);

/* card.c */
void draw_failure(const Image *image, const char *reason);
