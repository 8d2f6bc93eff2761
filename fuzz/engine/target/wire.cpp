#include "engine/target/wire.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include <sstream>

namespace tensorlaws {

template <class Archive>
void serialize(Archive& archive, TensorForm& form) {
  archive(form.type, form.shape, form.strides);
}

template <class Archive>
void serialize(Archive& archive, Window& window) {
  archive(window.depth, window.count, window.base);
}

template <class Archive>
void serialize(Archive& archive, Invocation& invocation) {
  auto& [op, arguments, large, window, splits] = invocation;
  archive(op, arguments, large, window, splits);
}

template <class Archive>
void serialize(Archive& archive, Placement& placement) {
  archive(cereal::binary_data(&placement, sizeof(placement)));
}

template <class Archive>
void serialize(Archive& archive, Step& step) {
  auto& [instruction_set, int32_indices, again] = step.variant;
  archive(instruction_set, int32_indices, again, step.inputs, step.outputs);
}

template <class Archive>
void serialize(Archive& archive, Batch& batch) {
  auto& [invocation, threads, inputs, outputs, has_dummy_outputs, steps] = batch;
  archive(invocation, threads, inputs, outputs, has_dummy_outputs, steps);
}

namespace {

// A reply is a letter, then a failure's cause, or each step's result and one remark. A result is a
// row of numbers: its pieces, its code, how many shapes it has, and each one's rank and sizes. The
// target may have written over any of it, so no length is trusted, as cereal would trust it.
constexpr char kResults = 'r';
constexpr char kFirstFailure = 'A';
constexpr std::size_t kLongestRemark = 1000;

template <class T>
void put_number(std::string& message, T number) {
  message.append(reinterpret_cast<const char*>(&number), sizeof(number));
}

/// Gives false if the message is too short.
template <class T>
bool take_number(std::string_view& message, T& number) {
  if (message.size() < sizeof(number)) return false;
  message.copy(reinterpret_cast<char*>(&number), sizeof(number));
  message.remove_prefix(sizeof(number));
  return true;
}

std::optional<StepResult> take_result(std::string_view& message) {
  std::uint64_t pieces = 0;
  int code = 0;
  std::size_t count = 0;
  if (!take_number(message, pieces) || !take_number(message, code) ||
      !take_number(message, count)) {
    return std::nullopt;
  }
  Shapes shapes;
  while (shapes.size() < count) {
    std::size_t rank = 0;
    if (!take_number(message, rank)) return std::nullopt;
    for (Dims& shape = shapes.emplace_back(); shape.size() < rank;) {
      if (!take_number(message, shape.emplace_back())) return std::nullopt;
    }
  }
  return StepResult{code == 0 ? Answer(std::move(shapes)) : std::unexpected(Code(code)), pieces};
}

}  // namespace

std::string encode(const Batch& batch) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(batch);
  return std::move(stream).str();
}

Batch decode_batch(const std::string& message) {
  std::istringstream stream(message);
  Batch batch;
  cereal::BinaryInputArchive{stream}(batch);
  return batch;
}

std::string encode(const Reply& reply) {
  if (!reply) {
    return static_cast<char>(kFirstFailure + std::to_underlying(reply.error().kind)) +
           reply.error().cause;
  }
  std::string message(1, kResults);
  std::string_view first_remark;
  for (const auto& [answer, pieces, remark] : *reply) {
    if (first_remark.empty()) first_remark = remark;
    put_number(message, pieces);
    put_number(message, answer ? 0 : answer.error().number);
    put_number(message, answer ? answer->size() : 0);
    for (const Dims& shape : answer.value_or(Shapes{})) {
      put_number(message, shape.size());
      for (const std::uint32_t size : shape) put_number(message, size);
    }
  }
  return message.append(first_remark.substr(0, kLongestRemark));
}

std::optional<Reply> decode_reply(std::string_view message, std::size_t steps) {
  if (message.empty()) return std::nullopt;
  const int kind = message.front() - kFirstFailure;
  if (kind >= 0 && kind <= std::to_underlying(Failure::Kind::Memory)) {
    return std::unexpected(
        Failure{static_cast<Failure::Kind>(kind), std::string(message.substr(1))});
  }
  if (message.front() != kResults) return std::nullopt;
  message.remove_prefix(1);
  std::vector<StepResult> results;
  while (results.size() < steps) {
    std::optional<StepResult> result = take_result(message);
    if (!result) return std::nullopt;
    results.push_back(*std::move(result));
  }
  if (message.size() > kLongestRemark) return std::nullopt;
  for (StepResult& result : results) result.remark = message;
  return results;
}

}  // namespace tensorlaws
