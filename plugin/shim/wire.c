#include "wire.h"

#include <stdlib.h>
#include <string.h>

static bool reserve(Message *message, size_t size) {
    if (size > LARGEST_MESSAGE) message->broken = true;
    if (!message->broken && size > message->capacity) {
        char *larger = realloc(message->bytes, 2 * size);
        if (larger) message->bytes = larger, message->capacity = 2 * size;
        else message->broken = true;
    }
    return !message->broken;
}

bool restart(Message *message, size_t size) {
    message->at = message->size = 0;
    message->broken = false;
    if (reserve(message, size)) message->size = size;
    return !message->broken;
}

char next_type(const Message *message) {
    return !message->broken && message->at < message->size ? message->bytes[message->at] : 0;
}

static void take(Message *message, char type, void *value, size_t size) {
    if (next_type(message) != type || message->size - message->at <= size) {
        message->broken = true;
        return;
    }
    memcpy(value, message->bytes + message->at + 1, size);
    message->at += 1 + size;
}

int64_t take_int(Message *message, int64_t lowest, int64_t highest) {
    int64_t value = 0;
    take(message, 'i', &value, sizeof value);
    if (value < lowest || value > highest) message->broken = true;
    return message->broken ? lowest : value;
}

double take_real(Message *message) {
    double value = 0;
    take(message, 'd', &value, sizeof value);
    return value;
}

const char *take_text(Message *message) {
    uint32_t size = 0;
    take(message, 's', &size, sizeof size);
    if (message->broken || message->size - message->at <= size || message->bytes[message->at + size]) {
        message->broken = true;
        return "";
    }
    const char *text = message->bytes + message->at;
    message->at += size + 1;
    return text;
}

static void append(Message *message, const void *bytes, size_t size) {
    if (!reserve(message, message->size + size)) return;
    memcpy(message->bytes + message->size, bytes, size);
    message->size += size;
}

void put_int(Message *message, int64_t value) {
    append(message, "i", 1);
    append(message, &value, sizeof value);
}

void put_real(Message *message, double value) {
    append(message, "d", 1);
    append(message, &value, sizeof value);
}

void put_text(Message *message, const char *text) {
    size_t size = text ? strlen(text) : 0;
    append(message, "s", 1);
    append(message, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    append(message, text ? text : "", size + 1);
}
