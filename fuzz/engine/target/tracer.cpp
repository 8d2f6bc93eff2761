#include "engine/target/tracer.h"

#include <fmt/ranges.h>

#include "engine/case/program_json.h"
#include "engine/case/values.h"
#include "engine/support/builds.h"
#include "engine/support/error.h"
#include "engine/support/interrupt.h"
#include "engine/support/json_text.h"
#include "engine/support/process.h"
#include "engine/target/channel.h"
#include "engine/target/countdown.h"

namespace tensorlaws {
namespace {

/// With the time to import PyTorch and the user's module.
constexpr Seconds kTimeToTrace{300};

nlohmann::json answer_to(const AskTracer& ask, const std::string& question) {
  nlohmann::json answer = parse_json(ask(question));
  if (const auto error = Field(answer).find("error")) throw UserError("{}", error->text());
  return answer;
}

class TracedReference : public Reference {
 public:
  explicit TracedReference(AskTracer ask)
      : Reference(read_reference_description(Field(answer_to(ask, R"({"ask": "describe"})")))),
        ask_(std::move(ask)) {}

  std::expected<ReferenceValue, std::string> run(const Request& request, std::size_t output,
                                                 std::uint64_t cell) const override {
    std::string question = fmt::format(R"({{"ask": "run", "sizes": {}, "output": {}, "cell": {}}})"
                                       "\n",
                                       show(sizes_in(request).value()), output, cell);
    for (const Input& input : request.inputs)
      question.append(reinterpret_cast<const char*>(input.bytes.data()), input.bytes.size());
    const nlohmann::json tree = answer(question);
    const Field root(tree);
    if (const auto raised = root.find("rejected")) return std::unexpected(raised->text());
    return ReferenceValue{read_float(root.at("float64"), DType::Float32).as_float(),
                          read_float(root.at("own"), DType::Float32).as_float()};
  }

 private:
  Traced trace(const Dims& sizes) const override {
    const nlohmann::json tree =
        answer(fmt::format(R"({{"ask": "trace", "sizes": {}}})", show(sizes)));
    const Field root(tree);
    if (const auto rejected = root.find("rejected")) return std::unexpected(rejected->text());
    return std::make_shared<const Program>(read_program(root.at("program")));
  }

  nlohmann::json answer(const std::string& question) const {
    const std::scoped_lock lock(turn_);
    // The answer to a question that an interrupt cut short may still be on its way.
    if (interrupted()) throw Interrupted{};
    return answer_to(ask_, question);
  }

  AskTracer ask_;
  mutable std::mutex turn_;
};

}  // namespace

std::shared_ptr<const Reference> traced_reference(AskTracer ask) {
  return std::make_shared<TracedReference>(std::move(ask));
}

AskTracer start_tracer(const std::vector<std::string>& arguments) {
  struct Tracer {
    Descriptor socket;
    std::optional<Process> process;
  };
  const auto tracer = std::make_shared<Tracer>();
  Descriptor childs_end;
  std::tie(tracer->socket, childs_end) = make_channel();
  std::vector<std::string> command{own_python().value(), "-P", "-m", "tensorlaws._reference"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  tracer->process.emplace(command, childs_end);
  return [tracer](const std::string& question) {
    Countdown countdown(kTimeToTrace);
    const KeepWaiting keep_waiting = [&] { return countdown.keep_waiting(); };
    std::optional<std::string> answer;
    if (send_message(tracer->socket.get(), question, keep_waiting))
      answer = receive_message(tracer->socket.get(), keep_waiting);
    if (answer) return *std::move(answer);
    if (countdown.is_over())
      throw UserError("the reference gave no answer within {} s", kTimeToTrace.count());
    const std::string end = tracer->process->end();
    throw UserError("the reference's Python ended with {}:\n{}", end, tracer->process->output());
  };
}

}  // namespace tensorlaws
