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
  archive(form.type, form.shape, form.strides, form.name, form.origin);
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
void serialize(Archive& archive, PlacedCall& step) {
  auto& [instruction_set, int32_indices, again, in_background] = step.variant;
  archive(instruction_set, int32_indices, again, in_background, step.inputs, step.outputs);
}

template <class Archive>
void serialize(Archive& archive, Batch& batch) {
  auto& [invocation, threads, inputs, outputs, has_dummy_outputs, poison, steps] = batch;
  archive(invocation, threads, inputs, outputs, has_dummy_outputs, poison, steps);
}

namespace {

// A reply is a letter, then a failure's cause and log, or each step's result. A result has its
// pieces, its code, how many shapes it has, each one's rank and sizes, and its three texts. The
// target may have written over any of it, so no length is trusted, as cereal would trust it.
constexpr char kResults = 'r';
constexpr char kFirstFailure = 'A';
constexpr std::size_t kLongestText = 1 << 13;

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

void put_text(std::string& message, std::string_view text) {
  text = text.substr(0, kLongestText);
  put_number(message, text.size());
  message += text;
}

bool take_text(std::string_view& message, std::string& text) {
  std::size_t size = 0;
  if (!take_number(message, size) || size > message.size()) return false;
  text = message.substr(0, size);
  message.remove_prefix(size);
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
  StepResult result{code == 0 ? Answer(std::move(shapes)) : std::unexpected(Code(code)), pieces};
  for (std::string* text : {&result.remark, &result.stray_write, &result.mode_change}) {
    if (!take_text(message, *text)) return std::nullopt;
  }
  return result;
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
    std::string message(1,
                        static_cast<char>(kFirstFailure + std::to_underlying(reply.error().kind)));
    put_text(message, reply.error().cause);
    put_text(message, reply.error().log);
    return message;
  }
  std::string message(1, kResults);
  for (const auto& [answer, pieces, remark, stray_write, mode_change] : *reply) {
    put_number(message, pieces);
    put_number(message, answer ? 0 : answer.error().number);
    put_number(message, answer ? answer->size() : 0);
    for (const Dims& shape : answer.value_or(Shapes{})) {
      put_number(message, shape.size());
      for (const std::uint32_t size : shape) put_number(message, size);
    }
    for (const std::string* text : {&remark, &stray_write, &mode_change}) put_text(message, *text);
  }
  return message;
}

std::optional<Reply> decode_reply(std::string_view message, std::size_t steps) {
  if (message.empty()) return std::nullopt;
  const char letter = message.front();
  message.remove_prefix(1);
  if (const int kind = letter - kFirstFailure;
      kind >= 0 && kind <= std::to_underlying(Failure::Kind::Memory)) {
    Failure failure{static_cast<Failure::Kind>(kind)};
    if (!take_text(message, failure.cause) || !take_text(message, failure.log)) return std::nullopt;
    return std::unexpected(failure);
  }
  if (letter != kResults) return std::nullopt;
  std::vector<StepResult> results;
  while (results.size() < steps) {
    std::optional<StepResult> result = take_result(message);
    if (!result) return std::nullopt;
    results.push_back(*std::move(result));
  }
  if (!message.empty()) return std::nullopt;
  return results;
}

}  // namespace tensorlaws
