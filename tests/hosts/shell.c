/* A host that makes one library call for each line of its input; tests/support/hosts.py drives it.
 *
 * Request: VERB NUMBER TEXT, where TEXT is "-" for NULL, or "x" and hexadecimal bytes.
 * Reply:   STATUS OUTPUT_LENGTH MESSAGE_LENGTH on one line, then the output and the message. */
#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "idgen.h"

static idgen_t *generator;
static FILE *events;
static char *events_text;
static size_t events_length;

static void record(const idgen_event *event, void *log) {
    fprintf(log, "%d\t%d\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%d\t%s\t%s%c", event->type, event->phase,
            event->number, event->queued_ns, event->duration_ns, event->status, event->name, event->message, '\0');
}

static idgen_status init(const char *config) {
    idgen_status status = idgen_init(config, &generator);
    return status ? status : idgen_set_listener(generator, record, events);
}

static idgen_status draw(const char *name, int64_t count, FILE *out) {
    for (int64_t id; count > 0; count--) {
        idgen_status status = idgen_next(generator, name, &id);
        if (status) return status;
        fprintf(out, "%" PRId64 " ", id);
    }
    return IDGEN_OK;
}

static idgen_status draw_texts(const char *name, int64_t count, FILE *out) {
    for (char text[IDGEN_MAX_TEXT]; count > 0; count--) {
        idgen_status status = idgen_next_text(generator, name, text, sizeof text);
        if (status) return status;
        fprintf(out, "%s\n", text);
    }
    return IDGEN_OK;
}

static idgen_status fill(idgen_seq_t *sequence, size_t count, FILE *out) {
    int64_t *ids = calloc(count + 1, sizeof *ids);
    idgen_status status = idgen_seq_fill(sequence, ids, count);
    for (size_t i = 0; i < count && !status; i++) fprintf(out, "%" PRId64 " ", ids[i]);
    free(ids);
    return status;
}

static idgen_status decode_id(idgen_seq_t *sequence, int64_t id, FILE *out) {
    char *json = NULL;
    idgen_status status = idgen_seq_decode(sequence, id, &json);
    if (!status) fputs(json, out);
    idgen_string_free(json);
    return status;
}

/* `request` is a name, a tab, and a shard such as 5/16 or a date. */
static idgen_status pick(const char *request, int64_t count, FILE *out) {
    char name[129], wanted[16], text[IDGEN_MAX_TEXT];
    int shard, shards;
    idgen_seq_t *sequence;
    if (sscanf(request, "%128[^\t]\t%15s", name, wanted) != 2) abort();
    idgen_status status = idgen_sequence(generator, name, &sequence);
    for (; count > 0 && !status; count--) {
        status = sscanf(wanted, "%d/%d", &shard, &shards) == 2
                     ? idgen_seq_next_text_in_shard(sequence, shard, shards, text, sizeof text)
                     : idgen_seq_next_text_on(sequence, wanted, text, sizeof text);
        if (!status) fprintf(out, "%s\n", text);
    }
    return status;
}

static idgen_status report(idgen_status (*make)(idgen_t *, char **), FILE *out) {
    char *text = NULL;
    idgen_status status = make(generator, &text);
    if (!status) fputs(text, out);
    idgen_string_free(text);
    return status;
}

static idgen_status copy_events(FILE *out) {
    flockfile(events);
    fflush(events);
    fwrite(events_text, 1, events_length, out);
    funlockfile(events);
    return IDGEN_OK;
}

static idgen_status run_on_sequence(const char *verb, int64_t number, const char *name, FILE *out) {
    idgen_seq_t *sequence;
    int64_t id;
    idgen_status status = idgen_sequence(generator, name, &sequence);
    if (status) return status;
    if (!strcmp(verb, "advance")) return idgen_seq_advance(sequence, number);
    if (!strcmp(verb, "fill")) return fill(sequence, number, out);
    if (!strcmp(verb, "decode")) return decode_id(sequence, number, out);
    if (!strcmp(verb, "reserve")) status = idgen_seq_reserve(sequence, number, &id);
    else if (!strcmp(verb, "try_next")) status = idgen_seq_try_next(sequence, &id);
    else abort();
    if (!status) fprintf(out, "%" PRId64, id);
    return status;
}

static idgen_status run(const char *verb, int64_t number, const char *text, FILE *out) {
    if (!strcmp(verb, "init")) return init(text);
    if (!strcmp(verb, "draw")) return draw(text, number, out);
    if (!strcmp(verb, "texts")) return draw_texts(text, number, out);
    if (!strcmp(verb, "pick")) return pick(text, number, out);
    if (!strcmp(verb, "discard")) return idgen_discard(generator);
    if (!strcmp(verb, "stats")) return report(idgen_stats, out);
    if (!strcmp(verb, "metrics")) return report(idgen_metrics, out);
    if (!strcmp(verb, "events")) return copy_events(out);
    if (strcmp(verb, "close")) return run_on_sequence(verb, number, text, out);
    idgen_close(generator);
    return IDGEN_OK;
}

/* Decodes in place. */
static const char *decode(char *text) {
    if (*text == '-') return NULL;
    char *end = text;
    for (const char *digits = text + 1; *digits != '\n'; digits += 2)
        *end++ = (char)strtol((char[]){digits[0], digits[1], '\0'}, NULL, 16);
    *end = '\0';
    return text;
}

int main(void) {
    char *line = NULL;
    size_t capacity = 0;
    events = open_memstream(&events_text, &events_length);
    while (getline(&line, &capacity, stdin) > 0) {
        char verb[16], *output;
        int64_t number;
        int text_at;
        size_t length;
        if (sscanf(line, "%15s %" SCNd64 " %n", verb, &number, &text_at) != 2) abort();
        FILE *out = open_memstream(&output, &length);
        idgen_status status = run(verb, number, decode(line + text_at), out);
        const char *message = status ? idgen_last_error() : "";
        fclose(out);
        printf("%d %zu %zu\n", status, length, strlen(message));
        fwrite(output, 1, length, stdout);
        fputs(message, stdout);
        fflush(stdout);
        free(output);
    }
    idgen_free(generator);
    fclose(events);
    free(events_text);
    free(line);
    return 0;
}
