/*
 * idgen: unique, trend-increasing 64-bit IDs per named sequence. Link with -lidgen.
 * Generated from src/ffi by `make header`. SPDX-License-Identifier: MIT OR Apache-2.0
 *
 * These hold for every call:
 * - It returns IDGEN_OK or a failure, which idgen_last_error() explains. Outputs are written only
 *   on success, except by idgen_seq_fill(). A NULL pointer gets IDGEN_INVALID unless the call gives
 *   NULL a meaning.
 * - Besides the failures that it lists, it may give IDGEN_INTERNAL. "A store's refusal" is
 *   IDGEN_CONFIG (also if other nodes have another kind or key for the sequence), IDGEN_CORRUPT,
 *   IDGEN_UNKNOWN_SEQUENCE, or IDGEN_INVALID for a name that the store cannot hold.
 * - It keeps no string or output pointer that it is passed.
 * - A call that ends in _msg also stores the explanation in `message`, unless that is NULL: NULL on
 *   success, or else a string to free with idgen_string_free(). These calls are for Go, Node and
 *   other hosts that cannot be sure to call idgen_last_error() next on the same thread.
 * - It is thread-safe, except on one cursor and for the _free calls. None may be made from a
 *   signal handler.
 * - Handles go on working in a forked child, which issues nothing that it inherited.
 * - Strings are NUL-terminated UTF-8. A name is 1 to 128 bytes without control characters, compared
 *   byte for byte. IDs run from 1 to 2^63-1.
 */

#ifndef IDGEN_H
#define IDGEN_H

#include <stddef.h>
#include <stdint.h>

/** The sequence that a NULL name means. */
#define IDGEN_DEFAULT_SEQUENCE "DEFAULT_WHOLE_SEQUENCE_NAME"

/**
 * An event's type: a request to the store for IDs that a caller waits for.
 */
#define IDGEN_EVENT_REFILL 1

/**
 * An event's type: a request to the store for IDs ahead of need.
 */
#define IDGEN_EVENT_PREFETCH 2

/**
 * An event's type: the periodic check of every sequence in use.
 */
#define IDGEN_EVENT_CHECK 3

/**
 * An event's phase: it has left the queue.
 */
#define IDGEN_PHASE_BEFORE 0

/**
 * An event's phase: its work is over, however it ended.
 */
#define IDGEN_PHASE_AFTER 1

/**
 * Asks as `idgen_seq_next` does. The answer has `id`.
 */
#define IDGEN_ASK_NEXT 1

/**
 * Asks as `idgen_seq_next_text` does. The answer has `text`.
 */
#define IDGEN_ASK_NEXT_TEXT 2

/**
 * Asks as `idgen_seq_reserve` does, for `argument` IDs. The answer has the first in `id`, and
 * `count`.
 */
#define IDGEN_ASK_RESERVE 3

/**
 * Asks as `idgen_seq_reserve_up_to` does, for at most `argument` IDs. The answer has the first in
 * `id`, and `count`.
 */
#define IDGEN_ASK_RESERVE_UP_TO 4

/**
 * Asks as `idgen_seq_fill` does, for `argument` IDs, at most 100 million. The answer has `ids` and
 * `count`.
 */
#define IDGEN_ASK_FILL 5

/**
 * Asks as `idgen_seq_advance` does, with `argument` as the floor.
 */
#define IDGEN_ASK_ADVANCE 6

/**
 * Asks as `idgen_seq_next_in_shard` does. `argument` has `shards` in its upper 32 bits, and `shard` in
 * its lower. The answer has `id`.
 */
#define IDGEN_ASK_NEXT_IN_SHARD 7

/**
 * Asks as `idgen_seq_next_text_in_shard` does, with the same `argument`. The answer has `text`.
 */
#define IDGEN_ASK_NEXT_TEXT_IN_SHARD 8

/**
 * Asks as `idgen_seq_next_on` does. `argument` is the date, as in 20270330. The answer has `id`.
 */
#define IDGEN_ASK_NEXT_ON 9

/**
 * Asks as `idgen_seq_next_text_on` does, with the same `argument`. The answer has `text`.
 */
#define IDGEN_ASK_NEXT_TEXT_ON 10

/**
 * A log line's level: a fault is over.
 */
#define IDGEN_LEVEL_INFO 1

/**
 * A log line's level: callers are served, but somebody should look.
 */
#define IDGEN_LEVEL_WARNING 2

/**
 * A log line's level: callers will fail unless somebody acts.
 */
#define IDGEN_LEVEL_ERROR 3

/**
 * This many bytes hold the text of any ID, with its NUL.
 */
#define IDGEN_MAX_TEXT 128

/**
 * Counts through private blocks of a sequence's IDs. For one thread at a time.
 */
typedef struct idgen_cursor_t idgen_cursor_t;

/**
 * Lets one thread wait for any number of draws, from any number of generators.
 */
typedef struct idgen_queue_t idgen_queue_t;

/**
 * A named sequence. It belongs to its generator.
 */
typedef struct idgen_seq_t idgen_seq_t;

/**
 * A generator: any number of named sequences over one store.
 */
typedef struct idgen_t idgen_t;

/**
 * `IDGEN_OK` or the kind of failure. Later versions may add codes: treat unknown ones as failures.
 */
typedef int32_t idgen_status;

/**
 * Returns the value of `${name}` or of `password_env=name`, or NULL if it has none. The text need
 * stay valid only until the next call. It is called only inside the call that opens the generator,
 * on that thread, and must return normally.
 */
typedef const char *(*idgen_variable)(const char *name, void *user);

/**
 * One event. It and its strings are borrowed for the length of the listener's call.
 */
typedef struct idgen_event {
  /**
   * The size of this struct. Later versions may add fields at its end.
   */
  size_t size;
  /**
   * An `IDGEN_EVENT_` constant. Later versions may add types.
   */
  int32_t type;
  /**
   * An `IDGEN_PHASE_` constant.
   */
  int32_t phase;
  /**
   * The sequence, or "" if the event is not about one.
   */
  const char *name;
  /**
   * Rises in order of submission; the same before and after.
   */
  uint64_t number;
  /**
   * How long the event was queued.
   */
  uint64_t queued_ns;
  /**
   * How long the work took; 0 before it.
   */
  uint64_t duration_ns;
  /**
   * The outcome; `IDGEN_OK` before the work.
   */
  idgen_status status;
  /**
   * Why the work failed. With `IDGEN_OK`: a fault that it got past, such as a front store that is
   * down while its ledger is up, or "".
   */
  const char *message;
} idgen_event;

/**
 * Called before and after each event, on the library's threads (several at once) and outside its
 * locks. It holds the event up, so it should be quick, and it must return normally. A call from
 * inside it that would wait gets `IDGEN_WOULD_BLOCK`.
 */
typedef void (*idgen_listener)(const struct idgen_event *event, void *user);

/**
 * Frees a listener's `user`. It runs outside the library's locks, and must return normally.
 */
typedef void (*idgen_release)(void *user);

/**
 * The answer to a request, or a line for the log. The caller frees it with `idgen_answer_free`.
 * Later versions may add fields at its end.
 */
typedef struct idgen_answer {
  /**
   * The tag that was given to `idgen_seq_ask` or `idgen_log_to`.
   */
  uint64_t tag;
  /**
   * `IDGEN_OK`, or the request's failure.
   */
  idgen_status status;
  /**
   * An `IDGEN_LEVEL_` constant if this is a line for the log, and otherwise 0.
   */
  int32_t level;
  /**
   * The ID, or the first of a reservation.
   */
  int64_t id;
  /**
   * How many IDs a reservation or a fill has.
   */
  int64_t count;
  /**
   * The IDs of a fill, and otherwise NULL.
   */
  const int64_t *ids;
  /**
   * The ID's text, the failure's explanation or the log's line, and otherwise "".
   */
  const char *text;
} idgen_answer;

/**
 * The words of a plain counter. To draw, load `limit` and `end`, and then add 1 to `next`. If the
 * value before the add is at most the `limit` that was loaded, it is the ID. If not, pass it and
 * that `end` to `idgen_seq_finish_v1`, once.
 */
typedef struct idgen_counter_v1 {
  /**
   * The last ID of the live segment.
   */
  uint64_t end;
  /**
   * The last ID that needs no call.
   */
  uint64_t limit;
  /**
   * Not to be touched.
   */
  uint64_t reserved[15];
  /**
   * The only word that a binding writes.
   */
  uint64_t next;
} idgen_counter_v1;

/**
 * The words behind a sequence's draws. Each access must be atomic, and the loads of a draw must be
 * ordered before its write. A misuse can repeat IDs. If all pointers are NULL, each draw is a call.
 */
typedef struct idgen_view_v1 {
  /**
   * For a plain counter.
   */
  struct idgen_counter_v1 *counter;
  /**
   * For `kind=time`. To draw while Unix time in milliseconds is below this word, compare and swap
   * `last` with one more, which is the ID, unless `last` has all the bits of `last_count` set.
   * In any other case call `idgen_seq_next`.
   */
  const uint64_t *tick_ends_ms;
  /**
   * The last time-ordered ID.
   */
  uint64_t *last;
  /**
   * The count bits of a time-ordered ID.
   */
  uint64_t last_count;
} idgen_view_v1;

/**
 * The words of a counter with an `increment`. Draw from `places` as from a plain counter. A place `p`
 * within the limit stands for the ID `first + (p - 1) * increment`, and `idgen_seq_finish_v1` gives
 * the ID itself.
 */
typedef struct idgen_share_v1 {
  /**
   * NULL if the sequence is of another kind.
   */
  struct idgen_counter_v1 *places;
  /**
   * The lowest ID.
   */
  uint64_t first;
  /**
   * The distance from one ID to the next.
   */
  uint64_t increment;
} idgen_share_v1;

/**
 * What turns an ID of `format={uuid7}` into its UUID. Its first 48 bits are `epoch_ms + tick_ms * (id >>
 * leased_bits)`. Of the 74 bits that RFC 9562 leaves free, the first are the ID's lowest `leased_bits`.
 * The rest are the lowest bits of SplitMix64's last step on `id ^ seed`, with zeros before them if
 * there are more than 64.
 */
typedef struct idgen_uuid7_v1 {
  /**
   * The Unix time of tick 0.
   */
  uint64_t epoch_ms;
  /**
   * The length of a tick. It is 0 unless each text of the sequence is a UUID and nothing more.
   */
  uint64_t tick_ms;
  /**
   * The bits of the slot and the count together.
   */
  uint64_t leased_bits;
  /**
   * Keeps the UUIDs of different sequences apart.
   */
  uint64_t seed;
} idgen_uuid7_v1;

/**
 * Success.
 */
#define IDGEN_OK 0

/**
 * A bad argument or name.
 */
#define IDGEN_INVALID 1

/**
 * A bad config, bad credentials or a missing privilege.
 */
#define IDGEN_CONFIG 2

/**
 * No lease within `timeout`. The generator keeps trying, and recovers by itself.
 */
#define IDGEN_UNAVAILABLE 3

/**
 * Too few IDs are left up to `max_id`.
 */
#define IDGEN_EXHAUSTED 4

/**
 * The call would have to wait, and may not.
 */
#define IDGEN_WOULD_BLOCK 5

/**
 * The generator is closed.
 */
#define IDGEN_CLOSED 6

/**
 * What the store holds for the sequence is not a valid mark (the last ID leased).
 */
#define IDGEN_CORRUPT 7

/**
 * No store knows the name, and `create=false`.
 */
#define IDGEN_UNKNOWN_SEQUENCE 8

/**
 * The generator holds `max_sequences` already.
 */
#define IDGEN_LIMIT 9

/**
 * A bug in the library was contained. The generator is still usable.
 */
#define IDGEN_INTERNAL 10

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Makes a cursor, which the caller owns and frees with `idgen_cursor_free`. Its IDs increase, but
 * interleave with other threads' in any order. A fork, `idgen_discard`, `idgen_seq_advance` or
 * `idgen_close` makes it drop the block that it holds.
 *
 * Fails with: `IDGEN_CLOSED`.
 */
idgen_status idgen_cursor_new(struct idgen_seq_t *s, struct idgen_cursor_t **out);

/**
 * Stores the cursor's next ID in `id`, with no shared write until its block ends. Waits, for at
 * most `timeout`, only when the sequence's buffers are empty.
 *
 * Fails with: `IDGEN_UNAVAILABLE`, `IDGEN_EXHAUSTED`, `IDGEN_CLOSED`, `IDGEN_WOULD_BLOCK` (inside
 * a listener), or a store's refusal.
 */
idgen_status idgen_cursor_next(struct idgen_cursor_t *c, int64_t *id);

/**
 * Frees a cursor, before or after its generator. NULL is fine.
 */
void idgen_cursor_free(struct idgen_cursor_t *c);

/**
 * Stores the parts of an ID in `json`, as one object. `kind` is the kind that the config gives the
 * name. `kind=time` has `time`, `unix_ms`, `slot` and `count`, and the others have `n`, the counter's
 * value behind the ID. A `reset` adds `period`, and `date` if the ID shows the day. Does not visit the
 * store. The caller owns the string, and frees it with `idgen_string_free`.
 *
 * Fails with: `IDGEN_INVALID` (the sequence cannot have made `id`).
 */
idgen_status idgen_seq_decode(struct idgen_seq_t *s,
                              int64_t id,
                              char **json);

/**
 * `idgen_seq_decode` for a text of `idgen_seq_next_text`. Unless there is a `reset`, the object also
 * has `id`, the number that the text stands for. It forgives outer spaces, letter case in Base32 and
 * UUIDs, and O, I and L in Base32.
 *
 * Fails with: `IDGEN_INVALID` (the sequence's settings cannot give `text`).
 */
idgen_status idgen_seq_decode_text(struct idgen_seq_t *s,
                                   const char *text,
                                   char **json);

/**
 * `idgen_seq_decode` for the named sequence; a NULL name means the default sequence. The name takes
 * none of the `max_sequences` places.
 */
idgen_status idgen_decode_id(struct idgen_t *g, const char *name, int64_t id, char **json);

/**
 * `idgen_seq_decode_text` for the named sequence, as `idgen_decode_id` is for an ID.
 */
idgen_status idgen_decode_text(struct idgen_t *g, const char *name, const char *text, char **json);

/**
 * Opens a generator from config text such as "file:./ids", or from $IDGEN_CONFIG if `config` is
 * NULL. The caller owns it, and frees it with `idgen_free`. Enough stores for a lease must
 * be reachable: the call fails at once if they refuse the connection, and after at most `timeout`
 * if they are silent or full.
 *
 * Fails with: `IDGEN_CONFIG`, `IDGEN_UNAVAILABLE`, or `IDGEN_WOULD_BLOCK` (inside a listener).
 */
idgen_status idgen_init(const char *config, struct idgen_t **out);

/**
 * `idgen_init`, with the config's variables looked up by `variable`, or in the environment if that
 * is NULL. With a function, they are written as Spring's properties are: a name may have dots and
 * dashes, `${name:default}` has a default, a value may refer to other variables, and a config that
 * is one placeholder stands for a whole config. A value that the environment has under the same
 * name is taken as it is.
 *
 * Fails as `idgen_init` does.
 */
idgen_status idgen_init_with(const char *config,
                             idgen_variable variable,
                             void *user,
                             struct idgen_t **out);

/**
 * `idgen_init_with` for a test: opens the config's own sections on `store=memory:`, so that every
 * run gives the same IDs. Its stores, their passwords and `create=false` are ignored, and a
 * scrambled sequence whose key is not set gets a fixed one. `now` is NULL for the real clock, or a
 * time at which the clock stands still, such as "2026-12-25" or "2026-12-25T12:00:00Z".
 *
 * Fails with: `IDGEN_CONFIG`, or `IDGEN_WOULD_BLOCK` (inside a listener).
 */
idgen_status idgen_init_test(const char *config,
                             const char *now,
                             idgen_variable variable,
                             void *user,
                             struct idgen_t **out);

/**
 * Stores the next ID of the named sequence in `id`; a NULL name means the default sequence.
 * Waits, for at most `timeout`, only when the sequence's buffers are empty.
 *
 * Fails with: `IDGEN_INVALID` (a bad name), `IDGEN_LIMIT`, `IDGEN_UNAVAILABLE`,
 * `IDGEN_EXHAUSTED`, `IDGEN_CLOSED`, `IDGEN_WOULD_BLOCK` (inside a listener), or a store's
 * refusal.
 */
idgen_status idgen_next(struct idgen_t *g, const char *name, int64_t *id);

/**
 * Finds the named sequence (NULL: the default one), for draws that skip the lookup. Does not
 * visit the store. `g` owns the handle, which is valid until `idgen_free`.
 *
 * Fails with: `IDGEN_INVALID` (a bad name), `IDGEN_LIMIT` or `IDGEN_CLOSED`.
 */
idgen_status idgen_sequence(struct idgen_t *g, const char *name, struct idgen_seq_t **out);

/**
 * Drops every buffered ID and idle connection; nothing is leased until the next draw. Before a
 * snapshot of the process, call `idgen_suspend` instead. A fork needs no call.
 *
 * Fails with: `IDGEN_CLOSED`.
 */
idgen_status idgen_discard(struct idgen_t *g);

/**
 * Stores this process's statistics, as one JSON object, in `json`. The caller owns the string,
 * and frees it with `idgen_string_free`.
 *
 * Fails with: `IDGEN_CLOSED`.
 */
idgen_status idgen_stats(struct idgen_t *g, char **json);

/**
 * Stores the statistics, in Prometheus's text format, in `text`. The caller owns the string, and
 * frees it with `idgen_string_free`.
 *
 * Fails with: `IDGEN_CLOSED`.
 */
idgen_status idgen_metrics(struct idgen_t *g, char **text);

/**
 * Frees a string from `idgen_stats`, `idgen_metrics`, `idgen_seq_decode` or a `_msg` call. NULL
 * is fine.
 */
void idgen_string_free(char *s);

/**
 * Drops buffered IDs, wakes waiting callers and stops the threads. Later calls get
 * `IDGEN_CLOSED`. Safe while other threads draw, and more than once. Handles stay valid, and `g`
 * still needs `idgen_free`. NULL is fine.
 */
void idgen_close(struct idgen_t *g);

/**
 * Closes `g`, waits for its listener to return, and frees it with its sequence handles. No other
 * thread may be using them. NULL is fine.
 */
void idgen_free(struct idgen_t *g);

/**
 * Sets the listener, or removes it if `listener` is NULL. Once this or `idgen_free` returns, the
 * old listener is not running and never runs again; both wait for as long as it takes to return.
 * The caller owns `user`, and must keep it valid until then. Removing works after `idgen_close`
 * too, since a stalled event may end later. A forked child keeps the listener.
 *
 * Fails with: `IDGEN_WOULD_BLOCK` (inside a listener), or `IDGEN_CLOSED` (unless `listener` is
 * NULL). The old listener then stays.
 */
idgen_status idgen_set_listener(struct idgen_t *g, idgen_listener listener, void *user);

/**
 * Like `idgen_set_listener`, with the same failures, but the library owns `user`, even if the call
 * fails. It calls `release(user)` once, unless `release` is NULL, when the listener is not running
 * and never runs again:
 *
 * - inside this call, if it fails or `listener` is NULL;
 * - otherwise inside the call that replaces or removes the listener, or inside `idgen_free`, on
 *   the thread that makes that call. `idgen_close` and the process's exit release nothing;
 * - if the listener frees its own generator, on the listener's thread once it has returned.
 *
 * A forked child releases its own copy of `user` in the same way. If the listener was running at
 * the fork, that call never returns in the child, whose copy is as the call had left it by then.
 */
idgen_status idgen_set_owned_listener(struct idgen_t *g,
                                      idgen_listener listener,
                                      void *user,
                                      idgen_release release);

/**
 * Like `idgen_init`, with the same failures. The caller owns the string in `message`.
 */
idgen_status idgen_init_msg(const char *config, struct idgen_t **out, char **message);

/**
 * Like `idgen_next`, with the same failures. The caller owns the string in `message`.
 */
idgen_status idgen_next_msg(struct idgen_t *g, const char *name, int64_t *id, char **message);

/**
 * Like `idgen_seq_reserve`, with the same failures. The caller owns the string in `message`. A
 * `count` of 1 draws one ID.
 */
idgen_status idgen_seq_reserve_msg(struct idgen_seq_t *s,
                                   int64_t count,
                                   int64_t *first,
                                   char **message);

/**
 * Like `idgen_seq_advance`, with the same failures. The caller owns the string in `message`.
 */
idgen_status idgen_seq_advance_msg(struct idgen_seq_t *s, int64_t floor, char **message);

/**
 * Stores in `id` the next ID with `id % shards == shard`, and skips those before it. There are from 1
 * to 4,096 shards. Waits as `idgen_seq_next` does.
 *
 * Fails as `idgen_seq_next` does, and with `IDGEN_INVALID` if the sequence has no such ID: it is
 * scrambled or has a `reset`, its `increment` leaves the shard out, or its layout has fewer counts
 * than `shards`.
 */
idgen_status idgen_seq_next_in_shard(struct idgen_seq_t *s,
                                     int32_t shard,
                                     int32_t shards,
                                     int64_t *id);

/**
 * Like `idgen_seq_next_in_shard`, but never waits, as `idgen_seq_try_next`. The refill that it starts
 * is an ordinary one, so more shards than the step may need `idgen_seq_next_in_shard` itself.
 */
idgen_status idgen_seq_try_next_in_shard(struct idgen_seq_t *s,
                                         int32_t shard,
                                         int32_t shards,
                                         int64_t *id);

/**
 * `idgen_seq_next_in_shard` as text. `text` and `size` are as for `idgen_seq_next_text`.
 */
idgen_status idgen_seq_next_text_in_shard(struct idgen_seq_t *s,
                                          int32_t shard,
                                          int32_t shards,
                                          char *text,
                                          size_t size);

/**
 * Takes the next number of the period that has `date` in it, and stores its text, with that date, in
 * `text`. `date` is written as in "2027-03-30", and `size` is as for `idgen_seq_next_text`. It buffers
 * nothing, and so always waits for the store.
 *
 * Fails as `idgen_seq_next_text` does, and with `IDGEN_INVALID` if `date` lies in the future, or
 * further back than the sequence's `backdate`.
 */
idgen_status idgen_seq_next_text_on(struct idgen_seq_t *s,
                                    const char *date,
                                    char *text,
                                    size_t size);

/**
 * `idgen_seq_next_text_on` as a number, for a format of digits alone.
 */
idgen_status idgen_seq_next_on(struct idgen_seq_t *s, const char *date, int64_t *id);

/**
 * Makes a queue, which the caller owns and frees with `idgen_queue_free`. It starts no thread. In a
 * forked child it works, and has none of the parent's requests.
 */
idgen_status idgen_queue_new(struct idgen_queue_t **out);

/**
 * Makes the call that `what`, an `IDGEN_ASK_` constant, stands for, and never waits. If that call
 * needs no wait, this stores its answer in `answer`, or fails as it does. Otherwise this stores NULL,
 * and one answer with `tag` comes from `idgen_queue_wait` within `timeout`, perhaps before this
 * returns. The request has the place in line that a thread would have, and cannot be withdrawn. It
 * is answered with `IDGEN_CLOSED` if its generator is closed or freed.
 *
 * Also fails with: `IDGEN_INVALID` (an unknown `what`), or `IDGEN_CLOSED` (the queue is closed).
 */
idgen_status idgen_seq_ask(struct idgen_seq_t *s,
                           int32_t what,
                           int64_t argument,
                           struct idgen_queue_t *q,
                           uint64_t tag,
                           struct idgen_answer **answer);

/**
 * `idgen_seq_ask` for the named sequence; a NULL name means the default sequence. As with
 * `idgen_next`, a name that the store does not know takes none of the `max_sequences` places.
 *
 * Also fails with: `IDGEN_INVALID` (a bad name) or `IDGEN_LIMIT`.
 */
idgen_status idgen_ask(struct idgen_t *g,
                       const char *name,
                       int32_t what,
                       int64_t argument,
                       struct idgen_queue_t *q,
                       uint64_t tag,
                       struct idgen_answer **answer);

/**
 * Stores the next answer in `answer`, or NULL if there is none within `timeout_ms`. A negative time
 * means no limit. Requests move on only inside this call, so some thread must make it for as long as
 * any is unanswered.
 *
 * Fails with: `IDGEN_CLOSED` (the queue is closed), or `IDGEN_WOULD_BLOCK` (inside a listener,
 * unless `timeout_ms` is 0).
 */
idgen_status idgen_queue_wait(struct idgen_queue_t *q,
                              int64_t timeout_ms,
                              struct idgen_answer **answer);

/**
 * Frees an answer, with its `ids` and its `text`. NULL is fine.
 */
void idgen_answer_free(struct idgen_answer *answer);

/**
 * Sends the generator's log lines to `q` from now on, as answers with `tag`; a NULL `q` stops them.
 * There is one line for each change: leases start or stop failing, a store goes or returns, or a
 * range runs low. A queue keeps the latest 1,000 that nobody has collected. The queue and the
 * generator may be freed in either order. A forked child keeps this setting.
 */
idgen_status idgen_log_to(struct idgen_t *g, struct idgen_queue_t *q, uint64_t tag);

/**
 * Gives up the requests that are unanswered, and wakes the threads that wait for the queue. Later
 * calls get `IDGEN_CLOSED`, and `q` still needs `idgen_queue_free`. NULL is fine.
 */
void idgen_queue_close(struct idgen_queue_t *q);

/**
 * Closes and frees a queue. No other thread may be using it. NULL is fine.
 */
void idgen_queue_free(struct idgen_queue_t *q);

/**
 * Stores the next ID in `id`. Waits, for at most `timeout`, only when the buffers are empty.
 *
 * Fails with: `IDGEN_UNAVAILABLE`, `IDGEN_EXHAUSTED`, `IDGEN_CLOSED`, `IDGEN_WOULD_BLOCK` (inside
 * a listener), `IDGEN_INVALID` (with `reset`, if the text is no number: use `idgen_seq_next_text`),
 * or a store's refusal.
 */
idgen_status idgen_seq_next(struct idgen_seq_t *s, int64_t *id);

/**
 * Like `idgen_seq_next`, but never waits: with empty buffers it starts a refill and fails. With
 * `order=strict` there is no buffer, so it always fails.
 *
 * Fails with: `IDGEN_WOULD_BLOCK`, `IDGEN_EXHAUSTED`, `IDGEN_CLOSED`, or a store's refusal of the
 * last refill.
 */
idgen_status idgen_seq_try_next(struct idgen_seq_t *s, int64_t *id);

/**
 * Takes `count` contiguous IDs, all or none, and stores the lowest in `first`. Waits, for at most
 * `timeout`, when the buffers lack them.
 *
 * Fails with: `IDGEN_INVALID` (`count` is below 1, or the sequence's IDs are not contiguous: use
 * `idgen_seq_fill`), `IDGEN_UNAVAILABLE`, `IDGEN_EXHAUSTED`, `IDGEN_CLOSED`, `IDGEN_WOULD_BLOCK`
 * (inside a listener), or a store's refusal.
 */
idgen_status idgen_seq_reserve(struct idgen_seq_t *s, int64_t count, int64_t *first);

/**
 * Like `idgen_seq_reserve`, but fails instead of waiting. The refill that it starts is an
 * ordinary one, so a count above the step may need `idgen_seq_reserve` itself.
 *
 * Fails with: `IDGEN_INVALID` (as `idgen_seq_reserve`), `IDGEN_WOULD_BLOCK`, `IDGEN_EXHAUSTED`,
 * `IDGEN_CLOSED`, or a store's refusal of the last refill.
 */
idgen_status idgen_seq_try_reserve(struct idgen_seq_t *s, int64_t count, int64_t *first);

/**
 * Takes from 1 to `most` contiguous IDs, and stores the lowest in `first` and their number in
 * `count`. Waits, for at most `timeout`, only when the buffers are empty. A sequence whose IDs are
 * not contiguous gives one.
 *
 * Fails with: `IDGEN_INVALID` (`most` is below 1), `IDGEN_UNAVAILABLE`, `IDGEN_EXHAUSTED`,
 * `IDGEN_CLOSED`, `IDGEN_WOULD_BLOCK` (inside a listener), or a store's refusal.
 */
idgen_status idgen_seq_reserve_up_to(struct idgen_seq_t *s,
                                     int64_t most,
                                     int64_t *first,
                                     int64_t *count);

/**
 * Stores `count` new IDs in `ids`, within one `timeout`. It works for every kind, so they need not
 * be contiguous. After a failure some of `ids` may have been written, and none may be used.
 *
 * Fails as `idgen_seq_next` does, and with `IDGEN_INVALID` if `count` is more than an array
 * can hold, or than the layout of `kind=time` can issue within `timeout`.
 */
idgen_status idgen_seq_fill(struct idgen_seq_t *s, int64_t *ids, size_t count);

/**
 * Stores in `json` one object that says which keys the sequence suits: `kind`; `max_id`, which no
 * ID exceeds, or null if it gives only texts; `longest_text`, in bytes; and `is_uuid`, whether its
 * texts are UUIDs. Does not visit the store. The caller owns the string, and frees it with
 * `idgen_string_free`.
 */
idgen_status idgen_seq_describe(struct idgen_seq_t *s, char **json);

/**
 * Raises the sequence so that this generator, and every later lease anywhere, issues only IDs
 * above `floor`. Never lowers it, and creates it if need be. Waits for at most `timeout`. On
 * success this generator's buffered IDs are dropped; other generators use up theirs. With
 * `reset`, the floor is for the present period's number.
 *
 * Fails with: `IDGEN_INVALID` (`floor` is not from 0 to `max_id`, lies in the future of
 * `kind=time`, or is not below the `start` of `kind=scrambled`), `IDGEN_UNAVAILABLE`,
 * `IDGEN_CLOSED`, `IDGEN_WOULD_BLOCK` (inside a listener), or a store's refusal.
 */
idgen_status idgen_seq_advance(struct idgen_seq_t *s, int64_t floor);

/**
 * Prepares for a snapshot of the process, whose copies would otherwise issue the same IDs. It drops
 * every buffered ID and connection, and keeps none until `idgen_resume`: each draw then visits the
 * store for its own IDs alone, and one that may not wait gets `IDGEN_WOULD_BLOCK`. Waits, for at
 * most `timeout`, for the claims that are under way. It may be repeated. A fork needs no call.
 *
 * Fails with: `IDGEN_CLOSED`.
 */
idgen_status idgen_suspend(struct idgen_t *g);

/**
 * Lets a suspended generator buffer IDs again, and does nothing to any other. Call it in each copy,
 * once that has been restored. A copy that never does is slow, but safe.
 *
 * Fails with: `IDGEN_CLOSED`.
 */
idgen_status idgen_resume(struct idgen_t *g);

/**
 * The cause of this thread's last failure and, if known, its fix; or "" if the thread has had
 * none. Never NULL. The library owns the string, which is valid until this thread's next call
 * into the library.
 */
const char *idgen_last_error(void);

/**
 * The library's version, as "MAJOR.MINOR.PATCH". The library owns the string, which stays valid.
 */
const char *idgen_version(void);

/**
 * Stores the next ID in `text` by the sequence's `format`, or in decimal if it has none. `size`
 * must be enough for the longest text of the sequence and its NUL, as `IDGEN_MAX_TEXT` always is;
 * if it is not, no ID is drawn. Waits, for at most `timeout`, only when the buffers are empty.
 *
 * Fails with: `IDGEN_INVALID` (`size` is too small), `IDGEN_UNAVAILABLE`, `IDGEN_EXHAUSTED`,
 * `IDGEN_CLOSED`, `IDGEN_WOULD_BLOCK` (inside a listener), or a store's refusal.
 */
idgen_status idgen_seq_next_text(struct idgen_seq_t *s, char *text, size_t size);

/**
 * Like `idgen_seq_next_text`, but never waits, as `idgen_seq_try_next`.
 *
 * Fails with: `IDGEN_INVALID` (`size` is too small), `IDGEN_WOULD_BLOCK`, `IDGEN_EXHAUSTED`,
 * `IDGEN_CLOSED`, or a store's refusal of the last refill.
 */
idgen_status idgen_seq_try_next_text(struct idgen_seq_t *s, char *text, size_t size);

/**
 * `idgen_seq_next_text` for the named sequence; a NULL name means the default sequence.
 *
 * Fails with: `IDGEN_INVALID` (a bad name, or `size` is too small), `IDGEN_LIMIT`,
 * `IDGEN_UNAVAILABLE`, `IDGEN_EXHAUSTED`, `IDGEN_CLOSED`, `IDGEN_WOULD_BLOCK` (inside a listener),
 * or a store's refusal.
 */
idgen_status idgen_next_text(struct idgen_t *g, const char *name, char *text, size_t size);

/**
 * For authors of bindings: stores a view through which most draws need no call, and keep every
 * promise of `idgen_seq_next`. It is valid until `idgen_free`, and only in this process: see
 * `idgen_process_v1`. Does not visit the store. C programs gain nothing from it.
 */
idgen_status idgen_seq_view_v1(struct idgen_seq_t *s, struct idgen_view_v1 *view);

/**
 * `idgen_seq_view_v1` for a counter with an `increment`, for which that call gives no words.
 */
idgen_status idgen_seq_share_v1(struct idgen_seq_t *s, struct idgen_share_v1 *share);

/**
 * For authors of bindings that draw through a view: stores how the sequence's IDs become its UUIDs.
 */
idgen_status idgen_seq_uuid7_v1(struct idgen_seq_t *s, struct idgen_uuid7_v1 *uuid7);

/**
 * Returns a word that keeps its value for as long as this process lives, and never has that value
 * in a forked child. Load it before each draw through a view. On macOS and before Linux 4.14, it
 * changes only once the library's fork handler has run.
 */
const uint64_t *idgen_process_v1(void);

/**
 * Ends a draw through an `idgen_counter_v1` whose add returned `added`, above its limit. Stores
 * `added` in `id` if that is the caller's to keep, and otherwise another ID.
 *
 * Fails as `idgen_seq_next` does, or as `idgen_seq_try_next` if `may_wait` is 0.
 */
idgen_status idgen_seq_finish_v1(struct idgen_seq_t *s,
                                 uint64_t added,
                                 uint64_t end,
                                 int32_t may_wait,
                                 int64_t *id);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* IDGEN_H */
