// The harness of the case reader.
#include <algorithm>
#include <array>
#include <cstdio>

#include "campaign/harness/harness.h"
#include "engine/case/file.h"
#include "engine/generate/generate.h"
#include "engine/judge/specified.h"
#include "engine/support/error.h"
#include "engine/tensor/float_bits.h"

namespace tensorlaws::harness {
namespace {

bool same_data(const Input& one, const Input& other) {
  return one.type == other.type && one.bytes == other.bytes;
}

void check_round_trip(const CaseFile& file) {
  const std::string written = format_cases(file);
  const CaseFile again = parse_cases(written, nameable_ops());
  const auto same_inputs = [](const Case& one, const Case& other) {
    return std::ranges::equal(one.request.inputs, other.request.inputs, same_data);
  };
  if (format_cases(again) == written && std::ranges::equal(file.cases, again.cases, same_inputs))
    return;
  std::fprintf(stderr, "This does not read back the same:\n%s", written.c_str());
  std::abort();
}

std::string fresh_text(Choices& random) {
  Case test = expanded(generate(random, {.largest = Scale::Tiny}));
  const Specified specified(test.request);
  if (random.one_in(2) && specified.slots() < 64) test.expect = specified.expectation();
  if (random.one_in(4))
    test.finding = SavedFinding{"kernels", "value", "wrong", 0, "here", "[2]", true, false};
  if (random.one_in(4)) test.name = test.note = "text";
  if (random.one_in(4)) test.request.inputs[0] = {{2}, Values{}, Seeded{"dense", 1}};
  return format_cases({.cases = {test}});
}

/// Replaces one number or string, or repeats it, so that the text is still JSON.
std::string with_other_token(std::string text, Choices& random) {
  static constexpr std::array kTokens{"0",
                                      "-0",
                                      "-1",
                                      "2.0",
                                      "0.1",
                                      "1e39",
                                      "1e-46",
                                      "7.038531e-26",
                                      "29",
                                      "65",
                                      "1e30",
                                      "-1e30",
                                      "4294967295",
                                      "4294967296",
                                      "18446744073709551616",
                                      "null",
                                      "true",
                                      "[]",
                                      "{}",
                                      "\"\"",
                                      "\"nan\"",
                                      "\"-INF\"",
                                      "\"0X7F800001\"",
                                      "\"0x\"",
                                      "\"\\u0000\\ud83d\\ude00\"",
                                      "\"seeded\"",
                                      "\"gather\"",
                                      "\"start\""};
  const std::size_t before = text.find_first_of("[,:{", random.below(text.size() + 1));
  const std::size_t end = text.find_first_of(",:]}", std::min(before, text.size()) + 1);
  if (end == std::string::npos) return text;
  const std::string old = text.substr(before + 1, end - before - 1);
  if (old.find_first_of("[{") != std::string::npos) return text;
  return text.replace(before + 1, old.size(),
                      random.one_in(6) ? old + "," + old : random.pick(kTokens));
}

class ReaderHarness : public RawHarness {
 public:
  ReaderHarness() : RawHarness("reader") {}

  int run(InputBytes input) override {
    ++activity().texts;
    std::optional<CaseFile> file;
    try {
      file = parse_cases(text_of(input), nameable_ops());
    } catch (const UserError&) {
      return 0;
    }
    check_round_trip(*file);
    return 0;
  }

  std::size_t mutate(std::span<std::uint8_t> buffer, std::size_t size, unsigned seed) override {
    SeededChoices random(seed, 0);
    const std::size_t way = size < 16 ? 0 : random.weighted({2, 4, 2});
    if (way == 2) return LLVMFuzzerMutate(buffer.data(), size, buffer.size());
    const std::string text =
        way == 0 ? fresh_text(random)
                 : with_other_token(std::string(text_of({buffer.data(), size})), random);
    return text.copy(reinterpret_cast<char*>(buffer.data()), buffer.size());
  }
};

}  // namespace

std::unique_ptr<Fuzzed> make_reader_harness() { return std::make_unique<ReaderHarness>(); }

}  // namespace tensorlaws::harness
