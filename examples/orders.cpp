// Numbers an order and its lines.
// Run as: make target/examples/orders && target/examples/orders file:./ids
#include <idgen.hpp>
#include <iostream>

int main(int argc, char** argv) {
    try {
        auto ids = argc > 1 ? idgen::generator(argv[1]) : idgen::generator::from_env();
        ids.set_listener([](const idgen::event& event) {
            if (event.status != IDGEN_OK) std::cerr << "lease failed: " << event.message << '\n';
        });

        const std::int64_t order = ids.next("orders");
        std::cout << "order " << order << '\n';

        const std::int64_t lines = 3, first = ids.sequence("order-lines").reserve(lines);
        for (std::int64_t line = 0; line < lines; ++line) std::cout << "line " << first + line << '\n';
    } catch (const idgen::error& error) {
        std::cerr << "orders: " << error.what() << '\n';
        return 1;
    }
}
