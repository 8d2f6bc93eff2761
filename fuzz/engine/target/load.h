// The targets that the engine can make from a name. faults/fault.h adds the planted faults.
#pragma once

#include <memory>
#include <string_view>

#include "engine/target/name.h"
#include "engine/target/target.h"

namespace tensorlaws {

/// Our kernels, or a plug-in, which is loaded into this process. Throws a UserError that says what
/// to fix. For an unknown name, it lists the known ones and then `other_names`.
std::unique_ptr<Target> load_target(const TargetName& name, const Catalogue& ops,
                                    std::string_view other_names = "");

/// The declaration of one of our own targets, which have no JSON description.
Declaration own_declaration(const TargetName& name);

/// What a target is held to, once its name and the command line have had their say.
Declaration completed(Declaration declared, const TargetName& name, const Overrides& overrides);

}  // namespace tensorlaws
