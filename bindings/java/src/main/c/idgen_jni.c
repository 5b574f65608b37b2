/*
 * The native half of io.idgen.Native. It keeps no strong reference into Java, so it pins no class
 * loader, and one mapping of it can serve one loader after another.
 */
#include "io_idgen_Native.h"

#include <idgen.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* What a Java generator's handle points to. */
typedef struct {
    idgen_t *generator;
    JavaVM *vm;
    jweak owner;
    jmethodID deliver, release;
} peer;

/* A listener's `user`, which the library owns: the generator, and the listener's key in Generator.listeners. */
typedef struct {
    peer *self;
    jlong key;
} registration;

static peer *peer_of(jlong handle) { return (peer *)(intptr_t)handle; }
static idgen_t *generator_of(jlong handle) { return peer_of(handle)->generator; }
static idgen_seq_t *sequence_of(jlong handle) { return (idgen_seq_t *)(intptr_t)handle; }

/* Returns NULL with an exception pending if memory is short. */
static jbyteArray to_bytes(JNIEnv *env, const char *text) {
    jsize length = (jsize)strlen(text);
    jbyteArray bytes = (*env)->NewByteArray(env, length);
    if (bytes) (*env)->SetByteArrayRegion(env, bytes, 0, length, (const jbyte *)text);
    return bytes;
}

static jbyteArray to_bytes_and_free(JNIEnv *env, char *text) {
    jbyteArray bytes = to_bytes(env, text);
    idgen_string_free(text);
    return bytes;
}

__attribute__((cold, noinline)) static void fail(JNIEnv *env, jclass native, idgen_status status, const char *why) {
    jbyteArray message = to_bytes(env, why);
    jmethodID thrower = message ? (*env)->GetStaticMethodID(env, native, "fail", "(I[B)V") : NULL;
    if (thrower) (*env)->CallStaticVoidMethod(env, native, thrower, status, message);
}

/* Turns a failure into a pending IdgenException. */
static int succeeded(JNIEnv *env, jclass native, idgen_status status) {
    if (status != IDGEN_OK) fail(env, native, status, idgen_last_error());
    return status == IDGEN_OK;
}

/* Events */

static pthread_once_t attachment_once = PTHREAD_ONCE_INIT;
static pthread_key_t attachment;
static int attachment_error;

static void detach(void *attached) {
    JavaVM *vm = attached;
    (*vm)->DetachCurrentThread(vm);
}

static void make_attachment_key(void) { attachment_error = pthread_key_create(&attachment, detach); }

/* Attaches this library thread to the JVM until the thread ends. As a daemon it cannot hold up the JVM's exit. */
static JNIEnv *attach(JavaVM *vm) {
    void *env = NULL;
    if ((*vm)->GetEnv(vm, &env, JNI_VERSION_10) == JNI_OK) return env;
    JavaVMAttachArgs thread = {JNI_VERSION_10, "idgen-listener", NULL};
    if ((*vm)->AttachCurrentThreadAsDaemon(vm, &env, &thread) != JNI_OK) return NULL;
    if (pthread_setspecific(attachment, vm) == 0) return env;
    detach(vm);
    return NULL;
}

static void deliver(const idgen_event *event, void *user) {
    registration *entry = user;
    peer *self = entry->self;
    JNIEnv *env = attach(self->vm);
    if (!env) return;
    /* This thread never returns to Java, so nothing else would release its local references. */
    if ((*env)->PushLocalFrame(env, 3) == JNI_OK) {
        jobject owner = (*env)->NewLocalRef(env, self->owner);
        jbyteArray name = owner ? to_bytes(env, event->name) : NULL;
        jbyteArray message = name ? to_bytes(env, event->message) : NULL;
        if (message) {
            (*env)->CallVoidMethod(env, owner, self->deliver, entry->key, event->type, event->phase, name,
                                   (jlong)event->number, (jlong)event->queued_ns, (jlong)event->duration_ns,
                                   event->status, message);
        }
        (*env)->PopLocalFrame(env, NULL);
    }
    /* Generator.deliver logs what a listener throws. Only an OutOfMemoryError is left, with no caller to get it. */
    (*env)->ExceptionClear(env);
}

/* Runs inside the call from Java that ends the listener. The owner is gone if that call is the cleaner's. */
static void release(void *user) {
    registration *entry = user;
    JNIEnv *env = attach(entry->self->vm);
    jobject owner = env ? (*env)->NewLocalRef(env, entry->self->owner) : NULL;
    if (owner) {
        (*env)->CallVoidMethod(env, owner, entry->self->release, entry->key);
        (*env)->ExceptionClear(env);
    }
    free(entry);
}

JNIEXPORT void JNICALL Java_io_idgen_Native_listen(JNIEnv *env, jclass native, jlong handle, jlong key) {
    pthread_once(&attachment_once, make_attachment_key);
    registration *entry = key && !attachment_error ? malloc(sizeof *entry) : NULL;
    if (entry) {
        *entry = (registration){peer_of(handle), key};
        succeeded(env, native, idgen_set_owned_listener(generator_of(handle), deliver, entry, release));
    } else if (key) {
        fail(env, native, IDGEN_INTERNAL, "cannot set a listener: the process has no memory or thread-local key left");
    } else {
        succeeded(env, native, idgen_set_listener(generator_of(handle), NULL, NULL));
    }
}

JNIEXPORT void JNICALL Java_io_idgen_Native_stopListening(JNIEnv *env, jclass native, jlong handle) {
    (void)env, (void)native;
    idgen_set_listener(generator_of(handle), NULL, NULL);
}

/* Generators */

static void free_peer(JNIEnv *env, peer *self) {
    idgen_free(self->generator);
    if (self->owner) (*env)->DeleteWeakGlobalRef(env, self->owner);
    free(self);
}

static int init(JNIEnv *env, jclass native, jbyteArray config, idgen_t **out) {
    if (!config) return succeeded(env, native, idgen_init(NULL, out));
    jbyte *text = (*env)->GetByteArrayElements(env, config, NULL);
    if (!text) return 0;
    idgen_status status = idgen_init((const char *)text, out);
    (*env)->ReleaseByteArrayElements(env, config, text, JNI_ABORT);
    return succeeded(env, native, status);
}

JNIEXPORT jlong JNICALL Java_io_idgen_Native_open(JNIEnv *env, jclass native, jobject owner, jbyteArray config) {
    peer *self = calloc(1, sizeof *self);
    if (!self) {
        fail(env, native, IDGEN_INTERNAL, "out of native memory");
        return 0;
    }
    (*env)->GetJavaVM(env, &self->vm);
    jclass type = (*env)->GetObjectClass(env, owner);
    self->deliver = (*env)->GetMethodID(env, type, "deliver", "(JII[BJJJI[B)V");
    self->release = self->deliver ? (*env)->GetMethodID(env, type, "release", "(J)V") : NULL;
    self->owner = self->release ? (*env)->NewWeakGlobalRef(env, owner) : NULL;
    if (self->owner && init(env, native, config, &self->generator)) return (jlong)(intptr_t)self;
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

JNIEXPORT jclass JNICALL Java_io_idgen_Native_isolateFreeAction(JNIEnv *env, jclass native, jbyteArray class_file) {
    (void)native;
    jobject loader = new_empty_loader(env);
    jbyte *bytes = loader ? (*env)->GetByteArrayElements(env, class_file, NULL) : NULL;
    if (!bytes) return NULL;
    jclass action = (*env)->DefineClass(env, NULL, loader, bytes, (*env)->GetArrayLength(env, class_file));
    (*env)->ReleaseByteArrayElements(env, class_file, bytes, JNI_ABORT);
    if (action) (*env)->RegisterNatives(env, action, &(JNINativeMethod){"free", "(J)V", (void *)free_generator}, 1);
    return action;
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

JNIEXPORT jbyteArray JNICALL Java_io_idgen_Native_nextText(JNIEnv *env, jclass native, jlong handle) {
    char drawn[IDGEN_MAX_TEXT];
    idgen_status status = idgen_seq_next_text(sequence_of(handle), drawn, sizeof drawn);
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
