/* The part of the OpenFX 1.5 binary interface that the shim uses. A slot that it never calls is `Unused`. */
#pragma once

typedef void (*Unused)(void);
typedef int (*OfxEntry)(const char *action, const void *handle, void *in, void *out);

enum { OFX_OK = 0, OFX_FAILED = 1, OFX_UNSUPPORTED = 5, OFX_NO_MEMORY = 8, OFX_DEFAULT = 14 };
enum { OFX_LINE_STRIP = 1, OFX_TEXT_LEFT_TOP = 5 };

typedef struct {
    void *properties;
    const void *(*fetch_suite)(void *properties, const char *name, int version);
} OfxHost;

typedef struct {
    const char *api;
    int api_version;
    const char *identifier;
    unsigned major, minor;
    void (*set_host)(OfxHost *host);
    OfxEntry entry;
} OfxPlugin;

typedef struct {
    int (*set_pointer)(void *set, const char *name, int index, void *value);
    int (*set_text)(void *set, const char *name, int index, const char *value);
    int (*set_real)(void *set, const char *name, int index, double value);
    int (*set_int)(void *set, const char *name, int index, int value);
    Unused set_many[4];
    int (*get_pointer)(void *set, const char *name, int index, void **value);
    int (*get_text)(void *set, const char *name, int index, char **value);
    int (*get_real)(void *set, const char *name, int index, double *value);
    int (*get_int)(void *set, const char *name, int index, int *value);
} PropertySuite;

typedef struct {
    int (*properties)(void *effect, void **set);
    int (*parameters)(void *effect, void **parameters);
    int (*define_clip)(void *effect, const char *name, void **set);
    int (*find_clip)(void *effect, const char *name, void **clip, void **set);
    Unused clip_properties;
    int (*fetch_image)(void *clip, double time, const double *region, void **image);
    int (*release_image)(void *image);
    int (*clip_region)(void *clip, double time, double *region);
    int (*aborted)(void *effect);
} EffectSuite;

typedef struct {
    int (*define)(void *parameters, const char *type, const char *name, void **set);
    int (*find)(void *parameters, const char *name, void **parameter, void **set);
    Unused properties[2], get;
    int (*get_at)(void *parameter, double time, ...);
    Unused calculus[2];
    int (*set)(void *parameter, ...);
    Unused set_at, keys[5], copy;
    int (*begin_edit)(void *parameters, const char *label);
    int (*end_edit)(void *parameters);
} ParameterSuite;

typedef struct {
    int (*show)(void *effect, const char *type, const char *id, const char *format, ...);
    /* From version 2. */
    int (*keep)(void *effect, const char *type, const char *id, const char *format, ...);
    int (*clear)(void *effect);
} MessageSuite;

typedef struct {
    Unused swap_buffers;
    int (*redraw)(void *overlay);
    int (*properties)(void *overlay, void **set);
} InteractSuite;

typedef struct {
    Unused get_color;
    int (*set_color)(void *context, const float *rgba);
    int (*set_width)(void *context, float width);
    Unused set_stipple;
    int (*draw)(void *context, int primitive, const double *points, int count);
    int (*draw_text)(void *context, const char *text, const double *point, int alignment);
} DrawSuite;

typedef struct {
    Unused get_time;
    int (*go_to)(void *effect, double time);
} TimelineSuite;
