#include "formats/stipple/table_decoder.h"

#include <absl/container/flat_hash_map.h>

namespace stipple {
namespace {

uint64_t read_reference(ByteReader& column, uint64_t& next) {
  const uint64_t number = next - column.zigzag();
  next = std::max(next, number + 1);
  return number;
}

}  // namespace

void TableDecoder::read_events(Columns columns) {
  auto [names, units, frequencies] = columns.take<3>();
  for (uint64_t i = 0; i < columns.rows(); ++i) {
    profile_.append(Event{std::string(names.string()), std::string(units.string()), frequencies.varint()});
  }
}

void TableDecoder::read_threads(Columns columns) {
  auto [pids, tids, names, process_names] = columns.take<4>();
  const bool has_cgroups = columns.has_more();
  ByteReader cgroups = has_cgroups ? columns.take<1>()[0] : ByteReader();
  for (uint64_t i = 0; i < columns.rows(); ++i) {
    const uint64_t pid = uint64_t(profile_.threads().empty() ? 0 : profile_.threads().back().pid) + pids.zigzag();
    profile_.append(Thread{static_cast<int32_t>(pid), static_cast<int32_t>(pid + tids.zigzag()),
                           std::string(names.string()), std::string(process_names.string()),
                           std::string(has_cgroups ? cgroups.string() : "")});
  }
}

void TableDecoder::read_modules(Columns columns) {
  auto [kinds, paths, build_ids] = columns.take<3>();
  for (uint64_t i = 0; i < columns.rows(); ++i) {
    const uint64_t kind = kinds.varint();
    profile_.append(Module{kind <= uint8_t(ModuleKind::kMarker) ? static_cast<ModuleKind>(kind) : ModuleKind::kUser,
                           std::string(paths.string()), std::string(build_ids.string())});
  }
}

void TableDecoder::read_functions(Columns columns) {
  auto [modules, flags, starts, lengths, names, sources] = columns.take<6>();
  absl::flat_hash_map<uint32_t, uint64_t> last_start;
  for (uint64_t i = 0; i < columns.rows(); ++i) {
    Function function{.module = checked_id<ModuleId>(modules.varint(), profile_.modules())};
    const uint64_t bits = flags.varint();
    function.named = (bits & 1) == 0;
    function.inlined = (bits & 2) != 0;
    function.start = FileOffset(last_start[index_of(function.module)] += starts.zigzag());
    const uint64_t length = lengths.varint();
    function.name = length == 0 ? placeholder_name(profile_[function.module], function.start.value + lengths.zigzag())
                                : std::string(as_text(names.bytes(length - 1)));
    function.source = sources.string();
    profile_.append(std::move(function));
  }
}

void TableDecoder::read_frames(Columns columns) {
  auto [functions, offsets, lines] = columns.take<3>();
  for (uint64_t i = 0; i < columns.rows(); ++i) {
    const auto function = checked_id<FunctionId>(read_reference(functions, next_function_), profile_.functions());
    profile_.append(
        Frame{function, profile_[function].start + offsets.varint(), static_cast<uint32_t>(lines.varint())});
  }
}

void TableDecoder::read_stacks(Columns columns) {
  auto [codes, distances, frames] = columns.take<3>();
  for (uint64_t i = 0; i < columns.rows(); ++i) {
    const uint64_t code = codes.varint();
    const uint64_t distance = code % 2 == 0 ? 1 : distances.varint();
    const auto callers = checked_id<StackId>(profile_.stacks().size() - distance, profile_.stacks());
    CalleeHistory::List& callees = history_.below(profile_, callers);
    const auto frame = code / 2 == CalleeHistory::kLength
                           ? checked_id<FrameId>(read_reference(frames, next_frame_), profile_.frames())
                           : callees.at(code / 2);
    if (!frame) throw FormatError("a stack refers to a callee that its caller never had");
    callees.promote(*frame, static_cast<uint32_t>(code / 2));
    profile_.append(Stack{callers, *frame});
  }
}

}  // namespace stipple
