#include "engine/target/stage.h"

#include <fmt/format.h>

#include <algorithm>

namespace tensorlaws {
namespace {

// The roles in TensorMemory. An index has one for each type that it is given in, and each run that
// is kept has its own outputs.
std::size_t input_role(std::size_t input, bool narrow, bool mirrored) {
  return 8 * input + (narrow ? 2 : 0) + (mirrored ? 4 : 0);
}
std::size_t output_role(std::size_t number) { return 2 * number + 1; }

std::optional<StrayWrite> write_beside(const Guarded& buffer, std::string_view name,
                                       std::size_t element_size) {
  const std::optional<std::int64_t> element = buffer.first_changed_guard();
  if (!element) return std::nullopt;
  return StrayWrite{.text =
                        show_access(name, buffer.bytes().size(), element_size,
                                    *element * static_cast<std::int64_t>(element_size), "written")};
}

Input mirror_of(const Input& input) {
  Input mirror = input;
  const std::uint64_t count = input.size();
  for (std::uint64_t at = 0; at < count; ++at)
    mirror.elements().set(at, input.elements()[count - 1 - at]);
  return mirror;
}

/// Moves the cells of a strided output into a tensor, and leaves poison in their places.
Tensor take_cells(const TensorForm& form, WritableElements buffer, Element poison) {
  Tensor cells(form.type, form.shape);
  cells.resize(element_count(form.shape));
  for_each_place(form.shape, form.strides, [&](std::uint64_t position, std::int64_t place) {
    cells.elements().set(position, buffer[form.origin + place]);
    buffer.set(form.origin + place, poison);
  });
  return cells;
}

std::optional<StrayWrite> write_in_gap(const TensorForm& form, WritableElements buffer,
                                       Element poison) {
  for (std::uint64_t at = 0; at < buffer.size(); ++at) {
    if (buffer[at] == poison) continue;
    return StrayWrite{.text =
                          fmt::format("{} was written at the offset {}, in a gap between its cells",
                                      form.name, static_cast<std::int64_t>(at - form.origin))};
  }
  return std::nullopt;
}

}  // namespace

Stage::Stage(Runner& runner, const Job& job, const Layout& layout)
    : runner_(runner),
      job_(job),
      layout_(layout),
      arrangements_(arrange_inputs(job.test, runner.declaration())),
      batch_{.invocation = invocation_of(job.test),
             .threads = job.test.schedule.threads,
             .outputs = job.outputs,
             .has_dummy_outputs = job.has_dummy_outputs,
             .poison = repeated(job.poisons.of_output(job.outputs.front().type))} {
  const Request& request = job.test.request;
  for (std::size_t at = 0; at < request.inputs.size(); ++at) {
    batch_.inputs.push_back({request.inputs[at].type, request.inputs[at].shape,
                             arrangements_[at].strides, request.op->signature().inputs[at].name,
                             arrangements_[at].origin});
  }
}

std::vector<Guarded> Stage::add_step(const Variant& variant, std::size_t run_number,
                                     bool mirrored) {
  const std::vector<Input>& inputs = job_.test.request.inputs;
  if (mirrored && mirrored_.empty())
    std::ranges::transform(inputs, std::back_inserter(mirrored_), mirror_of);
  PlacedCall step{variant};
  for (const InputArrangement& placed : arrangements_)
    step.inputs.push_back(staged(placed.owner, variant.int32_indices, mirrored).placement());
  std::vector<Guarded> outputs;
  for (std::size_t at = 0; at < job_.outputs.size(); ++at) {
    outputs.emplace_back(
        runner_.memory(), output_role(run_number * job_.outputs.size() + at),
        job_.strided_sizes.contains(at) ? job_.strided_sizes.at(at) : job_.slots(at),
        layout_of(inputs.size() + at, job_.poisons.of_output(job_.outputs[at].type)));
    outputs.back().fill_with_poison();
    step.outputs.push_back(outputs.back().placement());
  }
  batch_.steps.push_back(std::move(step));
  return outputs;
}

Reply Stage::run(Seconds timeout) {
  Reply reply = runner_.run(batch_, timeout);
  batch_.steps.clear();
  return reply;
}

std::optional<StrayWrite> Stage::stray_write() const {
  for (const auto& [input, role, contents, buffer] : inputs_) {
    const std::string& name = batch_.inputs[input].name;
    if (const std::optional<std::uint64_t> element = contents.first_change(buffer.bytes())) {
      return StrayWrite{true, fmt::format("position {} of {} was changed", *element, name)};
    }
    if (auto beside = write_beside(buffer, name, contents.element_size())) return beside;
  }
  return std::nullopt;
}

void Stage::read_outputs(std::span<const Guarded> outputs, Run& run) const {
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    const TensorForm& form = job_.outputs[at];
    const WritableElements buffer{form.type, outputs[at].bytes()};
    run.outputs.push_back({form.type, buffer.bytes});
    if (auto beside = write_beside(outputs[at], form.name, size_of(form.type)))
      run.stray_write = beside;
    if (!job_.strided_sizes.contains(at)) continue;
    const Element poison = job_.poisons.of_output(form.type);
    run.gathered.push_back(std::make_shared<const Tensor>(take_cells(form, buffer, poison)));
    run.outputs.back() = run.gathered.back()->elements();
    if (auto within = write_in_gap(form, buffer, poison)) run.stray_write = within;
  }
}

BufferLayout Stage::layout_of(std::size_t buffer, Element poison) const {
  return {layout_.fence, layout_.offset_of(buffer), runner_.declaration().alignment, poison};
}

const Guarded& Stage::staged(std::size_t number, bool int32_indices, bool mirrored) {
  const std::vector<Input>& inputs = mirrored ? mirrored_ : job_.test.request.inputs;
  const bool narrow = int32_indices && !is_float(inputs[number].type);
  const std::size_t role = input_role(number, narrow, mirrored);
  if (const auto found = std::ranges::find(inputs_, role, &Staged::role); found != inputs_.end())
    return found->buffer;
  const Element poison = job_.poisons.of_input(narrow ? DType::Int32 : inputs[number].type);
  InputContents contents(inputs, arrangements_, number, poison);
  const auto twin = std::ranges::find_if(inputs_, [&](const Staged& other) {
    return layout_.shared && other.contents.has_same_bytes(contents);
  });
  const Guarded buffer =
      twin != inputs_.end()
          ? twin->buffer
          : Guarded(runner_.memory(), role, contents.elements(), layout_of(number, poison));
  contents.write(buffer.bytes());
  return inputs_.emplace_back(number, role, std::move(contents), buffer).buffer;
}

}  // namespace tensorlaws
