#include "cli/reference_options.h"

#include <fmt/ranges.h>

#include <set>
#include <sstream>

#include "cli/options.h"
#include "cli/python.h"
#include "engine/spec/program/named.h"
#include "engine/spec/program/program_op.h"
#include "engine/target/tracer.h"

namespace tensorlaws::cli {
namespace {

constexpr std::string_view kSizeOption = "--size=";

bool has_reference(const ProgramOptions& options) {
  return std::ranges::any_of(
      options, [](const std::string& one) { return one.starts_with("--reference="); });
}

/// A Python process that hosts the command traces the reference itself.
bool host_traces(const ProgramOptions& options, bool has_host) {
  return has_host && std::ranges::count(options, "--reference=<host>") > 0;
}

/// "dim=64,128" or "seq=128:4097:128"
Dimension dimension_in(const std::string& text) {
  const std::size_t equals = text.find('=');
  Dimension dimension{text.substr(0, equals)};
  const bool is_range = text.contains(':');
  Dims numbers;
  std::istringstream parts(equals == std::string::npos ? "" : text.substr(equals + 1));
  for (std::string part; std::getline(parts >> std::ws, part, is_range ? ':' : ',');)
    numbers.push_back(parse_natural("--size", part, 0, UINT32_MAX));
  if (is_range && numbers.size() == 2) numbers.push_back(1);
  if (numbers.empty() ||
      (is_range && (numbers.size() != 3 || numbers[0] >= numbers[1] || numbers[2] == 0)))
    throw UserError("--size takes NAME=64,128 or NAME=START:STOP:STEP, not \"{:.60}\"", text);
  if (is_range) return {dimension.name, {}, numbers[0], numbers[1] - 1, numbers[2]};
  std::ranges::sort(numbers);
  dimension.listed.assign(numbers.begin(), std::unique(numbers.begin(), numbers.end()));
  return dimension;
}

Op reference_for(const ProgramOptions& options, bool has_host, const RunSettings& settings) {
  const Overrides& overrides = settings.worker.overrides;
  if (!overrides.dtypes.empty() || overrides.order || overrides.saturate)
    throw UserError(
        "--dtype, --order and --saturate do not apply to a reference; --input gives the types");
  if (!settings.declaration.has(nameable_ops().named(kReferenceOp))) {
    throw UserError(R"({} does not declare the op "{}"; its ops are: {})",
                    settings.worker.target.text(), kReferenceOp,
                    list_ops(settings.declaration.ops));
  }
  ProgramOptions arguments = options;
  if (overrides.out_dtype)
    arguments.push_back(fmt::format("--out-dtype={}", name(*overrides.out_dtype)));
  return make_program_op(
      kReferenceOp, traced_reference(host_traces(options, has_host) ? ask_hosts_tracer
                                                                    : start_tracer(arguments)));
}

void prepare_named_programs(const ProgramOptions& options, Declaration& target) {
  NamedProgramOptions named{std::bind_front(&DeclaredTypes::input, target.types),
                            target.types.output()};
  for (const std::string& option : options) {
    if (option.starts_with(kSizeOption))
      named.dimensions.push_back(dimension_in(option.substr(kSizeOption.size())));
  }
  std::set<std::string> names;
  for (Op& op : target.ops) {
    if (op->reference() == nullptr) continue;
    op = make_named_program(op->name(), named);
    for (const Parameter& parameter : op->signature().parameters) names.insert(parameter.name);
  }
  for (const Dimension& dimension : named.dimensions) {
    if (names.contains(dimension.name)) continue;
    if (names.empty())
      throw UserError("sizes can only be given for a reference or a named program");
    throw UserError("there is no dimension \"{:.60}\"; the names are: {}", dimension.name,
                    fmt::join(names, ", "));
  }
}

}  // namespace

void add_reference(CLI::App& command) {
  const auto add = [&](const char* option, const char* value, const char* help) {
    return command.add_option(option)->description(help)->type_name(value);
  };
  CLI::Option* reference =
      add("--reference", "FILE.py:FUNCTION", "A PyTorch function that the target is held to");
  add("--input", "NAME=TYPE",
      "Each argument of the reference, in order, as in 'x=float16[rows, cols]'")
      ->take_all()
      ->needs(reference);
  add("--input-values", "NAME=LOW,HIGH", "Bounds on the values of one such input")
      ->take_all()
      ->needs(reference);
  command.add_flag("--grad")
      ->description("Also judge the gradients that autograd gives")
      ->needs(reference);
  add("--size", "NAME=SIZES",
      "What a dimension of a reference or a named program may be: a list as in dim=64,128, or a range as in seq=128:4097:128")
      ->take_all();
}

ProgramOptions program_options_of(const CLI::App& command) {
  ProgramOptions options;
  for (const std::string option :
       {"--reference", "--input", "--input-values", "--grad", "--size"}) {
    for (const std::string& value : command.get_option(option)->results())
      options.push_back(fmt::format("{}={}", option, value));
  }
  return options;
}

void expect_reference(const ProgramOptions& options, bool has_host, TargetName& target) {
  if (!has_reference(options)) return;
  if (target.kind() == TargetName::Kind::PythonFunction && !target.has_option("op"))
    target.add_option("op", std::string(kReferenceOp));
  if (!host_traces(options, has_host)) hand_over_to_python();
}

void prepare_programs(const ProgramOptions& options, bool has_host, RunSettings& settings) {
  std::vector<Op>& ops = settings.declaration.ops;
  if (has_reference(options)) {
    settings.reference = reference_for(options, has_host, settings);
    ops = {settings.reference};
    return;
  }
  prepare_named_programs(options, settings.declaration);
  if (ops.size() > 1) std::erase_if(ops, [](const Op& op) { return op->name() == kReferenceOp; });
}

void require_reference(std::span<const Op> ops, const RunSettings& settings) {
  if (settings.reference || !includes(ops, *nameable_ops().named(kReferenceOp))) return;
  throw UserError("{} is held to a reference; give it with --reference",
                  settings.worker.target.text());
}

}  // namespace tensorlaws::cli
