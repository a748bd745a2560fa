// The tokens of JSON: white space, strings and numbers, with the line count for errors.
//
// Volley reads all other JSON with cJSON. What reaches a game's state is read here instead, since
// it must give the same bits on every machine and in every locale, and in wasm, where cJSON is
// absent.
#include "sim/rules/json_scan.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Past this a double is zero or infinite, so larger exponents need not be told apart.
enum { EXPONENT_MAX = 400 };

enum { DEPTH_MAX = 16 };

bool json_scan_start(json_scanner *scanner, const volley_file *file, volley_error *error) {
    const uint8_t *bytes = file->size ? file->bytes : (const uint8_t *)"";
    *scanner = (json_scanner){file->name, bytes, bytes + file->size, 1, error};
    if (file->size >= 2 && (bytes[0] >= 0xFE || bytes[0] == 0 || bytes[1] == 0))
        return json_scan_fail(scanner, "this looks like UTF-16; save the file as UTF-8");
    json_scan_take(scanner, JSON_BYTE_ORDER_MARK);
    return true;
}

bool json_scan_fail(json_scanner *scanner, const char *format, ...) {
    char message[sizeof scanner->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!scanner->file_name) return volley_fail(scanner->error, "%s", message);
    return volley_fail(scanner->error, "%s:%u: %s", scanner->file_name, (unsigned)scanner->line,
                       message);
}

bool json_scan_expected(json_scanner *scanner, const char *what) {
    int next = json_scan_peek(scanner);
    if (next == JSON_END)
        return json_scan_fail(scanner, "expected %s, found the end of the file", what);
    if (next == '/') return json_scan_fail(scanner, "expected %s; JSON has no comments", what);
    if (next < ' ' || next > '~')
        return json_scan_fail(scanner, "expected %s, found the byte 0x%02X", what, (unsigned)next);
    return json_scan_fail(scanner, "expected %s, found '%c'", what, next);
}

static int current(const json_scanner *scanner) {
    return scanner->at < scanner->end ? *scanner->at : JSON_END;
}

// Unlike json_scan_take, this allows no white space first.
static bool take_byte(json_scanner *scanner, int byte) {
    if (current(scanner) != byte) return false;
    scanner->at++;
    return true;
}

int json_scan_peek(json_scanner *scanner) {
    for (;;) {
        if (take_byte(scanner, '\n')) {
            scanner->line++;
        } else if (take_byte(scanner, '\r')) {
            scanner->line += current(scanner) != '\n';
        } else if (!take_byte(scanner, ' ') && !take_byte(scanner, '\t')) {
            return current(scanner);
        }
    }
}

bool json_scan_take(json_scanner *scanner, const char *text) {
    size_t length = strlen(text);
    json_scan_peek(scanner);
    if ((size_t)(scanner->end - scanner->at) < length || memcmp(scanner->at, text, length) != 0)
        return false;
    scanner->at += length;
    return true;
}

// ---- Strings ----

enum { BAD_POINT = -1 };

static bool is_surrogate(int32_t point) {
    return point >= 0xD800 && point <= 0xDFFF;
}

static int32_t scan_hex4(json_scanner *scanner) {
    int32_t unit = 0;
    for (int i = 0; i < 4; i++, scanner->at++) {
        int c = current(scanner), letter = c | 0x20;
        bool digit = c >= '0' && c <= '9';
        if (!digit && (letter < 'a' || letter > 'f')) return BAD_POINT;
        unit = unit * 16 + (digit ? c - '0' : letter - 'a' + 10);
    }
    return unit;
}

static int32_t scan_escape(json_scanner *scanner) {
    static const char ESCAPES[] = "\"\"\\\\//b\bf\fn\nr\rt\t"; // Each letter, then its meaning.
    for (const char *pair = ESCAPES; *pair; pair += 2) {
        if (take_byte(scanner, pair[0])) return pair[1];
    }
    int32_t high = take_byte(scanner, 'u') ? scan_hex4(scanner) : BAD_POINT;
    if (!is_surrogate(high)) return high;
    if (high >= 0xDC00 || !take_byte(scanner, '\\') || !take_byte(scanner, 'u')) return BAD_POINT;
    int32_t low = scan_hex4(scanner);
    if (low < 0xDC00 || low > 0xDFFF) return BAD_POINT;
    return 0x10000 + (high - 0xD800) * 0x400 + (low - 0xDC00);
}

// The first code point that needs one, two, three and four bytes.
static const int32_t UTF8_FIRST[] = {0, 0x80, 0x800, 0x10000};

static int32_t scan_utf8(json_scanner *scanner) {
    int32_t point = *scanner->at++;
    if (point < 0x80) return point;
    if (point < 0xC0 || point > 0xF4) return BAD_POINT;
    int more = 1 + (point >= 0xE0) + (point >= 0xF0);
    point &= 0x3F >> more;
    for (int i = 0; i < more; i++) {
        if ((current(scanner) & 0xC0) != 0x80) return BAD_POINT;
        point = point << 6 | (*scanner->at++ & 0x3F);
    }
    return point < UTF8_FIRST[more] || point > 0x10FFFF || is_surrogate(point) ? BAD_POINT : point;
}

bool json_scan_string(json_scanner *scanner, json_string text) {
    static const uint8_t LEAD[] = {0, 0xC0, 0xE0, 0xF0};
    if (!json_scan_take(scanner, "\"")) return json_scan_expected(scanner, "a name in \"quotes\"");
    size_t length = 0;
    while (!take_byte(scanner, '"')) {
        int next = current(scanner);
        if (next == JSON_END || next == '\n' || next == '\r')
            return json_scan_fail(scanner, "a string has no closing quote");
        bool escaped = take_byte(scanner, '\\');
        int32_t point = escaped ? scan_escape(scanner) : scan_utf8(scanner);
        if (point == BAD_POINT && escaped)
            return json_scan_fail(scanner, "a string has a bad \\ escape");
        if (point == BAD_POINT)
            return json_scan_fail(scanner, "a string is not UTF-8; save the file as UTF-8");
        if (point < ' ' || (point >= 0x7F && point < 0xA0))
            return json_scan_fail(scanner, "a string holds a control character");

        int more = (point >= UTF8_FIRST[1]) + (point >= UTF8_FIRST[2]) + (point >= UTF8_FIRST[3]);
        if (length + (size_t)more >= JSON_STRING_MAX_BYTES)
            return json_scan_fail(scanner, "a string is over %d bytes", JSON_STRING_MAX_BYTES);
        text[length++] = (char)(LEAD[more] | point >> 6 * more);
        while (more-- > 0) text[length++] = (char)(0x80 | (point >> 6 * more & 0x3F));
    }
    text[length] = '\0';
    return true;
}

// ---- Numbers ----

// Appends a run of digits to `value`, and returns how many there were.
static size_t scan_digits(json_scanner *scanner, double *value) {
    size_t count = 0;
    for (; current(scanner) >= '0' && current(scanner) <= '9'; count++)
        *value = *value * 10 + (*scanner->at++ - '0');
    return count;
}

bool json_scan_is_number(json_scanner *scanner) {
    int next = json_scan_peek(scanner);
    return next == '-' || (next >= '0' && next <= '9');
}

bool json_scan_number(json_scanner *scanner, double *number) {
    bool negative = json_scan_take(scanner, "-");
    bool leading_zero = current(scanner) == '0';
    double digits = 0, exponent = 0;
    size_t whole = scan_digits(scanner, &digits), decimals = 0;
    bool ok = whole == 1 || (whole > 1 && !leading_zero);
    if (take_byte(scanner, '.')) {
        decimals = scan_digits(scanner, &digits);
        ok = ok && decimals > 0;
    }
    if (take_byte(scanner, 'e') || take_byte(scanner, 'E')) {
        bool down = !take_byte(scanner, '+') && take_byte(scanner, '-');
        ok = scan_digits(scanner, &exponent) > 0 && ok;
        if (down) exponent = -exponent;
    }
    if (!ok) return json_scan_fail(scanner, "a number is malformed; write it like 12, -0.5 or 1e3");

    exponent -= (double)decimals;
    double scale = 1;
    for (int i = 0; i < EXPONENT_MAX && (i < exponent || i < -exponent); i++) scale *= 10;
    double size = exponent < 0 ? digits / scale : digits * scale;
    *number = negative ? -size : size;
    return true;
}

// ---- Objects and lists ----

json_progress json_scan_item(json_scanner *scanner, bool object, size_t index, const char *path) {
    const char *close = object ? "}" : "]";
    if (index == 0 && !json_scan_take(scanner, object ? "{" : "[")) {
        json_scan_fail(scanner, "\"%s\" must be %s", path, object ? "an {object}" : "a [list]");
        return JSON_BROKEN;
    }
    if (json_scan_take(scanner, close)) return JSON_CLOSED;
    if (index == 0) return JSON_ANOTHER;
    if (!json_scan_take(scanner, ",")) {
        json_scan_expected(scanner, object ? "',' or '}'" : "',' or ']'");
        return JSON_BROKEN;
    }
    if (json_scan_peek(scanner) != *close) return JSON_ANOTHER;
    json_scan_fail(scanner, "JSON allows no comma before '%s'", close);
    return JSON_BROKEN;
}

bool json_scan_key(json_scanner *scanner, json_string key) {
    if (!json_scan_string(scanner, key)) return false;
    return json_scan_take(scanner, ":") || json_scan_expected(scanner, "':'");
}

// A string that nobody reads may be long, and may hold escaped control characters.
static bool skip_string(json_scanner *scanner) {
    json_scan_take(scanner, "\"");
    while (!take_byte(scanner, '"')) {
        if (current(scanner) < ' ') return json_scan_fail(scanner, "a string has no closing quote");
        int32_t point = take_byte(scanner, '\\') ? scan_escape(scanner) : scan_utf8(scanner);
        if (point == BAD_POINT || point == 0)
            return json_scan_fail(scanner, "a string has a bad \\ escape, or is not UTF-8");
    }
    return true;
}

static bool skip_value(json_scanner *scanner, int depth) {
    int next = json_scan_peek(scanner);
    if (next == '"') return skip_string(scanner);
    if (json_scan_is_number(scanner)) {
        double number = 0;
        if (!json_scan_number(scanner, &number)) return false;
        return isfinite(number) || json_scan_fail(scanner, "a number is too large");
    }
    if (next != '{' && next != '[')
        return json_scan_take(scanner, "true") || json_scan_take(scanner, "false") ||
               json_scan_take(scanner, "null") || json_scan_expected(scanner, "a value");
    if (depth == DEPTH_MAX)
        return json_scan_fail(scanner, "values are nested more than %d deep", DEPTH_MAX);

    for (size_t index = 0;; index++) {
        json_progress progress = json_scan_item(scanner, next == '{', index, "");
        if (progress != JSON_ANOTHER) return progress == JSON_CLOSED;
        json_string key;
        if (next == '{' && !json_scan_key(scanner, key)) return false;
        if (!skip_value(scanner, depth + 1)) return false;
    }
}

bool json_scan_skip(json_scanner *scanner) {
    return skip_value(scanner, 0);
}

void json_list_name(char *list, size_t capacity, const char *name) {
    size_t length = strlen(list);
    snprintf(list + length, capacity - length, "%s\"%s\"", length ? ", " : "", name);
}
