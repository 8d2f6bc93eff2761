#include "programs/building.h"

#include "engine/generate/program_values.h"

namespace tensorlaws::testing {
namespace {

Primitive primitive_between(Choices& choices, Primitive first, Primitive last) {
  return static_cast<Primitive>(
      choices.between(std::to_underlying(first), std::to_underlying(last)));
}

/// Adds steps that lead from two square matrices to another.
void add_random_steps(Choices& choices, std::size_t one, std::size_t other,
                      ProgramBuilder& program) {
  using enum Primitive;
  const DType type = choices.pick({program.step(one).type, DType::Float32});
  const std::uint32_t size = program.step(one).shape[1];
  const Dims shape{1, size, size};
  const auto as_rows = [&](std::size_t column) {
    return program.add({AsStrided, {column}, program.step(column).type, shape, {0, 1, 0}});
  };
  switch (choices.below(9)) {
    case 0: program.apply(primitive_between(choices, Cast, Sigmoid), {one}, type); break;
    case 1:
    case 2: program.apply(primitive_between(choices, Add, Minimum), {one, other}, type); break;
    case 3: {
      const Primitive comparison = primitive_between(choices, Less, Equal);
      program.apply(Where, {program.apply(comparison, {one, other}, DType::Bool), one, other},
                    type);
      break;
    }
    case 4:
      program.apply(choices.pick({Subtract, Multiply}),
                    {one, as_rows(program.apply(choices.pick({Sum, Mean, Product, Max, LogSumExp}),
                                                {other}, type))},
                    type);
      break;
    case 5: program.apply(primitive_between(choices, CumSum, Sort), {one}, type); break;
    case 6: program.apply(Matmul, {one, other}, type); break;
    case 7: {
      const std::size_t places = choices.one_in(2)
                                     ? program.apply(ArgSort, {other}, DType::Int64)
                                     : as_rows(program.apply(ArgMax, {other}, DType::Int64));
      const Primitive op = choices.pick({Take, Put, PutAdd});
      program.apply(op, op == Take ? std::vector{one, places} : std::vector{one, places, one});
      break;
    }
    default: program.add({AsStrided, {one}, program.step(one).type, shape, {0, 1, size}});
  }
}

}  // namespace

std::size_t ProgramBuilder::input(DType type, Dims shape, std::optional<Interval> range) {
  return add({.type = type,
              .shape = std::move(shape),
              .name = "x" + std::to_string(program_.steps.size()),
              .range = range});
}

std::size_t ProgramBuilder::add(Step step) {
  program_.steps.push_back(std::move(step));
  return last();
}

std::size_t ProgramBuilder::apply(Primitive op, std::vector<std::size_t> operands,
                                  std::optional<DType> type) {
  Step added{op, std::move(operands)};
  added.type = type.value_or(program_.operand(added).type);
  added.shape = program_.operand(added, op == Primitive::Take ? 1 : 0).shape;
  if (is_reduction(op)) added.shape.pop_back();
  if (op == Primitive::Matmul) added.shape.back() = program_.operand(added, 1).shape.back();
  return add(std::move(added));
}

Request ProgramBuilder::request() const {
  const auto whole = std::make_shared<const Program>(Program{program_.steps, {{"output", last()}}});
  require_well_formed(*whole);
  return blank_request(make_program_op(*whole, {}), whole, {});
}

Request draw_program_request(Choices& choices) {
  const auto size = choices.pick<std::uint32_t>({1, 2, 3, 5, 9, 20});
  ProgramBuilder program;
  for (int input = 0; input < 2; ++input)
    program.input(choices.pick({DType::Float32, DType::Float32, DType::Float16, DType::BFloat16}),
                  {1, size, size});
  std::vector<std::size_t> matrices{0, 1};
  for (std::uint64_t left = choices.between(1, 6); left > 0; --left) {
    add_random_steps(choices, matrices.back(), choices.pick(matrices), program);
    matrices.push_back(program.last());
  }
  Request request = program.request();
  draw_program_values(choices, {}, request);
  return request;
}

}  // namespace tensorlaws::testing
