/* idgen_open, idgen_nextval, idgen_nexttext, idgen_setval and idgen_decode as a SQLite extension. */
#include <sqlite3ext.h>

#include "arguments.h"
#include "idgen.h"

SQLITE_EXTENSION_INIT1

/* Shared by the functions of one connection, which SQLite never runs at the same time. */
struct connection {
    idgen_t *generator;
    int references;
};

static void release(void *shared) {
    struct connection *connection = shared;
    if (--connection->references > 0) return;
    idgen_free(connection->generator);
    sqlite3_free(connection);
}

static void fail(sqlite3_context *call, const char *cause) {
    char *message = sqlite3_mprintf("idgen: %s", cause);
    if (message) sqlite3_result_error(call, message, -1);
    else sqlite3_result_error_nomem(call);
    sqlite3_free(message);
}

static const char *cause_of(idgen_status status) { return status == IDGEN_OK ? NULL : idgen_last_error(); }

/* Sets `length` after the conversion to text, which may change it. */
static const char *text_of(sqlite3_value *value, size_t *length) {
    const char *text = (const char *)sqlite3_value_text(value);
    *length = (size_t)sqlite3_value_bytes(value);
    return text;
}

/* Reads the name, and opens the connection's generator if need be. */
static const char *ready_for(struct connection *connection, sqlite3_value *argument, char name[LONGEST_NAME + 1]) {
    size_t length;
    const char *text = text_of(argument, &length);
    const char *cause = read_name(text, length, name);
    if (cause) return cause;
    if (!connection->generator) {
        if (!getenv("IDGEN_CONFIG")) return "no config: run SELECT idgen_open('<config>') first, or set IDGEN_CONFIG";
        if (idgen_init(NULL, &connection->generator) != IDGEN_OK) return idgen_last_error();
    }
    return NULL;
}

static void sql_open(sqlite3_context *call, int count, sqlite3_value **arguments) {
    struct connection *connection = sqlite3_user_data(call);
    idgen_t *opened;
    size_t length;
    const char *config = text_of(arguments[0], &length);
    (void)count;
    if (!config) fail(call, "the config is NULL");
    else if (strlen(config) != length) fail(call, "the config holds a NUL byte");
    else if (idgen_init(config, &opened) != IDGEN_OK) fail(call, idgen_last_error());
    else {
        idgen_free(connection->generator);
        connection->generator = opened;
        sqlite3_result_int(call, 1);
    }
}

static void sql_nextval(sqlite3_context *call, int count, sqlite3_value **arguments) {
    struct connection *connection = sqlite3_user_data(call);
    char name[LONGEST_NAME + 1];
    int64_t id;
    const char *cause = ready_for(connection, arguments[0], name);
    (void)count;
    /* Draws by name. A handle would use one of max_sequences for good, even for a typo under create=false. */
    if (!cause) cause = cause_of(idgen_next(connection->generator, name, &id));
    if (cause) fail(call, cause);
    else sqlite3_result_int64(call, id);
}

static void sql_nexttext(sqlite3_context *call, int count, sqlite3_value **arguments) {
    struct connection *connection = sqlite3_user_data(call);
    char name[LONGEST_NAME + 1], text[IDGEN_MAX_TEXT];
    const char *cause = ready_for(connection, arguments[0], name);
    (void)count;
    if (!cause) cause = cause_of(idgen_next_text(connection->generator, name, text, sizeof text));
    if (cause) fail(call, cause);
    else sqlite3_result_text(call, text, -1, SQLITE_TRANSIENT);
}

static void sql_setval(sqlite3_context *call, int count, sqlite3_value **arguments) {
    struct connection *connection = sqlite3_user_data(call);
    char name[LONGEST_NAME + 1];
    idgen_seq_t *sequence;
    int64_t floor;
    size_t length;
    const char *text = text_of(arguments[1], &length);
    const char *cause = read_floor(text, length, &floor);
    (void)count;
    if (!cause) cause = ready_for(connection, arguments[0], name);
    if (!cause) cause = cause_of(idgen_sequence(connection->generator, name, &sequence));
    if (!cause) cause = cause_of(idgen_seq_advance(sequence, floor));
    if (cause) fail(call, cause);
    else sqlite3_result_int64(call, floor);
}

/* An INTEGER is an ID, and anything else is its text. NULL gives NULL. */
static void sql_decode(sqlite3_context *call, int count, sqlite3_value **arguments) {
    struct connection *connection = sqlite3_user_data(call);
    char name[LONGEST_NAME + 1], copy[LONGEST_ID_TEXT + 1], *json = NULL;
    int type = sqlite3_value_type(arguments[1]);
    const char *cause = ready_for(connection, arguments[0], name);
    (void)count;
    if (!cause && type == SQLITE_INTEGER) {
        cause = cause_of(idgen_decode_id(connection->generator, name, sqlite3_value_int64(arguments[1]), &json));
    } else if (!cause && type != SQLITE_NULL) {
        size_t length;
        const char *text = text_of(arguments[1], &length);
        cause = read_id_text(text ? text : "", length, copy);
        if (!cause) cause = cause_of(idgen_decode_text(connection->generator, name, copy, &json));
    }
    if (cause) fail(call, cause);
    else if (json) sqlite3_result_text(call, json, -1, SQLITE_TRANSIENT);
    idgen_string_free(json);
}

/* Flags that keep a database's schema from calling a function. DIRECTONLY should be enough, but
 * SQLite 3.40 lets a CHECK constraint call a DIRECTONLY function that is not also DETERMINISTIC. */
#define NOT_FOR_SCHEMAS (SQLITE_DIRECTONLY | SQLITE_DETERMINISTIC)

static const struct function {
    const char *name;
    int arguments, flags;
    void (*run)(sqlite3_context *, int, sqlite3_value **);
} FUNCTIONS[] = {
    {"idgen_open", 1, NOT_FOR_SCHEMAS, sql_open},
    {"idgen_setval", 2, NOT_FOR_SCHEMAS, sql_setval},
    /* INNOCUOUS, so that defaults and triggers work with trusted_schema off. */
    {"idgen_nextval", 1, SQLITE_INNOCUOUS, sql_nextval},
    {"idgen_nexttext", 1, SQLITE_INNOCUOUS, sql_nexttext},
    {"idgen_decode", 2, SQLITE_INNOCUOUS, sql_decode},
};

/*
 * Makes the connection read its schema again. SQLite checks which functions constraints and indexes may
 * call only as it reads them, so a schema from before the plugin was loaded has escaped that check.
 */
static int forget_schema(sqlite3 *db, char **error) {
    int writable = 0;
    sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, -1, &writable);
    int status = sqlite3_exec(db, "PRAGMA writable_schema = RESET", NULL, NULL, error);
    sqlite3_db_config(db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, writable, NULL);
    return status;
}

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif

/* The entry point. SQLite derives its name from the name of the plugin's file. */
EXPORT int sqlite3_idgensqlite_init(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
    SQLITE_EXTENSION_INIT2(api)
    if (sqlite3_libversion_number() < 3037000) {
        *error = sqlite3_mprintf("idgen needs SQLite 3.37 or later, not %s", sqlite3_libversion());
        return SQLITE_ERROR;
    }
    int status = forget_schema(db, error);
    if (status != SQLITE_OK) return status;

    struct connection *connection = sqlite3_malloc(sizeof *connection);
    if (!connection) return SQLITE_NOMEM;
    *connection = (struct connection){.references = 1};
    for (size_t i = 0; status == SQLITE_OK && i < sizeof FUNCTIONS / sizeof *FUNCTIONS; i++) {
        const struct function *function = &FUNCTIONS[i];
        connection->references++; /* SQLite releases it, also when this call fails. */
        status = sqlite3_create_function_v2(db, function->name, function->arguments, SQLITE_UTF8 | function->flags,
                                            connection, function->run, NULL, NULL, release);
    }
    if (status != SQLITE_OK) *error = sqlite3_mprintf("%s", sqlite3_errmsg(db));
    release(connection);
    return status;
}
