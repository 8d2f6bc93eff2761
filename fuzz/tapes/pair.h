// The oracle's tape beside ours, with ours once for each way of splitting the work.
#pragma once

#include <deque>
#include <map>
#include <stdexcept>
#include <string>

#include "autograd/tape.h"
#include "engine/target/executors.h"
#include "engine/tensor/tensor.h"
#include "tapes/kernel_tape.h"

namespace tensorlaws {

/// Its text has every step so far, and then the difference.
class TapesDiffer : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

class TapePair {
 public:
  using Id = KernelTape::Id;
  /// The new entry, or 0 from a step that adds none.
  using Outcome = std::expected<Id, Refusal>;

  /// There is a tape for the default split, and one for each depth up to `deepest`.
  TapePair(std::string_view instruction_set, int threads, int deepest);

  const oracle::backward::Tape& specified() const { return specified_; }

  /// Takes a step on every tape. Throws TapesDiffer unless all give the same outcome, and then hold
  /// the same values and gradients.
  Outcome take(const std::string& step,
               const std::function<Outcome(oracle::backward::Tape&)>& by_oracle,
               const std::function<Outcome(KernelTape&)>& by_kernels);

  Id input(const Dims& shape, const std::vector<float>& values, bool is_constant);
  Outcome backward(Id output);
  Outcome descend(float rate, const std::vector<Id>& parameters);

  /// How often each outcome came up, as "add" or "add: 6".
  const std::map<std::string, int>& outcomes() const { return outcomes_; }

 private:
  [[noreturn]] void differ(std::size_t tape, const std::string& how) const;

  PlainThreads executor_;
  oracle::backward::Tape specified_;
  std::deque<KernelTape> tapes_;
  std::string steps_;
  std::map<std::string, int> outcomes_;
};

}  // namespace tensorlaws
