// Cuts the output of attention into rectangles of single matrices.
#include "cpu/fused/attention_loops.h"

namespace tensorlaws::kernels::internal {
namespace {

class AttentionKernel : public Kernel {
 public:
  explicit AttentionKernel(const AttentionWork& work) : work_(work) {}

  void write(Isa isa, const TypedRange& range, Band /*band*/) const override {
    WriteAttention* const write_attention = attention_loops(isa);
    for_each_block(range, work_.rows() * work_.size, [&](int64_t matrix, const TypedRange& part) {
      for_each_rectangle(part, work_.size, {}, [&](const TypedRectangle& cells) {
        write_attention(work_, matrix, cells);
      });
    });
  }

  double cycles() const override {
    // With few queries, reading the keys and values takes the time.
    const auto rows = static_cast<double>(work_.batch * work_.heads * (work_.rows() + 4));
    return rows * static_cast<double>(work_.keys + 1) * (static_cast<double>(work_.size) / 8 + 2);
  }

  Cut cut(int64_t threads) const override {
    const bool has_many_matrices = work_.batch * work_.heads >= 4 * threads;
    return {work_.size *
            (has_many_matrices ? work_.rows() : std::min(work_.rows(), 4 * kCacheLine))};
  }

 private:
  AttentionWork work_;
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel(const AttentionWork& work) {
  return std::make_shared<AttentionKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
