#include "engine/generate/models.h"

#include <algorithm>
#include <array>
#include <set>

#include "engine/generate/design.h"
#include "shape/shape.h"

namespace tensorlaws {
namespace {

struct Layer {
  std::uint32_t tokens;
  /// The features that it takes, and those that it gives.
  std::uint32_t in;
  std::uint32_t out;
  std::uint32_t batch = 1;
  std::uint32_t heads = 8;
  std::uint32_t head_size = 128;
};

constexpr auto kLayers = std::to_array<Layer>({
    // Decoding one token or a few, and then a prompt, with the widths of Llama 3 and Qwen3 at 8B.
    {1, 4096, 14336},
    {16, 14336, 4096, 4},
    {1024, 4096, 6144},
    {1024, 12288, 4096},
    // Widths that are no multiple of 1,024: gpt-oss, Gemma 2 and DeepSeek-V3.
    {333, 2880, 2880, 1, 8, 64},
    {77, 3584, 14336, 2, 8, 256},
    {64, 7168, 18432, 1, 32},
    // The scores of attention, and their product with the values.
    {1024, 128, 1024, 32},
    {1, 8192, 128, 32},
    // Output layers over the vocabularies of Llama 3, Qwen3 and Gemma 3, and an embedding.
    {16, 4096, 128256},
    {128, 1024, 151936},
    {3, 1152, 262144},
    {1024, 128256, 2048},
});

/// A program is evaluated whole, so it may cost about ten seconds. A product is worth a minute.
constexpr Load kMostForModels{0x1p30, 0x1p36, 0x1p29};
constexpr double kMostProductCost = 0x1.8p32;

enum class Role : std::uint8_t { Batch, Heads, Group, HeadSize, Half, Tokens, Width };

Role role_of(std::string name, bool is_first, bool is_last) {
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto is = [&](std::initializer_list<std::string_view> letters,
                      std::initializer_list<std::string_view> parts) {
    return std::ranges::count(letters, name) > 0 ||
           std::ranges::any_of(parts, [&](std::string_view part) { return name.contains(part); });
  };
  if (is({"outer"}, {"batch"}) || (is_first && name == "b")) return Role::Batch;
  // A last `h` is a hidden size.
  if (is({}, {"heads"}) || (!is_last && name == "h")) return Role::Heads;
  if (is({}, {"group"})) return Role::Group;
  if (is({}, {"head"})) return Role::HeadSize;
  if (is({"m", "t", "s", "indices"}, {"row", "seq", "len", "token", "quer", "keys"}))
    return Role::Tokens;
  return is_first && !is({}, {"vocab", "size"}) ? Role::Tokens : Role::Width;
}

std::vector<Role> roles_of(std::span<const Dimension> dimensions) {
  std::vector<Role> roles;
  for (const Dimension& dimension : dimensions) {
    const bool is_last = roles.size() + 1 == dimensions.size();
    const Role role = role_of(dimension.name, roles.empty() && !is_last, is_last);
    // Beside heads, what remains is a head's size.
    const bool is_of_head = role == Role::Width && std::ranges::count(roles, Role::Heads) > 0;
    roles.push_back(!is_of_head                       ? role
                    : dimension.name.contains("half") ? Role::Half
                                                      : Role::HeadSize);
  }
  return roles;
}

/// The widths and the sizes of heads are what a model fixes, so they are their own floors.
std::pair<Dims, Dims> sizes_and_floors(std::span<const Dimension> dimensions, const Layer& layer) {
  const std::vector<Role> roles = roles_of(dimensions);
  const bool has_tokens = std::ranges::count(roles, Role::Tokens) > 0;
  Dims sizes;
  Dims floors;
  for (std::size_t at = 0; at < roles.size(); ++at) {
    const bool is_last_width =
        std::count(roles.begin() + static_cast<std::ptrdiff_t>(at), roles.end(), Role::Width) == 1;
    const std::array by_role{has_tokens ? layer.batch : layer.tokens,
                             layer.heads,
                             4U,
                             layer.head_size,
                             layer.head_size / 2,
                             layer.tokens,
                             is_last_width ? layer.out : layer.in};
    sizes.push_back(dimensions[at].at_least(by_role[std::to_underlying(roles[at])]));
    const bool is_fixed =
        roles[at] == Role::Width || roles[at] == Role::HeadSize || roles[at] == Role::Half;
    floors.push_back(is_fixed ? sizes.back() : 0);
  }
  return {sizes, floors};
}

}  // namespace

std::vector<Case> model_cases(const Op& op, const Focus& focus, std::uint64_t seed) {
  const Declaration& target = *focus.target;
  const bool multiplies = op->signature().sums == Sums::Products;
  Load budget = kMostForModels;
  // The judge holds an index, a cell's terms and a program's inputs in memory.
  const bool may_stay_seeded = multiplies || op->name() == "index_select";
  if (!may_stay_seeded) budget.elements = op->reference() != nullptr ? 0x1p28 : 0x1p26;
  budget.elements = std::min(
      {budget.elements, static_cast<double>(target.limits.max_elements),
       target.takes_large() ? INFINITY : static_cast<double>(oracle::shape::kProvedCapacity)});
  std::vector<Case> cases;
  std::set<Dims> seen;
  for (const Layer& layer : kLayers) {
    const Shaper shaper(op, focus, {seed, seen.size(), {}});
    const auto [sizes, floors] = sizes_and_floors(shaper.dimensions(), layer);
    std::optional<Shaped> shaped = shaper.shape(sizes);
    // A program whose cost is mostly the terms of products needs little memory for it.
    const bool is_product = shaped && shaped->load.cost <= kMostProductCost &&
                            shaped->load.cost > 32 * shaped->load.elements &&
                            shaped->load.elements <= std::min(budget.elements, 0x1p26) &&
                            std::ranges::count(floors, 0U) == 1;
    if (!is_product) shaped = shaper.fit_to(budget, sizes, floors);
    if (shaped && seen.insert(shaped->sizes).second)
      cases.push_back(realise({*std::move(shaped), {}, Purpose::Large}, seed, cases.size(), focus));
  }
  return cases;
}

}  // namespace tensorlaws
