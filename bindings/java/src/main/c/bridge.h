/*
 * What the C files of io.idgen.Native share. They keep no strong reference into Java, so they pin no class
 * loader, and one mapping of them can serve one loader after another.
 */
#ifndef IDGEN_BRIDGE_H
#define IDGEN_BRIDGE_H

#include "io_idgen_Native.h"

#include <idgen.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* What a Java generator's handle points to. */
typedef struct {
    idgen_t *generator;
    idgen_queue_t *queue;
    /* The cleaner and the queue's reader end in either order. The last of them frees the queue and this struct. */
    atomic_int holders;
    JavaVM *vm;
    jweak owner;
    jmethodID deliver, release;
} peer;

static inline peer *peer_of(jlong handle) { return (peer *)(intptr_t)handle; }
static inline idgen_t *generator_of(jlong handle) { return peer_of(handle)->generator; }
static inline idgen_seq_t *sequence_of(jlong handle) { return (idgen_seq_t *)(intptr_t)handle; }

static inline void let_go(peer *self) {
    if (atomic_fetch_sub(&self->holders, 1) > 1) return;
    if (self->queue) idgen_queue_free(self->queue);
    free(self);
}

/* Returns NULL with an exception pending if memory is short. */
static inline jbyteArray to_bytes(JNIEnv *env, const char *text) {
    jsize length = (jsize)strlen(text);
    jbyteArray bytes = (*env)->NewByteArray(env, length);
    if (bytes) (*env)->SetByteArrayRegion(env, bytes, 0, length, (const jbyte *)text);
    return bytes;
}

/* Leaves an IdgenException pending. */
__attribute__((cold)) void fail(JNIEnv *env, jclass native, idgen_status status, const char *why);

/* Turns a failure into a pending IdgenException. */
static inline int succeeded(JNIEnv *env, jclass native, idgen_status status) {
    if (status != IDGEN_OK) fail(env, native, status, idgen_last_error());
    return status == IDGEN_OK;
}

/* Defines a class in a new, empty loader, and binds its native methods. NULL means a pending exception. */
jclass isolate(JNIEnv *env, jbyteArray class_file, const JNINativeMethod *methods, jint count);

#endif
