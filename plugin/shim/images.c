/* The host's images, and their rows in shared memory, where they lie packed with the top row first. */
#include "shim.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_STRIDE = 256, FARTHEST = 1 << 28 };
#define LARGEST_MEMORY ((int64_t)1 << 34)

static size_t pixel_bytes(const Image *image) { return (size_t)(image->sample_bytes * image->channels); }
static size_t packed_row_bytes(const Image *image) { return (size_t)(image->right - image->left) * pixel_bytes(image); }
static int lower(int a, int b) { return a < b ? a : b; }
static int higher(int a, int b) { return a > b ? a : b; }

char *pixel_at(const Image *image, int x, int y) {
    return image->pixels + (ptrdiff_t)(y - image->bottom) * image->row_bytes +
           (size_t)(x - image->left) * pixel_bytes(image);
}

void release_image(Image *image) {
    if (image->handle) host.effect->release_image(image->handle);
    *image = (Image){0};
}

bool fetch_image(Action *action, Image *image, const char *name, double time) {
    void *clip = NULL, *set = NULL, *pixels = NULL;
    release_image(image);
    if (!action->is_render || host.effect->find_clip(action->effect, name, &clip, &set) || !clip) return false;
    if (host.effect->fetch_image(clip, time, NULL, &set) || !set) return false;
    image->handle = set;
    int *sides[] = {&image->left, &image->bottom, &image->right, &image->top};
    bool is_sound = !host.property->get_pointer(set, "OfxImagePropData", 0, &pixels) && pixels &&
                    !host.property->get_int(set, "OfxImagePropRowBytes", 0, &image->row_bytes);
    for (int side = 0; side < 4; side++)
        is_sound = is_sound && !host.property->get_int(set, "OfxImagePropBounds", side, sides[side]) &&
                   *sides[side] >= -FARTHEST && *sides[side] <= FARTHEST;
    const char *depth = text_property(set, "OfxImageEffectPropPixelDepth");
    image->is_half = !strcmp(depth, "OfxBitDepthHalf");
    image->sample_bytes = !strcmp(depth, "OfxBitDepthByte")                      ? 1
                          : !strcmp(depth, "OfxBitDepthShort") || image->is_half ? 2
                          : !strcmp(depth, "OfxBitDepthFloat")                   ? 4
                                                                                 : 0;
    const char *components = text_property(set, "OfxImageEffectPropComponents");
    image->channels = !strcmp(components, "OfxImageComponentRGBA")  ? 4
                      : !strcmp(components, "OfxImageComponentRGB") ? 3
                                                                    : 0;
    image->pixels = pixels;
    is_sound = is_sound && pixel_bytes(image) && image->right > image->left && image->top > image->bottom &&
               (size_t)llabs(image->row_bytes) >= packed_row_bytes(image);
    if (!is_sound) release_image(image);
    return is_sound;
}

static Image *take_slot(Action *action) { return action->images + take_int(&action->request, 0, IMAGE_SLOTS - 1); }

static const Image *take_image(Action *action) {
    const Image *image = take_slot(action);
    if (!image->handle) action->request.broken = true;
    return image;
}

/* The place in shared memory of `rows` packed rows, given by its offset. */
static char *take_rows(Action *action, size_t row_bytes, int rows) {
    size_t size = action->channel ? action->channel->memory_size : 0;
    size_t offset = (size_t)take_int(&action->request, 0, (int64_t)size);
    if (rows < 1 || !row_bytes || row_bytes > (size - offset) / (size_t)rows) action->request.broken = true;
    return action->request.broken ? NULL : action->channel->memory + offset;
}

/* slot, clip, time. */
void call_fetch(Action *action) {
    Image *image = take_slot(action);
    const char *clip = take_text(&action->request);
    double time = take_real(&action->request), aspect = 1;
    if (action->request.broken || !fetch_image(action, image, clip, time)) return;
    int numbers[] = {image->left, image->bottom, image->right, image->top, image->channels};
    for (int at = 0; at < 5; at++) put_int(&action->reply, numbers[at]);
    host.property->get_real(image->handle, "OfxImagePropPixelAspectRatio", 0, &aspect);
    put_real(&action->reply, aspect);
    const char *texts[] = {"OfxImageEffectPropPixelDepth", "OfxImageEffectPropPreMultiplication", "OfxImagePropField",
                           "OfxImagePropUniqueIdentifier"};
    for (int at = 0; at < 4; at++) put_text(&action->reply, text_property(image->handle, texts[at]));
}

void call_release(Action *action) { release_image(take_slot(action)); }

/* size. The answer is the memory itself, which replaces the channel's earlier one. */
void call_share(Action *action) {
    size_t size = (size_t)take_int(&action->request, 1, LARGEST_MEMORY);
    Channel *channel = action->channel;
    if (!channel) action->request.broken = true;
    if (action->request.broken) return;
    if (channel->memory) unshare_memory(channel->memory, channel->memory_size);
    channel->memory = share_memory(channel->process_id, channel->pipe, size);
    channel->memory_size = channel->memory ? size : 0;
    if (!channel->memory) transfer(channel->pipe, &(int64_t){CLOSED}, sizeof(int64_t), true, 1000);
}

static uint64_t mix(uint64_t state, uint64_t word) {
    state = (state ^ word) * 0x9E3779B97F4A7C15u;
    return state << 29 | state >> 35;
}

/* Eight independent lanes keep up with memory. */
static uint64_t add_row(uint64_t print, const char *row, size_t size) {
    uint64_t lanes[8] = {0}, word;
    for (; size >= sizeof lanes; row += sizeof lanes, size -= sizeof lanes) {
#pragma GCC unroll 8
        for (int lane = 0; lane < 8; lane++) {
            memcpy(&word, row + lane * sizeof word, sizeof word);
            lanes[lane] = mix(lanes[lane], word);
        }
    }
    for (int lane = 0; lane < 8; lane++) print = mix(print, lanes[lane]);
    while (size--) print = mix(print, (unsigned char)*row++);
    return print;
}

/* slot, stride, phase: the fingerprint of every stride-th row from row `phase`, with nothing copied. */
void call_fingerprint(Action *action) {
    const Image *image = take_image(action);
    int stride = (int)take_int(&action->request, 1, LARGEST_STRIDE);
    int phase = (int)take_int(&action->request, 0, stride - 1);
    if (action->request.broken) return;
    uint64_t print = 1;
    for (int y = image->top - 1 - phase; y >= image->bottom; y -= stride)
        print = add_row(print, pixel_at(image, image->left, y), packed_row_bytes(image));
    put_int(&action->reply, (int64_t)print);
}

/* slot, offset, stride. The reply is the fingerprint of every phase. */
void call_read(Action *action) {
    const Image *image = take_image(action);
    size_t size = packed_row_bytes(image);
    char *rows = take_rows(action, size, image->top - image->bottom);
    int stride = (int)take_int(&action->request, 1, LARGEST_STRIDE);
    if (action->request.broken) return;
    uint64_t prints[LARGEST_STRIDE];
    for (int phase = 0; phase < stride; phase++) prints[phase] = 1;
    for (int row = 0; row < image->top - image->bottom; row++, rows += size) {
        const char *theirs = pixel_at(image, image->left, image->top - 1 - row);
        memcpy(rows, theirs, size);
        prints[row % stride] = add_row(prints[row % stride], theirs, size);
    }
    for (int phase = 0; phase < stride; phase++) put_int(&action->reply, (int64_t)prints[phase]);
}

typedef struct {
    int left, bottom, right, top;
} Rectangle;

static Rectangle take_rectangle(Action *action) {
    int sides[4];
    for (int side = 0; side < 4; side++) sides[side] = (int)take_int(&action->request, -FARTHEST, FARTHEST);
    return (Rectangle){sides[0], sides[1], sides[2], sides[3]};
}

/* slot, the bounds of the rows, their offset, the window to fill, and its rows' parity or -1 for all.
 * Where the rows do not cover the window, it is cleared. */
void call_write(Action *action) {
    const Image *image = take_image(action);
    Rectangle given = take_rectangle(action);
    size_t pixel = pixel_bytes(image), size = (size_t)higher(given.right - given.left, 0) * pixel;
    const char *rows = take_rows(action, size, given.top - given.bottom);
    Rectangle window = take_rectangle(action);
    int parity = (int)take_int(&action->request, -1, 1);
    int left = higher(window.left, image->left), right = lower(window.right, image->right);
    int from = higher(left, given.left), to = lower(right, given.right);
    if (action->request.broken || left >= right) return;
    for (int y = lower(window.top, image->top) - 1; y >= higher(window.bottom, image->bottom); y--) {
        if (parity >= 0 && (y & 1) != parity) continue;
        bool is_given = from < to && y >= given.bottom && y < given.top;
        if (!is_given || from > left || to < right) memset(pixel_at(image, left, y), 0, (size_t)(right - left) * pixel);
        if (is_given)
            memcpy(pixel_at(image, from, y), rows + (size_t)(given.top - 1 - y) * size + (size_t)(from - given.left) * pixel,
                   (size_t)(to - from) * pixel);
    }
}
