/* The calls of io.idgen.Native that open, use and free a generator and its sequences. */
#include "bridge.h"

static jbyteArray to_bytes_and_free(JNIEnv *env, char *text) {
    jbyteArray bytes = to_bytes(env, text);
    idgen_string_free(text);
    return bytes;
}

void fail(JNIEnv *env, jclass native, idgen_status status, const char *why) {
    jbyteArray message = to_bytes(env, why);
    jmethodID thrower = message ? (*env)->GetStaticMethodID(env, native, "fail", "(I[B)V") : NULL;
    if (thrower) (*env)->CallStaticVoidMethod(env, native, thrower, status, message);
}

/* Generators */

/* The `user` of look_up. */
typedef struct {
    JNIEnv *env;
    jobject variables;
    jmethodID value_of;
    char *last_value;
} lookup;

/* Copies a C string out of a Java array. Gives NULL for null, or with an exception pending. */
static char *to_text(JNIEnv *env, jbyteArray bytes) {
    if (!bytes || (*env)->ExceptionCheck(env)) return NULL;
    jsize size = (*env)->GetArrayLength(env, bytes);
    char *text = malloc((size_t)size);
    if (text) {
        (*env)->GetByteArrayRegion(env, bytes, 0, size, (jbyte *)text);
    } else {
        (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/OutOfMemoryError"), "no native memory for a config");
    }
    return text;
}

static const char *look_up(const char *name, void *user) {
    lookup *self = user;
    JNIEnv *env = self->env;
    if ((*env)->ExceptionCheck(env) || (*env)->PushLocalFrame(env, 3) != JNI_OK) return NULL;
    jbyteArray key = to_bytes(env, name);
    free(self->last_value);
    self->last_value = to_text(env, key ? (*env)->CallObjectMethod(env, self->variables, self->value_of, key) : NULL);
    (*env)->PopLocalFrame(env, NULL);
    return self->last_value;
}

static int init(JNIEnv *env, jclass native, jbyteArray config, jobject variables, jboolean for_test, jbyteArray now,
                idgen_t **out) {
    lookup user = {env, variables, NULL, NULL};
    if (variables) {
        jclass type = (*env)->GetObjectClass(env, variables);
        user.value_of = (*env)->GetMethodID(env, type, "apply", "(Ljava/lang/Object;)Ljava/lang/Object;");
    }
    idgen_variable variable = variables ? look_up : NULL;
    char *text = to_text(env, config), *time = to_text(env, now);
    idgen_status status = IDGEN_INTERNAL;
    if (!(*env)->ExceptionCheck(env)) {
        status = for_test ? idgen_init_test(text, time, variable, &user, out)
                          : idgen_init_with(text, variable, &user, out);
    }
    free(text);
    free(time);
    free(user.last_value);
    /* What a lookup threw says more than the variable that was then missing. */
    return !(*env)->ExceptionCheck(env) && succeeded(env, native, status);
}

static void free_peer(JNIEnv *env, peer *self) {
    idgen_free(self->generator);
    if (self->queue) idgen_queue_close(self->queue);
    if (self->owner) (*env)->DeleteWeakGlobalRef(env, self->owner);
    let_go(self);
}

JNIEXPORT jlong JNICALL Java_io_idgen_Native_openWith(JNIEnv *env, jclass native, jobject owner, jbyteArray config,
                                                      jobject variables, jboolean for_test, jbyteArray now) {
    peer *self = calloc(1, sizeof *self);
    if (!self) {
        fail(env, native, IDGEN_INTERNAL, "out of native memory");
        return 0;
    }
    atomic_init(&self->holders, 1);
    (*env)->GetJavaVM(env, &self->vm);
    jclass type = (*env)->GetObjectClass(env, owner);
    self->deliver = (*env)->GetMethodID(env, type, "deliver", "(JII[BJJJI[B)V");
    self->release = self->deliver ? (*env)->GetMethodID(env, type, "release", "(J)V") : NULL;
    self->owner = self->release ? (*env)->NewWeakGlobalRef(env, owner) : NULL;
    if (self->owner && init(env, native, config, variables, for_test, now, &self->generator) &&
        succeeded(env, native, idgen_queue_new(&self->queue))) {
        return (jlong)(intptr_t)self;
    }
    free_peer(env, self);
    return 0;
}

JNIEXPORT jlong JNICALL Java_io_idgen_Native_nextByName(JNIEnv *env, jclass native, jlong handle, jbyteArray name) {
    jbyte *text = (*env)->GetByteArrayElements(env, name, NULL);
    if (!text) return 0;
    int64_t id;
    idgen_status status = idgen_next(generator_of(handle), (const char *)text, &id);
    (*env)->ReleaseByteArrayElements(env, name, text, JNI_ABORT);
    return succeeded(env, native, status) ? id : 0;
}

JNIEXPORT jbyteArray JNICALL Java_io_idgen_Native_nextTextByName(JNIEnv *env, jclass native, jlong handle,
                                                                 jbyteArray name) {
    jbyte *text = (*env)->GetByteArrayElements(env, name, NULL);
    if (!text) return NULL;
    char drawn[IDGEN_MAX_TEXT];
    idgen_status status = idgen_next_text(generator_of(handle), (const char *)text, drawn, sizeof drawn);
    (*env)->ReleaseByteArrayElements(env, name, text, JNI_ABORT);
    return succeeded(env, native, status) ? to_bytes(env, drawn) : NULL;
}

JNIEXPORT jlong JNICALL Java_io_idgen_Native_sequence(JNIEnv *env, jclass native, jlong handle, jbyteArray name) {
    jbyte *text = (*env)->GetByteArrayElements(env, name, NULL);
    if (!text) return 0;
    idgen_seq_t *sequence;
    idgen_status status = idgen_sequence(generator_of(handle), (const char *)text, &sequence);
    (*env)->ReleaseByteArrayElements(env, name, text, JNI_ABORT);
    return succeeded(env, native, status) ? (jlong)(intptr_t)sequence : 0;
}

JNIEXPORT void JNICALL Java_io_idgen_Native_discard(JNIEnv *env, jclass native, jlong handle) {
    succeeded(env, native, idgen_discard(generator_of(handle)));
}

JNIEXPORT void JNICALL Java_io_idgen_Native_suspend(JNIEnv *env, jclass native, jlong handle) {
    succeeded(env, native, idgen_suspend(generator_of(handle)));
}

JNIEXPORT void JNICALL Java_io_idgen_Native_resume(JNIEnv *env, jclass native, jlong handle) {
    succeeded(env, native, idgen_resume(generator_of(handle)));
}

static jbyteArray report(JNIEnv *env, jclass native, jlong handle, idgen_status (*write)(idgen_t *, char **)) {
    char *text;
    return succeeded(env, native, write(generator_of(handle), &text)) ? to_bytes_and_free(env, text) : NULL;
}

JNIEXPORT jbyteArray JNICALL Java_io_idgen_Native_stats(JNIEnv *env, jclass native, jlong handle) {
    return report(env, native, handle, idgen_stats);
}

JNIEXPORT jbyteArray JNICALL Java_io_idgen_Native_metrics(JNIEnv *env, jclass native, jlong handle) {
    return report(env, native, handle, idgen_metrics);
}

JNIEXPORT void JNICALL Java_io_idgen_Native_close(JNIEnv *env, jclass native, jlong handle) {
    (void)env, (void)native;
    idgen_close(generator_of(handle));
    idgen_queue_close(peer_of(handle)->queue);
}

/* FreeAction.free. It may run after the JVM has unloaded this library, which -z nodelete keeps mapped. */
static void JNICALL free_generator(JNIEnv *env, jclass action, jlong handle) {
    (void)action;
    free_peer(env, peer_of(handle));
}

/*
 * Java code could not make this loader without tying it to the application's: a subclass would belong
 * to that loader, and a URLClassLoader remembers its creator's. Here NULL means a pending exception.
 */
static jobject new_empty_loader(JNIEnv *env) {
    jclass type = (*env)->FindClass(env, "java/security/SecureClassLoader");
    jmethodID with_parent = type ? (*env)->GetMethodID(env, type, "<init>", "(Ljava/lang/ClassLoader;)V") : NULL;
    return with_parent ? (*env)->NewObject(env, type, with_parent, (jobject)NULL) : NULL;
}

jclass isolate(JNIEnv *env, jbyteArray class_file, const JNINativeMethod *methods, jint count) {
    jobject loader = new_empty_loader(env);
    jbyte *bytes = loader ? (*env)->GetByteArrayElements(env, class_file, NULL) : NULL;
    if (!bytes) return NULL;
    jclass type = (*env)->DefineClass(env, NULL, loader, bytes, (*env)->GetArrayLength(env, class_file));
    (*env)->ReleaseByteArrayElements(env, class_file, bytes, JNI_ABORT);
    if (type) (*env)->RegisterNatives(env, type, methods, count);
    return type;
}

JNIEXPORT jclass JNICALL Java_io_idgen_Native_isolateFreeAction(JNIEnv *env, jclass native, jbyteArray class_file) {
    (void)native;
    return isolate(env, class_file, &(JNINativeMethod){"free", "(J)V", (void *)free_generator}, 1);
}

JNIEXPORT jobject JNICALL Java_io_idgen_Native_newFreeAction(JNIEnv *env, jclass native, jclass action, jlong handle) {
    (void)native;
    jmethodID constructor = (*env)->GetMethodID(env, action, "<init>", "(J)V");
    return constructor ? (*env)->NewObject(env, action, constructor, handle) : NULL;
}

JNIEXPORT jbyteArray JNICALL Java_io_idgen_Native_version(JNIEnv *env, jclass native) {
    (void)native;
    return to_bytes(env, idgen_version());
}

/* Sequences */

/* NULL if the view has no such words, or if an exception is pending. */
static jobject to_buffer(JNIEnv *env, const void *words, jlong size) {
    return words && !(*env)->ExceptionCheck(env) ? (*env)->NewDirectByteBuffer(env, (void *)words, size) : NULL;
}

JNIEXPORT jobject JNICALL Java_io_idgen_Native_process(JNIEnv *env, jclass native) {
    (void)native;
    return to_buffer(env, idgen_process_v1(), sizeof(uint64_t));
}

JNIEXPORT jobject JNICALL Java_io_idgen_Native_view(JNIEnv *env, jclass native, jlong handle) {
    /* Initialises View, which must learn the process before any words are taken. */
    jclass type = (*env)->FindClass(env, "io/idgen/View");
    const char *parameters = "(Ljava/nio/ByteBuffer;Ljava/nio/ByteBuffer;Ljava/nio/ByteBuffer;J)V";
    jmethodID constructor = type ? (*env)->GetMethodID(env, type, "<init>", parameters) : NULL;
    idgen_view_v1 view;
    if (!constructor || !succeeded(env, native, idgen_seq_view_v1(sequence_of(handle), &view))) return NULL;
    jobject counter = to_buffer(env, view.counter, sizeof *view.counter);
    jobject tick_ends_ms = to_buffer(env, view.tick_ends_ms, sizeof *view.tick_ends_ms);
    jobject last = to_buffer(env, view.last, sizeof *view.last);
    if ((*env)->ExceptionCheck(env)) return NULL;
    return (*env)->NewObject(env, type, constructor, counter, tick_ends_ms, last, (jlong)view.last_count);
}

JNIEXPORT jobject JNICALL Java_io_idgen_Native_places(JNIEnv *env, jclass native, jlong handle, jlongArray numbers) {
    idgen_share_v1 share;
    if (!succeeded(env, native, idgen_seq_share_v1(sequence_of(handle), &share))) return NULL;
    (*env)->SetLongArrayRegion(env, numbers, 0, 2, (jlong[]){(jlong)share.first, (jlong)share.increment});
    return to_buffer(env, share.places, sizeof *share.places);
}

JNIEXPORT jobject JNICALL Java_io_idgen_Native_uuids(JNIEnv *env, jclass native, jlong handle) {
    idgen_uuid7_v1 rule;
    if (!succeeded(env, native, idgen_seq_uuid7_v1(sequence_of(handle), &rule)) || !rule.tick_ms) return NULL;
    jclass type = (*env)->FindClass(env, "io/idgen/Uuids");
    jmethodID make = type ? (*env)->GetMethodID(env, type, "<init>", "(JJIJ)V") : NULL;
    if (!make) return NULL;
    return (*env)->NewObject(env, type, make, (jlong)rule.epoch_ms, (jlong)rule.tick_ms, (jint)rule.leased_bits,
                             (jlong)rule.seed);
}

/* For a call that was told not to wait, having to is no failure: it gives no ID. */
static int gave_id(JNIEnv *env, jclass native, idgen_status status, jboolean may_wait) {
    return (may_wait || status != IDGEN_WOULD_BLOCK) && succeeded(env, native, status);
}

JNIEXPORT jlong JNICALL Java_io_idgen_Native_next(JNIEnv *env, jclass native, jlong handle) {
    int64_t id;
    return succeeded(env, native, idgen_seq_next(sequence_of(handle), &id)) ? id : 0;
}

JNIEXPORT jlong JNICALL Java_io_idgen_Native_tryNext(JNIEnv *env, jclass native, jlong handle) {
    int64_t id;
    return gave_id(env, native, idgen_seq_try_next(sequence_of(handle), &id), JNI_FALSE) ? id : 0;
}

JNIEXPORT jlong JNICALL Java_io_idgen_Native_finish(JNIEnv *env, jclass native, jlong handle, jlong added, jlong end,
                                                    jboolean may_wait) {
    int64_t id;
    idgen_status status = idgen_seq_finish_v1(sequence_of(handle), (uint64_t)added, (uint64_t)end, may_wait, &id);
    return gave_id(env, native, status, may_wait) ? id : 0;
}

static _Thread_local _Alignas(8) char text_of_this_thread[IDGEN_MAX_TEXT];

JNIEXPORT jobject JNICALL Java_io_idgen_Native_textOfThisThread(JNIEnv *env, jclass native) {
    (void)native;
    return to_buffer(env, text_of_this_thread, IDGEN_MAX_TEXT);
}

JNIEXPORT jint JNICALL Java_io_idgen_Native_nextTextOfThisThread(JNIEnv *env, jclass native, jlong handle) {
    char *text = text_of_this_thread;
    idgen_status status = idgen_seq_next_text(sequence_of(handle), text, IDGEN_MAX_TEXT);
    return succeeded(env, native, status) ? (jint)strlen(text) : 0;
}

JNIEXPORT jbyteArray JNICALL Java_io_idgen_Native_tryNextText(JNIEnv *env, jclass native, jlong handle) {
    char drawn[IDGEN_MAX_TEXT];
    idgen_status status = idgen_seq_try_next_text(sequence_of(handle), drawn, sizeof drawn);
    return gave_id(env, native, status, JNI_FALSE) ? to_bytes(env, drawn) : NULL;
}

JNIEXPORT jlong JNICALL Java_io_idgen_Native_nextInShard(JNIEnv *env, jclass native, jlong handle, jint shard,
                                                         jint shards, jboolean may_wait) {
    int64_t id;
    idgen_status status =
        (may_wait ? idgen_seq_next_in_shard : idgen_seq_try_next_in_shard)(sequence_of(handle), shard, shards, &id);
    return gave_id(env, native, status, may_wait) ? id : 0;
}

JNIEXPORT jbyteArray JNICALL Java_io_idgen_Native_nextTextInShard(JNIEnv *env, jclass native, jlong handle, jint shard,
                                                                  jint shards) {
    char drawn[IDGEN_MAX_TEXT];
    idgen_status status = idgen_seq_next_text_in_shard(sequence_of(handle), shard, shards, drawn, sizeof drawn);
    return succeeded(env, native, status) ? to_bytes(env, drawn) : NULL;
}

JNIEXPORT jlong JNICALL Java_io_idgen_Native_nextOn(JNIEnv *env, jclass native, jlong handle, jbyteArray date) {
    jbyte *day = (*env)->GetByteArrayElements(env, date, NULL);
    if (!day) return 0;
    int64_t id;
    idgen_status status = idgen_seq_next_on(sequence_of(handle), (const char *)day, &id);
    (*env)->ReleaseByteArrayElements(env, date, day, JNI_ABORT);
    return succeeded(env, native, status) ? id : 0;
}

JNIEXPORT jbyteArray JNICALL Java_io_idgen_Native_nextTextOn(JNIEnv *env, jclass native, jlong handle,
                                                             jbyteArray date) {
    jbyte *day = (*env)->GetByteArrayElements(env, date, NULL);
    if (!day) return NULL;
    char drawn[IDGEN_MAX_TEXT];
    idgen_status status = idgen_seq_next_text_on(sequence_of(handle), (const char *)day, drawn, sizeof drawn);
    (*env)->ReleaseByteArrayElements(env, date, day, JNI_ABORT);
    return succeeded(env, native, status) ? to_bytes(env, drawn) : NULL;
}

/* Draws into a copy: a pinned array would hold up the garbage collector during a wait, and show a failed call's IDs. */
JNIEXPORT void JNICALL Java_io_idgen_Native_fill(JNIEnv *env, jclass native, jlong handle, jlongArray ids) {
    jsize count = (*env)->GetArrayLength(env, ids);
    int64_t *drawn = calloc((size_t)count, sizeof *drawn);
    if (!drawn && count > 0) {
        fail(env, native, IDGEN_INVALID, "there is no native memory for that many IDs; fill a shorter array");
    } else if (succeeded(env, native, idgen_seq_fill(sequence_of(handle), drawn, (size_t)count))) {
        (*env)->SetLongArrayRegion(env, ids, 0, count, (const jlong *)drawn);
    }
    free(drawn);
}

JNIEXPORT jbyteArray JNICALL Java_io_idgen_Native_decode(JNIEnv *env, jclass native, jlong handle, jlong id) {
    char *json;
    idgen_status status = idgen_seq_decode(sequence_of(handle), id, &json);
    return succeeded(env, native, status) ? to_bytes_and_free(env, json) : NULL;
}

JNIEXPORT jbyteArray JNICALL Java_io_idgen_Native_decodeText(JNIEnv *env, jclass native, jlong handle,
                                                             jbyteArray text) {
    jbyte *bytes = (*env)->GetByteArrayElements(env, text, NULL);
    if (!bytes) return NULL;
    char *json;
    idgen_status status = idgen_seq_decode_text(sequence_of(handle), (const char *)bytes, &json);
    (*env)->ReleaseByteArrayElements(env, text, bytes, JNI_ABORT);
    return succeeded(env, native, status) ? to_bytes_and_free(env, json) : NULL;
}

JNIEXPORT jbyteArray JNICALL Java_io_idgen_Native_describe(JNIEnv *env, jclass native, jlong handle) {
    char *json;
    idgen_status status = idgen_seq_describe(sequence_of(handle), &json);
    return succeeded(env, native, status) ? to_bytes_and_free(env, json) : NULL;
}

JNIEXPORT jlong JNICALL Java_io_idgen_Native_reserve(JNIEnv *env, jclass native, jlong handle, jlong count) {
    int64_t first;
    return succeeded(env, native, idgen_seq_reserve(sequence_of(handle), count, &first)) ? first : 0;
}

JNIEXPORT jlong JNICALL Java_io_idgen_Native_tryReserve(JNIEnv *env, jclass native, jlong handle, jlong count) {
    int64_t first;
    return gave_id(env, native, idgen_seq_try_reserve(sequence_of(handle), count, &first), JNI_FALSE) ? first : 0;
}

JNIEXPORT jlong JNICALL Java_io_idgen_Native_reserveUpTo(JNIEnv *env, jclass native, jlong handle, jlong most,
                                                         jlongArray count) {
    int64_t first, taken;
    if (!succeeded(env, native, idgen_seq_reserve_up_to(sequence_of(handle), most, &first, &taken))) return 0;
    (*env)->SetLongArrayRegion(env, count, 0, 1, &(jlong){taken});
    return first;
}

JNIEXPORT void JNICALL Java_io_idgen_Native_advance(JNIEnv *env, jclass native, jlong handle, jlong floor) {
    succeeded(env, native, idgen_seq_advance(sequence_of(handle), floor));
}
