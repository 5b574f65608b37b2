/* When, and on which thread, the library releases an owned listener's data.
 *
 * Usage: owned_listener SCENE, in an empty folder. Exits 0 and prints nothing if all is well. */
#include "host.h"

#include <sys/wait.h>

#define AWAIT(holds) while (!(holds)) usleep(1000)

/* What a scene knows about one listener. It outlives the release. */
typedef struct record {
    /* Each may be NULL. `inside` runs once, in the listener's first call. */
    void (*inside)(void), (*on_release)(void);
    atomic_int calls, running, releases;
    pthread_t first_caller, releaser;
} record;

static idgen_t *g;
static atomic_int may_return, has_ended;

/* `user` is on the heap, so that Valgrind sees a late call, a second release or a missing one. */
static void listen(const idgen_event *event, void *user) {
    (void)event;
    record *self = *(record **)user;
    self->running++;
    REQUIRE(self->releases == 0);
    if (self->calls++ == 0) {
        self->first_caller = pthread_self();
        if (self->inside) self->inside();
    }
    (*(record **)user)->running--;
}

static void release(void *user) {
    record *self = *(record **)user;
    REQUIRE(self->running == 0);
    if (self->on_release) self->on_release();
    self->releaser = pthread_self();
    free(user);
    REQUIRE(++self->releases == 1);
}

static idgen_status set_on(idgen_t *generator, idgen_listener listener, record *self) {
    record **user = malloc(sizeof *user);
    *user = self;
    return idgen_set_owned_listener(generator, listener, user, release);
}

static idgen_status set(record *self) { return set_on(g, listen, self); }

static int released_here(record *self) { return self->releases == 1 && pthread_equal(self->releaser, pthread_self()); }

static void draw(void) {
    int64_t id;
    OK(idgen_next(g, NULL, &id));
}

static void start_an_event(void) {
    idgen_seq_t *sequence;
    int64_t id;
    OK(idgen_sequence(g, "unused so far", &sequence));
    EXPECT(IDGEN_WOULD_BLOCK, idgen_seq_try_next(sequence, &id));
}

static void stall(void) { AWAIT(may_return); }

static void await_child(void) {
    int status;
    REQUIRE(wait(&status) > 0 && status == 0);
}

static void is_released_by_the_call_that_ends_it(void) {
    record first = {0}, second = {0}, third = {0}, nothing = {0}, last = {0};
    OK(set(&first));
    draw();
    REQUIRE(first.calls > 0 && first.releases == 0);
    OK(set(&second));
    REQUIRE(released_here(&first) && second.releases == 0);
    OK(idgen_set_listener(g, NULL, NULL));
    REQUIRE(released_here(&second));
    OK(set(&third));
    OK(set_on(g, NULL, &nothing));
    REQUIRE(released_here(&third) && released_here(&nothing));
    OK(set(&last));
    idgen_close(g);
    REQUIRE(last.releases == 0);
    idgen_free(g);
    REQUIRE(released_here(&last));
}

static void needs_no_release_function(void) {
    record self = {0}, *user = &self;
    OK(idgen_set_owned_listener(g, listen, &user, NULL));
    draw();
    idgen_free(g);
    REQUIRE(self.calls > 0 && self.releases == 0);
}

static void fail_a_call(void) { EXPECT(IDGEN_INVALID, idgen_next(g, NULL, NULL)); }

static void is_released_by_a_call_that_fails(void) {
    record kept = {0}, without_generator = {0}, late = {.on_release = fail_a_call};
    EXPECT(IDGEN_INVALID, set_on(NULL, listen, &without_generator));
    REQUIRE(released_here(&without_generator));
    OK(set(&kept));
    idgen_close(g);
    EXPECT(IDGEN_CLOSED, set(&late));
    REQUIRE(released_here(&late) && kept.releases == 0 && strstr(idgen_last_error(), "closed"));
    idgen_free(g);
}

static void try_to_replace(void) {
    record refused = {0};
    EXPECT(IDGEN_WOULD_BLOCK, set(&refused));
    REQUIRE(released_here(&refused));
}

static void cannot_replace_itself(void) {
    record self = {.inside = try_to_replace};
    OK(set(&self));
    draw();
    AWAIT(self.calls >= 2);
    REQUIRE(self.releases == 0);
    idgen_free(g);
}

static void *remove_listener(void *self) {
    OK(idgen_set_listener(g, NULL, NULL));
    REQUIRE(released_here(self));
    has_ended = 1;
    return NULL;
}

static void is_not_released_while_it_runs(void) {
    record self = {.inside = stall};
    pthread_t remover;
    OK(set(&self));
    start_an_event();
    AWAIT(self.running);
    REQUIRE(pthread_create(&remover, NULL, remove_listener, &self) == 0);
    usleep(200000); /* The right outcome is that nothing happens, so there is no condition to wait for. */
    REQUIRE(self.releases == 0 && !has_ended);
    may_return = 1;
    pthread_join(remover, NULL);
    idgen_free(g);
}

static void free_generator(void) {
    stall();
    idgen_free(g);
}

static void may_free_its_generator(void) {
    static record self = {.inside = free_generator};
    OK(set(&self));
    start_an_event();
    may_return = 1;
    AWAIT(self.releases);
    REQUIRE(pthread_equal(self.releaser, self.first_caller));
}

static record successor;

static void draw_and_set_a_successor(void) {
    draw();
    OK(set(&successor));
}

static void may_use_the_generator_as_it_is_released(void) {
    record self = {.on_release = draw_and_set_a_successor};
    OK(set(&self));
    OK(idgen_set_listener(g, NULL, NULL));
    REQUIRE(released_here(&self) && successor.releases == 0);
    idgen_free(g);
    REQUIRE(released_here(&successor));
}

enum { SETTERS = 3, ROUNDS = 300 };
static record crowd[SETTERS][ROUNDS];
static _Thread_local int is_hosts_thread;

static void require_hosts_thread(void) { REQUIRE(is_hosts_thread); }

static void *keep_replacing(void *records) {
    is_hosts_thread = 1;
    for (record *self = records; self < (record *)records + ROUNDS; self++) {
        self->on_release = require_hosts_thread;
        OK(set(self));
        if ((self - (record *)records) % 4 == 0) draw();
    }
    return NULL;
}

static void may_be_replaced_by_several_threads_while_events_flow(void) {
    pthread_t setters[SETTERS];
    int calls = 0;
    is_hosts_thread = 1;
    for (int i = 0; i < SETTERS; i++) REQUIRE(pthread_create(&setters[i], NULL, keep_replacing, crowd[i]) == 0);
    for (int i = 0; i < SETTERS; i++) pthread_join(setters[i], NULL);
    idgen_free(g);
    for (int i = 0; i < SETTERS * ROUNDS; i++) {
        REQUIRE(crowd[i / ROUNDS][i % ROUNDS].releases == 1);
        calls += crowd[i / ROUNDS][i % ROUNDS].calls;
    }
    REQUIRE(calls > 0);
}

static void is_released_in_a_child_and_in_its_parent(void) {
    record self = {0};
    OK(set(&self));
    if (fork() == 0) {
        alarm(60);
        draw();
        REQUIRE(self.calls > 0 && self.releases == 0);
        idgen_free(g);
        _exit(!released_here(&self));
    }
    await_child();
    idgen_free(g);
    REQUIRE(released_here(&self));
}

static void is_released_in_a_child_that_was_forked_while_it_ran(void) {
    record self = {.inside = stall}, childs_own = {0};
    OK(set(&self));
    start_an_event();
    AWAIT(self.running);
    if (fork() == 0) {
        alarm(60);
        self.running = 0; /* The thread that made the call does not exist here. */
        OK(set(&childs_own));
        REQUIRE(released_here(&self));
        draw();
        idgen_free(g);
        _exit(!(self.releases == 1 && childs_own.calls > 0 && released_here(&childs_own)));
    }
    await_child();
    may_return = 1;
    idgen_free(g);
    REQUIRE(released_here(&self));
}

static void may_free_its_generator_in_a_child_that_was_forked_while_it_ran(void) {
    static record self = {.inside = stall};
    OK(set(&self));
    start_an_event();
    AWAIT(self.running);
    if (fork() == 0) {
        alarm(60);
        self.running = self.calls = 0;
        self.inside = free_generator;
        start_an_event();
        may_return = 1;
        AWAIT(self.releases);
        _exit(!pthread_equal(self.releaser, self.first_caller));
    }
    await_child();
    may_return = 1;
    idgen_free(g);
    REQUIRE(released_here(&self));
}

static void complain(void) { REQUIRE(!"released at exit"); }

static void is_not_released_at_exit(void) {
    static record self = {.on_release = complain};
    OK(set(&self));
    draw();
}

#define SCENE(name) {#name, name}

static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    SCENE(is_released_by_the_call_that_ends_it),
    SCENE(needs_no_release_function),
    SCENE(is_released_by_a_call_that_fails),
    SCENE(cannot_replace_itself),
    SCENE(is_not_released_while_it_runs),
    SCENE(may_free_its_generator),
    SCENE(may_use_the_generator_as_it_is_released),
    SCENE(may_be_replaced_by_several_threads_while_events_flow),
    SCENE(is_released_in_a_child_and_in_its_parent),
    SCENE(is_released_in_a_child_that_was_forked_while_it_ran),
    SCENE(may_free_its_generator_in_a_child_that_was_forked_while_it_ran),
    SCENE(is_not_released_at_exit),
};

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    OK(idgen_init("file:ids step=1 max_step=1 timeout=60s", &g));
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(scenes[i].name, argv[1]) != 0) continue;
        scenes[i].play();
        return 0;
    }
    return 2;
}
