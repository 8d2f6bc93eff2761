// A job's buffers in a runner's memory, and its calls on them.
#pragma once

#include "engine/target/input_contents.h"
#include "engine/target/observe.h"

namespace tensorlaws {

class Stage {
 public:
  /// The buffers lie as `layout` says, which may be another case's. The views are the job's own.
  Stage(Runner& runner, const Job& job, const Layout& layout);

  /// Gives the outputs, which are poisoned. Steps with different run numbers get different ones.
  /// With `mirrored`, the elements of each input are in reverse order. Those are as valid as the
  /// case's own, and fit the same views.
  std::vector<Guarded> add_step(const Variant& variant, std::size_t run_number,
                                bool mirrored = false);

  /// Makes the calls that were added since the last time.
  Reply run(Seconds timeout);

  /// A change in or beside an input.
  std::optional<StrayWrite> stray_write() const;

  /// Gives `run` the cells of a step's outputs, and any write beside them or in their gaps.
  void read_outputs(std::span<const Guarded> outputs, Run& run) const;

 private:
  struct Staged {
    std::size_t input;
    std::size_t role;
    InputContents contents;
    Guarded buffer;
  };

  BufferLayout layout_of(std::size_t buffer, Element poison) const;
  const Guarded& staged(std::size_t number, bool int32_indices, bool mirrored);

  Runner& runner_;
  const Job& job_;
  const Layout& layout_;
  std::vector<InputArrangement> arrangements_;
  Batch batch_;
  std::vector<Input> mirrored_;
  std::vector<Staged> inputs_;
};

}  // namespace tensorlaws
