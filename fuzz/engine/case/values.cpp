#include "engine/case/values.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

namespace tensorlaws {
namespace {

/// Of the two floats around the number, the odd one. Rounding that again to a narrow type gives
/// what rounding the number would.
float rounded_to_odd(long double number) {
  const auto nearest = static_cast<float>(number);
  if (nearest == number || bits_of(nearest) % 2 == 1) return nearest;
  return std::nexttoward(nearest, number);
}

Element read_number(const Field& field, DType type) {
  if (!is_narrow(type)) return static_cast<float>(field.number());
  const Element nearest = rounded(type, rounded_to_odd(field.number()));
  if (!std::isfinite(nearest.as_float())) {
    field.fail(fmt::format("{} cannot hold {:g}; its largest value is {}", name(type),
                           static_cast<double>(field.number()), largest_finite(type)));
  }
  return nearest;
}

std::optional<Element> element_of_bits(std::string_view text, DType type) {
  if (text.size() != 2 + 2 * size_of(type) || !text.starts_with("0x")) return std::nullopt;
  std::uint32_t bits = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data() + 2, end, bits, 16).ptr != end) return std::nullopt;
  return Element(type, bits);
}

}  // namespace

Element read_float(const Field& field, DType type) {
  if (field.is_number()) return read_number(field, type);
  if (field.is_list()) field.fail("values are one flat list in row-major order, not nested lists");
  std::string text = field.is_text() ? field.text() : "";
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  if (text == "nan") return rounded(type, float_of(kInfinityBits | kQuietBit));
  if (text == "inf" || text == "-inf") {
    if (!format_of(type).has_infinity) field.fail(fmt::format("{} has no infinity", name(type)));
    return rounded(type, text == "inf" ? INFINITY : -INFINITY);
  }
  if (const std::optional<Element> element = element_of_bits(text, type)) return *element;
  const std::string digits =
      is_narrow(type) ? fmt::format("the {} hex digits of a {}", 2 * size_of(type), name(type))
                      : "eight hex digits";
  field.expected(fmt::format(R"(a number, "0x" and {}, "nan", "inf" or "-inf")", digits));
}

/// A number only where its decimal is short and exact, so that any other tool reads the same value.
nlohmann::ordered_json float_to_json(Element element) {
  const float value = element.as_float();
  if (std::isinf(value)) return value < 0 ? "-inf" : "inf";
  if (bits_of(value) == kSignBit) return -0.0;
  if (std::abs(value) <= 0x1p24F) {
    if (std::trunc(value) == value) return static_cast<std::int64_t>(value);
    if (std::trunc(value * 64) == value * 64) return value;
  }
  return show_bits(element);
}

Dims read_dims(const Field& field) {
  return field.list([](const Field& size) -> std::uint32_t { return size.natural(0, UINT32_MAX); });
}

Interval read_interval(const Field& field) {
  if (!field.is_list() || field.size() != 2) field.expected("a lower and an upper bound");
  const Interval interval{read_float(field.element(0), DType::Float32).as_float(),
                          read_float(field.element(1), DType::Float32).as_float()};
  if (!(interval.least <= interval.most))
    field.fail("the lower bound must not be above the upper, and neither may be NaN");
  return interval;
}

nlohmann::ordered_json interval_to_json(const Interval& interval) {
  return nlohmann::ordered_json::array(
      {float_to_json(interval.least), float_to_json(interval.most)});
}

std::vector<DType> read_float_types(const Field& field) {
  std::vector<DType> types =
      field.one_or_list([](const Field& one) { return one.parsed(float_type_named); });
  if (types.empty()) field.fail("name at least one dtype");
  return types;
}

}  // namespace tensorlaws
