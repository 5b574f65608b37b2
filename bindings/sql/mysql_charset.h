/*
 * Tells the server the character set of a function's result. MySQL has a service for that from 8.0.19 on.
 * MariaDB has none, and takes every result as a binary string.
 *
 * One plugin serves both, and is built with MariaDB's headers. So this declares the little that it uses of
 * MySQL's component services, whose layouts are fixed once released.
 */
#ifndef IDGEN_SQL_MYSQL_CHARSET_H
#define IDGEN_SQL_MYSQL_CHARSET_H

#include <mysql.h>
#include <stdbool.h>

/* Each method returns 0 on success. */
struct registry_service {
    int (*acquire)(const char *name, void **service);
    void (*acquire_related)(void);
    int (*release)(void *service);
};

struct udf_metadata_service {
    void (*argument_get)(void), (*result_get)(void), (*argument_set)(void);
    int (*result_set)(UDF_INIT *call, const char *attribute, void *value);
};

/* macOS starts every symbol with an underscore. */
#ifdef __APPLE__
#define SYMBOL(name) __asm__("_" name)
#else
#define SYMBOL(name) __asm__(name)
#endif

/* MySQL exports these under their C++ names. They are weak, and so NULL in MariaDB. */
__attribute__((weak)) extern struct registry_service *mysql_plugin_registry_acquire(void)
    SYMBOL("_Z29mysql_plugin_registry_acquirev");
__attribute__((weak)) extern int mysql_plugin_registry_release(struct registry_service *registry)
    SYMBOL("_Z29mysql_plugin_registry_releasePK16s_mysql_registry");

/* For a function's _init. Returns whether the server now takes the result as utf8mb4. */
static inline bool declare_utf8_result(UDF_INIT *call) {
    struct registry_service *registry = mysql_plugin_registry_acquire ? mysql_plugin_registry_acquire() : NULL;
    void *service;
    bool declared = false;
    if (!registry) return false;
    if (registry->acquire("mysql_udf_metadata", &service) == 0) {
        declared = ((struct udf_metadata_service *)service)->result_set(call, "charset", "utf8mb4") == 0;
        registry->release(service);
    }
    mysql_plugin_registry_release(registry);
    return declared;
}

#endif
