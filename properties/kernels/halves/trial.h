// A request with its types, values and schedule, and how it is run.
#pragma once

#include <cstring>
#include <optional>
#include <span>
#include <stdexcept>

#include "kernels/halves/requests.h"
#include "kernels/halves/values.h"

namespace tensorlaws::halves {

struct Types {
  Type first;
  Type second;
  Type output;
};

struct Trial {
  Request request;
  Types types;
  std::array<Fill, 2> fills{Fill::Ordinary, Fill::Ordinary};
  std::uint64_t seed = 1;
  /// Whether the output is a window, which the seed chooses.
  bool in_window = false;
  std::optional<int> splits{};
  /// How many elements follow each buffer, up to the end of its memory.
  std::size_t slack = 0;

  std::string text() const {
    return fmt::format("{} of {}, {} and {} to {}, fills {} {}, seed {}, window {}, splits {}",
                       request.op, request.inputs, types.first.name, types.second.name,
                       types.output.name, static_cast<int>(fills[0]), static_cast<int>(fills[1]),
                       seed, in_window, splits.value_or(-1));
  }
};

struct Array {
  Type type;
  std::vector<std::byte> bytes;

  Array(const Type& of, std::size_t count) : type(of), bytes(count * of.bytes()) {}

  std::size_t size() const { return bytes.size() / type.bytes(); }

  Bits operator[](std::size_t at) const {
    return type == kFloat32 ? read<Bits>(at) : read<std::uint16_t>(at);
  }

  void set(std::size_t at, Bits bits) {
    if (type == kFloat32) return write(at, bits);
    write(at, static_cast<std::uint16_t>(bits));
  }

 private:
  template <class T>
  T read(std::size_t at) const {
    T value;
    std::memcpy(&value, &bytes[at * sizeof(T)], sizeof(T));
    return value;
  }

  template <class T>
  void write(std::size_t at, T value) {
    std::memcpy(&bytes[at * sizeof(T)], &value, sizeof(T));
  }
};

struct Inputs {
  std::vector<Array> floats;
  std::vector<int64_t> indices;
};

inline Inputs inputs_of(const Trial& trial) {
  Random random(trial.seed);
  Inputs inputs;
  for (std::size_t input = 0; input < trial.request.inputs.size(); ++input) {
    const int64_t count = count_of(trial.request.inputs[input]);
    Array& array =
        inputs.floats.emplace_back(input == 0 ? trial.types.first : trial.types.second, count);
    for (int64_t at = 0; at < count; ++at) {
      array.set(at, draw_value(trial.fills[input], array.type, trial.types.output, at, random));
    }
  }
  const int64_t longest_run = random.pick({1, 1, 50});
  const auto count = static_cast<std::size_t>(count_of(trial.request.index_shape));
  while (inputs.indices.size() < count) {
    const int64_t index = random.below(trial.request.table_rows);
    inputs.indices.insert(inputs.indices.end(), random.between(1, longest_run), index);
  }
  inputs.indices.resize(count);
  return inputs;
}

/// The buffers of one run, which are freed with it.
class Memory {
 public:
  virtual ~Memory() = default;

  /// Gives a copy, after which `slack` bytes can be read.
  virtual std::byte* upload(std::span<const std::byte> from, std::size_t slack) = 0;
  virtual void download(const std::byte* from, std::span<std::byte> to) = 0;
};

inline kernels::Half half_of(const Type& type) {
  return type == kFloat16 ? kernels::Half::Float16 : kernels::Half::BFloat16;
}

template <class T>
std::span<T> span_at(std::byte* first, std::size_t count) {
  return {reinterpret_cast<T*>(first), count};
}

inline kernels::Plan plan_of(const Trial& trial, const Inputs& inputs, Memory& memory,
                             kernels::Executor* reader) {
  std::array<kernels::Tensor, 2> tensors;
  for (std::size_t input = 0; input < inputs.floats.size(); ++input) {
    const Array& array = inputs.floats[input];
    std::byte* const copy = memory.upload(array.bytes, trial.slack * array.type.bytes());
    tensors[input].shape = trial.request.inputs[input];
    if (array.type == kFloat32) {
      tensors[input].values = span_at<float>(copy, array.size());
    } else {
      tensors[input].halves = {half_of(array.type), span_at<std::uint16_t>(copy, array.size())};
    }
  }
  const auto uploaded = [&]<class T>(const std::vector<T>& indices) -> kernels::Entries {
    return span_at<const T>(memory.upload(std::as_bytes(std::span(indices)), 0), indices.size());
  };
  const kernels::Entries entries =
      trial.seed % 2 == 0
          ? uploaded(inputs.indices)
          : uploaded(std::vector<std::int32_t>(inputs.indices.begin(), inputs.indices.end()));
  return trial.request.plan({tensors[0], tensors[1], {trial.request.index_shape, entries}, reader});
}

inline kernels::Window window_of(std::uint64_t seed, int64_t cells) {
  Random random(seed);
  const auto deepest = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(cells)));
  return {.depth = std::max(0, deepest - random.pick({0, 1, 2, 6})),
          .count = cells - random.below(cells / 4 + 1),
          .base = random.below(cells / 2 + 1)};
}

/// Runs the trial's request on `inputs`, into an output of `type`. Throws if the kernel writes
/// beside it.
inline Array run(const Trial& trial, const Inputs& inputs, const Type& type, Memory& memory,
                 kernels::Options options) {
  const kernels::Plan plan = plan_of(trial, inputs, memory, options.executor);
  const kernels::Window window = window_of(trial.seed, static_cast<int64_t>(plan.cells()));
  Array output(type, trial.in_window ? std::size_t{1} << window.depth : plan.cells());
  constexpr std::size_t kBefore = 64;
  constexpr std::byte kUnwritten{0x5A};
  std::vector guarded(kBefore + output.bytes.size() + trial.slack * type.bytes(), kUnwritten);
  std::byte* const copy = memory.upload(guarded, 0);
  options.splits = trial.splits;
  if (type == kFloat32) {
    const auto out = span_at<float>(copy + kBefore, output.size());
    trial.in_window ? plan.build(window, out, options) : plan.run(out, options);
  } else {
    const auto out = span_at<std::uint16_t>(copy + kBefore, output.size());
    trial.in_window ? plan.build(window, half_of(type), out, options)
                    : plan.run(half_of(type), out, options);
  }
  memory.download(copy, guarded);
  const auto first = guarded.begin() + kBefore;
  const auto end = first + std::ssize(output.bytes);
  output.bytes.assign(first, end);
  guarded.erase(first, end);
  if (std::ranges::count(guarded, kUnwritten) != std::ssize(guarded)) {
    throw std::runtime_error("a write outside the output: " + trial.text());
  }
  return output;
}

}  // namespace tensorlaws::halves
