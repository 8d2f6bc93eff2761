#include "cli/reference_options.h"

#include <fmt/ranges.h>

#include "cli/options.h"
#include "cli/python.h"
#include "engine/generate/draft.h"
#include "engine/spec/program/named.h"
#include "engine/spec/program/program_op.h"
#include "engine/target/tracer.h"

namespace tensorlaws::cli {
namespace {

bool has_reference(const ProgramOptions& options) {
  return std::ranges::any_of(
      options, [](const std::string& one) { return one.starts_with("--reference="); });
}

/// A Python process that hosts the command traces the reference itself.
bool host_traces(const ProgramOptions& options, bool has_host) {
  return has_host && std::ranges::count(options, "--reference=<host>") > 0;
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
  const UsageText& declared = settings.declaration.usage.text();
  if (!declared.inputs.empty() || !declared.arguments.empty())
    throw UserError(
        "declared inputs and arguments are for built-in ops; give a reference's inputs with --input");
  ProgramOptions arguments;
  for (const auto& [name, sizes] : declared.sizes)
    arguments.push_back(fmt::format("--size={}={}", name, sizes));
  arguments.insert(arguments.end(), options.begin(), options.end());
  if (overrides.out_dtype)
    arguments.push_back(fmt::format("--out-dtype={}", name(*overrides.out_dtype)));
  return make_program_op(
      kReferenceOp, traced_reference(host_traces(options, has_host) ? ask_hosts_tracer
                                                                    : start_tracer(arguments)));
}

void prepare_named_programs(Declaration& target) {
  const NamedProgramOptions named{std::bind_front(&DeclaredTypes::input, target.types),
                                  target.types.output(), target.usage.sizes()};
  for (Op& op : target.ops) {
    if (op->reference() != nullptr) op = make_named_program(op->name(), named);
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
      "Each input of a built-in op, or each argument of the reference in order, as in 'x=float16[rows, cols]'")
      ->take_all();
  add("--input-values", "NAME=LOW,HIGH", "Bounds on the values of one input of the reference")
      ->take_all()
      ->needs(reference);
  command.add_flag("--grad")
      ->description("Also judge the gradients that autograd gives")
      ->needs(reference);
  add("--size", "NAME=SIZES",
      "What a dimension may be: a list as in dim=64,128, or a range as in seq=128:4097:128")
      ->take_all();
  add("--argument", "NAME=VALUE",
      "Fixes an argument of a built-in op, as in dim=0 or 'shape=[1, cols]'")
      ->take_all()
      ->excludes(reference);
}

ProgramOptions take_program_options(const CLI::App& command, Overrides& overrides) {
  ProgramOptions options;
  if (command.count("--reference") == 0) {
    for (const std::string option : {"input", "size", "argument"}) {
      for (const std::string& value : command.get_option("--" + option)->results())
        overrides.set(option, value);
    }
    return options;
  }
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
  prepare_named_programs(settings.declaration);
  const Usage& usage = settings.declaration.usage;
  usage.require_known(usage.text(), ops);
  if (ops.size() > 1) std::erase_if(ops, [](const Op& op) { return op->name() == kReferenceOp; });
}

void require_cases(std::span<const Op> ops, const RunSettings& settings) {
  settings.declaration.usage.require_known(settings.worker.overrides.usage, ops);
  require_drafts({.ops = ops, .shapes = settings.shapes, .target = &settings.declaration});
  if (settings.reference || !includes(ops, *nameable_ops().named(kReferenceOp))) return;
  throw UserError("{} is held to a reference; give it with --reference",
                  settings.worker.target.text());
}

}  // namespace tensorlaws::cli
