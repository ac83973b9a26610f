/* The suite calls that the worker may ask for. A reply holds the values, or nothing if the host has none. */
#include "shim.h"

#include <limits.h>
#include <string.h>

const char *text_property(void *set, const char *name) {
    char *text = NULL;
    return host.property->get_text(set, name, 0, &text) == OFX_OK && text ? text : "";
}

static void *parameters(const Action *action) {
    void *all = NULL;
    return action->effect && host.effect->parameters(action->effect, &all) == OFX_OK ? all : NULL;
}

static void *take_parameter(Action *action) {
    const char *name = take_text(&action->request);
    void *all = parameters(action), *parameter = NULL, *set = NULL;
    return all && host.parameter->find(all, name, &parameter, &set) == OFX_OK ? parameter : NULL;
}

static void *take_set(Action *action) {
    const char *name = take_text(&action->request);
    void *set = NULL, *clip = NULL;
    if (!strcmp(name, "host")) return host.properties;
    if (!strcmp(name, "in")) return action->in;
    if (!strcmp(name, "out")) return action->out;
    if (!strcmp(name, "defined")) return action->defined;
    if (!strcmp(name, "overlay") && action->overlay) host.interact->properties(action->overlay, &set);
    if (!strcmp(name, "effect") && action->effect) host.effect->properties(action->effect, &set);
    if (!strncmp(name, "clip:", 5) && action->effect) host.effect->find_clip(action->effect, name + 5, &clip, &set);
    return set;
}

/* set, name, then the type of each value wanted, such as "dd". */
static void call_get(Action *action) {
    void *set = take_set(action);
    const char *name = take_text(&action->request), *types = take_text(&action->request);
    for (int index = 0; set && types[index]; index++) {
        int whole = 0;
        double real = 0;
        char *text = NULL, type = types[index];
        if (type == 'i' && !host.property->get_int(set, name, index, &whole)) put_int(&action->reply, whole);
        else if (type == 'd' && !host.property->get_real(set, name, index, &real)) put_real(&action->reply, real);
        else if (type == 's' && !host.property->get_text(set, name, index, &text)) put_text(&action->reply, text);
        else break;
    }
}

/* set, name, values. */
static void call_set(Action *action) {
    Message *request = &action->request;
    void *set = take_set(action);
    const char *name = take_text(request);
    for (int index = 0; set && next_type(request); index++) {
        if (next_type(request) == 's') host.property->set_text(set, name, index, take_text(request));
        else if (next_type(request) == 'd') host.property->set_real(set, name, index, take_real(request));
        else host.property->set_int(set, name, index, (int)take_int(request, INT_MIN, INT_MAX));
    }
}

static void call_offer_overlay(Action *action) {
    void *set = take_set(action);
    const char *name = take_text(&action->request);
    if (set && !action->request.broken) host.property->set_pointer(set, name, 0, (void *)overlay_entry);
}

static void call_has_draw_suite(Action *action) { put_int(&action->reply, host.draw != NULL); }

static void call_define_clip(Action *action) {
    const char *name = take_text(&action->request);
    if (!action->effect || action->request.broken || host.effect->define_clip(action->effect, name, &action->defined))
        action->defined = NULL;
}

static void call_define_parameter(Action *action) {
    const char *type = take_text(&action->request), *name = take_text(&action->request);
    void *all = parameters(action);
    if (!all || action->request.broken || host.parameter->define(all, type, name, &action->defined))
        action->defined = NULL;
}

/* name, time, types. The host always gets room for the four values of its widest type. */
static void call_get_parameter(Action *action) {
    void *parameter = take_parameter(action);
    double time = take_real(&action->request);
    const char *types = take_text(&action->request);
    union {
        int whole;
        double real;
        const char *text;
    } values[4];
    memset(values, 0, sizeof values);
    if (!parameter || action->request.broken) return;
    if (host.parameter->get_at(parameter, time, values, values + 1, values + 2, values + 3)) return;
    for (int index = 0; index < 4 && types[index]; index++) {
        if (types[index] == 's') put_text(&action->reply, values[index].text);
        else if (types[index] == 'd') put_real(&action->reply, values[index].real);
        else put_int(&action->reply, values[index].whole);
    }
}

/* name, then a text or an integer. */
static void call_set_parameter(Action *action) {
    Message *request = &action->request;
    void *parameter = take_parameter(action);
    const char *text = next_type(request) == 's' ? take_text(request) : NULL;
    int whole = text ? 0 : (int)take_int(request, INT_MIN, INT_MAX);
    if (parameter && !request->broken)
        put_int(&action->reply, text ? host.parameter->set(parameter, text) : host.parameter->set(parameter, whole));
}

static void call_begin_edit(Action *action) {
    const char *label = take_text(&action->request);
    void *all = parameters(action);
    if (all && !action->is_editing) action->is_editing = host.parameter->begin_edit(all, label) == OFX_OK;
}

static void call_end_edit(Action *action) {
    if (action->is_editing) host.parameter->end_edit(parameters(action));
    action->is_editing = false;
}

static void call_region(Action *action) {
    const char *name = take_text(&action->request);
    double time = take_real(&action->request), region[4] = {0};
    void *clip = NULL, *set = NULL;
    if (!action->effect || host.effect->find_clip(action->effect, name, &clip, &set) || !clip) return;
    if (host.effect->clip_region(clip, time, region) == OFX_OK)
        for (int side = 0; side < 4; side++) put_real(&action->reply, region[side]);
}

static void call_aborted(Action *action) {
    put_int(&action->reply, action->is_render && host.effect->aborted(action->effect));
}

static void call_message(Action *action) {
    const char *type = take_text(&action->request), *text = take_text(&action->request);
    if (host.message && !action->request.broken) host.message->show(action->effect, type, "rehue", "%s", text);
}

static void call_go_to(Action *action) {
    double time = take_real(&action->request);
    if (host.timeline && action->effect && !action->request.broken) host.timeline->go_to(action->effect, time);
}

static void call_redraw(Action *action) {
    if (action->overlay) host.interact->redraw(action->overlay);
}

/* status, and the reason if it failed. */
static void call_done(Action *action) {
    action->status = (int)take_int(&action->request, 0, OFX_DEFAULT);
    snprintf(action->reason, sizeof action->reason, "%s", take_text(&action->request));
}

static const struct {
    const char *name;
    void (*call)(Action *);
    Next next;
} CALLS[] = {
    {"set", call_set, GO_ON},
    {"get", call_get, ANSWER},
    {"get_parameter", call_get_parameter, ANSWER},
    {"set_parameter", call_set_parameter, ANSWER},
    {"begin_edit", call_begin_edit, GO_ON},
    {"end_edit", call_end_edit, GO_ON},
    {"define_clip", call_define_clip, GO_ON},
    {"define_parameter", call_define_parameter, GO_ON},
    {"offer_overlay", call_offer_overlay, GO_ON},
    {"has_draw_suite", call_has_draw_suite, ANSWER},
    {"region", call_region, ANSWER},
    {"fetch", call_fetch, ANSWER},
    {"release", call_release, GO_ON},
    {"share", call_share, GO_ON},
    {"fingerprint", call_fingerprint, ANSWER},
    {"read", call_read, ANSWER},
    {"write", call_write, GO_ON},
    {"aborted", call_aborted, ANSWER},
    {"message", call_message, GO_ON},
    {"go_to", call_go_to, GO_ON},
    {"redraw", call_redraw, GO_ON},
    {"draw_line", call_draw_line, GO_ON},
    {"draw_text", call_draw_text, GO_ON},
    {"done", call_done, FINISHED},
};

Next serve(Action *action) {
    const char *name = take_text(&action->request);
    action->has_acted = true;
    restart(&action->reply, SIZE_BYTES);
    for (size_t at = 0; at < sizeof CALLS / sizeof *CALLS; at++)
        if (!strcmp(name, CALLS[at].name)) return CALLS[at].call(action), CALLS[at].next;
    action->request.broken = true;
    return FINISHED;
}

void end_calls(Action *action) {
    call_end_edit(action);
    for (int slot = 0; slot < IMAGE_SLOTS; slot++) release_image(action->images + slot);
}
