// The bounds of the losses admit the usual ways to compute them, and show a lost term.
#include <cmath>

#include "engine/generate/generate.h"
#include "testing/catch.h"
#include "testing/property.h"

namespace tensorlaws::testing {
namespace {

/// The ways in which a kernel may differ from the specification.
struct LossStyle {
  bool divides_first;
  bool goes_backwards;
  /// One pass that rescales its sum at each new maximum, and subtracts one rounded log-sum-exp.
  bool is_online;
  /// A mistake: how many of the last values of each row it leaves out.
  std::size_t lost = 0;

  float mean(std::vector<float> terms) const {
    const auto count = static_cast<float>(terms.size());
    if (goes_backwards) std::ranges::reverse(terms);
    float sum = 0;
    for (const float term : terms) sum += divides_first ? term * (1 / count) : term;
    return divides_first ? sum : sum / count;
  }

  std::vector<float> log_softmax(std::span<const float> row) const {
    float top = is_online ? -FLT_MAX : std::ranges::max(row);
    float sum = 0;
    for (const float logit : row.first(row.size() - lost)) {
      const float higher = std::max(top, logit);
      sum = sum * std::exp(top - higher) + std::exp(logit - higher);
      top = higher;
    }
    std::vector<float> logarithms;
    for (const float logit : row)
      logarithms.push_back(is_online ? logit - (top + std::log(sum)) : logit - top - std::log(sum));
    return logarithms;
  }

  std::vector<float> compute(const Request& request) const {
    const bool is_gradient = request.arguments.contains("gradient");
    const float g = is_gradient ? request.argument<float>("gradient") : 1;
    const std::span first = request.values(0);
    const auto scaled = [&](float value, std::size_t count) {
      return divides_first ? value * (g / static_cast<float>(count))
                           : value * g / static_cast<float>(count);
    };
    std::vector<float> terms;
    if (request.op->name().starts_with("mse")) {
      for (std::size_t at = 0; at < first.size(); ++at) {
        const float difference = at + lost < first.size() ? first[at] - request.values(1)[at] : 0;
        terms.push_back(is_gradient ? scaled(2 * difference, first.size())
                                    : difference * difference);
      }
      return is_gradient ? terms : std::vector{mean(terms)};
    }
    const std::span targets = request.indices(1);
    const std::int64_t classes = request.inputs[0].shape[1];
    for (std::size_t row = 0; row < targets.size(); ++row) {
      const std::vector<float> logarithms = log_softmax(first.subspan(row * classes, classes));
      if (!is_gradient) terms.push_back(-logarithms[targets[row]]);
      for (std::int64_t at = 0; is_gradient && at < classes; ++at)
        terms.push_back(
            scaled(std::exp(logarithms[at]) - (at == targets[row] ? 1.0F : 0.0F), targets.size()));
    }
    return is_gradient ? terms : std::vector{mean(terms)};
  }
};

bool is_loss_to_try(const Request& request) {
  return specify(request) && data_size(request.inputs[0]) > 0 &&
         (!is_float(request.inputs[1].type) || request.inputs[0].shape == request.inputs[1].shape);
}

bool has_wrong_cell(const Request& request, const std::vector<float>& cells) {
  std::vector<Admitted> admitted(cells.size());
  specify(request)->front().admit(0, {.order = Order::Any}, admitted);
  for (std::size_t at = 0; at < cells.size(); ++at) {
    if (admitted[at].rule(cells[at]) == Ruling::Wrong) return true;
  }
  return false;
}

TEST_CASE("no usual way to compute a loss is rejected") {
  const std::vector<Op> ops = built_in_ops().family("loss");
  for_all(
      [&](Choices& choices) {
        const Case test = expanded(generate(choices, {.ops = ops,
                                                      .largest = Scale::Medium,
                                                      .corrupted = Frequency::Never,
                                                      .split = Frequency::Never}));
        about(test);
        given(is_loss_to_try(test.request));
        const LossStyle style{choices.one_in(2), choices.one_in(2), choices.one_in(2)};
        ENSURE(!has_wrong_cell(test.request, style.compute(test.request)));
      },
      10);
}

TEST_CASE("one lost value in rows of 50,000 shows within ten cases of each loss") {
  for (const Op& op : built_in_ops().family("loss")) {
    const Dims shape{2, 50'000};
    const bool has_targets = op->signature().inputs[1].is_index();
    const Draft draft{.shapes = {shape, has_targets ? Dims{2} : shape},
                      .index_bound = has_targets ? shape[1] : 0,
                      .output = op->signature().parameters.empty() ? Dims{} : shape};
    const Declaration target =
        parse_declaration(R"({"order": "any", "ops": [")" + op->name() + "\"]}", built_in_ops());
    bool shows = false;
    for (std::uint64_t number = 0; number < 10 && !shows; ++number) {
      SeededChoices choices(1, number);
      const Case test = expanded(generate_for_draft(
          choices, op, draft, {.corrupted = Frequency::Never, .target = &target}));
      shows = has_wrong_cell(test.request, LossStyle{.lost = 1}.compute(test.request));
    }
    INFO(op->name());
    CHECK(shows);
  }
}

}  // namespace
}  // namespace tensorlaws::testing
