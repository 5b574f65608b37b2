/* Usage: guest SCENE CONFIG. Each scene is something that a host may do to the library, and exits 0
 * if neither is harmed. `cue` hands the turn to the test, which changes the store and answers. */
#include "host.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

static idgen_t *g;
static idgen_seq_t *s;
static int64_t last;

static void cue(void) { REQUIRE(dprintf(1, "cue\n") > 0 && getchar() == '\n'); }

static void draw_rising(int count) {
    for (int64_t id; count--; last = id) {
        OK(idgen_seq_next(s, &id));
        REQUIRE(id > last);
    }
}

static void await_stats(const char *part) {
    for (char *stats;; usleep(1000)) {
        OK(idgen_stats(g, &stats));
        int found = strstr(stats, part) != NULL;
        idgen_string_free(stats);
        if (found) return;
    }
}

static void await_success(pid_t child) {
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

/* The test hangs up on it again and again meanwhile. */
static void default_signals(void) {
    sigset_t mask;
    draw_rising(2000);
    cue();
    idgen_close(g);
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        REQUIRE(sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL && !sigismember(&mask, number));
    }
}

/* If one of the library's threads took the signal, its default action would end the process. */
static void sigwait_after_init(void) {
    sigset_t term;
    int number;
    draw_rising(50);
    sigemptyset(&term), sigaddset(&term, SIGTERM), pthread_sigmask(SIG_BLOCK, &term, NULL);
    kill(getpid(), SIGTERM);
    draw_rising(50);
    REQUIRE(sigwait(&term, &number) == 0 && number == SIGTERM);
}

static volatile sig_atomic_t ticks;
static void tick(int number) { ticks = number; }

static void signal_storm(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    draw_rising(1000);
    REQUIRE(ticks);
}

static void closed_descriptors(void) {
    int files[16];
    draw_rising(1);
    await_stats("\"running\":[]");
    for (int fd = 3; fd < 256; fd++) close(fd);
    for (int i = 0; i < 16; i++) files[i] = fileno(tmpfile());
    draw_rising(100);
    idgen_free(g), g = NULL;
    for (int i = 0; i < 16; i++) {
        struct stat status;
        REQUIRE(fstat(files[i], &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0);
    }
}

/* The library's descriptors become connections of the host's, which must get no bytes and stay open. */
static void descriptors_become_sockets(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    struct pollfd far_ends[8];
    draw_rising(1);
    await_stats("\"running\":[]");
    for (int fd = 3; fd < 256; fd++) close(fd);
    for (int i = 0; i < 8; i++) REQUIRE(socket(AF_INET, SOCK_STREAM, 0) == 3 + i);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(bind(listener, (struct sockaddr *)&address, length) == 0 && listen(listener, 8) == 0);
    REQUIRE(getsockname(listener, (struct sockaddr *)&address, &length) == 0);
    for (int i = 0; i < 8; i++) {
        REQUIRE(connect(3 + i, (struct sockaddr *)&address, length) == 0);
        far_ends[i] = (struct pollfd){.fd = accept(listener, NULL, NULL), .events = POLLIN};
    }
    draw_rising(100);
    idgen_free(g), g = NULL;
    REQUIRE(poll(far_ends, 8, 0) == 0);
}

static void nothing_survives_exec(void) {
    draw_rising(50);
    for (int fd = 3; fd < 256; fd++) REQUIRE(fcntl(fd, F_GETFD) != 0);
}

static void out_of_descriptors(void) {
    int64_t id;
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    await_stats("\"running\":[]");
    OK(idgen_discard(g));
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, limit.rlim_max});
    EXPECT(IDGEN_UNAVAILABLE, idgen_seq_next(s, &id));
    REQUIRE(strstr(idgen_last_error(), strerror(EMFILE)));
    setrlimit(RLIMIT_NOFILE, &limit);
    while (idgen_seq_next(s, &id) == IDGEN_UNAVAILABLE) continue;
    draw_rising(50);
}

/* Past this limit a write raises SIGXFSZ, which by default ends the process. */
static void no_room_for_files(void) {
    int64_t id;
    draw_rising(1);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, RLIM_INFINITY});
    EXPECT(IDGEN_UNAVAILABLE, idgen_next(g, "new", &id));
    draw_rising(50);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    while (idgen_next(g, "new", &id) == IDGEN_UNAVAILABLE) continue;
    REQUIRE(id == 1);
}

static void changed_directory(void) {
    draw_rising(50);
    REQUIRE(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
    draw_rising(50);
    REQUIRE(access("ids", F_OK) != 0);
}

/* No fork handler runs, so the threads must be idle: they might hold the allocator's lock. */
static void raw_clone(void) {
    draw_rising(1);
    await_stats("\"running\":[]");
    usleep(50000);
    pid_t child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    draw_rising(1);
    if (child == 0) _exit(last > 10 ? 0 : 1);
    await_success(child);
    REQUIRE(last == 2);
}

/* As a daemon starts: the parent leaves in the middle of a refill, and the child goes on. */
static void parent_leaves(void) {
    for (int generation = 0; generation < 30; generation++) {
        draw_rising(9);
        if (fork()) _exit(0);
        alarm(60);
    }
    dprintf(1, "the last child drew\n");
}

static void ignore_event(const idgen_event *event, void *user) { (void)event, (void)user; }

static void leave_while_stalled(void) {
    int64_t id;
    OK(idgen_set_listener(g, ignore_event, NULL));
    cue();
    EXPECT(IDGEN_WOULD_BLOCK, idgen_seq_try_next(s, &id));
    cue();
    exit(0);
}

static void *draw_until_closed(void *by_cursor) {
    int64_t id;
    idgen_cursor_t *cursor;
    idgen_status status = idgen_cursor_new(s, &cursor);
    if (status == IDGEN_CLOSED) return NULL;
    while (status == IDGEN_OK) status = by_cursor ? idgen_cursor_next(cursor, &id) : idgen_seq_next(s, &id);
    EXPECT(IDGEN_CLOSED, status);
    idgen_cursor_free(cursor);
    return NULL;
}

static void close_under_threads(const char *once) {
    pthread_t threads[8];
    for (intptr_t t = 0; t < 8; t++) pthread_create(&threads[t], NULL, draw_until_closed, (void *)(t % 2));
    await_stats(once);
    idgen_close(g);
    for (int t = 0; t < 8; t++) pthread_join(threads[t], NULL);
}

static void close_while_drawing(void) { close_under_threads("\"failing\":false"); }

static void close_while_waiting(void) {
    cue();
    close_under_threads("\"waiting\":8");
}

static void *draw_until_cancelled(void *config) {
    for (;; pthread_testcancel()) {
        idgen_t *own;
        int64_t id;
        OK(idgen_init(config, &own));
        OK(idgen_next(own, "cancelled", &id));
        idgen_free(own);
    }
    return NULL;
}

static const char *config;

static void cancelled_threads_with_small_stacks(void) {
    pthread_attr_t small;
    pthread_attr_init(&small), pthread_attr_setstacksize(&small, 64 * 1024);
    for (int round = 0; round < 20; round++) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, &small, draw_until_cancelled, (void *)config) == 0);
        usleep(round * 100);
        REQUIRE(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
    }
}

/* By now the thread's locals, the last error among them, have been destroyed. */
static void draw_on_the_way_out(void) {
    draw_rising(50);
    EXPECT(IDGEN_INVALID, idgen_seq_next(s, NULL));
    REQUIRE(*idgen_last_error());
    idgen_free(g);
}

static void calls_from_atexit(void) {
    EXPECT(IDGEN_INVALID, idgen_seq_next(s, NULL));
    draw_rising(50);
    atexit(draw_on_the_way_out);
    exit(0);
}

static atomic_int freed;

static void free_generator(const idgen_event *event, void *user) {
    (void)user;
    REQUIRE(!freed);
    if (event->type != IDGEN_EVENT_CHECK) return;
    idgen_free(g), g = NULL;
    freed = 1;
}

static void free_from_the_listener(void) {
    draw_rising(1);
    OK(idgen_set_listener(g, free_generator, NULL));
    while (!freed) usleep(1000);
    usleep(100000);
}

#define SCENE(scene) {#scene, scene}
static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    SCENE(default_signals),       SCENE(sigwait_after_init),  SCENE(signal_storm),        SCENE(closed_descriptors),
    SCENE(nothing_survives_exec), SCENE(out_of_descriptors),  SCENE(no_room_for_files),   SCENE(changed_directory),
    SCENE(raw_clone),             SCENE(parent_leaves),       SCENE(leave_while_stalled), SCENE(close_while_drawing),
    SCENE(close_while_waiting),   SCENE(calls_from_atexit),   SCENE(free_from_the_listener),
    SCENE(cancelled_threads_with_small_stacks), SCENE(descriptors_become_sockets),
};

int main(int argc, char **argv) {
    REQUIRE(argc == 3);
    sigset_t none;
    sigemptyset(&none), pthread_sigmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < 32; number++) signal(number, SIG_DFL);
    OK(idgen_init(config = argv[2], &g));
    OK(idgen_sequence(g, "orders", &s));
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(scenes[i].name, argv[1])) continue;
        scenes[i].play();
        idgen_free(g);
        return 0;
    }
    return 2;
}
