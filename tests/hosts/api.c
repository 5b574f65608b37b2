/* Usage: api CONFIG. Goes through the whole C ABI on an empty store, with good and bad arguments. */
#include "host.h"

#define REFUSED(wanted, call, cause)                \
    do {                                            \
        EXPECT(wanted, call);                       \
        REQUIRE(strstr(idgen_last_error(), cause)); \
    } while (0)

static idgen_t *g;
static idgen_seq_t *s;
static atomic_int events;

static void listen(const idgen_event *event, void *user) {
    int64_t id;
    REQUIRE(event->size == sizeof *event && user == &events && event->status == IDGEN_OK);
    if (event->type != IDGEN_EVENT_REFILL || strcmp(event->name, "heard")) return;
    EXPECT(IDGEN_WOULD_BLOCK, idgen_seq_advance(s, 0));
    EXPECT(IDGEN_WOULD_BLOCK, idgen_set_listener(g, NULL, NULL));
    if (event->phase == IDGEN_PHASE_BEFORE) EXPECT(IDGEN_WOULD_BLOCK, idgen_next(g, "heard", &id));
    events++;
}

static void bad_arguments_are_named_and_write_nothing(void) {
    idgen_t *no_generator = NULL;
    idgen_cursor_t *cursor = NULL;
    int64_t id = -7;
    char long_name[130] = {0};
    memset(long_name, 'x', 129);
    unsetenv("IDGEN_CONFIG");
    REFUSED(IDGEN_CONFIG, idgen_init(NULL, &no_generator), "IDGEN_CONFIG");
    REFUSED(IDGEN_CONFIG, idgen_init("file:\xff", &no_generator), "UTF-8");
    REFUSED(IDGEN_CONFIG, idgen_init("file:x stpe=5", &no_generator), "\"step\"");
    REFUSED(IDGEN_INVALID, idgen_init("file:x", NULL), "NULL");
    REFUSED(IDGEN_INVALID, idgen_next(NULL, "a", &id), "generator is NULL");
    REFUSED(IDGEN_INVALID, idgen_next(g, NULL, NULL), "output pointer is NULL");
    REFUSED(IDGEN_INVALID, idgen_next(g, "", &id), "1 to 128 bytes");
    REFUSED(IDGEN_INVALID, idgen_next(g, long_name, &id), "not 129");
    REFUSED(IDGEN_INVALID, idgen_next(g, "a\nb", &id), "control character");
    REFUSED(IDGEN_INVALID, idgen_next(g, "\xc3(", &id), "UTF-8");
    REFUSED(IDGEN_INVALID, idgen_sequence(g, "a", NULL), "NULL");
    REFUSED(IDGEN_INVALID, idgen_seq_next(NULL, &id), "sequence is NULL");
    REFUSED(IDGEN_INVALID, idgen_seq_next(s, NULL), "NULL");
    REFUSED(IDGEN_INVALID, idgen_seq_try_next(NULL, &id), "NULL");
    REFUSED(IDGEN_INVALID, idgen_seq_reserve(s, 0, &id), "at least 1");
    REFUSED(IDGEN_INVALID, idgen_seq_reserve(s, INT64_MIN, &id), "at least 1");
    REFUSED(IDGEN_INVALID, idgen_seq_reserve(s, 5, NULL), "NULL");
    REFUSED(IDGEN_EXHAUSTED, idgen_seq_reserve(s, INT64_MAX, &id), "cannot reserve");
    REFUSED(IDGEN_INVALID, idgen_seq_advance(s, -1), "floor");
    REFUSED(IDGEN_INVALID, idgen_seq_advance(NULL, 1), "NULL");
    REFUSED(IDGEN_INVALID, idgen_cursor_new(NULL, &cursor), "NULL");
    REFUSED(IDGEN_INVALID, idgen_cursor_next(NULL, &id), "cursor is NULL");
    REFUSED(IDGEN_INVALID, idgen_discard(NULL), "NULL");
    REFUSED(IDGEN_INVALID, idgen_stats(g, NULL), "NULL");
    REFUSED(IDGEN_INVALID, idgen_metrics(g, NULL), "NULL");
    REFUSED(IDGEN_INVALID, idgen_set_listener(NULL, listen, NULL), "NULL");
    idgen_close(NULL), idgen_free(NULL), idgen_cursor_free(NULL), idgen_string_free(NULL);
    REQUIRE(id == -7 && !no_generator && !cursor);
}

static void a_message_that_comes_with_its_status_outlasts_later_calls(void) {
    int64_t id = -7;
    char *first, *second = "not written";
    EXPECT(IDGEN_INVALID, idgen_next_msg(g, "", &id, &first));
    EXPECT(IDGEN_INVALID, idgen_seq_reserve_msg(s, 0, &id, NULL));
    REQUIRE(id == -7);
    OK(idgen_next_msg(g, "other", &id, &second));
    REQUIRE(id == 1 && !second && strstr(first, "1 to 128 bytes"));
    idgen_string_free(first);
}

int main(int argc, char **argv) {
    idgen_seq_t *same;
    idgen_cursor_t *cursor;
    int64_t id, count;
    char *text;
    REQUIRE(argc == 2 && !*idgen_last_error() && *idgen_version());
    setenv("IDGEN_CONFIG", argv[1], 1);
    OK(idgen_init(NULL, &g));
    OK(idgen_sequence(g, NULL, &s));
    OK(idgen_sequence(g, IDGEN_DEFAULT_SEQUENCE, &same));

    EXPECT(IDGEN_WOULD_BLOCK, idgen_seq_try_next(s, &id));
    OK(idgen_next(g, NULL, &id));
    REQUIRE(id == 1);
    bad_arguments_are_named_and_write_nothing();
    a_message_that_comes_with_its_status_outlasts_later_calls();
    OK(idgen_seq_try_next(same, &id));
    REQUIRE(id == 2);
    OK(idgen_seq_try_reserve(s, 2, &id));
    REQUIRE(id == 3);
    EXPECT(IDGEN_WOULD_BLOCK, idgen_seq_try_reserve(s, 5000, &id));
    EXPECT(IDGEN_INVALID, idgen_seq_reserve_up_to(s, 5, &id, NULL));
    OK(idgen_seq_reserve_up_to(s, INT64_MAX, &id, &count));
    REQUIRE(id == 5 && count == 996);
    OK(idgen_seq_reserve(s, 4002, &id));
    REQUIRE(id == 1001);
    OK(idgen_cursor_new(s, &cursor));
    for (int64_t wanted = 5003; wanted < 20000; wanted++) {
        OK(idgen_cursor_next(cursor, &id));
        REQUIRE(id == wanted);
    }
    OK(idgen_seq_advance(s, 1000000));
    OK(idgen_cursor_next(cursor, &id));
    REQUIRE(id == 1000001);
    OK(idgen_discard(g));
    OK(idgen_seq_next(s, &id));
    REQUIRE(id > 1000002);

    OK(idgen_set_listener(g, listen, &events));
    OK(idgen_next(g, "heard", &id));
    while (events < 2) usleep(1000);
    OK(idgen_stats(g, &text));
    REQUIRE(strstr(text, "\"name\":\"heard\",\"issued\":1,"));
    idgen_string_free(text);
    OK(idgen_metrics(g, &text));
    REQUIRE(strstr(text, "idgen_ids_issued_total{sequence=\"heard\"} 1\n"));
    idgen_string_free(text);
    OK(idgen_set_listener(g, NULL, NULL));

    idgen_close(g), idgen_close(g);
    REFUSED(IDGEN_CLOSED, idgen_next(g, NULL, &id), "closed");
    EXPECT(IDGEN_CLOSED, idgen_next(g, "new", &id));
    EXPECT(IDGEN_CLOSED, idgen_sequence(g, NULL, &same));
    EXPECT(IDGEN_CLOSED, idgen_seq_try_next(s, &id));
    EXPECT(IDGEN_CLOSED, idgen_seq_reserve(s, 2, &id));
    EXPECT(IDGEN_CLOSED, idgen_seq_advance(s, 2));
    EXPECT(IDGEN_CLOSED, idgen_discard(g));
    EXPECT(IDGEN_CLOSED, idgen_stats(g, &text));
    EXPECT(IDGEN_CLOSED, idgen_set_listener(g, listen, NULL));
    OK(idgen_set_listener(g, NULL, NULL));
    idgen_free(g);
    EXPECT(IDGEN_CLOSED, idgen_cursor_next(cursor, &id));
    idgen_cursor_free(cursor);
    return 0;
}
