// The harness of the case reader: no text crashes it, and what it reads writes back the same.
#include <algorithm>
#include <array>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "case/file.h"
#include "case/word.h"
#include "generate/generate.h"
#include "harness/runtime.h"
#include "judge/specified.h"
#include "support/error.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace tensorlaws::harness {
namespace {

std::string_view text_of(InputBytes input) {
  return {reinterpret_cast<const char*>(input.data()), input.size()};
}

bool same_data(const Input& one, const Input& other) {
  const auto* values = std::get_if<Values>(&one.data);
  if (values == nullptr) return one.data == other.data;
  return std::ranges::equal(*values, std::get<Values>(other.data), {}, bits_of, bits_of);
}

void check_round_trip(const CaseFile& file) {
  const std::string written = format_cases(file);
  const CaseFile again = parse_cases(written);
  const auto same_inputs = [](const Case& one, const Case& other) {
    return std::ranges::equal(one.inputs, other.inputs, same_data);
  };
  if (format_cases(again) == written && std::ranges::equal(file.cases, again.cases, same_inputs))
    return;
  std::fprintf(stderr, "This does not read back the same:\n%s", written.c_str());
  std::abort();
}

std::string fresh_text(Choices& random) {
  Case request = expanded(generate(random, {.largest = Scale::Tiny}));
  const Specified specified(request);
  if (random.one_in(2) && specified.slots() < 64) request.expect = specified.expectation();
  if (random.one_in(4))
    request.finding = Record{"kernels", "value", "wrong", 0, "here", "[2]", true, false};
  if (random.one_in(4)) request.name = request.note = "text";
  if (random.one_in(4)) request.inputs[0] = {{2}, Values{}, Seeded{"dense", 1}};
  return format_cases({.cases = {request}});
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

}  // namespace
}  // namespace tensorlaws::harness

using namespace tensorlaws;
using namespace tensorlaws::harness;

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  start(*count, *arguments, [](InputBytes input, const Finding& finding) {
    // Not named .json, since it may be no JSON.
    const Path stem = options().out / fmt::format("reader-{}", name(finding.kind));
    write_atomically(stem.string() + ".log", finding.log);
    write_atomically(stem.string() + ".input", text_of(input));
    ++activity().hits[stem.filename()];
  });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const Running running({data, size});
  ++activity().texts;
  std::optional<CaseFile> file;
  try {
    file = parse_cases(text_of({data, size}));
  } catch (const UserError&) {
    return 0;
  }
  check_round_trip(*file);
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  SeededChoices random(seed, 0);
  const std::size_t way = size < 16 ? 0 : random.weighted({2, 4, 2});
  if (way == 2) return LLVMFuzzerMutate(data, size, room);
  const std::string text =
      way == 0 ? fresh_text(random) : with_other_token(std::string(text_of({data, size})), random);
  return text.copy(reinterpret_cast<char*>(data), room);
}
