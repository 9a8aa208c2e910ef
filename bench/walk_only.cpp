// usage: walk_only RUNS COMMAND...
// What a recording would cost if rules, names and files were free. One thread walks each stack where it lies in the
// ring, and enters it in the tree. The rules stay cached from run to run, the first runs only fill that cache, and
// the time of the look-ups that are left is taken off. Prints the CPU seconds and the frames of each later run.
#include <algorithm>

#include "bare_rings.h"
#include "base/clock.h"
#include "base/heap.h"
#include "base/prefetch.h"
#include "capture/record_decoder.h"
#include "mapped_code.h"
#include "program.h"

namespace stipple {
namespace {

constexpr int kWarmingRuns = 3;

class TimedCode final : public CodeMap {
 public:
  TimedCode(int32_t pid, const AddressSpace& space, uint64_t& time) : code_(pid, space), time_(time) {}

  const Site* site_at(RuntimeAddress address, bool in_call) override {
    const uint64_t start = now();
    const Site* site = code_.site_at(address, in_call);
    time_ += now() - start;
    return site;
  }
  KnownCalls calls_around(RuntimeAddress address) override { return code_.calls_around(address); }
  const FrameRules* frame_rules_at(RuntimeAddress address, bool in_call) override {
    return code_.frame_rules_at(address, in_call);
  }
  bool may_follow_call(ReturnAddress address) override { return code_.may_follow_call(address); }
  std::optional<FrameId> interpreted_frame(uint64_t method) override { return code_.interpreted_frame(method); }

 private:
  ProcessCode code_;
  uint64_t& time_;
};

class Walker final : public MappedCode {
 public:
  struct Run {
    Profile tree;
    uint64_t frames = 0;
    uint64_t free_time = 0;
  };

  Run record(const Arguments& command) {
    BareRings rings(command);
    RecordLayouts layouts;
    layouts.add(RecordLayout::of(rings.attribute(), EventId{}));
    RecordDecoder decoder(layouts, *this);
    rings.drain([&](const std::vector<BareRings::Written>& all) {
      // Maps go first, which saves putting the rings in time order.
      for (const bool samples : {false, true}) {
        for (const BareRings::Written& written : all) decode(written, samples, decoder);
      }
    });
    return std::exchange(run_, {});
  }

  void on_sample(const RawSample& sample) override {
    if (sample.user == nullptr) return;
    const auto registers = architecture().registers_of(*sample.user);
    if (!registers) return;
    prefetch_stack(sample.user->stack);
    TimedCode code(sample.pid, space_of(sample.pid), run_.free_time);
    stack_.clear();
    walk_stack(architecture(), *registers, *sample.user, code, stack_);
    run_.tree.intern_stack(stack_);
    run_.frames += stack_.size();
  }

 private:
  void decode(const BareRings::Written& written, bool samples, RecordDecoder& decoder) {
    for (uint64_t position = written.tail; position < written.head;) {
      const Bytes rest = written.ring.subspan(position % written.ring.size());
      ByteReader reader(rest, std::endian::native);
      const RecordHeader header = RecordHeader::read(reader);
      position += header.size;
      if ((header.type == PERF_RECORD_SAMPLE) != samples) continue;
      decoder.decode(header.size <= rest.size() ? rest.first(header.size)
                                                : join(rest, written.ring.first(header.size - rest.size())));
    }
  }

  // A record that wraps could be read in place too, so this is free.
  Bytes join(Bytes first, Bytes second) {
    const uint64_t start = now();
    joined_.assign(first.begin(), first.end());
    joined_.insert(joined_.end(), second.begin(), second.end());
    run_.free_time += now() - start;
    return joined_;
  }

  Run run_;
  std::vector<FrameId> stack_;
  std::vector<uint8_t> joined_;
};

void measure(const Arguments& words) {
  prefer_huge_pages();
  Walker walker;
  for (int number = -kWarmingRuns; number < std::stoi(words[0]); ++number) {
    const uint64_t start = now(CLOCK_PROCESS_CPUTIME_ID);
    const Walker::Run run = walker.record({words.begin() + 1, words.end()});
    const uint64_t time = now(CLOCK_PROCESS_CPUTIME_ID) - start;
    if (number >= 0)
      fmt::print("{} {}\n", static_cast<double>(time - std::min(time, run.free_time)) / kSecond, run.frames);
  }
}

}  // namespace
}  // namespace stipple

int main(int count, char** words) { return stipple::run_program(count, words, {.least = 2}, stipple::measure); }
