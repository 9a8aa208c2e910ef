#include "probes/evaluator.h"

#include "base/text.h"

namespace stipple::probes {
namespace {

int64_t calculate_or_fault(const Expression& place, Operation operation, int64_t left, int64_t right) {
  const auto result = calculate(operation, left, right, place.is_unsigned);
  if (!result) throw Fault{&place, "divide-by-zero"};
  return *result;
}

}  // namespace

Evaluator::Evaluator(const Program& program, const Profile& profile, const Surroundings& surroundings, std::string& out)
    : program_(program),
      profile_(profile),
      surroundings_(surroundings),
      strings_(program),
      variables_(program),
      aggregation_budget_(program.options.aggregation_bytes),
      code_(profile),
      printer_(program.options, strings_, code_, out) {
  for (const AggregationShape& shape : program.aggregations) aggregations_.emplace_back(shape, aggregation_budget_);
}

void Evaluator::start_firing(size_t probe, const Firing& firing) {
  strings_.end_firing();
  variables_.end_firing();
  probe_ = probe;
  firing_ = firing;
}

int64_t Evaluator::evaluate(const Expression& expression) {
  using enum Operation;
  const std::vector<Expression>& operands = expression.operands;
  switch (expression.operation) {
    case kConstant:
      return expression.number;
    case kBuiltin:
      return read(static_cast<Builtin>(expression.number));
    case kVariable: {
      // A string that was never kept is in no key, so reading needs no room.
      Budget none(0);
      const auto key = key_of(expression, none, 0);
      return key ? variables_.load(expression.number, *key) : 0;
    }
    case kAggregate:
      aggregate(expression);
      return 0;
    case kCall:
      return call(expression);
    case kCast:
      return expression.type.narrow(evaluate(operands[0]));
    case kChoice:
      return evaluate(operands[evaluate(operands[0]) != 0 ? 1 : 2]);
    case kBlock:
      for (const Expression& statement : operands) evaluate(statement);
      return 0;
    case kAssign:
    case kUpdate:
    case kPostUpdate:
      return assign(expression);
    case kLogicalAnd:
      return evaluate(operands[0]) != 0 && evaluate(operands[1]) != 0;
    case kLogicalOr:
      return evaluate(operands[0]) != 0 || evaluate(operands[1]) != 0;
    default:
      return evaluate_binary(expression);
  }
}

int64_t Evaluator::evaluate_binary(const Expression& binary) {
  const int64_t left = evaluate(binary.operands[0]);
  const int64_t right = evaluate(binary.operands[1]);
  if (binary.operands[0].type.kind != Type::Kind::kString)
    return calculate_or_fault(binary, binary.operation, left, right);
  return calculate_or_fault(binary, binary.operation, strings_[left].compare(strings_[right]), 0);
}

std::optional<Key> Evaluator::key_of(const Expression& owner, Budget& budget, uint64_t drops) {
  Key key{};
  for (size_t i = 0; i < owner.operands.size(); ++i) key[i] = evaluate(owner.operands[i]);
  for (size_t i = 0; i < owner.operands.size(); ++i) {
    if (owner.operands[i].type.kind != Type::Kind::kString) continue;
    const auto kept = strings_.keep(key[i], budget, drops);
    if (!kept) return std::nullopt;
    key[i] = *kept;
  }
  if (owner.storage == Storage::kThread) {
    // Each CPU has an idle thread of its own, and all have the number 0.
    const int64_t tid = read(Builtin::kTid);
    key.back() = tid == 0 ? int64_t{firing_.cpu} << 32 : tid;
  }
  return key;
}

int64_t Evaluator::assign(const Expression& assignment) {
  const Expression& target = assignment.operands[0];
  const Variable& variable = program_.variables[target.number];
  int64_t value = evaluate(assignment.operands[1]);
  const auto key = key_of(target, variables_.budget(), 1);
  const int64_t before = key && assignment.operation != Operation::kAssign ? variables_.load(target.number, *key) : 0;
  if (assignment.operation != Operation::kAssign)
    value = calculate_or_fault(assignment, assignment.update, before, value);
  if (variable.declared) value = variable.type.narrow(value);
  const bool outlasts_firing = variable.type.kind == Type::Kind::kString && variable.storage != Storage::kClause;
  const auto stored = key && outlasts_firing ? strings_.keep(value, variables_.budget()) : value;
  if (key && stored) variables_.store(target.number, *key, *stored);
  return assignment.operation == Operation::kPostUpdate ? before : value;
}

void Evaluator::aggregate(const Expression& update) {
  const std::vector<Expression>& operands = update.operands;
  const auto key = key_of(operands[0], aggregation_budget_, firing_.count);
  const int64_t value = operands.size() > 1 ? evaluate(operands[1]) : 0;
  const int64_t increment = operands.size() > 2 ? evaluate(operands[2]) : 1;
  if (key) aggregations_[operands[0].number].add(*key, value, increment, firing_.count);
}

int64_t Evaluator::read(Builtin builtin) {
  using enum Builtin;
  // clang-format off
  switch (builtin) {
    case kKernelPc: case kUserPc: return read_pc(builtin == kKernelPc);
    case kCaller: case kUserCaller: return read_caller(builtin == kCaller);
    case kStackDepth: case kUserStackDepth: return code_.part(firing_.stack, builtin == kStackDepth).depth;
    case kLateness: return static_cast<int64_t>(firing_.lateness);
    case kCpu: return static_cast<int32_t>(firing_.cpu);
    case kTimestamp: return static_cast<int64_t>(firing_.time);
    case kThreadTime: return static_cast<int64_t>(firing_.thread_time);
    case kWallTimestamp:
      if (profile_.origin.start_date == 0) return 0;
      return static_cast<int64_t>(profile_.origin.start_date + firing_.time - profile_.origin.start_time);
    case kProbeId: return static_cast<int64_t>(probe_ + 1);
    case kProbeProvider: return strings_.intern(program_.probes[probe_].provider());
    case kProbeName: return strings_.intern(program_.probes[probe_].name);
    case kTarget: return surroundings_.target;
    default: return read_thread(builtin);
  }
  // clang-format on
}

int64_t Evaluator::read_thread(Builtin builtin) {
  using enum Builtin;
  if (!firing_.thread)
    return builtin == kExecName || builtin == kThreadName || builtin == kExecArguments ? 0 : kUnknownId;
  const Thread& thread = profile_[*firing_.thread];
  if (builtin == kPid || builtin == kTid) return builtin == kPid ? thread.pid : thread.tid;
  if (threads_.size() <= index_of(*firing_.thread)) threads_.resize(profile_.threads().size());
  ThreadNotes& notes = threads_[index_of(*firing_.thread)];
  if (!notes.name) {
    notes.name = strings_.intern(printable(thread.name));
    notes.process_name = thread.process_name.empty() ? *notes.name : strings_.intern(printable(thread.process_name));
  }
  if (builtin == kExecName || builtin == kThreadName) return builtin == kExecName ? *notes.process_name : *notes.name;
  if (!notes.facts) {
    notes.facts = surroundings_.describe_process(thread.pid);
    notes.facts->arguments = printable(notes.facts->arguments);
  }
  const ProcessFacts& facts = *notes.facts;
  if (builtin == kExecArguments) return facts.arguments.empty() ? *notes.process_name : strings_.make(facts.arguments);
  return builtin == kParentPid ? facts.parent : builtin == kUid ? facts.user : facts.group;
}

int64_t Evaluator::read_pc(bool kernel) {
  if (program_.probes[probe_].interval == 0) return 0;
  const auto place = code_.place({firing_.stack, firing_.stack == StackId::kEmpty ? 0U : 1U}, 0);
  if (!place) return kernel ? static_cast<int64_t>(kUnknownPc) : 0;
  if (kernel != (code_.part(firing_.stack, true).depth > 0)) return 0;
  return static_cast<int64_t>(code_.address_of(*place, firing_.pc));
}

int64_t Evaluator::read_caller(bool kernel) {
  const auto place = code_.place(code_.part(firing_.stack, kernel), 1);
  return place ? static_cast<int64_t>(code_.address_of(*place)) : 0;
}

}  // namespace stipple::probes
