/* The picture that stands for a failed frame. It is drawn here because the worker may be what failed. */
#include "shim.h"

#include <string.h>

enum { COLUMNS = 44, MARGIN = 2, CELL_WIDTH = 6, CELL_HEIGHT = 10, MOST_LINES = 40, GLYPH_ROWS = 7 };

/* ASCII from the space to the underscore. A digit in base 32 gives each row's five dots. */
static const char GLYPHS[][GLYPH_ROWS + 1] = {
    "0000000", "4444404", "AA00000", "AAVAVAA", "4FKE5U4", "OP248J3", "CIK8LID", "4400000",
    "2488842", "8422248", "04LEL40", "044V440", "0000448", "000V000", "00000CC", "11248GG",
    "EHJLPHE", "4C4444E", "EH1248V", "U11E11U", "26AIV22", "VGU11HE", "EGGUHHE", "V124888",
    "EHHEHHE", "EHHF11E", "0400040", "0400448", "248G842", "00V0V00", "8421248", "EH12404",
    "EHNLNGE", "EHHVHHH", "UHHUHHU", "EHGGGHE", "UHHHHHU", "VGGUGGV", "VGGUGGG", "EHGNHHF",
    "HHHVHHH", "E44444E", "72222IC", "HIKOKIH", "GGGGGGV", "HRLLHHH", "HPPLJJH", "EHHHHHE",
    "UHHUGGG", "EHHHLID", "UHHUKIH", "FGGE11U", "V444444", "HHHHHHE", "HHHHHA4", "HHHLLRH",
    "HHA4AHH", "HHA4444", "V1248GV", "E88888E", "GG84211", "E22222E", "4AH0000", "000000V",
};

static bool has_dot(char letter, int x, int y) {
    if (!letter || x >= 5 || y >= GLYPH_ROWS) return false;
    if (letter >= 'a' && letter <= 'z') letter -= 'a' - 'A';
    char digit = GLYPHS[(letter >= ' ' && letter <= '_' ? letter : '?') - ' '][y];
    return (digit <= '9' ? digit - '0' : digit - 'A' + 10) >> (4 - x) & 1;
}

static int wrap(const char *text, char lines[MOST_LINES][COLUMNS], int count) {
    while (*text && count < MOST_LINES) {
        size_t length = strlen(text);
        if (length > COLUMNS) {
            for (length = COLUMNS; length && text[length] != ' ';) length--;
            if (!length) length = COLUMNS;
        }
        memcpy(lines[count++], text, length);
        text += length + (text[length] == ' ');
    }
    return count;
}

static void put_pixel(const Image *image, char *pixel, const bool rgba[4]) {
    for (int channel = 0; channel < image->channels; channel++, pixel += image->sample_bytes) {
        memset(pixel, rgba[channel] ? 0xFF : 0, (size_t)image->sample_bytes);
        if (rgba[channel] && image->is_half) memcpy(pixel, &(uint16_t){0x3C00}, 2);
        if (rgba[channel] && image->sample_bytes == 4) memcpy(pixel, &(float){1}, 4);
    }
}

/* White words on a black band across magenta stripes. */
void draw_failure(const Image *image, const char *reason) {
    char lines[MOST_LINES][COLUMNS] = {"rehue could not colorize this frame:"};
    int count = wrap(reason, lines, 2), width = image->right - image->left, height = image->top - image->bottom;
    int across = width / ((COLUMNS + 2 * MARGIN) * CELL_WIDTH), down = height / ((count + 2) * CELL_HEIGHT);
    int dot = across < down ? across : down;
    if (dot < 1) dot = 1;
    int first_column = (width - COLUMNS * CELL_WIDTH * dot) / 2, first_row = (height - count * CELL_HEIGHT * dot) / 2;
    if (first_column < 0) first_column = 0;
    for (int row = 0; row < height; row++) {
        int y = row - first_row, line = y / dot / CELL_HEIGHT;
        bool in_band = y >= -CELL_HEIGHT * dot && line <= count && row >= height / 8 && row < height - height / 8;
        for (int column = 0; column < width; column++) {
            int x = column - first_column, place = x / dot / CELL_WIDTH;
            bool is_ink = x >= 0 && y >= 0 && line < count && place < COLUMNS &&
                          has_dot(lines[line][place], x / dot % CELL_WIDTH, y / dot % CELL_HEIGHT);
            bool is_stripe = !in_band && (row + column) / (8 * dot) % 4;
            bool rgba[] = {is_ink || is_stripe, is_ink, is_ink || is_stripe, true};
            put_pixel(image, pixel_at(image, image->left + column, image->top - 1 - row), rgba);
        }
    }
}
