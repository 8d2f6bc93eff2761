#include "testing/property.h"

#include <fmt/format.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <cstdlib>
#include <stdexcept>

#include "engine/case/file.h"
#include "engine/spec/spec.h"
#include "engine/support/text.h"
#include "testing/catch.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

struct HypothesisFails {};

class RapidCheckChoices : public Choices {
 public:
  std::uint64_t below(std::uint64_t count) override {
    // At its nominal size `inRange` covers the whole range evenly.
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::uint64_t>(0, count));
  }
};

std::optional<Case>& subject() {
  static std::optional<Case> request;
  return request;
}

std::set<std::string>& laws() {
  static std::set<std::string> names;
  return names;
}

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoull(text);
}

}  // namespace

std::uint64_t test_seed() { return setting("TENSORLAWS_SEED", 1); }
std::uint64_t test_count() { return setting("TENSORLAWS_COUNT", 500); }

void given(bool holds) {
  if (!holds) throw HypothesisFails{};
}

void falsified(const std::string& message) { throw std::runtime_error(message); }

void about(const Case& test) { subject() = test; }

std::string save_failure(const Case& test) {
  const std::string text = format_cases({.cases = {test}});
  const Path file =
      Path(TENSORLAWS_FAILURES) /
      fmt::format("{}-{:08x}.json", test.request.op->name(), fingerprint(text) >> 32U);
  write_atomically(file, text);
  return fmt::format("{} replay {} --target {}", quote_for_shell(TENSORLAWS_PROGRAM),
                     quote_for_shell(file.string()), target_name());
}

std::string falsify(const std::string& name, const Property& property, double share) {
  // RapidCheck ends on the smallest failure, so the last one seen is the one to report.
  std::string message;
  std::optional<Case> failing;
  const auto run_once = [&] {
    RapidCheckChoices choices;
    subject().reset();
    try {
      property(choices);
    } catch (const HypothesisFails&) {
      RC_DISCARD("the hypothesis does not hold");
    } catch (const std::exception& error) {
      message = error.what();
      failing = subject();
      RC_FAIL(message);
    }
  };
  rc::detail::TestParams parameters;
  parameters.seed = test_seed() ^ fingerprint(name);
  parameters.maxSuccess = std::max(1, static_cast<int>(static_cast<double>(test_count()) * share));
  parameters.maxDiscardRatio = 40 + 2000 / parameters.maxSuccess;
  parameters.disableShrinking = setting("TENSORLAWS_SHRINK", 1) == 0;
  rc::detail::TestListenerAdapter silent;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(run_once, rc::detail::TestMetadata{name, name}, parameters, silent);
  if (result.is<rc::detail::SuccessResult>()) return "";
  if (result.is<rc::detail::GaveUpResult>()) message = "its hypotheses hold too rarely";
  return fmt::format("{}\nreproduce: scripts/test --seed {} --count {} --only {}{}", message,
                     test_seed(), test_count(), quote_for_shell(name),
                     failing ? "\nits case:  " + save_failure(*failing) : "");
}

void for_all(const Property& property, double share) {
  const std::string failure =
      falsify(Catch::getResultCapture().getCurrentTestName(), property, share);
  if (!failure.empty()) FAIL(failure);
  SUCCEED();
}

const std::set<std::string>& law_names() { return laws(); }

bool register_law(const char* name, void (*property)(Choices&), const char* file, int line) {
  static std::map<std::string, Property> properties;
  properties[name] = property;
  const auto run = [] { for_all(properties.at(Catch::getResultCapture().getCurrentTestName())); };
  const Catch::AutoReg registered(Catch::makeTestInvoker(+run),
                                  {file, static_cast<std::size_t>(line)}, Catch::StringRef(),
                                  {name, "[law]"});
  return laws().insert(name).second;
}

}  // namespace tensorlaws::testing
