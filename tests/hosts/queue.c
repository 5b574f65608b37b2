/* Draws through a queue, in a parent and in its child, and suspends as for a snapshot. */
#include "host.h"

#include <dirent.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { TASKS = 200 };

static idgen_t *g;
static idgen_queue_t *q;

static idgen_answer *next_answer(void) {
    idgen_answer *answer;
    OK(idgen_queue_wait(q, 60000, &answer));
    REQUIRE(answer);
    return answer;
}

static idgen_answer *answer_to(const char *name, int32_t what, int64_t argument) {
    idgen_answer *answer;
    OK(idgen_ask(g, name, what, argument, q, UINT64_MAX, &answer));
    if (!answer) answer = next_answer();
    REQUIRE(answer->tag == UINT64_MAX && answer->level == 0);
    return answer;
}

static void each_call_has_its_answer(void) {
    idgen_answer *answer = answer_to("plain", IDGEN_ASK_NEXT, 0);
    REQUIRE(answer->status == IDGEN_OK && answer->id == 1 && !answer->ids && !*answer->text);
    idgen_answer_free(answer);
    answer = answer_to("plain", IDGEN_ASK_NEXT_TEXT, 0);
    REQUIRE(!strcmp(answer->text, "2"));
    idgen_answer_free(answer);
    answer = answer_to("plain", IDGEN_ASK_RESERVE_UP_TO, 3);
    REQUIRE(answer->id == 3 && answer->count == 3);
    idgen_answer_free(answer);
    answer = answer_to("plain", IDGEN_ASK_RESERVE, 5000);
    REQUIRE(answer->id == 6 && answer->count == 5000);
    idgen_answer_free(answer);
    idgen_answer_free(answer_to("plain", IDGEN_ASK_ADVANCE, 1000000));
    answer = answer_to("plain", IDGEN_ASK_FILL, 2);
    REQUIRE(answer->count == 2 && answer->ids[0] == 1000001 && answer->ids[1] == 1000002);
    idgen_answer_free(answer);

    idgen_seq_t *s;
    OK(idgen_sequence(g, "plain", &s));
    EXPECT(IDGEN_INVALID, idgen_seq_ask(s, 99, 0, q, 0, &answer));
    EXPECT(IDGEN_INVALID, idgen_seq_ask(s, IDGEN_ASK_NEXT, 0, NULL, 0, &answer));
    EXPECT(IDGEN_INVALID, idgen_seq_ask(s, IDGEN_ASK_NEXT, 0, q, 0, NULL));
    EXPECT(IDGEN_INVALID, idgen_ask(g, "", IDGEN_ASK_NEXT, 0, q, 0, &answer));
    OK(idgen_queue_wait(q, 0, &answer));
    REQUIRE(!answer);
    idgen_answer_free(NULL);
}

static void ask_for_each_task(void) {
    for (uint64_t tag = 1; tag <= TASKS; tag++) {
        idgen_answer *answer;
        OK(idgen_ask(g, "strict", IDGEN_ASK_NEXT, 0, q, tag, &answer));
        REQUIRE(!answer);
    }
}

/* The child has none of the requests that its parent made, and its own come after them. */
static void a_child_has_an_empty_queue(void) {
    ask_for_each_task();
    int64_t id;
    OK(idgen_next(g, "strict", &id));
    pid_t child = fork();
    if (child == 0) {
        REQUIRE(answer_to("strict", IDGEN_ASK_NEXT, 0)->id == TASKS + 2);
        /* No exit handler runs, so Valgrind does not count what the child inherited as leaked. */
        execl("/bin/true", "true", (char *)NULL);
    }
    for (int task = 0; task < TASKS; task++) {
        idgen_answer *answer = next_answer();
        REQUIRE(answer->status == IDGEN_OK && (uint64_t)answer->id == answer->tag);
        idgen_answer_free(answer);
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void a_low_range_is_logged(void) {
    int64_t first;
    idgen_seq_t *s;
    OK(idgen_log_to(g, q, 7));
    OK(idgen_sequence(g, "short", &s));
    OK(idgen_seq_reserve(s, 10, &first));
    idgen_answer *line = next_answer();
    REQUIRE(line->tag == 7 && line->level == IDGEN_LEVEL_ERROR && strstr(line->text, "\"short\""));
    idgen_answer_free(line);
}

static int open_sockets(void) {
    int count = 0;
    DIR *descriptors = opendir("/proc/self/fd");
    struct stat about;
    for (struct dirent *each; (each = readdir(descriptors));) {
        count += !fstatat(dirfd(descriptors), each->d_name, &about, 0) && S_ISSOCK(about.st_mode);
    }
    closedir(descriptors);
    return count;
}

/* CRIU and CRaC refuse a process with an open socket. */
static void a_suspended_generator_keeps_no_socket_and_no_id(int sockets_before) {
    int64_t first, second;
    OK(idgen_suspend(g));
    REQUIRE(open_sockets() == sockets_before);
    OK(idgen_next(g, "plain", &first));
    REQUIRE(open_sockets() == sockets_before);
    char *json;
    OK(idgen_stats(g, &json));
    for (const char *live = json; (live = strstr(live, "\"live\":")); live++) {
        REQUIRE(!strncmp(live, "\"live\":0,\"standby\":0,", 21));
    }
    idgen_string_free(json);
    OK(idgen_resume(g));
    OK(idgen_next(g, "plain", &second));
    REQUIRE(first > 1000002 && second == first + 1);
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    char config[4096];
    snprintf(config, sizeof config, "%s timeout=60s [strict] order=strict [short] max_id=10", argv[1]);
    int sockets_before = open_sockets();
    OK(idgen_init(config, &g));
    OK(idgen_queue_new(&q));
    each_call_has_its_answer();
    a_child_has_an_empty_queue();
    a_low_range_is_logged();
    a_suspended_generator_keeps_no_socket_and_no_id(sockets_before);

    /* The generator goes first, and the queue is freed with requests in it. */
    ask_for_each_task();
    idgen_free(g);
    idgen_answer *answer = next_answer();
    REQUIRE(answer->status == IDGEN_OK || (answer->status == IDGEN_CLOSED && strstr(answer->text, "closed")));
    idgen_answer_free(answer);
    idgen_queue_free(q);
}
