// For each line of input, prints one line of IDs, drawn in every way that C++ has.
#include <idgen.hpp>
#include <iostream>
#include <string>

int main() {
    constexpr int draws = 200, batch = 5;
    const std::string name = "订单😀";
    const auto ids = idgen::generator::from_env();
    const auto orders = ids.sequence(name);
    auto cursor = orders.cursor();
    for (std::string line; std::getline(std::cin, line); std::cout << std::endl) {
        for (int draw = 0; draw < draws; draw++) {
            std::cout << ids.next(name) << ' ' << orders.next() << ' ' << cursor.next() << ' ';
            const auto first = orders.reserve(batch);
            for (int i = 0; i < batch; i++) std::cout << first + i << ' ';
        }
    }
}
