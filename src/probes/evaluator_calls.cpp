// The evaluator's functions and actions.
#include <algorithm>
#include <bit>
#include <cctype>

#include "base/text.h"
#include "probes/evaluator.h"

namespace stipple::probes {
namespace {

// A start below 0 counts from the end, and a length below 0 leaves that much off the end.
std::string_view substring(std::string_view text, int64_t start, int64_t length) {
  const auto size = static_cast<int64_t>(text.size());
  text.remove_prefix(std::clamp<int64_t>(start < 0 ? start + size : start, 0, size));
  return text.substr(0, length >= 0 ? length : std::max<int64_t>(static_cast<int64_t>(text.size()) + length, 0));
}

// As POSIX has it.
std::string_view base_name(std::string_view path) {
  if (path.empty()) return ".";
  const size_t last = path.find_last_not_of('/');
  return last == std::string_view::npos ? "/" : file_name(path.substr(0, last + 1));
}

}  // namespace

int64_t Evaluator::call(const Expression& call) {
  using enum Call;
  const std::vector<Expression>& arguments = call.operands;
  const auto function = static_cast<Call>(call.number);
  switch (function) {
    case kStack:
    case kUserStack: {
      const uint64_t usual = function == kStack ? program_.options.kernel_frames : program_.options.user_frames;
      const uint64_t depth = arguments.empty() ? usual : arguments[0].number;
      return std::bit_cast<int64_t>(code_.shared_part(firing_.stack, function == kStack, depth));
    }
    case kFunctionName:
    case kModuleName:
    case kAddressName:
      return name_code(function, evaluate(arguments[0]));
    case kToText:
      return strings_.make(std::to_string(evaluate(arguments[0])));
    case kPrintf:
      print_formatted(call);
      break;
    case kPrinta:
      print_aggregations(call);
      break;
    case kTrace:
      printer_.trace(evaluate(arguments[0]), arguments[0].type);
      break;
    case kTruncate:
      truncate(act_on(arguments[0]), arguments.size() > 1 ? evaluate(arguments[1]) : 0);
      break;
    case kClear:
      act_on(arguments[0]).clear();
      break;
    case kNormalize:
    case kDenormalize: {
      const int64_t divisor = function == kNormalize ? evaluate(arguments[1]) : 1;
      if (divisor <= 0) throw Fault{&call, divisor == 0 ? "divide-by-zero" : "negative divisor"};
      act_on(arguments[0]).divisor = divisor;
      break;
    }
    case kExit: {
      const auto status = static_cast<uint8_t>(evaluate(arguments[0]));
      if (!exit_status_ || probe_ != kErrorProbe) exit_status_ = status;
      break;
    }
    default:
      return call_on_string(call);
  }
  return 0;
}

int64_t Evaluator::call_on_string(const Expression& call) {
  using enum Call;
  const std::string_view text = strings_[evaluate(call.operands[0])];
  const int64_t second = call.operands.size() > 1 ? evaluate(call.operands[1]) : 0;
  const auto function = static_cast<Call>(call.number);
  switch (function) {
    case kLength:
      return static_cast<int64_t>(text.size());
    case kJoin:
      return strings_.make(std::string(text).append(strings_[second]));
    case kSubstring:
      return strings_.make(substring(text, second, call.operands.size() > 2 ? evaluate(call.operands[2]) : INT64_MAX));
    case kFind:
      return strings_.make(text.substr(std::min(text.find(strings_[second]), text.size())));
    case kIndex:
      return static_cast<int64_t>(text.find(strings_[second]));
    case kBaseName:
      return strings_.make(base_name(text));
    default:
      std::string changed(text);
      for (char& letter : changed) {
        const auto byte = static_cast<uint8_t>(letter);
        letter = static_cast<char>(function == kToUpper ? std::toupper(byte) : std::tolower(byte));
      }
      return strings_.make(changed);
  }
}

int64_t Evaluator::name_code(Call function, uint64_t address) {
  // Two processes may have different code at one address, so this firing's own comes first.
  const bool is_own = address == firing_.pc && address != 0 && firing_.stack != StackId::kEmpty;
  const auto place = is_own ? code_.place({firing_.stack, 1}, 0) : code_.find(address);
  if (!place) return strings_.make(fmt::format("{:#x}", address));
  const size_t slot = 2 * size_t{index_of(place->frame)} + (place->is_caller ? 1 : 0);
  if (frame_names_.size() <= slot) frame_names_.resize(2 * profile_.frames().size());
  int64_t& name = frame_names_[slot][static_cast<size_t>(function) - static_cast<size_t>(Call::kFunctionName)];
  if (name == 0) {
    name = strings_.intern(function == Call::kFunctionName ? code_.function_name(place->frame)
                           : function == Call::kModuleName ? code_.module_name(place->frame)
                                                           : code_.place_name(*place));
  }
  return name;
}

Aggregation& Evaluator::act_on(const Expression& name) {
  Aggregation& aggregation = aggregations_[name.number];
  aggregation.begin_actions();
  acted_on_.push_back(&aggregation);
  return aggregation;
}

void Evaluator::print_formatted(const Expression& call) {
  const PrintFormat& format = program_.formats[call.operands[0].number];
  auto argument = call.operands.begin() + 1;
  const auto amount = [&] {
    return static_cast<int>(std::clamp<int64_t>(evaluate(*argument++), -Conversion::kWidest, Conversion::kWidest));
  };
  for (Conversion conversion : format.conversions) {
    printer_.write(conversion.before);
    if (conversion.width == Conversion::kFromArgument) {
      const int width = amount();
      conversion.width = std::abs(width);
      if (width < 0) conversion.flags += '-';
    }
    if (conversion.precision == Conversion::kFromArgument) conversion.precision = amount();
    printer_.convert(conversion, evaluate(*argument), argument->type);
    ++argument;
  }
  printer_.write(format.ending);
}

void Evaluator::print_aggregations(const Expression& call) {
  const bool has_format = call.operands[0].operation != Operation::kAggregation;
  std::vector<const Aggregation*> chosen;
  for (const Expression& name : std::span(call.operands).subspan(has_format ? 1 : 0)) {
    act_on(name).printed = true;
    chosen.push_back(&aggregations_[name.number]);
  }
  if (!has_format) printer_.write("\n");
  printer_.print(chosen, has_format ? &program_.formats[call.operands[0].number] : nullptr);
}

void Evaluator::truncate(Aggregation& aggregation, int64_t keep) {
  std::vector<Key> keys = printer_.sorted_keys(std::array<const Aggregation*, 1>{&aggregation}, false);
  if (keep > 0) std::ranges::reverse(keys);
  const uint64_t kept = keep < 0 ? 0 - static_cast<uint64_t>(keep) : keep;
  for (uint64_t i = kept; i < keys.size(); ++i) aggregation.erase(keys[i]);
}

}  // namespace stipple::probes
