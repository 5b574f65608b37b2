/* The C calls on each kind of sequence in kinds.conf: kinds SCENE CONFIG. */
#include "../../hosts/host.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define REFUSED(words, call)                                \
    do {                                                    \
        EXPECT(IDGEN_INVALID, call);                        \
        REQUIRE(strstr(idgen_last_error(), words) != NULL); \
    } while (0)

static const char *const WITH_NUMBERS[] = {"plain", "strict", "share", "time", "scrambled", "daily", "label"};
static const char *const NOT_CONTIGUOUS[] = {"share", "time", "scrambled", "daily"};

static idgen_t *g;

static idgen_seq_t *named(const char *name) {
    idgen_seq_t *s;
    OK(idgen_sequence(g, name, &s));
    return s;
}

static int64_t next_of(const char *name) {
    int64_t id;
    OK(idgen_next(g, name, &id));
    return id;
}

static void require_decoded(const char *name, int64_t id, const char *part) {
    char *json;
    OK(idgen_seq_decode(named(name), id, &json));
    REQUIRE(strstr(json, part) != NULL);
    idgen_string_free(json);
}

static void every_way_of_drawing_gives_new_ids_of_every_kind(void) {
    for (size_t kind = 0; kind < COUNT(WITH_NUMBERS); kind++) {
        idgen_seq_t *s = named(WITH_NUMBERS[kind]);
        idgen_cursor_t *cursor;
        int64_t ids[40] = {0}, count;
        OK(idgen_seq_next(s, &ids[0]));
        ids[1] = next_of(WITH_NUMBERS[kind]);
        OK(idgen_seq_reserve_up_to(s, 1, &ids[2], &count));
        OK(idgen_cursor_new(s, &cursor));
        for (size_t i = 3; i < 10; i++) OK(idgen_cursor_next(cursor, &ids[i]));
        idgen_cursor_free(cursor);
        OK(idgen_seq_fill(s, ids + 10, 29));
        REQUIRE(ids[39] == 0);
        for (size_t i = 0; i < 39; i++) {
            REQUIRE(ids[i] >= 1);
            for (size_t j = 0; j < i; j++) REQUIRE(ids[i] != ids[j]);
        }
    }
}

static void text_is_utf8_by_handle_and_by_name(void) {
    char text[IDGEN_MAX_TEXT];
    OK(idgen_next_text(g, "label", text, sizeof text));
    REQUIRE(strcmp(text, "订单🙂-000001") == 0);
    OK(idgen_seq_next_text(named("label"), text, sizeof text));
    REQUIRE(strcmp(text, "订单🙂-000002") == 0);
    OK(idgen_seq_try_next_text(named("label"), text, sizeof text));
    REQUIRE(strcmp(text, "订单🙂-000003") == 0);
    OK(idgen_next_text(g, NULL, text, sizeof text));
    REQUIRE(strcmp(text, "1") == 0 && next_of(NULL) == 2);
    OK(idgen_next_text(g, "invoice", text, sizeof text));
    REQUIRE(strncmp(text, "发票/2", 8) == 0 && strcmp(text + 11, "/00001") == 0);
    OK(idgen_next_text(g, "uuid", text, sizeof text));
    REQUIRE(strlen(text) == 36 && text[14] == '7');
    OK(idgen_next_text(g, "long", text, sizeof text));
    REQUIRE(strlen(text) == IDGEN_MAX_TEXT - 1);
}

static void a_buffer_one_byte_too_small_costs_no_id(void) {
    size_t size = sizeof "订单🙂-000001";
    char *text = calloc(1, size);
    REFUSED("IDGEN_MAX_TEXT", idgen_next_text(g, "label", text, size - 1));
    REFUSED("IDGEN_MAX_TEXT", idgen_seq_next_text(named("label"), text, size - 1));
    REFUSED("IDGEN_MAX_TEXT", idgen_seq_next_text(named("label"), text, 0));
    REQUIRE(text[0] == 0);
    OK(idgen_seq_next_text(named("label"), text, size));
    REFUSED("IDGEN_MAX_TEXT", idgen_seq_try_next_text(named("label"), text, size - 1));
    REQUIRE(strcmp(text, "订单🙂-000001") == 0 && next_of("label") == 2);
    free(text);
}

static void null_is_refused_and_costs_no_id(void) {
    idgen_seq_t *s = named("plain");
    char text[IDGEN_MAX_TEXT], *json = NULL;
    int64_t id;
    REFUSED("NULL", idgen_seq_fill(NULL, &id, 1));
    REFUSED("NULL", idgen_seq_fill(NULL, &id, 0));
    REFUSED("NULL", idgen_seq_fill(s, NULL, 1));
    REFUSED("NULL", idgen_seq_next_text(NULL, text, sizeof text));
    REFUSED("NULL", idgen_seq_next_text(s, NULL, sizeof text));
    REFUSED("NULL", idgen_seq_try_next_text(NULL, text, sizeof text));
    REFUSED("NULL", idgen_seq_try_next_text(s, NULL, sizeof text));
    REFUSED("NULL", idgen_next_text(NULL, "plain", text, sizeof text));
    REFUSED("NULL", idgen_next_text(g, "plain", NULL, sizeof text));
    REFUSED("NULL", idgen_seq_decode(NULL, 1, &json));
    REFUSED("NULL", idgen_seq_decode(s, 1, NULL));
    REQUIRE(json == NULL && next_of("plain") == 1);
}

static void a_count_of_0_takes_nothing_and_a_negative_one_is_refused(void) {
    int64_t id = 0;
    for (size_t kind = 0; kind < COUNT(WITH_NUMBERS); kind++) {
        OK(idgen_seq_fill(named(WITH_NUMBERS[kind]), &id, 0));
        OK(idgen_seq_fill(named(WITH_NUMBERS[kind]), NULL, 0));
        REFUSED("negative", idgen_seq_fill(named(WITH_NUMBERS[kind]), &id, (size_t)-1));
    }
    REQUIRE(id == 0 && next_of("plain") == 1 && next_of("share") == 103);
}

static void a_call_that_does_not_suit_the_kind_names_one_that_does(void) {
    int64_t id, count;
    for (size_t kind = 0; kind < COUNT(NOT_CONTIGUOUS); kind++) {
        idgen_seq_t *s = named(NOT_CONTIGUOUS[kind]);
        REFUSED("fill", idgen_seq_reserve(s, 2, &id));
        REFUSED("fill", idgen_seq_try_reserve(s, 2, &id));
        OK(idgen_seq_reserve_up_to(s, 10, &id, &count));
        REQUIRE(count == 1);
    }
    REFUSED("next_text", idgen_seq_next(named("invoice"), &id));
    REFUSED("next_text", idgen_seq_fill(named("invoice"), &id, 1));
}

static void strict_order_never_gives_an_id_without_waiting(void) {
    char text[IDGEN_MAX_TEXT];
    int64_t id;
    REQUIRE(next_of("strict") == 1);
    EXPECT(IDGEN_WOULD_BLOCK, idgen_seq_try_next(named("strict"), &id));
    EXPECT(IDGEN_WOULD_BLOCK, idgen_seq_try_next_text(named("strict"), text, sizeof text));
    REQUIRE(next_of("strict") == 2);
}

static void decode_gives_the_parts_of_each_kind(void) {
    char *json;
    require_decoded("plain", 7, "{\"kind\":\"counter\",\"n\":7}");
    require_decoded("scrambled", next_of("scrambled"), "{\"kind\":\"scrambled\",\"n\":10000000}");
    require_decoded("daily", next_of("daily"), "\"n\":1,\"period\":\"20");
    require_decoded("time", INT64_C(1000) << 22 | 5 << 12 | 9,
                    "\"time\":\"2020-01-01T00:00:01.000Z\",\"unix_ms\":1577836801000,\"slot\":5,\"count\":9}");
    REFUSED("at least 1", idgen_seq_decode(named("time"), 0, &json));
    REFUSED("outside its range", idgen_seq_decode(named("scrambled"), 5, &json));
}

static void a_text_is_read_back_by_handle_and_by_name(void) {
    const char *parts = "{\"kind\":\"counter\",\"n\":7,\"period\":\"2026\"}";
    char *json[3];
    OK(idgen_seq_decode_text(named("inv-acme"), " acme/2026-27/0007\n", &json[0]));
    OK(idgen_decode_text(g, "inv-other", "other/2026-27/0007", &json[1]));
    OK(idgen_decode_id(g, NULL, 7, &json[2]));
    REQUIRE(!strcmp(json[0], parts) && !strcmp(json[1], parts) && !strcmp(json[2], "{\"kind\":\"counter\",\"n\":7}"));
    for (size_t each = 0; each < COUNT(json); each++) idgen_string_free(json[each]);
    REFUSED("no day or time", idgen_decode_text(g, "inv-acme", "acme/2026-28/0007", json));
    REFUSED("UTF-8", idgen_decode_text(g, "plain", "\xff", json));
    REFUSED("NULL", idgen_decode_text(g, "plain", NULL, json));
    REFUSED("NULL", idgen_decode_id(NULL, "plain", 1, json));
}

static void a_draw_takes_a_shard_or_a_date_and_a_wrong_one_costs_no_id(void) {
    char text[IDGEN_MAX_TEXT];
    int64_t id;
    REFUSED("not 16", idgen_seq_next_in_shard(named("label"), 16, 16, &id));
    REFUSED("NULL", idgen_seq_next_in_shard(named("label"), 5, 16, NULL));
    REFUSED("needs up to", idgen_seq_next_text_in_shard(named("label"), 5, 16, text, 4));
    OK(idgen_seq_next_in_shard(named("label"), 5, 16, &id));
    REQUIRE(id == 5);
    OK(idgen_seq_try_next_in_shard(named("label"), 5, 16, &id));
    OK(idgen_seq_next_text_in_shard(named("label"), 5, 16, text, sizeof text));
    REQUIRE(id == 21 && strcmp(text, "订单🙂-000037") == 0);

    idgen_free(g);
    OK(idgen_init("memory:?now=2027-04-05 format={date:%y%m%d}{n:2} reset=day backdate=7d", &g));
    REFUSED("NULL", idgen_seq_next_on(named("a"), NULL, &id));
    REFUSED("is not a date", idgen_seq_next_on(named("a"), "2027-03-32", &id));
    REFUSED("needs up to", idgen_seq_next_text_on(named("a"), "2027-03-30", text, 8));
    OK(idgen_seq_next_on(named("a"), "2027-03-30", &id));
    OK(idgen_seq_next_text_on(named("a"), "2027-03-30", text, sizeof text));
    REQUIRE(id == 27033001 && strcmp(text, "27033002") == 0);
}

static void draws_of_every_kind_fail_after_close(void) {
    idgen_seq_t *sequences[COUNT(WITH_NUMBERS)];
    char text[IDGEN_MAX_TEXT];
    int64_t id;
    for (size_t kind = 0; kind < COUNT(sequences); kind++) {
        sequences[kind] = named(WITH_NUMBERS[kind]);
        OK(idgen_seq_next(sequences[kind], &id));
    }
    idgen_close(g);
    for (size_t kind = 0; kind < COUNT(sequences); kind++) {
        EXPECT(IDGEN_CLOSED, idgen_seq_fill(sequences[kind], &id, 1));
        EXPECT(IDGEN_CLOSED, idgen_seq_fill(sequences[kind], &id, 0));
        EXPECT(IDGEN_CLOSED, idgen_seq_next_text(sequences[kind], text, sizeof text));
        EXPECT(IDGEN_CLOSED, idgen_seq_try_next_text(sequences[kind], text, sizeof text));
        EXPECT(IDGEN_CLOSED, idgen_next_text(g, WITH_NUMBERS[kind], text, sizeof text));
    }
}

/* idgen_next remembers where it has seen a name, and must still go by the text. */
static void one_buffer_can_hold_one_name_after_another(void) {
    const char *names[] = {"plain", "plai", "plain2", "plaiN"};
    char name[16];
    int64_t id;
    for (int round = 0; round < 3; round++) {
        for (size_t each = 0; each < COUNT(names); each++) {
            strcpy(name, names[each]);
            for (int time = 1; time <= 3; time++) REQUIRE(next_of(name) == round * 3 + time);
        }
    }
    strcpy(name, "");
    REFUSED("1 to 128 bytes", idgen_next(g, name, &id));
    strcpy(name, names[0]);
    idgen_close(g);
    EXPECT(IDGEN_CLOSED, idgen_next(g, name, &id));
}

static void a_counters_view_draws_by_the_headers_rule_and_other_kinds_have_theirs_or_none(void) {
    idgen_view_v1 view;
    OK(idgen_seq_view_v1(named("plain"), &view));
    for (int64_t expected = 1; expected <= 5000; expected++) {
        uint64_t limit = __atomic_load_n(&view.counter->limit, __ATOMIC_ACQUIRE);
        uint64_t end = __atomic_load_n(&view.counter->end, __ATOMIC_ACQUIRE);
        uint64_t added = __atomic_fetch_add(&view.counter->next, 1, __ATOMIC_RELAXED);
        int64_t id = (int64_t)added;
        if (added > limit) OK(idgen_seq_finish_v1(named("plain"), added, end, 1, &id));
        REQUIRE(id == expected);
    }
    OK(idgen_seq_view_v1(named("time"), &view));
    REQUIRE(!view.counter && next_of("time") == (int64_t)*view.last && view.last_count == 4095);
    OK(idgen_seq_view_v1(named("scrambled"), &view));
    REQUIRE(!view.counter && !view.tick_ends_ms && !view.last);
    REFUSED("NULL", idgen_seq_view_v1(NULL, &view));
}

#define SCENE(name) {#name, name}

static const struct {
    const char *name;
    void (*play)(void);
} SCENES[] = {
    SCENE(every_way_of_drawing_gives_new_ids_of_every_kind),
    SCENE(text_is_utf8_by_handle_and_by_name),
    SCENE(a_buffer_one_byte_too_small_costs_no_id),
    SCENE(null_is_refused_and_costs_no_id),
    SCENE(a_count_of_0_takes_nothing_and_a_negative_one_is_refused),
    SCENE(a_call_that_does_not_suit_the_kind_names_one_that_does),
    SCENE(strict_order_never_gives_an_id_without_waiting),
    SCENE(decode_gives_the_parts_of_each_kind),
    SCENE(a_text_is_read_back_by_handle_and_by_name),
    SCENE(a_draw_takes_a_shard_or_a_date_and_a_wrong_one_costs_no_id),
    SCENE(draws_of_every_kind_fail_after_close),
    SCENE(one_buffer_can_hold_one_name_after_another),
    SCENE(a_counters_view_draws_by_the_headers_rule_and_other_kinds_have_theirs_or_none),
};

int main(int argc, char **argv) {
    REQUIRE(argc == 3);
    OK(idgen_init(argv[2], &g));
    size_t scene = 0;
    while (strcmp(SCENES[scene].name, argv[1]) != 0) REQUIRE(++scene < COUNT(SCENES));
    SCENES[scene].play();
    idgen_free(g);
    return 0;
}
