#include "engine/support/json_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <vector>

#include "engine/support/error.h"

namespace tensorlaws {
namespace {

using nlohmann::json;

class TreeBuilder : public json::json_sax_t {
 public:
  TreeBuilder(std::string_view text, json& root) : text_(text), root_(root) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override { return add(value); }
  bool string(std::string& value) override { return add(std::move(value)); }
  bool binary(json::binary_t& /*value*/) override { return false; }

  // Only a number written with a minus sign comes here.
  bool number_integer(std::int64_t value) override { return value == 0 ? add(-0.0) : add(value); }

  bool number_float(double value, const std::string& text) override {
    // Narrowing rounds a second time, which goes wrong where the double is a tie between two
    // floats. Out of range, where `nearest` is left alone, narrowing is right.
    auto nearest = static_cast<float>(value);
    std::from_chars(text.data(), text.data() + text.size(), nearest);
    return add(static_cast<float>(value) == nearest ? value : std::nextafter(value, nearest));
  }

  bool start_object(std::size_t /*size*/) override { return open(json::object()); }
  bool start_array(std::size_t /*size*/) override { return open(json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    Level& level = levels_.back();
    level.key = std::move(name);
    if (level.container->contains(level.key)) throw UserError("{}: the key is repeated", place());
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
  };

  json& insert(json value) {
    if (levels_.empty()) return root_ = std::move(value);
    json& container = *levels_.back().container;
    if (container.is_array()) return container.emplace_back(std::move(value));
    return container[levels_.back().key] = std::move(value);
  }

  bool add(json value) {
    insert(std::move(value));
    return true;
  }

  bool open(json container) {
    json& inserted = insert(std::move(container));
    if (levels_.size() == kMaxNesting) {
      throw UserError("{}: the nesting is deeper than the limit of {}", place(), kMaxNesting);
    }
    levels_.push_back({&inserted, ""});
    return true;
  }

  bool close() {
    levels_.pop_back();
    return true;
  }

  std::string place() const {
    std::string path;
    for (const Level& level : levels_) {
      path += level.container->is_array()
                  ? fmt::format("[{}]", level.container->size() - 1)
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
  json& root_;
  std::vector<Level> levels_;
};

}  // namespace

json parse_json(std::string_view text) {
  // The parser would take a zero byte for the end of the file, and ignore the rest.
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    throw UserError("byte {} is zero; a case file is JSON in UTF-8, not UTF-16", zero + 1);
  }
  if (text.find_first_not_of(" \t\r\n\uFEFF") == std::string_view::npos) {
    throw UserError("the file is empty");
  }
  json root;
  TreeBuilder builder(text, root);
  json::sax_parse(text, &builder);
  return root;
}

}  // namespace tensorlaws
