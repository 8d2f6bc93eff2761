// The harnesses that hold our own kernels to the oracle, on tapes and on the fused ops.
#include <cstdio>

#include "campaign/harness/harness.h"
#include "engine/support/error.h"
#include "fused/random_call.h"
#include "tapes/random_tape.h"

namespace tensorlaws::harness {
namespace {

/// A tape has any number of steps, so each choice simply takes the next two bytes.
class StreamChoices : public Choices {
 public:
  explicit StreamChoices(InputBytes bytes) : rest_(bytes) {}

  std::uint64_t below(std::uint64_t count) override {
    if (count == 1 || rest_.size() < 2) return 0;
    const unsigned choice = rest_[0] | rest_[1] << 8U;
    rest_ = rest_.subspan(2);
    return choice % count;
  }

 private:
  InputBytes rest_;
};

/// `check` throws a `Difference` if the kernels are wrong.
template <class Difference>
class DrawingHarness : public RawHarness {
 public:
  DrawingHarness(std::string name, void (*check)(Choices&))
      : RawHarness(std::move(name)), check_(check) {}

  void prepare() override {
    if (options().target.kind() != TargetName::Kind::Kernels)
      throw UserError("this harness runs only on the target kernels");
  }

  int run(InputBytes input) override {
    ++activity().texts;
    StreamChoices choices(input);
    try {
      check_(choices);
    } catch (const Difference& difference) {
      std::fprintf(stderr, "%s\n", difference.what());
      save_or_exit([&] { save_crash(input, {.kind = Kind::Value, .log = difference.what()}); });
      if (!options().in_campaign) abort_saved();
      return -1;
    }
    return 0;
  }

  std::size_t mutate(std::span<std::uint8_t> buffer, std::size_t size, unsigned seed) override {
    constexpr std::size_t kFreshBytes = 1024;
    SeededChoices random(seed, 0);
    if (size >= 16 && !random.one_in(4))
      return LLVMFuzzerMutate(buffer.data(), size, buffer.size());
    buffer = buffer.first(std::min(buffer.size(), kFreshBytes));
    for (std::uint8_t& byte : buffer) byte = random.below(256);
    return buffer.size();
  }

 private:
  void (*check_)(Choices&);
};

}  // namespace

std::unique_ptr<Fuzzed> make_tape_harness() {
  return std::make_unique<DrawingHarness<TapesDiffer>>(
      "tapes", [](Choices& choices) { check_random_tape(choices); });
}

std::unique_ptr<Fuzzed> make_fused_harness() {
  return std::make_unique<DrawingHarness<FusedCellsDiffer>>("fused", [](Choices& choices) {
    check_fused_call(
        choices,
        draw_fused_call(choices, choices.one_in(3) ? "attention" : choices.pick(fused_ops())));
  });
}

}  // namespace tensorlaws::harness
