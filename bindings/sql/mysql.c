/* idgen_nextval, idgen_nexttext, idgen_setval and idgen_decode as loadable functions of MariaDB and MySQL. */
#include <mysql.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

#include "arguments.h"
#include "idgen.h"
#include "mysql_charset.h"

#define EXPORT __attribute__((visibility("default")))
#define ER_UNKNOWN_ERROR 1105
#define LONGEST_JSON 255

/* Fails the running statement. MariaDB and MySQL both export it; a server that did not could not load the plugin. */
extern void my_message_sql(unsigned code, const char *message, unsigned long flags);

/* The one generator, for the life of the server: -z nodelete keeps it and its threads through DROP FUNCTION. */
static idgen_t *_Atomic generator;

static bool refuse(const char *cause) {
    char message[MYSQL_ERRMSG_SIZE];
    snprintf(message, sizeof message, "idgen: %s", cause);
    my_message_sql(ER_UNKNOWN_ERROR, message, 0);
    return false;
}

static bool accept_unless(const char *cause) { return !cause || refuse(cause); }

static bool succeeded(idgen_status status) { return status == IDGEN_OK || refuse(idgen_last_error()); }

/*
 * Opens the generator if there is none. Statements that race each open one, and the first is kept:
 * with a lock, each would wait out the others' timeouts as well as its own.
 */
static bool ensure_open(void) {
    idgen_t *opened, *none = NULL;
    if (generator) return true;
    if (!getenv("IDGEN_CONFIG")) return refuse("no config: set IDGEN_CONFIG for the server and restart it");
    if (!succeeded(idgen_init(NULL, &opened))) return false;
    if (!atomic_compare_exchange_strong(&generator, &none, opened)) idgen_free(opened);
    return true;
}

/* Reads the name, and opens the generator if need be. */
static bool ready_for(const UDF_ARGS *args, char name[LONGEST_NAME + 1]) {
    return accept_unless(read_name(args->args[0], args->lengths[0], name)) && ensure_open();
}

/*
 * Whether CREATE FUNCTION said that the function returns a number. After RETURNS STRING or DECIMAL the
 * server would follow an ID as a pointer, and crash, but it does not tell a plugin which was declared.
 * The third and fourth arguments show it. For a number they point to two one-byte flags, which lie side
 * by side. For text they point to a buffer and its length, which lie further apart.
 */
static bool declared_as_number(const char *is_null, const char *error) {
    uintptr_t a = (uintptr_t)is_null, b = (uintptr_t)error;
    return (a > b ? a - b : b - a) < sizeof(unsigned long);
}

/*
 * Fails a call that was declared to return text, and writes to no argument. The server still reads the
 * result as a pointer to text. A null pointer is safe for a STRING but not for a DECIMAL. A DECIMAL is
 * recognised by its short buffer, and gets a pointer to zeros.
 */
static long long refuse_as_text(const char *length_pointer) {
    static const char zeros[256];
    unsigned long length;
    memcpy(&length, length_pointer, sizeof length);
    refuse("create the function with RETURNS INTEGER");
    return length < sizeof zeros ? (intptr_t)zeros : 0;
}

/* Returns true if the call is wrong, as the server expects. */
static bool prepare(UDF_INIT *call, UDF_ARGS *args, char *message, unsigned count, const char *usage) {
    if (args->arg_count != count) {
        snprintf(message, MYSQL_ERRMSG_SIZE, "usage: %s", usage);
        return true;
    }
    for (unsigned i = 0; i < count; i++) args->arg_type[i] = STRING_RESULT;
    call->const_item = false; /* Otherwise a constant name would give every row the same ID. */
    return false;
}

EXPORT bool idgen_nextval_init(UDF_INIT *call, UDF_ARGS *args, char *message) {
    return prepare(call, args, message, 1, "idgen_nextval(name)");
}

EXPORT bool idgen_nexttext_init(UDF_INIT *call, UDF_ARGS *args, char *message) {
    if (prepare(call, args, message, 1, "idgen_nexttext(name)")) return true;
    /* The server sizes columns by this. It divides it by the most bytes that a character can have. */
    call->max_length = (IDGEN_MAX_TEXT - 1) * (declare_utf8_result(call) ? 4 : 1);
    /* The text gets a buffer of its own: after RETURNS DECIMAL, the server's would be too short. */
    call->ptr = malloc(IDGEN_MAX_TEXT);
    if (!call->ptr) snprintf(message, MYSQL_ERRMSG_SIZE, "idgen: out of memory");
    return !call->ptr;
}

EXPORT void idgen_nexttext_deinit(UDF_INIT *call) { free(call->ptr); }

EXPORT bool idgen_setval_init(UDF_INIT *call, UDF_ARGS *args, char *message) {
    return prepare(call, args, message, 2, "idgen_setval(name, floor)");
}

/* An integer is an ID, and anything else is its text. */
EXPORT bool idgen_decode_init(UDF_INIT *call, UDF_ARGS *args, char *message) {
    bool is_number = args->arg_count == 2 && args->arg_type[1] == INT_RESULT;
    if (prepare(call, args, message, 2, "idgen_decode(name, id_or_text)")) return true;
    if (is_number) args->arg_type[1] = INT_RESULT;
    call->maybe_null = true;
    call->max_length = LONGEST_JSON * (declare_utf8_result(call) ? 4 : 1);
    call->ptr = NULL;
    return false;
}

EXPORT void idgen_decode_deinit(UDF_INIT *call) { idgen_string_free(call->ptr); }

/*
 * No function sets `*error`. That would not fail the statement, and it outlives the execution:
 * a prepared statement or a trigger would stay broken after the store came back.
 */

EXPORT long long idgen_nextval(UDF_INIT *call, UDF_ARGS *args, char *is_null, char *error) {
    char name[LONGEST_NAME + 1];
    int64_t id = 0;
    (void)call;
    if (!declared_as_number(is_null, error)) return refuse_as_text(error);
    /* Draws by name. A handle would use one of max_sequences for good, even for a typo under create=false. */
    *is_null = !(ready_for(args, name) && succeeded(idgen_next(generator, name, &id)));
    return id;
}

EXPORT char *idgen_nexttext(UDF_INIT *call, UDF_ARGS *args, char *buffer, unsigned long *length, char *is_null,
                            char *error) {
    char name[LONGEST_NAME + 1];
    (void)error;
    if (declared_as_number(buffer, (const char *)length)) {
        /* The server has passed only four arguments, so none may be written to. */
        refuse("create idgen_nexttext with RETURNS STRING");
        return NULL;
    }
    *is_null = !(ready_for(args, name) && succeeded(idgen_next_text(generator, name, call->ptr, IDGEN_MAX_TEXT)));
    *length = *is_null ? 0 : strlen(call->ptr);
    return call->ptr;
}

EXPORT long long idgen_setval(UDF_INIT *call, UDF_ARGS *args, char *is_null, char *error) {
    idgen_seq_t *sequence;
    char name[LONGEST_NAME + 1];
    int64_t floor = 0;
    (void)call;
    if (!declared_as_number(is_null, error)) return refuse_as_text(error);
    *is_null = !(accept_unless(read_floor(args->args[1], args->lengths[1], &floor)) && ready_for(args, name) &&
                 succeeded(idgen_sequence(generator, name, &sequence)) &&
                 succeeded(idgen_seq_advance(sequence, floor)));
    return floor;
}

EXPORT char *idgen_decode(UDF_INIT *call, UDF_ARGS *args, char *buffer, unsigned long *length, char *is_null,
                          char *error) {
    char name[LONGEST_NAME + 1], text[LONGEST_ID_TEXT + 1];
    const char *given = args->args[1];
    (void)error;
    if (declared_as_number(buffer, (const char *)length)) {
        refuse("create idgen_decode with RETURNS STRING");
        return NULL;
    }
    idgen_string_free(call->ptr); /* The row before's. */
    call->ptr = NULL;
    if (ready_for(args, name) && given) {
        if (args->arg_type[1] == INT_RESULT) {
            succeeded(idgen_decode_id(generator, name, *(const long long *)given, &call->ptr));
        } else if (accept_unless(read_id_text(given, args->lengths[1], text))) {
            succeeded(idgen_decode_text(generator, name, text, &call->ptr));
        }
    }
    *is_null = !call->ptr;
    *length = call->ptr ? strlen(call->ptr) : 0;
    return call->ptr ? call->ptr : buffer;
}
