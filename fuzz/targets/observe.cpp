#include "targets/observe.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "targets/image.h"

namespace tensorlaws {
namespace {

/// The output that a request gets when it has no shape for one.
constexpr std::size_t kDecoySlots = 16;

/// Up to this, each variant gets an output of its own, and one message asks for them all.
constexpr std::size_t kMostBatchedSlots = 1 << 14;

/// Inputs have two roles each, for their two types of entries. The outputs' come after them.
constexpr std::size_t kFirstOutputRole = 64;

bool is_index_of_int32(const Input& input) {
  const auto* entries = std::get_if<Entries>(&input.data);
  return entries != nullptr && std::ranges::all_of(*entries, [](std::int64_t entry) {
           return std::in_range<std::int32_t>(entry);
         });
}

/// Narrowing must change no entry, of an earlier call either.
bool has_int32_entries(const Case& request) {
  return std::ranges::any_of(request.inputs, is_index_of_int32) &&
         std::ranges::all_of(request.after, has_int32_entries);
}

std::vector<Variant> variants_of(const Declaration& target, const Case& request) {
  std::vector<Variant> variants;
  for (const bool int32_entries : {false, true}) {
    if (int32_entries && !(target.int32_entries && has_int32_entries(request))) break;
    for (const std::string& name : target.instruction_sets)
      variants.push_back({name, int32_entries});
  }
  if (request.huge) variants.resize(1);
  if (request.schedule.twice) variants.push_back({variants.front().instruction_set, false, true});
  return variants;
}

Case without_data(const Case& request) {
  Case bare{.op = request.op,
            .arguments = request.arguments,
            .large = request.large,
            .window = request.window,
            .schedule = {.splits = request.schedule.splits, .threads = request.schedule.threads}};
  for (const Input& input : request.inputs) {
    bare.inputs.push_back({input.shape});
    if (std::holds_alternative<Entries>(input.data)) bare.inputs.back().data = Entries{};
  }
  return bare;
}

/// A job's inputs in the runner's memory, and its calls on them.
class Stage {
 public:
  /// The buffers lie as `schedule` says, which may be another request's.
  Stage(Runner& runner, const Job& job, const Schedule& schedule)
      : runner_(runner),
        job_(job),
        schedule_(schedule),
        batch_{without_data(job.request), {}, job.shape} {}

  /// The output is poisoned.
  Guarded add_step(const Variant& variant, std::size_t output_number) {
    Step step{variant};
    for (std::size_t input = 0; input < job_.request.inputs.size(); ++input) {
      step.inputs.push_back(staged(input, variant.int32_entries).placement());
    }
    const Guarded output(runner_.memory(), kFirstOutputRole + output_number, job_.slots(),
                         sizeof(float), layout_of(job_.request.inputs.size()));
    output.fill_with_poison();
    step.output = output.placement();
    batch_.steps.push_back(std::move(step));
    return output;
  }

  /// Makes the calls that were added since the last time.
  Reply run(Seconds timeout) {
    Reply reply = runner_.run(batch_, timeout);
    batch_.steps.clear();
    return reply;
  }

  std::optional<Trespass> trespass() const {
    for (const auto& [input, narrow, image, buffer] : inputs_) {
      std::optional<std::int64_t> element = image.first_change(buffer.bytes());
      if (!element) element = buffer.breach();
      if (element) return Trespass{input, *element, image.elements()};
    }
    return std::nullopt;
  }

 private:
  struct Staged {
    std::size_t input;
    bool narrow;
    Image image;
    Guarded buffer;
  };

  Layout layout_of(std::size_t buffer) const {
    return {schedule_.fence, schedule_.offset_of(buffer), runner_.declaration().alignment,
            job_.poison};
  }

  const Guarded& staged(std::size_t number, bool int32_entries) {
    const Input& input = job_.request.inputs[number];
    const bool narrow = int32_entries && std::holds_alternative<Entries>(input.data);
    for (const Staged& staged : inputs_) {
      if (staged.input == number && staged.narrow == narrow) return staged.buffer;
    }
    Image image(input, {runner_.declaration().strided, narrow, job_.poison});
    if (batch_.strides.size() == number) batch_.strides.push_back(image.strides());
    const auto twin = std::ranges::find_if(inputs_, [&](const Staged& other) {
      return schedule_.shared && other.image.has_same_bytes(image);
    });
    const Guarded buffer = twin != inputs_.end()
                               ? twin->buffer
                               : Guarded(runner_.memory(), 2 * number + (narrow ? 1 : 0),
                                         image.elements(), image.element_size(), layout_of(number));
    image.write(buffer.bytes());
    return inputs_.emplace_back(number, narrow, std::move(image), buffer).buffer;
  }

  Runner& runner_;
  const Job& job_;
  const Schedule& schedule_;
  Batch batch_;
  std::vector<Staged> inputs_;
};

bool same_sizes(const Input& one, const Input& other) {
  return one.data.index() == other.data.index() && data_size(one) == data_size(other);
}

bool is_repeat(const Run& run, const Run& first) {
  // NOLINTBEGIN(bugprone-suspicious-memory-comparison): it is the bits that count.
  return !run.trespass && run.answer == first.answer && run.pieces == first.pieces &&
         std::memcmp(run.output.data(), first.output.data(), run.output.size_bytes()) == 0;
  // NOLINTEND(bugprone-suspicious-memory-comparison)
}

class Observer {
 public:
  Observer(Runner& runner, const Job& job, Seconds timeout)
      : runner_(runner), job_(job), timeout_(timeout) {}

  Observation observe() && {
    const std::vector<Variant> variants = variants_of(runner_.declaration(), job_.request);
    const std::size_t at_once = job_.slots() <= kMostBatchedSlots ? variants.size() : 1;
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
      // It gets the job's own addresses where they fit, since a cache may go by those.
      const bool fits = std::ranges::equal(earlier.request.inputs, job_.request.inputs, same_sizes);
      Stage stage(runner_, earlier, (fits ? job_ : earlier).request.schedule);
      for (const Variant& variant : variants) {
        if (!variant.again) stage.add_step(variant, observation_.runs.size());
      }
      if (earlier.request.schedule.twice)
        stage.add_step(variants.front(), observation_.runs.size());
      stage_.reset();
      if (const Reply reply = stage.run(timeout_); !reply) {
        observation_.failure = reply.error();
        observation_.failed_earlier = &earlier.request;
        return false;
      }
    }
    return true;
  }

  bool call(std::span<const Variant> variants) {
    if (!stage_) stage_.emplace(runner_, job_, job_.request.schedule);
    // The outputs of the runs that are kept stay as they are.
    std::vector<Guarded> outputs;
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
    // Which of a batch's calls changed an input is not known, so it goes to the first.
    std::optional<Trespass> on_inputs = stage_->trespass();
    for (std::size_t at = 0; at < variants.size(); ++at) {
      Run run{variants[at],
              (*reply)[at].answer,
              outputs[at].floats(),
              (*reply)[at].pieces,
              std::exchange(on_inputs, std::nullopt),
              (*reply)[at].remark};
      if (const auto element = outputs[at].breach()) {
        run.trespass = Trespass{std::nullopt, *element, run.output.size()};
      }
      if (!observation_.runs.empty() && is_repeat(run, observation_.runs.front())) continue;
      if (observation_.runs.emplace_back(std::move(run)).trespass) return false;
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

std::size_t Job::slots() const {
  if (!shape) return kDecoySlots;
  return request.window ? request.window->slots() : element_count(*shape);
}

Observation observe(Runner& runner, const Job& job, Seconds timeout) {
  return Observer(runner, job, timeout).observe();
}

}  // namespace tensorlaws
