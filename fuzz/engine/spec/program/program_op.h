// The op whose specification is the program that each of its requests carries.
#pragma once

#include "engine/spec/program/reference.h"
#include "engine/spec/spec.h"

namespace tensorlaws {

/// The family of all such ops.
inline constexpr std::string_view kProgramFamily = "program";

inline bool has_programs(const Spec& op) { return op.signature().family == kProgramFamily; }

/// What targets, files and reports call the op of a user's reference.
inline constexpr std::string_view kReferenceOp = "reference";

/// For requests whose programs have the same inputs and outputs as this one.
Op make_program_op(const Program& program, const std::vector<std::string>& dimensions,
                   std::string_view name = kReferenceOp);

/// With a reference, its cases can also be generated, and shrunk to other sizes. Throws a UserError
/// if the reference rejects its own example.
Op make_program_op(std::string_view name, std::shared_ptr<const Reference> reference);

/// For an op with a reference. The inputs have their types and shapes, but no elements yet. Throws
/// a UserError if the program has other inputs or outputs than the op.
std::expected<Request, std::string> blank_request(const Op& op, const Dims& sizes);

/// The same, for a program that is at hand.
Request blank_request(Op op, std::shared_ptr<const Program> program, Arguments sizes);

/// A saved request with the program that the op's reference gives today. Nothing if its sizes or
/// its inputs no longer fit.
std::optional<Request> traced_again(const Request& saved, const Op& op);

/// Whether the program lets the input hold all of its values.
bool is_within_range(const Input& input, const Step& declared);

}  // namespace tensorlaws
