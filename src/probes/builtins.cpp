#include "probes/builtins.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace stipple::probes {
namespace {

using enum Builtin;
using enum Call;

constexpr auto kBuiltins = std::to_array<BuiltinInfo>({
    {"arg0", kKernelPc, kLongType},
    {"arg1", kUserPc, kLongType},
    {"arg2", kLateness, kLongType},
    {"arg3", kZero, kLongType},
    {"arg4", kZero, kLongType},
    {"arg5", kZero, kLongType},
    {"arg6", kZero, kLongType},
    {"arg7", kZero, kLongType},
    {"arg8", kZero, kLongType},
    {"arg9", kZero, kLongType},
    {"pid", kPid, kIntType},
    {"tid", kTid, kIntType},
    {"ppid", kParentPid, kIntType},
    {"uid", kUid, kIntType},
    {"gid", kGid, kIntType},
    {"cpu", kCpu, kIntType},
    {"execname", kExecName, kStringType},
    {"execargs", kExecArguments, kStringType},
    {"timestamp", kTimestamp, kUnsignedLongType},
    {"vtimestamp", kThreadTime, kUnsignedLongType},
    {"walltimestamp", kWallTimestamp, kLongType},
    {"caller", kCaller, kUnsignedLongType},
    {"ucaller", kUserCaller, kUnsignedLongType},
    {"stackdepth", kStackDepth, kIntType},
    {"ustackdepth", kUserStackDepth, kIntType},
    {"id", kProbeId, kIntType},
    {"probeprov", kProbeProvider, kStringType},
    {"probemod", kZero, kStringType},
    {"probefunc", kZero, kStringType},
    {"probename", kProbeName, kStringType},
    {"$target", kTarget, kIntType},
    {"NULL", kZero, kIntType},
    {"curthread->comm", kThreadName, kStringType},
    {"curthread->td_name", kThreadName, kStringType},
    {"curpsinfo->pr_fname", kExecName, kStringType},
    {"curpsinfo->pr_psargs", kExecArguments, kStringType},
    {"curpsinfo->pr_pid", kPid, kIntType},
    {"curpsinfo->pr_ppid", kParentPid, kIntType},
    {"curlwpsinfo->pr_lwpid", kTid, kIntType},
    {"curcpu->cpu_id", kCpu, kIntType},
});

constexpr auto kCalls = std::to_array<CallInfo>({
    {"count", kCount, ""},
    {"sum", kSum, "I"},
    {"min", kMin, "I"},
    {"max", kMax, "I"},
    {"avg", kAverage, "I"},
    {"stddev", kDeviation, "I"},
    {"quantize", kQuantize, "Ii"},
    {"lquantize", kLinearQuantize, "ICCci"},
    {"llquantize", kLogLinearQuantize, "ICCCCi"},
    {"printf", kPrintf},
    {"printa", kPrinta},
    {"trace", kTrace, "V"},
    {"trunc", kTruncate, "Ai"},
    {"clear", kClear, "A"},
    {"normalize", kNormalize, "AI"},
    {"denormalize", kDenormalize, "A"},
    {"exit", kExit, "I"},
    {"stack", kStack, "c", kStackType},
    {"ustack", kUserStack, "cc", kStackType},
    {"func", kFunctionName, "I", kStringType},
    {"sym", kFunctionName, "I", kStringType},
    {"ufunc", kFunctionName, "I", kStringType},
    {"usym", kFunctionName, "I", kStringType},
    {"mod", kModuleName, "I", kStringType},
    {"umod", kModuleName, "I", kStringType},
    {"uaddr", kAddressName, "I", kStringType},
    {"strlen", kLength, "S", kLongType},
    {"strjoin", kJoin, "SS", kStringType},
    {"substr", kSubstring, "SIi", kStringType},
    {"strstr", kFind, "SS", kStringType},
    {"index", kIndex, "SS", kIntType},
    {"basename", kBaseName, "S", kStringType},
    {"lltostr", kToText, "I", kStringType},
    {"toupper", kToUpper, "S", kStringType},
    {"tolower", kToLower, "S", kStringType},
});

constexpr std::string_view kOnlyInDtrace =
    "args curthread curpsinfo curlwpsinfo curcpu uregs zonename jailname errno epid ipl fds cwd root chip pset lgrp "
    "alloca bcopy breakpoint chill cleanpath commit copyin copyinstr copyinto copyout copyoutstr dirname discard "
    "freopen ftruncate jstack panic print progenyof raise rand rindex setopt speculate speculation stop strchr strrchr "
    "strtok strtoll system tracemem";

}  // namespace

const BuiltinInfo* find_builtin(std::string_view name) {
  const auto* found = std::ranges::find(kBuiltins, name, &BuiltinInfo::name);
  return found == kBuiltins.end() ? nullptr : found;
}

const CallInfo* find_call(std::string_view name) {
  const auto* found = std::ranges::find(kCalls, name, &CallInfo::name);
  return found == kCalls.end() ? nullptr : found;
}

bool is_only_in_dtrace(std::string_view name) { return std::ranges::count(split(kOnlyInDtrace, ' '), name) > 0; }

}  // namespace stipple::probes
