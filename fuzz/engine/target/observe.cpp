#include "engine/target/observe.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/format.h>
#include "engine/target/input_contents.h"

namespace tensorlaws {
namespace {

/// Up to this, each variant gets an output of its own, and one message asks for them all.
constexpr std::size_t kMostBatchedSlots = 1 << 14;

// The roles in TensorMemory. An index has one for each type that it is given in, and each run that
// is kept has its own outputs.
std::size_t input_role(std::size_t input, bool narrow) { return 4 * input + (narrow ? 2 : 0); }
std::size_t output_role(std::size_t number) { return 2 * number + 1; }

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

std::optional<StrayWrite> write_beside(const Guarded& buffer, std::string_view name,
                                       std::size_t element_size) {
  const std::optional<std::int64_t> element = buffer.first_changed_guard();
  if (!element) return std::nullopt;
  return StrayWrite{.text =
                        show_access(name, buffer.bytes().size(), element_size,
                                    *element * static_cast<std::int64_t>(element_size), "written")};
}

/// A job's inputs in the runner's memory, and its calls on them.
class Stage {
 public:
  /// The buffers lie as `layout` says, which may be another case's. The views are the job's own.
  Stage(Runner& runner, const Job& job, const Layout& layout)
      : runner_(runner),
        job_(job),
        layout_(layout),
        batch_{.invocation = invocation_of(job.test),
               .threads = job.test.schedule.threads,
               .outputs = job.outputs,
               .has_dummy_outputs = job.has_dummy_outputs,
               .poison = repeated(job.poisons.of_output(job.outputs.front().type))} {}

  /// Gives the outputs, which are poisoned. Steps with different run numbers get different ones.
  std::vector<Guarded> add_step(const Variant& variant, std::size_t run_number) {
    const std::size_t inputs = job_.test.request.inputs.size();
    PlacedCall step{variant};
    for (std::size_t input = 0; input < inputs; ++input) {
      step.inputs.push_back(staged(input, variant.int32_indices).placement());
    }
    std::vector<Guarded> outputs;
    for (std::size_t at = 0; at < job_.outputs.size(); ++at) {
      outputs.emplace_back(runner_.memory(), output_role(run_number * job_.outputs.size() + at),
                           job_.slots(at),
                           layout_of(inputs + at, job_.poisons.of_output(job_.outputs[at].type)));
      outputs.back().fill_with_poison();
      step.outputs.push_back(outputs.back().placement());
    }
    batch_.steps.push_back(std::move(step));
    return outputs;
  }

  /// Makes the calls that were added since the last time.
  Reply run(Seconds timeout) {
    Reply reply = runner_.run(batch_, timeout);
    batch_.steps.clear();
    return reply;
  }

  std::optional<StrayWrite> stray_write() const {
    for (const auto& [input, narrow, contents, buffer] : inputs_) {
      const std::string& name = batch_.inputs[input].name;
      if (const std::optional<std::uint64_t> element = contents.first_change(buffer.bytes())) {
        return StrayWrite{true, fmt::format("position {} of {} was changed", *element, name)};
      }
      if (auto beside = write_beside(buffer, name, contents.element_size())) return beside;
    }
    return std::nullopt;
  }

 private:
  struct Staged {
    std::size_t input;
    bool narrow;
    InputContents contents;
    Guarded buffer;
  };

  BufferLayout layout_of(std::size_t buffer, Element poison) const {
    return {layout_.fence, layout_.offset_of(buffer), runner_.declaration().alignment, poison};
  }

  const Guarded& staged(std::size_t number, bool int32_indices) {
    const Input& input = job_.test.request.inputs[number];
    const bool narrow = int32_indices && !is_float(input.type);
    for (const Staged& staged : inputs_) {
      if (staged.input == number && staged.narrow == narrow) return staged.buffer;
    }
    const Element poison = job_.poisons.of_input(narrow ? DType::Int32 : input.type);
    InputContents contents(
        input, runner_.declaration().strided ? job_.test.layout.view_of(number) : std::nullopt,
        poison);
    if (batch_.inputs.size() == number) {
      batch_.inputs.push_back({input.type, input.shape, contents.strides(),
                               job_.test.request.op->signature().inputs[number].name});
    }
    const auto twin = std::ranges::find_if(inputs_, [&](const Staged& other) {
      return layout_.shared && other.contents.has_same_bytes(contents);
    });
    const Guarded buffer = twin != inputs_.end()
                               ? twin->buffer
                               : Guarded(runner_.memory(), input_role(number, narrow),
                                         contents.elements(), layout_of(number, poison));
    contents.write(buffer.bytes());
    return inputs_.emplace_back(number, narrow, std::move(contents), buffer).buffer;
  }

  Runner& runner_;
  const Job& job_;
  const Layout& layout_;
  Batch batch_;
  std::vector<Staged> inputs_;
};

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
    const std::vector<Variant> variants = variants_of(runner_.declaration(), job_.test);
    const std::size_t at_once = job_.all_slots() <= kMostBatchedSlots ? variants.size() : 1;
    for (std::size_t at = 0; at < variants.size(); at += at_once) {
      const std::span some = std::span(variants).subspan(at, at_once);
      if (!call_earlier(some) || !call(some)) break;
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
    const auto start = std::chrono::steady_clock::now();
    const Reply reply = stage_->run(timeout_);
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
      for (std::size_t number = 0; number < outputs[at].size(); ++number) {
        const Guarded& output = outputs[at][number];
        run.outputs.push_back({job_.outputs[number].type, output.bytes()});
        const TensorForm& form = job_.outputs[number];
        if (auto beside = write_beside(output, form.name, size_of(form.type)))
          run.stray_write = beside;
      }
      if (!observation_.runs.empty() && is_repeat(run, observation_.runs.front())) continue;
      if (observation_.runs.emplace_back(std::move(run)).stray_write) return false;
    }
    return true;
  }

  Runner& runner_;
  const Job& job_;
  Seconds timeout_;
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
