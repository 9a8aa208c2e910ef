#include "formats/stipple/table_encoder.h"

#include <array>
#include <utility>

namespace stipple {
namespace {

constexpr size_t kMostRows = 1 << 16;
constexpr size_t kMostBytes = 16 << 20;

// Rows are mostly referred to soon after they are made, so a reference counts back from the first that is still unused.
void write_reference(ByteWriter& column, uint32_t number, uint32_t& next) {
  column.zigzag(int64_t{next} - number);
  next = std::max(next, number + 1);
}

}  // namespace

template <size_t kColumns, class Row, class Encode>
void TableEncoder::write_table(BlockKind kind, std::span<const Row> rows, size_t& written, Encode encode) {
  while (written < rows.size()) {
    std::array<ByteWriter, kColumns> columns;
    const auto is_small = [](const ByteWriter& column) { return column.size() < kMostBytes; };
    const size_t first = written;
    for (; written < rows.size() && written - first < kMostRows && std::ranges::all_of(columns, is_small); ++written) {
      encode(rows[written], columns);
    }
    blocks_.write(kind, written - first, columns);
  }
}

void TableEncoder::write_new_rows() {
  write_table<3>(BlockKind::kEvents, profile_.events(), events_, [](const Event& event, auto& columns) {
    columns[0].string(event.name);
    columns[1].string(event.unit);
    columns[2].varint(event.frequency);
  });
  write_table<5>(BlockKind::kThreads, profile_.threads(), threads_, [&](const Thread& thread, auto& columns) {
    const int64_t previous = threads_ == 0 ? 0 : profile_.threads()[threads_ - 1].pid;
    columns[0].zigzag(thread.pid - previous);
    columns[1].zigzag(int64_t{thread.tid} - thread.pid);
    columns[2].string(thread.name);
    columns[3].string(thread.process_name);
    columns[4].string(thread.cgroup);
  });
  write_table<3>(BlockKind::kModules, profile_.modules(), modules_, [](const Module& module, auto& columns) {
    columns[0].varint(static_cast<uint8_t>(module.kind));
    columns[1].string(module.path);
    columns[2].string(module.build_id);
  });
  std::vector<uint64_t> last_start(profile_.modules().size());
  write_table<6>(BlockKind::kFunctions, profile_.functions(), functions_, [&](const Function& function, auto& columns) {
    if (columns[0].size() == 0) std::ranges::fill(last_start, 0);
    uint64_t& previous = last_start[index_of(function.module)];
    columns[0].varint(index_of(function.module));
    columns[1].varint((function.named ? 0 : 1) | (function.inlined ? 2 : 0));
    columns[2].zigzag(static_cast<int64_t>(function.start.value - std::exchange(previous, function.start.value)));
    // The usual name of a function without a symbol is stored as the distance of its address from the start.
    const auto address =
        function.named ? std::nullopt : parse_placeholder_name(profile_[function.module], function.name);
    columns[3].varint(address ? 0 : function.name.size() + 1);
    address ? columns[3].zigzag(static_cast<int64_t>(*address - function.start.value))
            : columns[4].bytes(as_bytes(function.name));
    columns[5].string(function.source);
  });
  write_frames();
  write_stacks();
}

void TableEncoder::write_frames() {
  write_table<3>(BlockKind::kFrames, profile_.frames(), frames_, [&](const Frame& frame, auto& columns) {
    write_reference(columns[0], index_of(frame.function), next_function_);
    columns[1].varint(frame.offset - profile_[frame.function].start);
    columns[2].varint(frame.line);
  });
}

void TableEncoder::write_stacks() {
  write_table<3>(BlockKind::kStacks, profile_.stacks(), stacks_, [&](const Stack& stack, auto& columns) {
    CalleeHistory::List& callees = history_.below(profile_, stack.callers);
    const uint32_t place = callees.place_of(stack.frame);
    const uint64_t distance = stacks_ - index_of(stack.callers);
    columns[0].varint(place * 2 + (distance == 1 ? 0 : 1));
    if (distance != 1) columns[1].varint(distance);
    if (place == CalleeHistory::kLength) write_reference(columns[2], index_of(stack.frame), next_frame_);
    callees.promote(stack.frame, place);
  });
}

}  // namespace stipple
