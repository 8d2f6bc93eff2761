// Internal: holds an output that Python made to the oracle, on the cells that `check` would choose.
//
// usage: judge_arrays CASE INPUT... OUTPUT
// The case file has the request with empty inputs. The other files have raw float32 or int64.
#include <fmt/format.h>

#include <cstring>

#include "case/file.h"
#include "case/word.h"
#include "judge/judge.h"
#include "judge/slots.h"
#include "support/error.h"

namespace tensorlaws {
namespace {

template <class T>
void read_raw(const Path& file, std::vector<T>& data) {
  const std::string bytes = read_file(file, kMaxElements * sizeof(T));
  data.resize(bytes.size() / sizeof(T));
  if (!data.empty()) std::memcpy(data.data(), bytes.data(), data.size() * sizeof(T));
}

int judge_files(const std::vector<Path>& files) {
  Case request = read_cases(files.at(0)).cases.at(0);
  for (std::size_t at = 0; at < request.inputs.size(); ++at) {
    Input& input = request.inputs[at];
    std::visit([&](auto& data) { read_raw(files.at(at + 1), data); }, input.data);
    if (request.op->signature().inputs[at].type == InputType::IndexList) {
      input.shape = {static_cast<std::uint32_t>(data_size(input))};
    }
  }
  Values output;
  read_raw(files.back(), output);

  const Specified specified(request);
  if (specified.refusal()) throw UserError("{} is due", name(*specified.refusal()));
  if (output.size() != specified.slots()) throw UserError("{} cells are due", specified.slots());
  const std::vector<std::uint64_t> slots =
      choose_slots(request, specified, std::array{std::span<const float>(output)}, Effort().steps);
  for (const std::uint64_t slot : slots) {
    const float word = specified.word(slot);
    if (specified.same(slot, output[slot], word)) continue;
    throw UserError("{} is {}; the specification gives {}", specified.show_slot(slot),
                    show(output[slot]), show(word));
  }
  fmt::print("{{\"shape\": {}, \"cells\": {}}}\n", show(specified.output().shape), slots.size());
  return 0;
}

}  // namespace
}  // namespace tensorlaws

int main(int count, char** arguments) {
  try {
    return tensorlaws::judge_files({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
