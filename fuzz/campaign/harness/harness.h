// The libFuzzer harnesses. They are one program, which is run under each harness's name.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "campaign/harness/runtime.h"
#include "engine/generate/bytes.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace tensorlaws::harness {

class Fuzzed {
 public:
  virtual ~Fuzzed() = default;

  /// Called in the fuzzing process once the target is loaded. Throws a UserError if it cannot run.
  virtual void prepare() {}

  /// Gives -1 to keep the input out of the corpus, and otherwise 0.
  virtual int run(InputBytes input) = 0;

  /// Called in the supervisor with the input that killed the fuzzing process.
  virtual void save_crash(InputBytes input, const Finding& finding) = 0;

  /// The first `size` bytes of `buffer` are the input. Gives its new size.
  virtual std::size_t mutate(std::span<std::uint8_t> buffer, std::size_t size, unsigned seed) = 0;

  /// Writes a mix of two inputs to `out`, and gives its size, or 0 if it makes none.
  virtual std::size_t cross(InputBytes one, InputBytes other, std::span<std::uint8_t> out,
                            unsigned seed) = 0;
};

/// A harness whose input is no case. One that fails is saved as it is, beside its log.
class RawHarness : public Fuzzed {
 public:
  explicit RawHarness(std::string name) : name_(std::move(name)) {}

  void save_crash(InputBytes input, const Finding& finding) override {
    const Path stem = options().out / (name_ + "-" + std::string(name(finding.kind)));
    write_atomically(stem.string() + ".log", finding.log);
    write_atomically(stem.string() + ".input", text_of(input));
    ++activity().hits[stem.filename()];
  }

  /// No crossover: a splice of two inputs hardly ever keeps the meaning of either.
  std::size_t cross(InputBytes /*one*/, InputBytes /*other*/, std::span<std::uint8_t> /*out*/,
                    unsigned /*seed*/) override {
    return 0;
  }

 protected:
  static std::string_view text_of(InputBytes input) {
    return {reinterpret_cast<const char*>(input.data()), input.size()};
  }

 private:
  std::string name_;
};

/// Generates a case from each input and judges it. Null unless `name` is a family of ops, "plans"
/// or "windows".
std::unique_ptr<Fuzzed> make_case_harness(std::string_view name);

/// Checks that no text crashes the case reader, and that what it reads survives a round trip.
std::unique_ptr<Fuzzed> make_reader_harness();

/// Runs the tape that each input stands for on our kernels, and on the oracle.
std::unique_ptr<Fuzzed> make_tape_harness();

/// The same for a call of a fused kernel, and its program.
std::unique_ptr<Fuzzed> make_fused_harness();

}  // namespace tensorlaws::harness
