#include "targets/wire.h"

#include <algorithm>
#include <array>
#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <cstring>
#include <sstream>

#include "ops/op.h"

namespace tensorlaws {

template <class Archive>
void serialize(Archive& archive, Input& input) {
  archive(input.shape, input.data);
}

template <class Archive>
void serialize(Archive& archive, Window& window) {
  archive(window.depth, window.count, window.base);
}

/// Only what a target may see of it.
template <class Archive>
void serialize(Archive& archive, Case& request) {
  std::string op_name(request.op == nullptr ? "" : request.op->name());
  archive(op_name, request.inputs, request.arguments, request.large, request.window,
          request.schedule.splits, request.schedule.threads);
  if constexpr (Archive::is_loading::value) request.op = &op_named(op_name);
}

template <class Archive>
void serialize(Archive& archive, Placement& placement) {
  archive(cereal::binary_data(&placement, sizeof(placement)));
}

template <class Archive>
void serialize(Archive& archive, Step& step) {
  auto& [instruction_set, int32_entries, again] = step.variant;
  archive(instruction_set, int32_entries, again, step.inputs, step.output);
}

template <class Archive>
void serialize(Archive& archive, Batch& batch) {
  auto& [request, strides, shape, steps] = batch;
  archive(request, strides, shape, steps);
}

namespace {

// A reply is a letter, then a failure's cause or these records and one remark. Any bits are a valid
// record, and no length in it is trusted.
constexpr char kResults = 'r';
constexpr char kFirstFailure = 'A';
constexpr std::size_t kLongestRemark = 1000;

struct ResultRecord {
  std::uint64_t pieces;
  std::int32_t code;
  std::uint32_t rank;
  std::array<std::uint32_t, 8> extents;
};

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
    ResultRecord record{.pieces = pieces, .code = answer ? 0 : answer.error().number};
    if (answer) {
      record.rank = std::min(answer->size(), record.extents.size());
      std::copy_n(answer->begin(), record.rank, record.extents.begin());
    }
    message.append(reinterpret_cast<const char*>(&record), sizeof(record));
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
  const std::size_t size = 1 + steps * sizeof(ResultRecord);
  if (message.front() != kResults || message.size() < size ||
      message.size() > size + kLongestRemark) {
    return std::nullopt;
  }
  std::vector<StepResult> results;
  for (std::size_t step = 0; step < steps; ++step) {
    ResultRecord record{};
    std::memcpy(&record, &message[1 + step * sizeof(record)], sizeof(record));
    if (record.rank > record.extents.size()) return std::nullopt;
    const Dims shape(record.extents.begin(), record.extents.begin() + record.rank);
    results.push_back({record.code == 0 ? Answer(shape) : std::unexpected(Code(record.code)),
                       record.pieces, std::string(message.substr(size))});
  }
  return results;
}

}  // namespace tensorlaws
