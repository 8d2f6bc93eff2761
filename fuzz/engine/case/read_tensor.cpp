#include "engine/case/read_tensor.h"

#include "engine/case/values.h"
#include "engine/tensor/seeded.h"

namespace tensorlaws {
namespace {

void read_values(const Field& field, Tensor& tensor) {
  tensor.resize(field.size());
  const WritableElements elements = tensor.elements();
  for (std::uint64_t at = 0; at < elements.size(); ++at) {
    elements.set(at, read_float(field.element(at), tensor.type));
  }
}

void read_scale_and_range(const Field& field, DType type, Seeded& seeded) {
  if (const auto scale = field.find("scale")) {
    const std::int64_t exponent = scale->clamped_integer();
    if (exponent < -kMaxSeededScale || exponent > kMaxSeededScale) {
      scale->expected(fmt::format("an integer from -{0} to {0}", kMaxSeededScale));
    }
    seeded.scale = static_cast<int>(exponent);
  }
  if (const auto within = field.find("within")) {
    seeded.within = read_interval(*within);
    if (!finite_part(*seeded.within, type))
      within->fail(fmt::format("no finite {} is in this range", name(type)));
  }
}

Seeded read_seeded(const Field& field, DType type) {
  const bool is_index = !is_float(type);
  auto names = is_index ? names_of(index_functions(), &IndexFunction::name)
                        : names_of(value_functions(), &ValueFunction::name);
  if (!is_index) names.insert(names.end(), {kOddFunction, kPositiveOddFunction});
  Seeded seeded{std::string(names[field.at("function").one_of("function", names)])};
  if (is_index) {
    field.allow_only({"function", "seed", "bound"});
    seeded.bound = field.at("bound").natural(1, kMaxAxisSize);
  } else if (seeded.function == kOddFunction || seeded.function == kPositiveOddFunction) {
    field.allow_only({"function", "seed", "bits", "one_in", "scale", "within"});
    seeded.bits = field.at("bits").small_natural(1, kMaxSeededBits);
    if (const auto one_in = field.find("one_in")) seeded.one_in = one_in->natural(1, kMaxAxisSize);
  } else {
    field.allow_only({"function", "seed", "scale", "within"});
  }
  read_scale_and_range(field, type, seeded);
  seeded.seed = field.at("seed").natural(0, kMaxNatural);
  return seeded;
}

void read_integers(const Field& field, Tensor& tensor) {
  tensor.resize(field.size());
  for (std::uint64_t at = 0; at < tensor.size(); ++at) {
    const std::int64_t number = field.element(at).clamped_integer();
    const Element element = integer_element(tensor.type, number);
    if (element.as_integer() != number || (tensor.type == DType::Bool && number > 1))
      field.element(at).fail(fmt::format("this does not fit {}", name(tensor.type)));
    tensor.elements().set(at, element);
  }
}

}  // namespace

Input read_input(const Field& field, const InputSlot& slot, bool huge) {
  const bool is_index = slot.is_index();
  const std::string_view data_key = is_index ? "entries" : "values";
  field.allow_only({"shape", data_key, "seeded", "view", "dtype"});
  Input input(slot.dtype(), read_dims(field.at("shape")));
  if (const std::optional<Field> type = field.find("dtype"); type && slot.fixed_type) {
    if (type->parsed(type_named) != input.type)
      type->fail(fmt::format("the program takes {}", name(input.type)));
  } else if (type) {
    // Indices are numbers. How wide they are when they are sent is for the target to declare.
    const DType named = type->parsed(is_index ? index_type_named : float_type_named);
    if (!is_index) input.type = named;
  }
  if (const std::optional<Field> seeded = field.find("seeded")) {
    if (field.find(data_key)) field.fail(fmt::format("give {} or seeded, not both", data_key));
    input.seeded = read_seeded(*seeded, input.type);
    const int depth = huge && !is_index ? kMaxHugeSizeLog2 : kMaxSizeLog2;
    if (depth_for(element_count(input.shape)) > depth) {
      field.fail(fmt::format("a seeded tensor has a limit of 2^{} elements", depth));
    }
  } else if (is_index) {
    read_integers(field.at(data_key), input);
  } else {
    read_values(field.at(data_key), input);
  }
  if (slot.type == InputType::IndexList &&
      (input.shape.size() != 1 || input.shape[0] != data_size(input))) {
    field.at("shape").fail(
        fmt::format("this index is a list, so its shape must be [{}], the number "
                    "of its entries",
                    data_size(input)));
  }
  return input;
}

Tensor read_expected_tensor(const Field& field, DType type) {
  field.allow_only({"shape", is_float(type) ? "values" : "entries", "dtype"});
  if (const auto named = field.find("dtype"); named && named->text() != name(type)) {
    named->fail(
        fmt::format("the output is {}; to change that, give the case an out_dtype", name(type)));
  }
  const Dims shape = read_dims(field.at("shape"));
  Tensor tensor(type, shape);
  if (is_float(type)) {
    read_values(field.at("values"), tensor);
  } else {
    read_integers(field.at("entries"), tensor);
  }
  if (element_count(shape) != tensor.size()) {
    field.fail(fmt::format("there are {} values, but the shape has {} cells", tensor.size(),
                           element_count(shape)));
  }
  return tensor;
}

}  // namespace tensorlaws
