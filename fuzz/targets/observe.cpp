#include "targets/observe.h"

#include <algorithm>
#include <cstring>
#include <deque>

#include "case/word.h"
#include "targets/executors.h"
#include "targets/guarded.h"

namespace tensorlaws {
namespace {

/// The output that a request gets when none is due. Nothing may be written to it.
constexpr std::size_t kDecoySlots = 16;

template <class T>
bool same_bits(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, float>) {
    return bits_of(a) == bits_of(b);
  } else {
    return a == b;
  }
}

template <class T>
bool same_bytes(std::span<const T> a, std::span<const T> b) {
  return a.size() == b.size() &&
         (a.empty() || std::memcmp(a.data(), b.data(), a.size_bytes()) == 0);
}

/// Guarded copies of a request's inputs.
class Inputs {
 public:
  Inputs(const Job& job, bool int32_entries) : job_(job), int32_entries_(int32_entries) {
    for (const Input& input : job.request.inputs) {
      visit(input, [&]<class T>(const auto& data, T /*element*/) {
        buffers_.emplace_back(data.size(), sizeof(T), job.request.schedule, job.poison);
      });
    }
    load(job.request);
  }

  /// The inputs of `request` have the sizes of the job's.
  void load(const Case& request) {
    views_ = {};
    for (std::size_t at = 0; at < buffers_.size(); ++at) {
      visit(request.inputs[at], [&]<class T>(const auto& data, T /*element*/) {
        std::ranges::copy(data, buffers_[at].as<T>().begin());
        views_.add(request.inputs[at].shape, buffers_[at].as<const T>());
      });
    }
  }

  bool int32_entries() const { return int32_entries_; }
  const KernelInputs& views() const { return views_; }

  std::optional<Trespass> trespass() const {
    for (std::size_t at = 0; at < buffers_.size(); ++at) {
      std::optional<std::int64_t> element = buffers_[at].breach();
      visit(job_.request.inputs[at], [&]<class T>(const auto& data, T /*element*/) {
        if constexpr (std::is_same_v<T, std::ranges::range_value_t<decltype(data)>>) {
          if (same_bytes<T>(data, buffers_[at].as<const T>())) return;
        }
        const auto changed = std::ranges::mismatch(data, buffers_[at].as<const T>(), same_bits<T>);
        if (changed.in1 != data.end()) element = changed.in1 - data.begin();
      });
      if (element) return Trespass{at, *element};
    }
    return std::nullopt;
  }

 private:
  /// Calls `use` with the input's data and a value of the type that the target gets it in.
  template <class Use>
  void visit(const Input& input, const Use& use) const {
    if (const auto* values = std::get_if<Values>(&input.data)) return use(*values, float{});
    if (int32_entries_) return use(std::get<Entries>(input.data), std::int32_t{});
    return use(std::get<Entries>(input.data), std::int64_t{});
  }

  const Job& job_;
  bool int32_entries_;
  std::deque<Guarded> buffers_;
  KernelInputs views_;
};

/// Every core already has a job, so a thread for each core in each job would only be in the way.
kernels::Executor& few_threads() {
  static const std::unique_ptr<kernels::Executor> kExecutor =
      kernels::make_executor(std::min(kernels::default_executor().threads(), 4));
  return *kExecutor;
}

bool same_sizes(const Input& one, const Input& other) {
  return one.data.index() == other.data.index() && data_size(one) == data_size(other);
}

/// Makes the call that comes before the job's. It gets the same buffers where they fit, since a
/// cache may go by their addresses.
void call_earlier(const Target& target, const Job& job, const Variant& variant, Inputs& inputs,
                  std::span<float> output) {
  const Job earlier{job.request.after.front(), job.earlier_shape, job.poison};
  const Case& request = earlier.request;
  std::optional<Inputs> own_inputs;
  if (!std::ranges::equal(request.inputs, job.request.inputs, same_sizes)) {
    own_inputs.emplace(earlier, variant.int32_entries);
  }
  std::optional<Guarded> own_output;
  if (earlier.slots() != output.size()) {
    output = own_output.emplace(earlier.slots(), sizeof(float), request.schedule, job.poison)
                 .as<float>();
  }
  Inputs& used = own_inputs ? *own_inputs : inputs;
  used.load(request);
  PlainThreads plain_threads(request.schedule.threads.value_or(1));
  std::ignore =
      target.run({request, variant, used.views(),
                  request.schedule.threads ? plain_threads : few_threads(), earlier.shape, output});
  inputs.load(job.request);
}

Observation failed(Observation::Failure failure, std::string cause) {
  return {.failure = failure, .cause = std::move(cause)};
}

}  // namespace

std::size_t Job::slots() const {
  if (!shape) return kDecoySlots;
  return request.window ? request.window->slots() : element_count(*shape);
}

Observation observe(const Target& target, const Job& job) {
  const Schedule& schedule = job.request.schedule;
  const Guarded buffer(job.slots(), sizeof(float), schedule, job.poison);
  const std::span<float> output = buffer.as<float>();
  PlainThreads plain_threads(schedule.threads.value_or(1));

  std::optional<Inputs> inputs;
  Observation observation;
  for (const Variant& variant : target.variants(job.request)) {
    if (!inputs || inputs->int32_entries() != variant.int32_entries) {
      inputs.emplace(job, variant.int32_entries);
    }
    CountingExecutor executor(schedule.threads ? plain_threads : few_threads());
    Run run{.variant = variant};
    try {
      if (!job.request.after.empty()) call_earlier(target, job, variant, *inputs, output);
      std::ranges::fill(output, word_of(job.poison));
      run.answer = target.run({job.request, variant, inputs->views(), executor, job.shape, output});
    } catch (const std::bad_alloc&) {
      return failed(Observation::Failure::Memory, "an allocation failed");
    } catch (const std::exception& error) {
      return failed(Observation::Failure::Crash, fmt::format("an exception: {}", error.what()));
    }
    run.pieces = executor.count();
    run.trespass = inputs->trespass();
    if (const auto element = buffer.breach()) run.trespass = Trespass{std::nullopt, *element};

    const Run* first = observation.runs.empty() ? nullptr : &observation.runs.front();
    if (first != nullptr && !run.trespass && run.answer == first->answer &&
        run.pieces == first->pieces && same_bytes<float>(output, first->output)) {
      continue;
    }
    run.output.assign(output.begin(), output.end());
    if (observation.runs.emplace_back(std::move(run)).trespass) break;
  }
  return observation;
}

}  // namespace tensorlaws
