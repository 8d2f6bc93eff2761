#include "engine/support/json_text.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cstdlib>
#include <string>
#include <vector>

#include "engine/support/error.h"

namespace tensorlaws {
namespace {

using nlohmann::json;

double read_rounding(const std::string& number, int direction) {
  const int usual = std::fegetround();
  std::fesetround(direction);
  const double value = std::strtod(number.c_str(), nullptr);
  std::fesetround(usual);
  return value;
}

class TreeBuilder : public json::json_sax_t {
 public:
  TreeBuilder(std::string_view text, const StreamedList& streamed, json& root)
      : text_(text), streamed_(streamed), root_(root) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override { return add(value); }
  bool string(std::string& value) override { return add(std::move(value)); }
  bool binary(json::binary_t& /*value*/) override { return false; }

  // Only a number written with a minus sign comes here.
  bool number_integer(std::int64_t value) override { return value == 0 ? add(-0.0) : add(value); }

  bool number_float(double value, const std::string& text) override {
    // Narrowing rounds a second time, which goes wrong where the double is a tie in the narrower
    // type and the text is not. Such a double has few bits, and is moved towards the text.
    constexpr std::uint64_t kBelowAnyTie = (1U << 28U) - 1;
    if ((std::bit_cast<std::uint64_t>(value) & kBelowAnyTie) != 0) return add(value);
    const double below = read_rounding(text, FE_DOWNWARD);
    return add(below < value ? below : read_rounding(text, FE_UPWARD));
  }

  bool start_object(std::size_t /*size*/) override { return open(json::object()); }
  bool start_array(std::size_t /*size*/) override { return open(json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    Level& level = levels_.back();
    level.key = std::move(name);
    if (level.container->contains(level.key)) throw UserError("{}: the key is repeated", place());
    count_node();
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const json::exception& error) override {
    const std::size_t at = std::min(position, text_.size() + 1) - 1;
    const std::string_view before = text_.substr(0, at);
    const std::size_t line_start = before.rfind('\n') + 1;
    throw UserError("line {}, column {}: {}", std::ranges::count(before, '\n') + 1,
                    at - line_start + 1, cause(at, error.what()));
  }

 private:
  struct Level {
    json* container;
    std::string key;
    std::size_t items = 0;
  };

  json& insert(json value) {
    if (levels_.empty()) return root_ = std::move(value);
    if (is_in_streamed_list()) nodes_before_item_ = nodes_;
    ++levels_.back().items;
    json& container = *levels_.back().container;
    if (container.is_array()) return container.emplace_back(std::move(value));
    return container[levels_.back().key] = std::move(value);
  }

  bool add(json value) {
    insert(std::move(value));
    return end_item();
  }

  bool open(json container) {
    json& inserted = insert(std::move(container));
    if (levels_.size() == kMaxNesting) {
      throw UserError("{}: the nesting is deeper than the limit of {}", place(), kMaxNesting);
    }
    count_node();
    levels_.push_back({&inserted, ""});
    return true;
  }

  bool close() {
    levels_.pop_back();
    return end_item();
  }

  void count_node() {
    if (++nodes_ <= kMaxTreeNodes) return;
    throw UserError("{}: there are more objects, lists and keys than the limit of {}", place(),
                    fmt::group_digits(kMaxTreeNodes));
  }

  bool is_in_streamed_list() const {
    return levels_.size() == 2 && streamed_.take && levels_[0].key == streamed_.key &&
           levels_[1].container->is_array();
  }

  bool end_item() {
    if (!is_in_streamed_list()) return true;
    streamed_.take(root_, levels_.back().container->back());
    levels_.back().container->clear();
    nodes_ = nodes_before_item_;
    return true;
  }

  std::string place() const {
    std::string path;
    for (const Level& level : levels_) {
      path += level.container->is_array()
                  ? fmt::format("[{}]", level.items - 1)
                  : fmt::format("{}{:.60}", path.empty() ? "" : ".", level.key);
    }
    return path;
  }

  std::string cause(std::size_t at, std::string_view message) const {
    if (at >= text_.size()) return "the file ends in the middle of its JSON; is it cut off?";
    // The parser reads "nan" as far as it matches "null".
    const std::string_view rest = text_.substr(at > 0 && text_[at - 1] == 'n' ? at - 1 : at);
    for (const std::string_view value : {"NaN", "nan", "Inf", "inf"}) {
      if (rest.starts_with(value)) {
        return fmt::format(R"(a bare {} is not JSON; write the string "nan", "inf" or "-inf")",
                           value);
      }
    }
    if (rest.starts_with('/') || rest.starts_with('#')) {
      return "JSON has no comments; put the text in a \"note\"";
    }
    if (rest.starts_with('`')) return "a Markdown code fence is not JSON; remove it";
    const std::string_view before = text_.substr(0, at);
    if ((rest.starts_with('}') || rest.starts_with(']')) &&
        before.substr(0, before.find_last_not_of(" \t\r\n") + 1).ends_with(',')) {
      return "JSON allows no comma after the last item";
    }
    const std::size_t dash = message.find(" - ");
    message.remove_prefix(dash == std::string_view::npos ? message.find("] ") + 2 : dash + 3);
    // Cut off nlohmann's "last read" text, which can be the whole file.
    return fmt::format("not valid JSON: {:.200}", message.substr(0, message.find("; last read")));
  }

  std::string_view text_;
  const StreamedList& streamed_;
  json& root_;
  std::vector<Level> levels_;
  std::size_t nodes_ = 0;
  std::size_t nodes_before_item_ = 0;
};

}  // namespace

json parse_json(std::string_view text, const StreamedList& streamed) {
  // The parser would take a zero byte for the end of the file, and ignore the rest.
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    throw UserError("byte {} is zero; a case file is JSON in UTF-8, not UTF-16", zero + 1);
  }
  if (text.find_first_not_of(" \t\r\n\uFEFF") == std::string_view::npos) {
    throw UserError("the file is empty");
  }
  json root;
  TreeBuilder builder(text, streamed, root);
  json::sax_parse(text, &builder);
  return root;
}

}  // namespace tensorlaws
