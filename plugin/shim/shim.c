/* The entry points, and what the host is told when the worker cannot answer. */
#include "shim.h"

#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif

Host host;
static OfxHost *offered;
static bool has_failed;

static bool is(const Action *action, const char *name) { return !strcmp(action->name, name); }

static const void *suite(const char *name, int version) {
    return offered->fetch_suite(offered->properties, name, version);
}

/* MLT loads again for every frame, from several threads, while others render. */
static int load(void) {
    lock();
    if (offered && !host.property)
        host = (Host){offered->properties,           suite("OfxPropertySuite", 1), suite("OfxImageEffectSuite", 1),
                      suite("OfxParameterSuite", 1), suite("OfxMessageSuite", 1),  suite("OfxMessageSuite", 2),
                      suite("OfxInteractSuite", 1),  suite("OfxDrawSuite", 1),     suite("OfxTimeLineSuite", 1)};
    unlock();
    return host.property && host.effect && host.parameter ? OFX_OK : OFX_FAILED;
}

/* Hosts ignore a failed status and would deliver the grey frame, so the frame itself must say so. */
static void show_outcome(Action *action) {
    lock();
    bool may_show_failure = has_failed = has_failed || *action->reason;
    unlock();
    if (!*action->reason) {
        if (may_show_failure && host.message2 && action->status == OFX_OK) host.message2->clear(action->effect);
        return;
    }
    /* melt shows no messages, and a farm needs something to fail a task on. */
    char line[REASON_BYTES + 16];
    snprintf(line, sizeof line, "rehue: %s\n", action->reason);
    print_error(line);
    double time = 0;
    host.property->get_real(action->in, "OfxPropTime", 0, &time);
    if (fetch_image(action, action->images, "Output", time)) draw_failure(action->images, action->reason);
    release_image(action->images);
    if (host.message2) host.message2->keep(action->effect, "OfxMessageError", "rehue", "rehue: %s", action->reason);
    else if (host.message) host.message->show(action->effect, "OfxMessageLog", "rehue", "rehue: %s", action->reason);
}

static int status_without_worker(Action *action) {
    /* With its parameters described, the effect stays in the project and keeps the user's edits. */
    if (!action->overlay && (is(action, "OfxActionDescribe") || is(action, "OfxImageEffectActionDescribeInContext")))
        return replay(action) ? OFX_OK : OFX_FAILED;
    if (is(action, "OfxActionCreateInstance") || is(action, "OfxActionDestroyInstance")) return OFX_OK;
    return action->is_render ? OFX_FAILED : OFX_DEFAULT;
}

static int run(Action *action) {
    if (!host.property) return OFX_FAILED;
    action->is_render = is(action, "OfxImageEffectActionRender");
    if (!forward(action)) action->status = status_without_worker(action);
    if (action->is_render) show_outcome(action);
    if (is(action, "OfxActionPurgeCaches")) close_idle_channels();
    free(action->request.bytes);
    free(action->reply.bytes);
    return action->status;
}

static int effect_entry(const char *name, const void *handle, void *in, void *out) {
    Action action = {.name = name, .effect = (void *)handle, .in = in, .out = out};
    if (is(&action, "OfxActionLoad")) return load();
    if (is(&action, "OfxActionUnload")) return stop_worker(), OFX_OK;
    return run(&action);
}

int overlay_entry(const char *name, const void *handle, void *in, void *out) {
    Action action = {.name = name, .overlay = (void *)handle, .in = in, .out = out};
    if (!handle || !host.interact) return OFX_DEFAULT;
    void *set = NULL;
    if (in) host.property->get_pointer(in, "OfxPropEffectInstance", 0, &action.effect);
    if (!action.effect && !is(&action, "OfxActionDescribe") && !host.interact->properties(action.overlay, &set))
        host.property->get_pointer(set, "OfxPropEffectInstance", 0, &action.effect);
    return run(&action);
}

static void set_host(OfxHost *given) {
    lock();
    if (given != offered) host = (Host){0};
    offered = given;
    unlock();
}

EXPORT int OfxGetNumberOfPlugins(void) { return 1; }

EXPORT OfxPlugin *OfxGetPlugin(int index) {
    static OfxPlugin plugin = {"OfxImageEffectPluginAPI", 1, "org.rehue.Colorize", 1, 0, set_host, effect_entry};
    return index == 0 ? &plugin : NULL;
}
