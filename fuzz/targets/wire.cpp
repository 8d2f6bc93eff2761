#include "targets/wire.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "ops/op.h"

namespace tensorlaws {

// Each binding names every member, so a new one fails to compile until it is sent too.

template <class Archive>
void serialize(Archive& archive, Input& input) {
  auto& [shape, data, never_seeded] = input;
  archive(shape, data);
}

template <class Archive>
void serialize(Archive& archive, Window& window) {
  auto& [depth, count, base] = window;
  archive(depth, count, base);
}

template <class Archive>
void serialize(Archive& archive, Schedule& schedule) {
  auto& [splits, threads, offset, fence] = schedule;
  archive(splits, threads, offset, fence);
}

template <class Archive>
void serialize(Archive& archive, Case& request) {
  auto& [name, note, op, inputs, arguments, large, window, schedule, after, expect, finding] =
      request;
  std::string op_name(op == nullptr ? "" : op->name());
  archive(op_name, inputs, arguments, large, window, schedule, after);
  if constexpr (Archive::is_loading::value) op = &op_named(op_name);
}

template <class Archive>
void serialize(Archive& archive, Trespass& trespass) {
  auto& [input, element] = trespass;
  archive(input, element);
}

template <class Archive>
void serialize(Archive& archive, Run& run) {
  auto& [variant, answer, output, pieces, trespass] = run;
  auto& [instruction_set, int32_entries] = variant;
  Dims shape = answer.value_or(Dims{});
  bool refused = !answer;
  Refusal refusal = refused ? answer.error() : Refusal{};
  archive(instruction_set, int32_entries, shape, refused, refusal, output, pieces, trespass);
  if constexpr (Archive::is_loading::value) {
    answer = refused ? Answer(std::unexpect, refusal) : Answer(shape);
  }
}

template <class Archive>
void serialize(Archive& archive, Observation& observation) {
  auto& [runs, failure, cause, log] = observation;
  archive(runs, failure, cause, log);
}

namespace {

template <class... Parts>
std::string encode_parts(const Parts&... parts) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(parts...);
  return std::move(stream).str();
}

template <class... Parts>
void decode_parts(const std::string& message, Parts&... parts) {
  std::istringstream stream(message);
  cereal::BinaryInputArchive{stream}(parts...);
}

}  // namespace

std::string encode(const Job& job) {
  const auto& [request, shape, poison, earlier_shape] = job;
  return encode_parts(request, shape, poison, earlier_shape);
}

std::string encode(const Observation& observation) { return encode_parts(observation); }

Job decode_job(const std::string& message, Case& request) {
  Job job{request};
  decode_parts(message, request, job.shape, job.poison, job.earlier_shape);
  return job;
}

Observation decode_observation(const std::string& message) {
  Observation observation;
  decode_parts(message, observation);
  return observation;
}

}  // namespace tensorlaws
