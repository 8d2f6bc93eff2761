#include "engine/target/observe.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/target/stage.h"

namespace tensorlaws {
namespace {

/// Up to this, each variant gets an output of its own, and one message asks for them all.
constexpr std::size_t kMostBatchedSlots = 1 << 14;

bool is_index_of_int32(const Input& input) {
  return input.type == DType::Int64 && std::ranges::all_of(input.indices(), [](std::int64_t index) {
           return std::in_range<std::int32_t>(index);
         });
}

/// Whether the case and each earlier call have indices, and all of those fit in int32.
bool has_int32_indices(const Case& test) {
  const std::vector<Input>& inputs = test.request.inputs;
  const auto is_index = [](const Input& input) { return !is_float(input.type); };
  const auto indices = std::ranges::count_if(inputs, is_index);
  return indices > 0 && std::ranges::count_if(inputs, is_index_of_int32) == indices &&
         std::ranges::all_of(test.after, has_int32_indices);
}

std::vector<Variant> variants_of(const Declaration& target, const Case& test) {
  std::vector<Variant> variants;
  const bool only_int32 = target.types.index == DType::Int32 && !test.request.program;
  for (const bool int32_indices : {false, true}) {
    if (int32_indices ? !only_int32 && !(target.can.int32_indices && has_int32_indices(test))
                      : only_int32)
      continue;
    for (const std::string& name : target.can.instruction_sets)
      variants.push_back({name, int32_indices});
  }
  if (test.request.huge) variants.resize(1);
  if (test.schedule.twice) variants.push_back({variants.front().instruction_set, only_int32, true});
  return variants;
}

int callers_of(const Declaration& target, const Case& test) {
  return target.concurrent && !test.request.huge ? test.schedule.callers : 1;
}

/// A short call may well miss those of the other threads, so it is made several times. Every second
/// of those threads has the case's own inputs, and is judged too.
void add_concurrent_variants(const Job& job, int callers, std::vector<Variant>& variants) {
  constexpr std::size_t kRepeats = 8;
  Variant variant = variants.front();
  if (job.all_slots() <= kMostBatchedSlots)
    variants.insert(variants.begin(), kRepeats - 1, variant);
  variant.in_background = true;
  variants.insert(variants.begin() + 1, (callers - 1) / 2, variant);
}

bool same_sizes(const Input& one, const Input& other) {
  return one.type == other.type && data_size(one) == data_size(other);
}

bool is_repeat(const Run& run, const Run& first) {
  const auto same_bytes = [](const Elements& one, const Elements& other) {
    return std::memcmp(one.bytes.data(), other.bytes.data(), one.bytes.size()) == 0;
  };
  return !run.stray_write && run.mode_change == first.mode_change && run.answer == first.answer &&
         run.pieces == first.pieces && std::ranges::equal(run.outputs, first.outputs, same_bytes);
}

class Observer {
 public:
  Observer(Runner& runner, const Job& job, Seconds timeout)
      : runner_(runner), job_(job), timeout_(timeout) {}

  Observation observe() && {
    std::vector<Variant> variants = variants_of(runner_.declaration(), job_.test);
    if (callers_ > 1) add_concurrent_variants(job_, callers_, variants);
    const std::size_t at_once =
        job_.all_slots() <= kMostBatchedSlots || callers_ > 1 ? variants.size() : 1;
    for (std::size_t at = 0; at < variants.size(); at += at_once) {
      const std::span some = std::span(variants).subspan(at, at_once);
      if (!call_earlier(callers_ > 1 ? some.first(1) : some) || !call(some)) break;
    }
    if (observation_.failure) observation_.runs.clear();
    return std::move(observation_);
  }

 private:
  bool call_earlier(std::span<const Variant> variants) {
    if (variants.front().again) return true;
    for (const Job& earlier : job_.earlier) {
      // An earlier call reuses the job's addresses where it fits, since a cache may be keyed by
      // them.
      const bool fits =
          std::ranges::equal(earlier.test.request.inputs, job_.test.request.inputs, same_sizes);
      Stage stage(runner_, earlier, (fits ? job_ : earlier).test.layout);
      for (const Variant& variant : variants) {
        if (!variant.again) stage.add_step(variant, observation_.runs.size());
      }
      if (earlier.test.schedule.twice) stage.add_step(variants.front(), observation_.runs.size());
      stage_.reset();
      if (const Reply reply = stage.run(timeout_); !reply) {
        observation_.failure = reply.error();
        observation_.failed_earlier = &earlier.test;
        return false;
      }
    }
    return true;
  }

  bool call(std::span<const Variant> variants) {
    if (!stage_) stage_.emplace(runner_, job_, job_.test.layout);
    // The outputs of the runs that are kept stay as they are.
    std::vector<std::vector<Guarded>> outputs;
    for (const Variant& variant : variants) {
      outputs.push_back(stage_->add_step(variant, observation_.runs.size() + outputs.size()));
    }
    // The threads with other inputs are not judged. They are there to spoil what the calls share.
    Variant other = variants.front();
    other.in_background = true;
    for (int thread = 0; thread < callers_ / 2; ++thread)
      stage_->add_step(other, outputs.size() + thread, true);
    const auto start = std::chrono::steady_clock::now();
    const Reply reply =
        stage_->run(callers_ > 1 ? timeout_ * callers_ * variants.size() : timeout_);
    observation_.time = std::max<Seconds>(
        observation_.time, (std::chrono::steady_clock::now() - start) / variants.size());
    if (!reply) {
      observation_.failure = reply.error();
      return false;
    }
    // It is not known which of a batch's calls changed an input, so blame the first.
    std::optional<StrayWrite> on_inputs = stage_->stray_write();
    for (std::size_t at = 0; at < variants.size(); ++at) {
      Run run{.variant = variants[at],
              .answer = (*reply)[at].answer,
              .pieces = (*reply)[at].pieces,
              .stray_write = std::exchange(on_inputs, std::nullopt),
              .remark = (*reply)[at].remark,
              .mode_change = (*reply)[at].mode_change};
      if (!(*reply)[at].stray_write.empty()) run.stray_write = {.text = (*reply)[at].stray_write};
      stage_->read_outputs(outputs[at], run);
      if (!observation_.runs.empty() && is_repeat(run, observation_.runs.front())) continue;
      if (observation_.runs.emplace_back(std::move(run)).stray_write) return false;
    }
    return true;
  }

  Runner& runner_;
  const Job& job_;
  Seconds timeout_;
  int callers_ = callers_of(runner_.declaration(), job_.test);
  std::optional<Stage> stage_;
  Observation observation_;
};

}  // namespace

std::size_t Job::slots(std::size_t output) const {
  const std::optional<Window>& window = test.request.window;
  return window && !has_dummy_outputs ? window->slots() : element_count(outputs[output].shape);
}

std::size_t Job::all_slots() const {
  std::size_t all = 0;
  for (std::size_t output = 0; output < outputs.size(); ++output) all += slots(output);
  return all;
}

Observation observe(Runner& runner, const Job& job, Seconds timeout) {
  return Observer(runner, job, timeout).observe();
}

}  // namespace tensorlaws
