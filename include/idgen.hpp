// idgen for C++17: owning wrappers over idgen.h, which documents each call in full. Link with -lidgen.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
// A failure throws idgen::error. Everything is thread-safe except a cursor (one thread at a time)
// and, as usual, assigning to or destroying an object that another thread is using. Sequences and
// cursors may outlive their generator: they then throw IDGEN_CLOSED. An object that has been moved
// from throws IDGEN_INVALID.
#ifndef IDGEN_HPP
#define IDGEN_HPP

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "idgen.h"

namespace idgen {

/// A failed call. what() is the library's message, which names the cause.
class error : public std::runtime_error {
public:
    error(idgen_status status, const std::string& message) : std::runtime_error(message), status_(status) {}

    /// One of the IDGEN_ codes.
    idgen_status status() const noexcept { return status_; }

private:
    idgen_status status_;
};

/// One event. It and its strings are borrowed for the length of the listener's call.
using event = idgen_event;
using listener = std::function<void(const event&)>;

/// Contiguous IDs.
struct block {
    std::int64_t first;
    std::int64_t count;
};

/// The library's version, as "MAJOR.MINOR.PATCH".
inline std::string_view version() noexcept { return idgen_version(); }

namespace detail {

[[noreturn]] inline void fail(idgen_status status) { throw error(status, idgen_last_error()); }

inline void check(idgen_status status) {
    if (status != IDGEN_OK) fail(status);
}

/// Whether `status` is IDGEN_WOULD_BLOCK. Any other failure throws.
inline bool would_block(idgen_status status) {
    if (status != IDGEN_WOULD_BLOCK) check(status);
    return status == IDGEN_WOULD_BLOCK;
}

template <auto Free>
struct deleter {
    template <class T>
    void operator()(T* handle) const noexcept { Free(handle); }
};

/// Makes a C string. Text with a NUL is refused, since C would stop there and take one name for another.
inline std::string c_text(std::string_view text, const char* what, idgen_status status) {
    if (text.find('\0') != std::string_view::npos) {
        throw error(status, std::string("the ") + what + " must not contain a NUL character");
    }
    return std::string(text);
}

/// Copies and frees a string that the library made.
inline std::string owned_text(char* made) { return std::unique_ptr<char, deleter<idgen_string_free>>(made).get(); }

inline void call_listener(const event* current, void* user) noexcept {
    try {
        (*static_cast<listener*>(user))(*current);
    } catch (...) {
        // The exception is dropped: the library's thread has no caller to pass it to.
    }
}

inline void release(void* user) noexcept { delete static_cast<listener*>(user); }

}  // namespace detail

/// Counts through private blocks of a sequence's IDs. They increase, but interleave with other
/// threads' in any order.
class cursor {
public:
    [[nodiscard]] std::int64_t next() {
        std::int64_t id;
        detail::check(idgen_cursor_next(handle_.get(), &id));
        return id;
    }

private:
    friend class sequence;
    explicit cursor(idgen_cursor_t* handle) noexcept : handle_(handle) {}

    std::unique_ptr<idgen_cursor_t, detail::deleter<idgen_cursor_free>> handle_;
};

/// A named sequence. Copies are the same sequence.
class sequence {
public:
    /// Waits, for at most `timeout`, only when the buffers are empty.
    [[nodiscard]] std::int64_t next() const {
        std::int64_t id;
        detail::check(idgen_seq_next(handle_.get(), &id));
        return id;
    }

    /// Never waits: with empty buffers it starts a refill and returns nothing. With order=strict it
    /// always returns nothing.
    [[nodiscard]] std::optional<std::int64_t> try_next() const {
        std::int64_t id;
        if (detail::would_block(idgen_seq_try_next(handle_.get(), &id))) return std::nullopt;
        return id;
    }

    /// The next ID as UTF-8 text, by the sequence's `format`. Waits as next does.
    [[nodiscard]] std::string next_text() const {
        char drawn[IDGEN_MAX_TEXT];
        detail::check(idgen_seq_next_text(handle_.get(), drawn, sizeof drawn));
        return drawn;
    }

    /// Like next_text, but never waits, as try_next.
    [[nodiscard]] std::optional<std::string> try_next_text() const {
        char drawn[IDGEN_MAX_TEXT];
        if (detail::would_block(idgen_seq_try_next_text(handle_.get(), drawn, sizeof drawn))) return std::nullopt;
        return drawn;
    }

    /// The next ID with `id % shards == shard`. Those before it are skipped. Waits as next does.
    [[nodiscard]] std::int64_t next_in_shard(std::int32_t shard, std::int32_t shards) const {
        std::int64_t id;
        detail::check(idgen_seq_next_in_shard(handle_.get(), shard, shards, &id));
        return id;
    }

    /// The same as text.
    [[nodiscard]] std::string next_text_in_shard(std::int32_t shard, std::int32_t shards) const {
        char drawn[IDGEN_MAX_TEXT];
        detail::check(idgen_seq_next_text_in_shard(handle_.get(), shard, shards, drawn, sizeof drawn));
        return drawn;
    }

    /// The next text of an earlier day, such as "2027-03-30", within the sequence's `backdate`. It
    /// always waits for the store.
    [[nodiscard]] std::string next_text_on(std::string_view date) const {
        const std::string day = detail::c_text(date, "date", IDGEN_INVALID);
        char drawn[IDGEN_MAX_TEXT];
        detail::check(idgen_seq_next_text_on(handle_.get(), day.c_str(), drawn, sizeof drawn));
        return drawn;
    }

    /// The same as a number, for a format of digits alone.
    [[nodiscard]] std::int64_t next_on(std::string_view date) const {
        std::int64_t id;
        detail::check(idgen_seq_next_on(handle_.get(), detail::c_text(date, "date", IDGEN_INVALID).c_str(), &id));
        return id;
    }

    /// Stores `count` new IDs, which need not be contiguous. If it throws, none of them may be used.
    void fill(std::int64_t* ids, std::size_t count) const { detail::check(idgen_seq_fill(handle_.get(), ids, count)); }

    /// The same for every element of a vector, array or span.
    template <class Ids>
    void fill(Ids&& ids) const {
        fill(std::data(ids), std::size(ids));
    }

    /// The parts of an ID, as one JSON object. Does not visit the store.
    [[nodiscard]] std::string decode(std::int64_t id) const {
        char* made;
        detail::check(idgen_seq_decode(handle_.get(), id, &made));
        return detail::owned_text(made);
    }

    /// The same for a text of next_text, as a customer quotes it.
    [[nodiscard]] std::string decode(std::string_view text) const {
        char* made;
        detail::check(idgen_seq_decode_text(handle_.get(), detail::c_text(text, "text", IDGEN_INVALID).c_str(), &made));
        return detail::owned_text(made);
    }

    /// What its IDs will be like, as one JSON object. Does not visit the store.
    [[nodiscard]] std::string describe() const {
        char* made;
        detail::check(idgen_seq_describe(handle_.get(), &made));
        return detail::owned_text(made);
    }

    /// Takes `count` contiguous IDs, all or none, and returns the lowest. A sequence whose IDs are
    /// not contiguous throws IDGEN_INVALID: use fill.
    [[nodiscard]] std::int64_t reserve(std::int64_t count) const {
        std::int64_t first;
        detail::check(idgen_seq_reserve(handle_.get(), count, &first));
        return first;
    }

    /// Like reserve, but returns nothing if the buffers lack the IDs. A count above the step may
    /// need reserve itself.
    [[nodiscard]] std::optional<std::int64_t> try_reserve(std::int64_t count) const {
        std::int64_t first;
        if (detail::would_block(idgen_seq_try_reserve(handle_.get(), count, &first))) return std::nullopt;
        return first;
    }

    /// Takes from 1 to `most` contiguous IDs, and waits only when the buffers are empty.
    [[nodiscard]] block reserve_up_to(std::int64_t most) const {
        block taken;
        detail::check(idgen_seq_reserve_up_to(handle_.get(), most, &taken.first, &taken.count));
        return taken;
    }

    /// Makes this generator, and every later lease anywhere, issue only IDs above `floor`.
    void advance(std::int64_t floor) const { detail::check(idgen_seq_advance(handle_.get(), floor)); }

    /// A cursor for one thread that draws very many IDs.
    [[nodiscard]] idgen::cursor cursor() const {
        idgen_cursor_t* made;
        detail::check(idgen_cursor_new(handle_.get(), &made));
        return idgen::cursor(made);
    }

private:
    friend class generator;
    explicit sequence(std::shared_ptr<idgen_seq_t> handle) noexcept : handle_(std::move(handle)) {}

    // Shares ownership of the native generator, in which the handle lives.
    std::shared_ptr<idgen_seq_t> handle_;
};

/// Any number of named sequences. It can be moved, and closes when destroyed.
class generator {
public:
    /// Opens config text such as "file:./ids". Throws if too few stores answer for a lease: at once
    /// if they refuse the connection, and after at most `timeout` if they are silent or full.
    explicit generator(std::string_view config) : generator(detail::c_text(config, "config", IDGEN_CONFIG).c_str()) {}

    /// The same; a null pointer means $IDGEN_CONFIG.
    explicit generator(const char* config) {
        idgen_t* opened;
        detail::check(idgen_init(config, &opened));
        handle_.reset(opened, idgen_free);
    }

    /// Opens the config in $IDGEN_CONFIG.
    [[nodiscard]] static generator from_env() { return generator(static_cast<const char*>(nullptr)); }

    /// For a test: the config's own sections on store=memory:, with none of its stores or passwords.
    /// With `now`, such as "2026-12-25", the clock stands still at that time.
    [[nodiscard]] static generator for_test(std::string_view config, const char* now = nullptr) {
        idgen_t* opened;
        const std::string text = detail::c_text(config, "config", IDGEN_CONFIG);
        detail::check(idgen_init_test(text.c_str(), now, nullptr, nullptr, &opened));
        return generator(std::shared_ptr<idgen_t>(opened, idgen_free));
    }

    generator(generator&&) noexcept = default;

    generator& operator=(generator&& other) noexcept {
        if (this != &other) {
            close();
            handle_ = std::move(other.handle_);
        }
        return *this;
    }

    /// Must not run inside the generator's own listener.
    ~generator() { close(); }

    /// The next ID of the named sequence; a null pointer means the default one.
    [[nodiscard]] std::int64_t next(const char* name = nullptr) const {
        std::int64_t id;
        detail::check(idgen_next(handle(), name, &id));
        return id;
    }

    [[nodiscard]] std::int64_t next(std::string_view name) const {
        return next(detail::c_text(name, "name", IDGEN_INVALID).c_str());
    }

    /// The next ID of the named sequence as UTF-8 text, by its `format`.
    [[nodiscard]] std::string next_text(const char* name = nullptr) const {
        char drawn[IDGEN_MAX_TEXT];
        detail::check(idgen_next_text(handle(), name, drawn, sizeof drawn));
        return drawn;
    }

    [[nodiscard]] std::string next_text(std::string_view name) const {
        return next_text(detail::c_text(name, "name", IDGEN_INVALID).c_str());
    }

    /// The named sequence, for draws that skip the lookup. Does not visit the store.
    [[nodiscard]] idgen::sequence sequence(const char* name = nullptr) const {
        idgen_seq_t* found;
        detail::check(idgen_sequence(handle(), name, &found));
        return idgen::sequence(std::shared_ptr<idgen_seq_t>(handle_, found));
    }

    [[nodiscard]] idgen::sequence sequence(std::string_view name) const {
        return sequence(detail::c_text(name, "name", IDGEN_INVALID).c_str());
    }

    /// Drops every buffered ID.
    void discard() const { detail::check(idgen_discard(handle())); }

    /// Drops every buffered ID, and keeps none until resume. Call it before a snapshot of the
    /// process; a fork needs no call.
    void suspend() const { detail::check(idgen_suspend(handle())); }

    /// Lets a suspended generator buffer IDs again.
    void resume() const { detail::check(idgen_resume(handle())); }

    /// This process's statistics, as one JSON object.
    [[nodiscard]] std::string stats() const { return text(idgen_stats); }

    /// The statistics in Prometheus's text format.
    [[nodiscard]] std::string metrics() const { return text(idgen_metrics); }

    /// Has `replacement` called before and after each event, on the library's threads; nullptr
    /// removes it, even after close. Once this returns, the old listener is not running and has been
    /// destroyed. What a listener throws is dropped.
    void set_listener(listener replacement) {
        auto* fresh = replacement ? new listener(std::move(replacement)) : nullptr;
        const idgen_listener call = fresh ? detail::call_listener : nullptr;
        detail::check(idgen_set_owned_listener(handle(), call, fresh, detail::release));
    }

    /// Wakes waiting callers, stops the threads, and waits for the listener and destroys it. Later
    /// calls throw IDGEN_CLOSED. Safe while other threads draw, and more than once.
    void close() noexcept {
        if (!handle_) return;
        idgen_close(handle());
        // Inside a listener this is refused, and the listener stays until the destructor runs.
        idgen_set_listener(handle(), nullptr, nullptr);
    }

    /// For the C calls that have no wrapper, such as idgen_ask and idgen_log_to. It stays this object's.
    [[nodiscard]] idgen_t* handle() const noexcept { return handle_.get(); }

private:
    explicit generator(std::shared_ptr<idgen_t> handle) noexcept : handle_(std::move(handle)) {}

    std::string text(idgen_status (*read)(idgen_t*, char**)) const {
        char* made;
        detail::check(read(handle(), &made));
        return detail::owned_text(made);
    }

    std::shared_ptr<idgen_t> handle_;
};

}  // namespace idgen

#endif  // IDGEN_HPP
