#include "fused/random_call.h"

#include <fmt/format.h>

#include <bit>
#include <cfloat>

#include "engine/target/executors.h"
#include "engine/target/kernel_binding.h"
#include "engine/target/kernel_types.h"

namespace tensorlaws {
namespace {

/// Small, or near a multiple of a vector, or a power of two.
std::uint32_t draw_length(Choices& choices, std::uint32_t most) {
  std::uint64_t length = 1;
  switch (choices.below(4)) {
    case 0: length = choices.between(1, 9); break;
    case 1: length = 16 * choices.between(1, 13) + choices.below(3) - 1; break;
    case 2: length = std::uint64_t{1} << choices.below(std::bit_width(most)); break;
    default: length = choices.between(1, most);
  }
  return (length - 1) % most + 1;
}

/// Mostly ordinary values, whose sums show their order. Some tensors also have a few special ones.
Input draw_input(Choices& choices, const Dims& shape, DType usual) {
  static constexpr std::array kSpecial{0.0F,     -0.0F,   -INFINITY, INFINITY, NAN,    FLT_MAX,
                                       -FLT_MAX, FLT_MIN, 0x1p-149F, -88.0F,   -100.0F};
  Input input(choices.one_in(4) ? choices.pick(kKernelTypes) : usual, shape);
  const float scale = choices.pick({1.0F, 1.0F, 4.0F, 4.0F, 0.05F, 30.0F, 120.0F, 1e-20F, 1e19F});
  const float offset = choices.pick({0.0F, 0.0F, 0.0F, 1.0F, -50.0F});
  const float special = choices.pick(kSpecial);
  const std::uint64_t count = element_count(shape);
  const std::uint64_t special_one_in =
      choices.one_in(4) ? choices.pick({count, count / 4 + 1, std::uint64_t{2}, std::uint64_t{1}})
                        : 0;
  const std::uint64_t seed = choices.below(1 << 16);
  // Just as large as it must be, so that AddressSanitizer sees a read past its end.
  input.bytes = std::vector<std::byte>(count * size_of(input.type));
  for (std::uint64_t at = 0; at < count; ++at) {
    const std::uint64_t bits = random_bits(seed, at);
    const float unit = static_cast<float>(static_cast<std::int32_t>(bits)) * 0x1p-31F;
    const bool is_special = special_one_in > 0 && (bits >> 32U) % special_one_in == 0;
    input.elements().set_value(at, is_special ? special : (unit + offset) * scale);
  }
  return input;
}

/// Each row sees a run of keys, which may be empty or have holes.
Input draw_mask(Choices& choices, Dims shape) {
  for (std::uint32_t& size : shape) size = choices.one_in(4) ? 1 : size;
  shape.erase(shape.begin(), shape.begin() + choices.pick({0, 2, 1, 3, 4}));
  Input mask(DType::Bool, shape);
  const std::uint64_t keys = shape.empty() ? 1 : shape.back();
  const std::uint64_t reach = choices.one_in(2) ? choices.between(0, keys) : keys;
  const std::uint64_t hole_one_in = choices.pick({1 << 15, 2, 50});
  SeededChoices random(choices.below(1 << 16), 0);
  mask.bytes = std::vector<std::byte>(element_count(shape));
  for (std::uint64_t row = 0; row < mask.bytes.size(); row += keys) {
    const std::uint64_t end = random.one_in(2) ? reach : random.between(0, reach);
    for (std::uint64_t key = random.one_in(2) ? 0 : random.between(0, end); key < end; ++key) {
      if (!random.one_in(hole_one_in))
        mask.bytes[row + key] = static_cast<std::byte>(random.pick({1, 1, 2, 255}));
    }
  }
  return mask;
}

std::vector<Dims> draw_attention(Choices& choices, FusedCall& call) {
  const std::uint32_t batch = choices.pick({1, 1, 2});
  const std::uint32_t heads = choices.pick({1, 1, 2, 3});
  const std::uint32_t group = choices.pick({1, 1, 2, 3});
  // Long rows take fewer lanes, and the exact evaluation of many would take long.
  const bool is_long = choices.one_in(16);
  const std::uint32_t queries = draw_length(choices, is_long ? 40 : 150 / (batch * group));
  const std::uint32_t keys = is_long ? choices.between(2000, 9000) / (batch * heads * group)
                                     : draw_length(choices, 300 / heads);
  const std::uint32_t size = draw_length(choices, is_long ? 3 : 80);
  call.causal = choices.one_in(3);
  if (choices.one_in(2)) call.mask = draw_mask(choices, {batch, heads * group, queries, keys});
  if (choices.one_in(3)) call.constant = choices.pick({1.0F, 0.3F, -0.7F, 0.0F});
  return {{batch, heads * group, queries, size},
          {batch, heads, keys, size},
          {batch, heads, keys, size}};
}

std::vector<Dims> draw_shapes(Choices& choices, FusedCall& call) {
  if (call.op == "attention") return draw_attention(choices, call);
  if (call.op == "rope") {
    const std::uint32_t half = draw_length(choices, choices.one_in(8) ? 2500 : 80);
    const std::uint32_t length = draw_length(choices, 2500 / half);
    return {{draw_length(choices, 2), draw_length(choices, 3), length, 2 * half},
            {length, half},
            {length, half}};
  }
  const std::uint32_t columns = draw_length(choices, choices.one_in(4) ? 5000 : 200);
  Dims shape{draw_length(choices, std::min<std::uint32_t>(70, 80000 / columns)), columns};
  if (choices.one_in(4))
    shape = choices.pick<Dims>({{columns}, {2, 3, columns}, {3, 1, 7, columns}});
  if (call.op == "swiglu") return {shape, shape};
  if (!call.op.ends_with("_norm")) return {shape};
  if (choices.one_in(3)) call.constant = choices.pick({1e-12F, 0.0F, 0.1F});
  if (call.op == "rms_norm") return {shape, {columns}};
  return {shape, {columns}, {columns}};
}

}  // namespace

FusedCall draw_fused_call(Choices& choices, const std::string& op) {
  FusedCall call{.op = op};
  const DType usual = choices.one_in(2) ? choices.pick(kKernelTypes) : DType::Float32;
  for (const Dims& shape : draw_shapes(choices, call))
    call.inputs.push_back(draw_input(choices, shape, usual));
  call.out_type = choices.one_in(3) ? choices.pick(kKernelTypes) : usual;
  return call;
}

void require_cells(const FusedCall& call, const Values& specified,
                   const std::optional<Window>& window, const kernels::Options& options) {
  const auto differ = [&](const std::string& how) {
    throw FusedCellsDiffer(fmt::format(
        "{}\non {}, with splits {} and {} threads{}\n{}", describe(call),
        options.instruction_set.empty() ? kernels::instruction_sets().front()
                                        : options.instruction_set,
        options.splits ? std::to_string(*options.splits) : "unset",
        (options.executor != nullptr ? *options.executor : kernels::default_executor()).threads(),
        window ? fmt::format(", in the window of depth {}, count {} and base {}", window->depth,
                             window->count, window->base)
               : "",
        how));
  };
  const kernels::Plan plan = plan_fused(call);
  if (const auto refusal = plan.refusal())
    differ(fmt::format("it is refused with {}", kernels::name(*refusal)));
  if (!std::ranges::equal(plan.shape(), call.inputs[0].shape))
    differ("the output has another shape");
  const Window whole = window.value_or(Window{.count = specified.size()});
  std::vector<std::byte> bytes((window ? whole.slots() : whole.count) * size_of(call.out_type),
                               std::byte{0x5A});
  run_plan(plan, window, Buffer{{call.out_type}, bytes}, options);
  const Elements out{call.out_type, bytes};
  for (std::uint64_t slot = 0; slot < out.size(); ++slot) {
    const std::uint64_t cell = whole.base + slot;
    const Element wanted = rounded(call.out_type, cell < whole.count ? specified[cell] : 0);
    if (out[slot] != wanted && !(out[slot].is_nan() && wanted.is_nan()))
      differ(fmt::format("cell {} is {}, and not {}", cell, show(out[slot]), show(wanted)));
  }
}

void check_fused_call(Choices& choices, const FusedCall& call) {
  const Values specified = specified_cells(call);
  PlainThreads alone(1);
  for (const std::string_view instruction_set : kernels::instruction_sets())
    require_cells(call, specified, std::nullopt,
                  {.executor = &alone, .instruction_set = instruction_set});
  PlainThreads threads(choices.pick({2, 3, 8}));
  kernels::Options options{.executor = &threads,
                           .instruction_set = choices.pick(kernels::instruction_sets())};
  require_cells(call, specified, std::nullopt, options);
  const Window window{static_cast<int>(choices.between(0, std::bit_width(specified.size()))),
                      specified.size() - (choices.one_in(2) ? choices.below(specified.size()) : 0),
                      choices.one_in(2) ? choices.below(specified.size()) : 0};
  if (choices.one_in(2)) options.splits = choices.between(0, 8);
  require_cells(call, specified, window, options);
}

}  // namespace tensorlaws
