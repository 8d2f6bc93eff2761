// Properties: RapidCheck makes each choice, and shrinks the choices of a failure.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>

#include "engine/case/case.h"
#include "engine/generate/choices.h"

namespace tensorlaws::testing {

using Property = std::function<void(Choices&)>;

/// From TENSORLAWS_SEED and TENSORLAWS_COUNT.
std::uint64_t test_seed();
std::uint64_t test_count();

/// Runs the property `test_count() * share` times. Gives an empty string, or what failed and how to
/// reproduce it. A property whose hypotheses are hardly ever met fails too.
std::string falsify(const std::string& name, const Property& property, double share = 1);

/// Fails the running Catch2 test if `falsify` does.
void for_all(const Property& property, double share = 1);

/// A hypothesis. Where it does not hold, the choices are drawn again.
void given(bool holds);

/// Ends this run of a property, or the test around it, as a failure.
[[noreturn]] void falsified(const std::string& message);

/// Names the case that this run is about. If the run fails, the case is saved.
void about(const Case& test);

/// Writes the case where failures go, and gives the command that replays it.
std::string save_failure(const Case& test);

/// The names of the `LAW`s.
const std::set<std::string>& law_names();
bool register_law(const char* name, void (*property)(Choices&), const char* file, int line);

}  // namespace tensorlaws::testing

#define ENSURE(...)                                                                           \
  ((__VA_ARGS__) ? void()                                                                     \
                 : ::tensorlaws::testing::falsified(__FILE__ ":" + std::to_string(__LINE__) + \
                                                    ": " #__VA_ARGS__))

/// A test under the name of an upstream law. Its body draws from `choices`.
#define LAW(name)                                                                 \
  void law_##name(::tensorlaws::Choices&);                                        \
  const bool kRegistered_##name =                                                 \
      ::tensorlaws::testing::register_law(#name, law_##name, __FILE__, __LINE__); \
  void law_##name([[maybe_unused]] ::tensorlaws::Choices& choices)
