// usage: many_cpus CPUS SECONDS FILE COMMAND...
// Plays a large machine to the recorder's two threads. Each ring is filled with samples of the command, and a new one
// comes due in each 999 times a second, or is lost if the ring is full. Prints the samples that were due, lost and
// written, how far the resolver was behind at the end, and each thread's share of a CPU.
#include <cstring>
#include <deque>
#include <thread>

#include "analysis/totals.h"
#include "base/clock.h"
#include "base/error.h"
#include "capture/sample_fields.h"
#include "formats/stipple/writer.h"
#include "kept_run.h"
#include "program.h"
#include "record/resolving_thread.h"
#include "record/urgency.h"
#include "resolve/live_host.h"
#include "resolve/resolver.h"

namespace stipple {
namespace {

constexpr uint64_t kRate = 999;
constexpr size_t kSlot = 1 << 16;
// A record's size has 16 bits, so one that means nothing fills the rest of a sample's slot.
constexpr size_t kFiller = 32;
constexpr size_t kTimeInSample = 32;
constexpr size_t kTimeInSlot = kSlot - 24;

template <class T>
void store(uint8_t* place, const T& value) {
  std::memcpy(place, &value, sizeof value);
}

// Writes a sample with the whole window, as the kernel does.
void fill_slot(uint8_t* slot, Bytes record, const RecordLayouts& layouts) {
  ByteReader body = ByteReader(record, std::endian::native).at(kRecordHeaderSize);
  SampleFields fields;
  fields.read_head(body, layouts.of_record(record));
  const size_t stack = body.position() + 8;
  const Bytes kept = body.bytes(body.u64());
  const uint64_t filled = body.u64();
  const Bytes tail = body.rest();
  const uint64_t room = kSlot - kFiller - stack - 8 - tail.size();
  std::memcpy(slot, record.data(), stack + std::min(kept.size(), room));
  store(slot + offsetof(perf_event_header, size), static_cast<uint16_t>(kSlot - kFiller));
  store(slot + stack - 8, room);
  store(slot + stack + room, std::min(filled, room));
  std::ranges::copy(tail, slot + stack + room + 8);
  store(slot + kSlot - kFiller, perf_event_header{PERF_RECORD_READ, 0, kFiller});
}

struct Cpu {
  // Returns how many samples found no room.
  uint64_t play_until(uint64_t time) {
    uint64_t lost = 0;
    for (; next < time; next += kSecond / kRate) {
      if (control.data_head - control.data_tail == data.size()) {
        ++lost;
        continue;
      }
      uint8_t* slot = &data[control.data_head % data.size()];
      store(slot + kTimeInSample, next);
      store(slot + kTimeInSlot, next);
      control.data_head += kSlot;
    }
    return lost;
  }

  std::vector<uint8_t> data;
  uint64_t next = 0;
  perf_event_mmap_page control{};
};

void play(size_t cpu_count, uint64_t length, const std::string& path, const std::vector<std::string>& words) {
  Profile profile;
  profile.append(Event{"cpu-clock", std::string(Event::kNanoseconds)});
  Output output = Output::create(path);
  StippleWriter writer(profile, output);
  Totals totals;
  totals.pass_to(writer);
  LiveHost host;
  const auto resolver = Resolver::create(host, profile, totals);

  const KeptRun run = KeptRun::of(words);
  RecordDecoder decoder(run.layouts, *resolver);
  std::vector<Bytes> samples;
  for (const std::vector<uint8_t>& record : run.records) {
    ByteReader reader(record, std::endian::native);
    const uint32_t type = RecordHeader::read(reader).type;
    if (type == PERF_RECORD_SAMPLE) samples.emplace_back(record);
    if (type != PERF_RECORD_EXIT) decoder.decode(record);
  }
  const uint64_t warm_up = totals.samples();

  const RingSizes sizes = RingSizes::wanted(kRate, cpu_count);
  std::deque<Cpu> cpus;
  std::vector<Ring> rings;
  const size_t slots = sizes.ring / kSlot;
  for (size_t i = 0; i < cpu_count; ++i) {
    Cpu& cpu = cpus.emplace_back(Cpu{std::vector<uint8_t>(sizes.ring)});
    for (size_t slot = 0; slot < slots; ++slot) {
      fill_slot(&cpu.data[slot * kSlot], samples[(i * slots + slot) * samples.size() / (cpu_count * slots)],
                run.layouts);
    }
    rings.emplace_back(cpu.control, cpu.data);
  }
  RingDrain drain(std::move(rings), run.layouts);
  RecordQueue queue;
  ResolvingThread resolving(
      queue, decoder, [] {}, [] {});
  make_thread_urgent();

  const uint64_t start = now();
  const uint64_t own_start = now(CLOCK_THREAD_CPUTIME_ID);
  const uint64_t all_start = now(CLOCK_PROCESS_CPUTIME_ID);
  for (size_t i = 0; i < cpu_count; ++i) cpus[i].next = start + i * (kSecond / kRate) / cpu_count;
  uint64_t lost = 0;
  for (uint64_t time = start; time < start + length;) {
    // The kernel wakes the reader when a ring has reached its watermark.
    const uint64_t wake_up = time + sizes.watermark / kSlot * kSecond / kRate;
    std::this_thread::sleep_for(std::chrono::nanoseconds(wake_up - std::min(wake_up, now())));
    time = now();
    for (Cpu& cpu : cpus) lost += cpu.play_until(time);
    drain.drain(queue, false);
    queue.hand_over();
  }
  while (drain.drain(queue, true).queue_full) queue.wait_for_room();
  const uint64_t end = now();
  resolving.finish();
  writer.finish();
  output.flush();

  uint64_t due = lost;
  for (const Cpu& cpu : cpus) due += cpu.control.data_head / kSlot;
  const uint64_t own = now(CLOCK_THREAD_CPUTIME_ID) - own_start;
  const auto share = [&](uint64_t time) { return to_seconds(time) / to_seconds(end - start); };
  fmt::print("{} {} {} {} {} {}\n", due, lost, totals.samples() - warm_up, to_seconds(now() - end), share(own),
             share(now(CLOCK_PROCESS_CPUTIME_ID) - all_start - own));
}

}  // namespace
}  // namespace stipple

int main(int count, char** words) {
  return stipple::run_program(count, words, {.least = 4}, [](const stipple::Arguments& given) {
    stipple::play(std::stoul(given[0]), std::stoul(given[1]) * stipple::kSecond, given[2],
                  {given.begin() + 3, given.end()});
  });
}
