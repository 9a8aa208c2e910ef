// A profile is a set of tables that samples point into. Samples themselves stream past and are never kept here, so a
// Profile grows with the number of distinct stacks.
//
// What always holds: tables only grow, a row refers only to rows that are already there, and all that a sample refers
// to is in the tables before a sink sees the sample.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "model/quality.h"

namespace stipple {

enum class ModuleId : uint32_t {};
enum class FunctionId : uint32_t {};
enum class FrameId : uint32_t {};
enum class StackId : uint32_t { kEmpty };
enum class ThreadId : uint32_t {};
enum class EventId : uint32_t {};

template <class Id>
requires std::is_enum_v<Id>
constexpr uint32_t index_of(Id id) { return static_cast<uint32_t>(id); }

// The numbers are stored in recordings.
enum class ModuleKind : uint8_t {
  kUser = 0,       // A program, a library or the vDSO.
  kKernel = 1,     // The kernel or one of its modules.
  kAnonymous = 2,  // Code in no file, or in no known mapping.
  kMarker = 3,     // Not code: holds [truncated] and the other markers.
};

struct Module {
  ModuleKind kind = ModuleKind::kUser;
  std::string path;      // Empty where the source does not say.
  std::string build_id;  // In hexadecimal; may be empty.

  std::string_view name() const;
  bool operator==(const Module&) const = default;
};

struct Function {
  ModuleId module{};
  std::string name;      // Demangled. Without a symbol it is "module+0xSTART".
  FileOffset start;      // On the same scale as Frame::offset.
  bool named = true;     // False if no symbol was found.
  bool inlined = false;  // A copy that was inlined into the frame above it.
  std::string source;    // The source file, if known.

  bool operator==(const Function&) const = default;
};

// "module+0xADDRESS", which stands in for the name of a function without a symbol, and the way back.
std::string placeholder_name(const Module& module, uint64_t address);
std::optional<uint64_t> parse_placeholder_name(const Module& module, std::string_view name);

struct Frame {
  FunctionId function{};
  // The instruction's place in the module's file; for code without a file, its run-time address. In a caller this is
  // the last byte of the call, one before the return address.
  FileOffset offset;
  uint32_t line = 0;  // 0 if unknown.

  bool operator==(const Frame&) const = default;
};

// Stacks form a tree: a stack is its innermost frame and the stack of its callers.
struct Stack {
  StackId callers = StackId::kEmpty;
  FrameId frame{};

  bool operator==(const Stack&) const = default;
};

constexpr int32_t kUnknownId = -1;

// A thread under one name. It gets a new row when it is renamed, calls exec or moves to another cgroup.
struct Thread {
  int32_t pid = kUnknownId;
  int32_t tid = kUnknownId;
  std::string name;  // Empty where the source does not say.
  std::string process_name;
  std::string cgroup;  // Its path, as in "/system.slice/cron.service"; empty where the source does not say.

  bool operator==(const Thread&) const = default;
};

struct Event {
  std::string name;
  std::string unit;        // What a period counts: kNanoseconds, "bytes" and so on, or empty for occurrences.
  uint64_t frequency = 0;  // The samples a second that were asked for, or 0.

  static constexpr std::string_view kNanoseconds = "nanoseconds";
  // The name of the event whose periods are the nanoseconds that threads spent off the CPUs.
  static constexpr std::string_view kWaiting = "waiting";
  bool is_time() const { return unit == kNanoseconds; }
  bool operator==(const Event&) const = default;
};

// Frames that stand for something other than code, at the root of a stack.
enum class Marker : uint8_t {
  kTruncated,  // The outer frames are missing.
  kExec,       // Inside execve, after the old stack was discarded.
  kExit,       // Inside exit, after the stack was discarded.
  kWaiting,    // Off the CPUs, at a place that could not be read.
};
std::string_view marker_name(Marker marker);

// Where and when a profile was made. Whatever the source does not say stays empty or 0.
struct Origin {
  uint64_t start_time = 0;  // On the samples' clock.
  uint64_t end_time = 0;
  uint64_t start_date = 0;  // start_time as nanoseconds since 1970.
  // "target", "host", "kernel", "architecture", "producer" and whatever else describes the run.
  std::map<std::string, std::string> facts;

  std::string_view fact(const std::string& key) const;
  bool operator==(const Origin&) const = default;
};

class Profile {
 public:
  Profile();
  Profile(Profile&& other) noexcept;
  Profile& operator=(Profile&& other) noexcept;
  ~Profile();

  // Each returns the id of an equal row if there is one, and otherwise adds the row.
  ModuleId intern(const Module& module);
  FunctionId intern(const Function& function);
  FrameId intern(const Frame& frame);
  StackId intern(const Stack& stack);
  ThreadId intern(const Thread& thread);
  FrameId intern(Marker marker);
  // The stack of `frames`, which are given innermost first.
  StackId intern_stack(std::span<const FrameId> frames);

  // Each adds a row without looking for an equal one, for sources that know the row is new.
  ModuleId append(Module module) { return append(modules_, std::move(module), ModuleId{}); }
  FunctionId append(Function function) { return append(functions_, std::move(function), FunctionId{}); }
  FrameId append(Frame frame) { return append(frames_, frame, FrameId{}); }
  StackId append(Stack stack) { return append(stacks_, stack, StackId{}); }
  ThreadId append(Thread thread) { return append(threads_, std::move(thread), ThreadId{}); }
  EventId append(Event event) { return append(events_, std::move(event), EventId{}); }

  const Module& operator[](ModuleId id) const { return modules_[index_of(id)]; }
  const Function& operator[](FunctionId id) const { return functions_[index_of(id)]; }
  const Frame& operator[](FrameId id) const { return frames_[index_of(id)]; }
  const Stack& operator[](StackId id) const { return stacks_[index_of(id)]; }
  const Thread& operator[](ThreadId id) const { return threads_[index_of(id)]; }
  const Event& operator[](EventId id) const { return events_[index_of(id)]; }

  std::span<const Module> modules() const { return modules_; }
  std::span<const Function> functions() const { return functions_; }
  std::span<const Frame> frames() const { return frames_; }
  // Row 0 is the empty stack, and its fields mean nothing.
  std::span<const Stack> stacks() const { return stacks_; }
  std::span<const Thread> threads() const { return threads_; }
  std::span<const Event> events() const { return events_; }

  const Function& function_of(FrameId id) const { return (*this)[(*this)[id].function]; }
  const Module& module_of(FrameId id) const { return (*this)[function_of(id).module]; }
  // Calls visit(FrameId) for each frame of `stack`, innermost first.
  template <class Visit>
  void for_each_frame(StackId stack, Visit visit) const {
    for (; stack != StackId::kEmpty; stack = (*this)[stack].callers) visit((*this)[stack].frame);
  }

  Origin origin;
  Quality quality;

 private:
  struct Indexes;

  template <class Row, class Id>
  static Id append(std::vector<Row>& rows, Row row, Id /*kind*/) {
    rows.push_back(std::move(row));
    return static_cast<Id>(rows.size() - 1);
  }

  std::vector<Module> modules_;
  std::vector<Function> functions_;
  std::vector<Frame> frames_;
  std::vector<Stack> stacks_;
  std::vector<Thread> threads_;
  std::vector<Event> events_;
  std::unique_ptr<Indexes> indexes_;
};

}  // namespace stipple
