#include "model/profile.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/compile.h>

#include <climits>
#include <tuple>

#include "base/text.h"

namespace stipple {
namespace {

template <class... Fields>
size_t hash_fields(const Fields&... fields) {
  return absl::Hash<std::tuple<const Fields&...>>()(std::tie(fields...));
}

size_t hash_row(const Module& row) { return hash_fields(row.path, row.build_id); }
size_t hash_row(const Function& row) { return hash_fields(row.module, row.name, row.start.value); }
size_t hash_row(const Frame& row) { return hash_fields(row.function, row.offset.value, row.line); }
size_t hash_row(const Thread& row) { return hash_fields(row.tid, row.name); }

// Finds rows by value. It holds only their numbers and hashes, and takes in appended rows when it is next asked.
template <class Row>
class RowIndex {
 public:
  uint32_t intern(std::vector<Row>& rows, const Row& row) {
    rows_ = &rows;
    for (; indexed_ < rows.size(); ++indexed_) numbers_.insert({hash_of(rows[indexed_]), indexed_});
    const Sought sought{hash_of(row), row};
    const auto add = [&](const auto& construct) {
      rows.push_back(row);
      construct(Entry{sought.hash, indexed_++});
    };
    return numbers_.lazy_emplace(sought, add)->number;
  }

 private:
  // With the hash at hand, the set grows without visiting the rows and their names.
  struct Entry {
    uint32_t hash;
    uint32_t number;
  };
  struct Sought {
    uint32_t hash;
    const Row& row;
  };
  struct ByValue {
    using is_transparent = void;
    const Row& find(const Sought& sought) const { return sought.row; }
    const Row& find(Entry entry) const { return (*index->rows_)[entry.number]; }
    size_t operator()(const auto& key) const { return absl::HashOf(key.hash); }
    bool operator()(const auto& left, const auto& right) const {
      return left.hash == right.hash && find(left) == find(right);
    }
    const RowIndex* index;
  };

  static uint32_t hash_of(const Row& row) { return static_cast<uint32_t>(hash_row(row)); }

  const std::vector<Row>* rows_ = nullptr;
  uint32_t indexed_ = 0;
  absl::flat_hash_set<Entry, ByValue, ByValue> numbers_{0, ByValue{this}, ByValue{this}};
};

// Finds stacks by value. A new stack's frames are added in a run, each below the one before, so most rows directly
// follow their callers' row and are found there. Only the first of each run needs an entry in the map.
class StackIndex {
 public:
  uint32_t intern(std::vector<Stack>& rows, const Stack& row) {
    for (; indexed_ < rows.size(); ++indexed_) {
      if (index_of(rows[indexed_].callers) + 1 != indexed_) run_starts_.emplace(key_of(rows[indexed_]), indexed_);
    }
    const uint32_t next = index_of(row.callers) + 1;
    if (next < rows.size()) {
      if (rows[next] == row) return next;
      const auto [entry, is_new] = run_starts_.try_emplace(key_of(row), indexed_);
      if (!is_new) return entry->second;
    }
    rows.push_back(row);
    return indexed_++;
  }

 private:
  static uint64_t key_of(const Stack& row) { return uint64_t{index_of(row.callers)} << 32 | index_of(row.frame); }

  uint32_t indexed_ = 1;
  absl::flat_hash_map<uint64_t, uint32_t> run_starts_;
};

}  // namespace

struct Profile::Indexes {
  RowIndex<Module> modules;
  RowIndex<Function> functions;
  RowIndex<Frame> frames;
  StackIndex stacks;
  RowIndex<Thread> threads;
  std::map<Marker, FrameId> markers;
  // The last stack from its root down. The next one usually shares most of it, and needs no look-up for that part.
  std::vector<std::pair<FrameId, StackId>> last_path;
};

std::string_view Module::name() const { return path.starts_with('[') ? path : file_name(path); }

std::string placeholder_name(const Module& module, uint64_t address) {
  return fmt::format(FMT_COMPILE("{}+{:#x}"), module.name().substr(0, NAME_MAX), address);
}

std::optional<uint64_t> parse_placeholder_name(const Module& module, std::string_view name) {
  const auto address = parse_number<uint64_t>(name.substr(name.rfind('x') + 1), 16);
  return address && placeholder_name(module, *address) == name ? address : std::nullopt;
}

std::string_view marker_name(Marker marker) {
  switch (marker) {
    case Marker::kExec:
      return "[exec]";
    case Marker::kExit:
      return "[exit]";
    case Marker::kWaiting:
      return "[waiting, stack unknown]";
    case Marker::kTruncated:
      break;
  }
  return "[truncated]";
}

std::string_view Origin::fact(const std::string& key) const {
  const auto found = facts.find(key);
  return found == facts.end() ? std::string_view() : found->second;
}

Profile::Profile() : stacks_(1), indexes_(std::make_unique<Indexes>()) {}
Profile::Profile(Profile&& other) noexcept = default;
Profile& Profile::operator=(Profile&& other) noexcept = default;
Profile::~Profile() = default;

ModuleId Profile::intern(const Module& module) { return ModuleId{indexes_->modules.intern(modules_, module)}; }
FunctionId Profile::intern(const Function& function) {
  return FunctionId{indexes_->functions.intern(functions_, function)};
}
FrameId Profile::intern(const Frame& frame) { return FrameId{indexes_->frames.intern(frames_, frame)}; }
StackId Profile::intern(const Stack& stack) { return StackId{indexes_->stacks.intern(stacks_, stack)}; }
ThreadId Profile::intern(const Thread& thread) { return ThreadId{indexes_->threads.intern(threads_, thread)}; }

FrameId Profile::intern(Marker marker) {
  if (const auto found = indexes_->markers.find(marker); found != indexes_->markers.end()) return found->second;
  const ModuleId module = intern(Module{.kind = ModuleKind::kMarker});
  const size_t known = functions_.size();
  const Frame frame{.function = intern(Function{.module = module, .name = std::string(marker_name(marker))})};
  // A recorder appends all other frames, and so never needs their index.
  return indexes_->markers[marker] = functions_.size() > known ? append(frame) : intern(frame);
}

StackId Profile::intern_stack(std::span<const FrameId> frames) {
  auto& path = indexes_->last_path;
  size_t depth = 0;
  while (depth < path.size() && depth < frames.size() && path[depth].first == frames.rbegin()[ptrdiff_t(depth)]) {
    ++depth;
  }
  StackId stack = depth == 0 ? StackId::kEmpty : path[depth - 1].second;
  path.resize(frames.size());
  for (const size_t known = stacks_.size(); depth < frames.size(); ++depth) {
    const FrameId frame = frames.rbegin()[ptrdiff_t(depth)];
    // A new row has no callees to look for.
    stack = index_of(stack) >= known ? append(Stack{stack, frame}) : intern(Stack{stack, frame});
    path[depth] = {frame, stack};
  }
  return stack;
}

}  // namespace stipple
