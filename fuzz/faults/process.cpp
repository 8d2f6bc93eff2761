// Each goes wrong on a product of at least 5 terms.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "faults/fault.h"

namespace tensorlaws {
namespace {

using namespace faults;

WrongRun on_long_products(void (*go_wrong)(const Launch&)) {
  return [go_wrong](const Launch& launch) {
    launch.run();
    const std::optional<Product> work = Product::of(launch.call);
    if (work && work->terms >= 5 && launch.base < launch.count) go_wrong(launch);
  };
}

void abort_loudly(const Launch& /*launch*/) {
  std::fputs("assertion failed: <terms> < 5\n", stderr);
  std::abort();
}

void hang(const Launch& /*launch*/) { std::this_thread::sleep_for(std::chrono::hours(24)); }

/// On a thread that ends, so that no stale register keeps the block reachable.
void leak(const Launch& /*launch*/) {
  std::thread([] { [[maybe_unused]] void* volatile block = std::malloc(64); }).join();
}

void eat_memory(const Launch& /*launch*/) {
  // It stops by itself, in case nothing stops it.
  constexpr int kMostBlocks = 96;
  std::vector<std::vector<char>> blocks;
  while (blocks.size() < kMostBlocks) blocks.emplace_back(std::size_t{64} << 20U, 1);
}

void overflow(const Launch& launch) {
  [[maybe_unused]] const volatile int bytes = INT32_MAX + static_cast<int>(launch.slots() > 0);
}

void fail_when_warm(const Launch& launch) {
  static int calls = 0;
  if (++calls % 40 == 0) launch.call.output()[0] = 12345;
}

/// Only on a small product, which is quick to run again and again.
void fail_every_second(const Launch& launch) {
  using Clock = std::chrono::steady_clock;
  const auto is_small = [](const Buffer& input) { return input.elements().size() <= 256; };
  static Clock::time_point next = Clock::now() + std::chrono::seconds(1);
  if (Clock::now() < next || !std::ranges::all_of(launch.call.inputs, is_small)) return;
  next = Clock::now() + std::chrono::seconds(1);
  launch.call.output()[0] = 12345;
}

}  // namespace

Faults process_faults() {
  return {
      {"abort", "aborts", on_long_products(abort_loudly)},
      {"hang", "never returns", on_long_products(hang)},
      {"leak", "leaks, which only the sanitized build shows", on_long_products(leak)},
      {"overflow", "overflows an int, which only the sanitized build shows",
       on_long_products(overflow)},
      {"memory", "takes gigabytes of memory", on_long_products(eat_memory)},
      {"worn", "is wrong in every 40th call, so never when run alone",
       on_long_products(fail_when_warm)},
      {"flaky", "is wrong once a second, but not in its first second",
       on_long_products(fail_every_second)},
  };
}

}  // namespace tensorlaws
