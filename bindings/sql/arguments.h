/* What both plugins ask of their arguments before the library sees them. */
#ifndef IDGEN_SQL_ARGUMENTS_H
#define IDGEN_SQL_ARGUMENTS_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_NAME 128
#define LONGEST_ID_TEXT 1024

/* Each reader takes SQL text and returns what is wrong with it, or NULL. */

/* Copies a name. Refuses NULL, which would mean the default sequence, and a NUL byte, which would end it. */
static inline const char *read_name(const char *text, size_t length, char name[LONGEST_NAME + 1]) {
    if (!text) return "the sequence name is NULL";
    if (length > LONGEST_NAME) return "the sequence name is longer than 128 bytes";
    if (memchr(text, 0, length)) return "the sequence name holds a NUL byte; pass it as UTF-8 text";
    memcpy(name, text, length);
    name[length] = 0;
    return NULL;
}

/* Copies the text of an ID. There is room for the padding of a CHAR column, which the library takes off. */
static inline const char *read_id_text(const char *text, size_t length, char copy[LONGEST_ID_TEXT + 1]) {
    if (length > LONGEST_ID_TEXT) return "the text is longer than any ID's";
    if (memchr(text, 0, length)) return "the text holds a NUL byte; pass it as UTF-8 text";
    memcpy(copy, text, length);
    copy[length] = 0;
    return NULL;
}

/* Parses the floor from text, because both engines' own conversions silently turn 'abc' into 0, and round 1.5. */
static inline const char *read_floor(const char *text, size_t length, int64_t *floor) {
    static const char not_whole[] = "the floor must be a whole number from 0 to 9223372036854775807";
    char digits[32], *end;
    if (!text) return "the floor is NULL; for a table that may be empty, use COALESCE(MAX(id), 0)";
    if (length == 0 || length >= sizeof digits) return not_whole;
    memcpy(digits, text, length);
    digits[length] = 0;
    errno = 0;
    *floor = strtoll(digits, &end, 10);
    return errno || end != digits + length || *floor < 0 ? not_whole : NULL;
}

#endif
