#include <algorithm>

#include "faults/fault.h"
#include "ops/op.h"
#include "targets/kernels_target.h"

namespace tensorlaws {
namespace {

using std::int64_t;

void run_in_pieces(const Call& call, const Dims& shape,
                   const std::function<void(const faults::Piece&)>& write) {
  const std::uint64_t cells = element_count(shape);
  const Window window = call.request.window.value_or(Window{depth_for(cells), cells, 0});
  const auto base = static_cast<int64_t>(window.base);
  const int64_t slots = std::ssize(call.output);
  const int splits = std::min(call.request.schedule.splits.value_or(0), window.depth);
  const int64_t size = int64_t{1} << (window.depth - splits);
  call.executor.run(int64_t{1} << splits, [&](int64_t piece) {
    const int64_t begin = std::min(piece * size, slots);
    const int64_t end = std::min(begin + size, slots);
    const int64_t padding = std::clamp(static_cast<int64_t>(window.count) - base, begin, end);
    if (begin < padding) write({base + begin, base + padding, call.output.data() + begin});
    std::ranges::fill(call.output.subspan(padding, end - padding), 0.0F);
  });
}

class FaultTarget : public Target {
 public:
  explicit FaultTarget(const Fault& fault) : fault_(fault) {}

  std::vector<Variant> variants(const Case& /*request*/) const override { return {{}}; }

  Answer run(const Call& call) const override {
    const kernels::Plan plan = call.request.op->plan(call.request, call.inputs);
    Answer answer = answer_of(plan);
    if (const auto* wrong = std::get_if<WrongAnswer>(&fault_.part)) answer = (*wrong)(call, answer);
    if (answer && call.shape == *answer &&
        !std::visit([&](const auto& part) { return write(part, call, *answer); }, fault_.part)) {
      write_output(plan, call);
    }
    return answer;
  }

 private:
  // Each says whether the fault has a kernel for this call, which has then run.

  static bool write(const WrongAnswer& /*part*/, const Call& /*call*/, const Dims& /*shape*/) {
    return false;
  }

  template <class Work>
  static bool write(const WrongKernel<Work>& kernel, const Call& call, const Dims& shape) {
    const std::optional<Work> work = Work::of(call);
    if (work) run_in_pieces(call, shape, [&](const faults::Piece& piece) { kernel(*work, piece); });
    return work.has_value();
  }

  const Fault& fault_;
};

}  // namespace

std::unique_ptr<Target> make_fault_target(const Fault& fault) {
  return std::make_unique<FaultTarget>(fault);
}

}  // namespace tensorlaws
