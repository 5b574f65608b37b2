/* Requests that wait without a thread. Their answers, and the log lines, come through the generator's queue. */
#include "bridge.h"

/* Requests count up from 1. */
#define LOG_TAG INT64_MAX

/*
 * Frees an answer, once its numbers are in the array (see QueueReader). Returns its IDs or its text, if it has any.
 * The numbers must arrive even if memory is short, or the caller would wait for ever.
 */
static jobject unpack(JNIEnv *env, idgen_answer *answer, jlongArray numbers) {
    jobject payload = NULL;
    if (answer->status == IDGEN_OK && answer->ids) {
        payload = (*env)->NewLongArray(env, (jsize)answer->count);
        if (payload) (*env)->SetLongArrayRegion(env, payload, 0, (jsize)answer->count, (const jlong *)answer->ids);
    } else if (answer->text && *answer->text) {
        payload = to_bytes(env, answer->text);
    }
    idgen_status status = (*env)->ExceptionCheck(env) ? IDGEN_INTERNAL : answer->status;
    (*env)->ExceptionClear(env);
    jlong values[] = {(jlong)answer->tag, status, answer->level, answer->id, answer->count};
    (*env)->SetLongArrayRegion(env, numbers, 0, sizeof values / sizeof *values, values);
    idgen_answer_free(answer);
    return payload;
}

JNIEXPORT jobject JNICALL Java_io_idgen_Native_ask(JNIEnv *env, jclass native, jlong handle, jlong sequence,
                                                   jbyteArray name, jint what, jlong argument, jlong tag,
                                                   jlongArray numbers) {
    peer *self = peer_of(handle);
    idgen_answer *answer = NULL;
    idgen_status status;
    if (name) {
        jbyte *text = (*env)->GetByteArrayElements(env, name, NULL);
        if (!text) return NULL;
        status = idgen_ask(self->generator, (const char *)text, what, argument, self->queue, (uint64_t)tag, &answer);
        (*env)->ReleaseByteArrayElements(env, name, text, JNI_ABORT);
    } else {
        status = idgen_seq_ask(sequence_of(sequence), what, argument, self->queue, (uint64_t)tag, &answer);
    }
    return succeeded(env, native, status) && answer ? unpack(env, answer, numbers) : NULL;
}

/* The methods of QueueReader. Like FreeAction.free, they may run after the JVM has unloaded this library. */

static void JNICALL hold(JNIEnv *env, jclass reader, jlong handle) {
    (void)env, (void)reader;
    atomic_fetch_add(&peer_of(handle)->holders, 1);
    idgen_log_to(generator_of(handle), peer_of(handle)->queue, LOG_TAG);
}

static jobject JNICALL take(JNIEnv *env, jclass reader, jlong handle, jlongArray numbers) {
    (void)reader;
    idgen_answer *answer = NULL;
    while (idgen_queue_wait(peer_of(handle)->queue, -1, &answer) != IDGEN_CLOSED) {
        if (answer) return unpack(env, answer, numbers);
    }
    let_go(peer_of(handle));
    return NULL;
}

JNIEXPORT jclass JNICALL Java_io_idgen_Native_isolateQueueReader(JNIEnv *env, jclass native, jbyteArray class_file) {
    (void)native;
    JNINativeMethod methods[] = {{"hold", "(J)V", (void *)hold}, {"take", "(J[J)Ljava/lang/Object;", (void *)take}};
    return isolate(env, class_file, methods, 2);
}
