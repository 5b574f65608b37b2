// The behaviours of idgen.hpp. This checks the one that its argument names, on a file store in the
// working directory.
#include <array>
#include <cstdlib>
#include <future>
#include <idgen.hpp>
#include <iostream>
#include <map>
#include <set>
#include <thread>
#include <type_traits>
#include <vector>

using namespace std::literals;

#define CHECK(condition) ((condition) ? void() : failed(__LINE__, #condition))
#define CHECK_THROWS(call, code, words) CHECK(throws([&] { (void)(call); }, code, words))

namespace {

static_assert(!std::is_copy_constructible_v<idgen::generator> && !std::is_copy_constructible_v<idgen::cursor>);
static_assert(std::is_nothrow_move_assignable_v<idgen::generator> && std::is_copy_assignable_v<idgen::sequence>);

constexpr const char* store = "file:./ids";

[[noreturn]] void failed(int line, const char* condition) {
    std::cerr << "line " << line << ": " << condition << '\n';
    std::_Exit(1);
}

bool throws(const std::function<void()>& call, idgen_status status, std::string_view words) {
    try {
        call();
    } catch (const idgen::error& error) {
        if (error.status() == status && std::string_view(error.what()).find(words) != words.npos) return true;
        std::cerr << "threw " << error.status() << ": " << error.what() << '\n';
    }
    return false;
}

void wait_until(const std::function<bool()>& condition) {
    while (!condition()) std::this_thread::sleep_for(1ms);
}

void every_way_of_drawing_counts_through_one_sequence() {
    const idgen::generator g(store);
    const idgen::sequence orders = g.sequence("订单"s);
    CHECK(g.next("订单") == 1);
    CHECK(g.next("订单 and more"sv.substr(0, 6)) == 2);
    CHECK(orders.next() == 3);
    CHECK(orders.try_next() == 4);
    CHECK(orders.reserve(10) == 5);
    CHECK(orders.cursor().next() == 15);
    CHECK(g.next() == 1 && g.sequence().next() == 2 && g.next(IDGEN_DEFAULT_SEQUENCE) == 3);
}

void try_next_gives_nothing_and_starts_a_refill() {
    const idgen::generator g(store);
    const auto orders = g.sequence("orders");
    CHECK(!orders.try_next());
    wait_until([&] { return orders.try_next() == 1; });
}

void reservations_that_do_not_wait_take_only_what_is_buffered() {
    const idgen::generator g("store=file:./ids step=10 max_id=10");
    const auto orders = g.sequence("orders");
    CHECK(!orders.try_reserve(3));
    wait_until([&] { return orders.try_reserve(3) == 1; });
    const auto [first, count] = orders.reserve_up_to(100);
    CHECK(first == 4 && count == 7);
    CHECK_THROWS(orders.try_reserve(1), IDGEN_EXHAUSTED, "max_id");
    CHECK_THROWS(orders.reserve_up_to(0), IDGEN_INVALID, "at least 1");
}

void advance_and_discard_skip_ahead() {
    const idgen::generator g(store);
    const auto orders = g.sequence("orders");
    CHECK(orders.next() == 1);
    g.discard();
    CHECK(orders.next() > 1000);
    orders.advance(INT64_MAX - 1);
    CHECK(orders.next() == INT64_MAX);
    CHECK_THROWS(orders.next(), IDGEN_EXHAUSTED, "max_id");
    CHECK_THROWS(orders.try_next(), IDGEN_EXHAUSTED, "max_id");
}

void the_environment_can_give_the_config() {
    unsetenv("IDGEN_CONFIG");
    CHECK_THROWS(idgen::generator::from_env(), IDGEN_CONFIG, "IDGEN_CONFIG");
    setenv("IDGEN_CONFIG", store, 1);
    CHECK(idgen::generator::from_env().next() == 1);
}

void bad_input_throws_with_its_cause() {
    CHECK_THROWS(idgen::generator("store=file:./ids stpe=5"), IDGEN_CONFIG, "step");
    CHECK_THROWS(idgen::generator("store=file:./ids\0 max_id=5"s), IDGEN_CONFIG, "NUL");
    const idgen::generator g(store);
    CHECK_THROWS(g.next("orders\0x"s), IDGEN_INVALID, "NUL");
    CHECK_THROWS(g.sequence("orders\0x"sv), IDGEN_INVALID, "NUL");
    CHECK_THROWS(g.next(std::string_view()), IDGEN_INVALID, "name");
    CHECK_THROWS(g.sequence().reserve(0), IDGEN_INVALID, "at least 1");
    CHECK(g.next("orders") == 1);
}

void stats_and_metrics_count_the_draws() {
    const idgen::generator g(store);
    CHECK(g.sequence("orders").reserve(7) == 1);
    CHECK(g.stats().find(R"("name":"orders","issued":7,)") != std::string::npos);
    CHECK(g.metrics().find("\nidgen_ids_issued_total{sequence=\"orders\"} 7\n") != std::string::npos);
    CHECK(idgen::version() == idgen_version());
}

void every_call_after_close_throws() {
    idgen::generator g(store);
    const auto orders = g.sequence("orders");
    g.close();
    g.close();
    CHECK_THROWS(g.next(), IDGEN_CLOSED, "closed");
    CHECK_THROWS(g.sequence(), IDGEN_CLOSED, "closed");
    CHECK_THROWS(g.discard(), IDGEN_CLOSED, "closed");
    CHECK_THROWS(g.stats(), IDGEN_CLOSED, "closed");
    CHECK_THROWS(g.metrics(), IDGEN_CLOSED, "closed");
    CHECK_THROWS(g.set_listener([](auto&) {}), IDGEN_CLOSED, "closed");
    g.set_listener(nullptr);
    CHECK_THROWS(orders.try_next(), IDGEN_CLOSED, "closed");
    CHECK_THROWS(orders.reserve(1), IDGEN_CLOSED, "closed");
    CHECK_THROWS(orders.advance(1), IDGEN_CLOSED, "closed");
    CHECK_THROWS(orders.cursor(), IDGEN_CLOSED, "closed");
}

void sequences_and_cursors_that_outlive_their_generator_throw() {
    std::optional<idgen::generator> g(store);
    std::optional<idgen::sequence> orders = g->sequence("orders");
    auto cursor = orders->cursor();
    CHECK(cursor.next() == 1 && cursor.next() == 2);
    g.reset();
    CHECK_THROWS(orders->next(), IDGEN_CLOSED, "closed");
    orders.reset();
    CHECK_THROWS(cursor.next(), IDGEN_CLOSED, "closed");
}

void a_move_takes_everything_along_and_leaves_an_object_that_throws() {
    std::atomic<int> told{0};
    idgen::generator from(store), to(store);
    from.set_listener([&](auto&) { ++told; });
    auto orders = from.sequence("orders");
    auto cursor = orders.cursor();
    const auto replaced = to.sequence("orders");

    to = std::move(from);
    const auto moved_orders = std::move(orders);
    auto moved_cursor = std::move(cursor);
    CHECK(to.next("orders") == 1 && moved_orders.next() == 2 && moved_cursor.next() == 3 && told > 0);
    CHECK_THROWS(replaced.next(), IDGEN_CLOSED, "closed");
    CHECK_THROWS(from.next(), IDGEN_INVALID, "generator");
    CHECK_THROWS(from.set_listener(nullptr), IDGEN_INVALID, "generator");
    CHECK_THROWS(orders.next(), IDGEN_INVALID, "sequence");
    CHECK_THROWS(cursor.next(), IDGEN_INVALID, "cursor");
}

void threads_draw_unique_ids_until_the_generator_is_destroyed() {
    std::optional<idgen::generator> g(store);
    std::atomic<int> warmed_up{0};
    std::vector<std::future<std::vector<std::int64_t>>> threads;
    for (int thread = 0; thread < 4; ++thread) {
        threads.push_back(std::async(std::launch::async, [&, thread, orders = g->sequence("orders")] {
            std::vector<std::int64_t> ids;
            auto cursor = orders.cursor();
            const auto draw = [&] { return thread % 2 ? orders.next() : cursor.next(); };
            while (ids.size() < 5000) ids.push_back(draw());
            ++warmed_up;
            CHECK_THROWS([&] { while (draw() > 0) std::this_thread::yield(); }(), IDGEN_CLOSED, "closed");
            return ids;
        }));
    }
    wait_until([&] { return warmed_up == 4; });
    g.reset();
    std::set<std::int64_t> all;
    for (auto& thread : threads) {
        for (const auto id : thread.get()) CHECK(all.insert(id).second);
    }
}

void a_listener_sees_failures_and_may_throw() {
    std::promise<std::string> heard;
    idgen::generator g("store=file:./ids create=false");
    g.set_listener([&](const idgen::event& event) {
        if (event.status == IDGEN_UNKNOWN_SEQUENCE && event.phase == IDGEN_PHASE_AFTER) heard.set_value(event.name);
        throw std::runtime_error("from the listener");
    });
    CHECK_THROWS(g.next("orders"), IDGEN_UNKNOWN_SEQUENCE, "orders");
    CHECK(heard.get_future().get() == "orders");
}

void a_listener_may_close_but_not_wait() {
    idgen::generator g(store);
    g.set_listener([&](const idgen::event& event) {
        if (event.name != "orders"sv || event.phase != IDGEN_PHASE_BEFORE) return;
        CHECK_THROWS(g.next("users"), IDGEN_WOULD_BLOCK, "wait");
        CHECK_THROWS(g.set_listener(nullptr), IDGEN_WOULD_BLOCK, "listener");
        g.close();
    });
    CHECK_THROWS(g.next("orders"), IDGEN_CLOSED, "closed");
}

void whatever_ends_a_listener_waits_for_it_and_destroys_it() {
    using owner = std::optional<idgen::generator>;
    for (void (*end)(owner&) : {+[](owner& g) { g->set_listener([](auto&) {}); },
                                +[](owner& g) { g->set_listener(nullptr); }, +[](owner& g) { g->close(); },
                                +[](owner& g) { g.reset(); }}) {
        std::atomic<bool> entered{false}, may_return{false};
        const auto token = std::make_shared<int>();
        owner g(store);
        const auto orders = g->sequence("orders");
        // The sequence in the listener makes a cycle of ownership, which must not leak.
        g->set_listener([&, token, orders](auto&) {
            entered = true;
            wait_until([&] { return may_return.load(); });
        });
        CHECK(!orders.try_next());
        wait_until([&] { return entered.load(); });
        auto ended = std::async(std::launch::async, end, std::ref(g));
        CHECK(ended.wait_for(400ms) == std::future_status::timeout);
        may_return = true;
        ended.get();
        CHECK(token.use_count() == 1);
    }
}

void threads_may_replace_the_listener_while_events_flow() {
    const auto told = std::make_shared<std::atomic<int>>(0);
    idgen::generator g("store=file:./ids step=1 max_step=1");
    const auto replace = [&] {
        while (*told < 100) {
            g.set_listener([told](auto&) { ++*told; });
            std::this_thread::yield();
        }
    };
    std::thread first(replace), second(replace);
    for (std::int64_t expected = 1; *told < 100; ++expected) CHECK(g.next() == expected);
    first.join();
    second.join();
    CHECK(told.use_count() == 2);
}

void a_refused_listener_is_destroyed_and_the_error_keeps_its_message() {
    const auto token = std::make_shared<int>();
    idgen::generator g(store);
    g.close();
    CHECK_THROWS(g.set_listener([token](auto&) {}), IDGEN_CLOSED, "closed");
    const auto moved = std::move(g);
    CHECK_THROWS(g.set_listener([token](auto&) {}), IDGEN_INVALID, "generator");
    CHECK(token.use_count() == 1);
}

void a_listener_that_closed_its_generator_goes_with_the_destructor() {
    const auto token = std::make_shared<int>();
    {
        idgen::generator g(store);
        g.set_listener([&g, token, orders = g.sequence("orders")](auto&) { g.close(); });
        CHECK_THROWS(g.next("orders"), IDGEN_CLOSED, "closed");
    }
    CHECK(token.use_count() == 1);
}

idgen::generator open_kinds() { return idgen::generator("store="s + store + "\n" + std::getenv("KINDS")); }

void every_kind_can_be_drawn_and_filled() {
    const auto g = open_kinds();
    for (const char* name : {"plain", "strict", "share", "time", "scrambled", "daily", "label"}) {
        const auto s = g.sequence(name);
        std::vector<std::int64_t> vector(20), none;
        std::array<std::int64_t, 3> array{};
        std::int64_t raw[2]{};
        s.fill(vector), s.fill(none), s.fill(array), s.fill(raw);
        std::set<std::int64_t> ids{s.next(), g.next(name), s.cursor().next(), s.reserve_up_to(5).first, raw[0], raw[1]};
        ids.insert(vector.begin(), vector.end());
        ids.insert(array.begin(), array.end());
        CHECK(ids.size() == 29 && *ids.begin() >= 1);
        CHECK_THROWS(s.fill(raw, static_cast<std::size_t>(-1)), IDGEN_INVALID, "negative");
    }
    CHECK_THROWS(g.sequence("time").reserve(2), IDGEN_INVALID, "fill");
}

void text_is_utf8_by_handle_and_by_name() {
    const auto g = open_kinds();
    CHECK(g.next_text("label") == "订单🙂-000001");
    CHECK(g.next_text("label and more"sv.substr(0, 5)) == "订单🙂-000002");
    CHECK(g.sequence("label").next_text() == "订单🙂-000003");
    CHECK(g.sequence("label").try_next_text() == "订单🙂-000004");
    CHECK(g.next_text() == "1" && g.next_text("uuid").size() == 36 && g.next_text("long").size() == 127);
    CHECK(g.next_text("invoice").substr(11) == "/00001" && !g.sequence("invoice").try_next_text());
    CHECK_THROWS(g.next("invoice"), IDGEN_INVALID, "next_text");
    CHECK_THROWS(g.next_text("label\0"sv), IDGEN_INVALID, "NUL");
}

void decode_gives_json() {
    const auto g = open_kinds();
    CHECK(g.sequence("scrambled").decode(g.next("scrambled")) == R"({"kind":"scrambled","n":10000000})");
    CHECK(g.sequence("time").decode(5 << 12 | 9).find(R"("slot":5,"count":9)") != std::string::npos);
    CHECK_THROWS(g.sequence("time").decode(-1), IDGEN_INVALID, "at least 1");
    CHECK(g.sequence("label").decode(g.next_text("label")) == R"({"kind":"counter","id":1,"n":1})");
    CHECK_THROWS(g.sequence("plain").decode(std::string("1\0", 2)), IDGEN_INVALID, "NUL");
}

void a_draw_takes_a_shard_or_a_date() {
    const idgen::generator g("memory:?now=2027-04-05 [daily] format={date:%y%m%d}{n:2} reset=day backdate=7d");
    CHECK(g.sequence("plain").next_in_shard(5, 16) == 5);
    CHECK(g.sequence("plain").next_text_in_shard(5, 16) == "21");
    CHECK(g.sequence("daily").next_on("2027-03-30") == 27033001);
    CHECK(g.sequence("daily").next_text_on("2027-03-30") == "27033002");
    CHECK_THROWS(g.sequence("daily").next_text_on("2027-03-28"), IDGEN_INVALID, "backdate");
}

void a_test_gets_the_real_sections_at_a_fixed_date() {
    const auto config = "mysql://app:${UNSET}@db/ids [orders] reset=day format={date:%F}/{n:3}";
    const auto g = idgen::generator::for_test(config, "2001-02-03");
    CHECK(g.next_text("orders") == "2001-02-03/001");
    CHECK(g.sequence("orders").describe().find(R"("max_id":null)") != std::string::npos);
    CHECK_THROWS(idgen::generator::for_test(config, "soon"), IDGEN_CONFIG, "expected a date");
}

void a_suspended_generator_buffers_nothing() {
    const idgen::generator g(store);
    CHECK(g.next() == 1);
    g.suspend();
    CHECK(g.next() == 1001 && !g.sequence().try_next());
    g.resume();
    CHECK(g.next() == 1002 && g.sequence().try_next() == 1003);
    CHECK(idgen_discard(g.handle()) == IDGEN_OK && g.next() == 2002);
}

#define NAMED(behaviour) {#behaviour, behaviour}

const std::map<std::string, void (*)()> behaviours = {
    NAMED(every_way_of_drawing_counts_through_one_sequence),
    NAMED(try_next_gives_nothing_and_starts_a_refill),
    NAMED(reservations_that_do_not_wait_take_only_what_is_buffered),
    NAMED(advance_and_discard_skip_ahead),
    NAMED(the_environment_can_give_the_config),
    NAMED(bad_input_throws_with_its_cause),
    NAMED(stats_and_metrics_count_the_draws),
    NAMED(every_call_after_close_throws),
    NAMED(sequences_and_cursors_that_outlive_their_generator_throw),
    NAMED(a_move_takes_everything_along_and_leaves_an_object_that_throws),
    NAMED(threads_draw_unique_ids_until_the_generator_is_destroyed),
    NAMED(a_listener_sees_failures_and_may_throw),
    NAMED(a_listener_may_close_but_not_wait),
    NAMED(whatever_ends_a_listener_waits_for_it_and_destroys_it),
    NAMED(threads_may_replace_the_listener_while_events_flow),
    NAMED(a_refused_listener_is_destroyed_and_the_error_keeps_its_message),
    NAMED(a_listener_that_closed_its_generator_goes_with_the_destructor),
    NAMED(every_kind_can_be_drawn_and_filled),
    NAMED(text_is_utf8_by_handle_and_by_name),
    NAMED(decode_gives_json),
    NAMED(a_draw_takes_a_shard_or_a_date),
    NAMED(a_test_gets_the_real_sections_at_a_fixed_date),
    NAMED(a_suspended_generator_buffers_nothing),
};

}  // namespace

int main(int, char** argv) {
    behaviours.at(argv[1])();
}
