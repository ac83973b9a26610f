/* Messages between the shim and the worker, whose side is wire.py.
 *
 * A message is its size in 32 bits, then values: 'i' and 64 bits, 'd' and a double, or 's', a size in
 * 32 bits, that much UTF-8 and a zero. A value that is missing or of another type marks the message as
 * broken and reads as 0 or "", so a caller takes all its arguments and checks once.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SIZE_BYTES = sizeof(uint32_t), LARGEST_MESSAGE = 1 << 28 };

typedef struct {
    char *bytes;
    size_t size, capacity, at;
    bool broken;
} Message;

/* Empty the message and give it room for `size` bytes. */
bool restart(Message *message, size_t size);
/* The type of the next value, or 0 at the end. */
char next_type(const Message *message);

int64_t take_int(Message *message, int64_t lowest, int64_t highest);
double take_real(Message *message);
const char *take_text(Message *message);

void put_int(Message *message, int64_t value);
void put_real(Message *message, double value);
void put_text(Message *message, const char *text);
