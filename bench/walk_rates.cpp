// usage: walk_rates COMMAND...
// Keeps the stacks that are sampled in the command's busiest process, and walks them again with warm caches: with
// Stipple's walk, and with libdw's. Prints the frames that each found and its nanoseconds for a frame.
#include <elfutils/libdwfl.h>

#include <cstring>
#include <map>

#include "base/clock.h"
#include "base/error.h"
#include "base/prefetch.h"
#include "capture/record_decoder.h"
#include "kept_run.h"
#include "mapped_code.h"
#include "program.h"

namespace stipple {
namespace {

constexpr int kRounds = 5;

struct KeptStack {
  Registers registers;
  std::vector<uint8_t> bytes;
};

struct KeptProcess {
  std::map<std::string, uint64_t> bases;  // Where each file starts.
  std::vector<KeptStack> stacks;
};

class Keeper final : public MappedCode {
 public:
  void on_map(const MapEvent& event) override {
    MappedCode::on_map(event);
    processes[event.pid].bases.emplace(event.path, event.start.value - event.offset.value);
  }
  void on_sample(const RawSample& sample) override {
    if (sample.user == nullptr) return;
    if (const auto registers = architecture().registers_of(*sample.user)) {
      processes[sample.pid].stacks.push_back({*registers, {sample.user->stack.begin(), sample.user->stack.end()}});
    }
  }

  std::map<int32_t, KeptProcess> processes;
};

class LibdwWalk {
 public:
  LibdwWalk(const KeptProcess& process, const Architecture& architecture) : architecture_(architecture) {
    for (const auto& [path, base] : process.bases) dwfl_report_elf(dwfl_, path.c_str(), path.c_str(), -1, base, false);
    dwfl_report_end(dwfl_, nullptr, nullptr);
    if (!dwfl_attach_state(dwfl_, nullptr, 1, &kThreads, this)) throw Error("libdw: {}", dwfl_errmsg(-1));
  }
  LibdwWalk(const LibdwWalk&) = delete;
  LibdwWalk& operator=(const LibdwWalk&) = delete;
  ~LibdwWalk() { dwfl_end(dwfl_); }

  size_t count_frames(const KeptStack& stack) {
    stack_ = &stack;
    size_t frames = 0;
    const auto count = [](Dwfl_Frame* /*frame*/, void* total) {
      ++*static_cast<size_t*>(total);
      return int{DWARF_CB_OK};
    };
    dwfl_getthread_frames(dwfl_, 1, count, &frames);
    return frames;
  }

 private:
  static bool read(Dwfl* /*dwfl*/, Dwarf_Addr address, Dwarf_Word* word, void* context) {
    const auto& self = *static_cast<LibdwWalk*>(context);
    const uint64_t offset = address - self.stack_->registers.values[self.architecture_.stack_pointer];
    if (offset >= self.stack_->bytes.size() / 8 * 8) return false;
    std::memcpy(word, &self.stack_->bytes[offset], sizeof *word);
    return true;
  }
  static bool start(Dwfl_Thread* thread, void* context) {
    const auto& self = *static_cast<LibdwWalk*>(context);
    dwfl_thread_state_register_pc(thread, self.stack_->registers.pc);
    const auto count = static_cast<unsigned>(self.architecture_.perf_numbers.size());
    return dwfl_thread_state_registers(thread, 0, count, self.stack_->registers.values.data());
  }
  static constexpr Dwfl_Callbacks kFiles{.find_debuginfo = [](auto...) { return -1; }};
  static constexpr Dwfl_Thread_Callbacks kThreads{
      .next_thread = [](Dwfl* /*dwfl*/, void* context,
                        void** thread) { return std::exchange(*thread, context) == nullptr ? 1 : 0; },
      .memory_read = read,
      .set_initial_registers = start};

  const Architecture& architecture_;
  Dwfl* dwfl_ = dwfl_begin(&kFiles);
  const KeptStack* stack_ = nullptr;
};

// The first round fills the cache of rules, and the fastest counts. `fetched` leaves out the time that it takes to
// bring each stack from memory.
void time_walks(const char* name, const KeptProcess& process, bool fetched,
                const std::function<size_t(const KeptStack&)>& walk) {
  uint64_t fastest = UINT64_MAX;
  size_t frames = 0;
  KeptStack copy;
  for (int round = 0; round < kRounds; ++round) {
    frames = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < process.stacks.size(); ++i) {
      const KeptStack& stack = fetched ? copy = process.stacks[i] : process.stacks[i];
      const uint64_t start = now();
      if (!fetched) prefetch_stack(process.stacks[(i + 1) % process.stacks.size()].bytes);
      frames += walk(stack);
      total += now() - start;
    }
    fastest = std::min(fastest, total);
  }
  fmt::print("{} {} {}\n", name, frames, static_cast<double>(fastest) / static_cast<double>(frames));
}

void compare(const std::vector<std::string>& words) {
  Keeper keeper;
  const KeptRun run = KeptRun::of(words);
  RecordDecoder decoder(run.layouts, keeper);
  for (const std::vector<uint8_t>& record : run.records) decoder.decode(record);
  const auto samples = [](const auto& entry) { return entry.second.stacks.size(); };
  const auto busiest = std::ranges::max_element(keeper.processes, {}, samples);
  const KeptProcess& process = busiest->second;
  const AddressSpace& space = keeper.space_of(busiest->first);
  std::vector<FrameId> frames;
  const auto walk = [&](const KeptStack& stack) {
    frames.clear();
    ProcessCode code(busiest->first, space);
    walk_stack(keeper.architecture(), stack.registers, {.word_size = 8, .stack = stack.bytes}, code, frames);
    return frames.size();
  };
  time_walks("stipple", process, true, walk);
  time_walks("stipple-from-memory", process, false, walk);
  LibdwWalk libdw(process, keeper.architecture());
  time_walks("libdw", process, true, [&](const KeptStack& stack) { return libdw.count_frames(stack); });
}

}  // namespace
}  // namespace stipple

int main(int count, char** words) { return stipple::run_program(count, words, {.least = 1}, stipple::compare); }
