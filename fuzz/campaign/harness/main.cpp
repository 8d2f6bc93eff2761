// libFuzzer's entry points. The name that the program was started by chooses the harness.
#include "campaign/harness/harness.h"
#include "engine/support/error.h"

namespace tensorlaws::harness {
namespace {

/// Never freed, since libFuzzer may still call it while the process exits.
Fuzzed* fuzzed = nullptr;

std::unique_ptr<Fuzzed> harness_for(const Path& program) {
  const std::string file = program.stem();
  const std::string name = file.substr(file.rfind('-') + 1);
  if (name == "reader") return make_reader_harness();
  if (name == "tapes") return make_tape_harness();
  if (name == "fused") return make_fused_harness();
  std::unique_ptr<Fuzzed> found = make_case_harness(name);
  if (found) return found;
  throw UserError("{}: run this program by one of its links, such as tensorlaws-fuzz-matmul", file);
}

}  // namespace
}  // namespace tensorlaws::harness

using namespace tensorlaws::harness;

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  save_or_exit([&] { fuzzed = harness_for(**arguments).release(); });
  start(*count, *arguments, std::bind_front(&Fuzzed::save_crash, fuzzed));
  save_or_exit([] { fuzzed->prepare(); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const Running running({data, size});
  return fuzzed->run({data, size});
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  return fuzzed->mutate({data, room}, size, seed);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* one, std::size_t one_size,
                                                 const std::uint8_t* other, std::size_t other_size,
                                                 std::uint8_t* out, std::size_t room,
                                                 unsigned seed) {
  return fuzzed->cross({one, one_size}, {other, other_size}, {out, room}, seed);
}
