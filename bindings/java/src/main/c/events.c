/* Passes events to the Java listener, on the library's threads. */
#include "bridge.h"

/* A listener's `user`, which the library owns: the generator, and the listener's key in Generator.listeners. */
typedef struct {
    peer *self;
    jlong key;
} registration;

static void detach(void *attached) {
    JavaVM *vm = attached;
    (*vm)->DetachCurrentThread(vm);
}

/* A thread-local key whose destructor detaches the thread. */
#ifdef _WIN32
#include <windows.h>

static DWORD attachment;

static BOOL CALLBACK make_attachment_key(INIT_ONCE *once, void *parameter, void **context) {
    (void)once, (void)parameter, (void)context;
    attachment = FlsAlloc(detach);
    return attachment != FLS_OUT_OF_INDEXES;
}

static int has_attachment_key(void) {
    static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
    return InitOnceExecuteOnce(&once, make_attachment_key, NULL, NULL);
}

static int detach_at_exit(JavaVM *vm) { return FlsSetValue(attachment, (void *)vm); }
#else
#include <pthread.h>

static pthread_key_t attachment;
static int attachment_error;

static void make_attachment_key(void) { attachment_error = pthread_key_create(&attachment, detach); }

static int has_attachment_key(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_attachment_key);
    return !attachment_error;
}

static int detach_at_exit(JavaVM *vm) { return pthread_setspecific(attachment, vm) == 0; }
#endif

/* Attaches this library thread to the JVM until the thread ends. As a daemon it cannot hold up the JVM's exit. */
static JNIEnv *attach(JavaVM *vm) {
    void *env = NULL;
    if ((*vm)->GetEnv(vm, &env, JNI_VERSION_10) == JNI_OK) return env;
    JavaVMAttachArgs thread = {JNI_VERSION_10, "idgen-listener", NULL};
    if ((*vm)->AttachCurrentThreadAsDaemon(vm, &env, &thread) != JNI_OK) return NULL;
    if (detach_at_exit(vm)) return env;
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
    registration *entry = key && has_attachment_key() ? malloc(sizeof *entry) : NULL;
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
