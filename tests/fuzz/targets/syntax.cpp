// What a user types or pastes: events, D, and dumps of the hardware's records.
#include <deque>

#include "base/error.h"
#include "fuzz/targets/targets.h"
#include "pmu/decode/cpumf.h"
#include "pmu/decode/ibs_listing.h"
#include "pmu/decode/pebs.h"
#include "probes/script_run.h"
#include "support/machines.h"

namespace stipple::test {
namespace {

// The input is a digit that picks a machine, a letter whose bits are flags, and then what follows -e.
void plan_events(Bytes bytes) {
  constexpr size_t kModels = static_cast<size_t>(Model::kNoPmu) + 1;
  static std::deque<FakeMachine> machines;
  while (machines.size() < kModels) machines.emplace_back(static_cast<Model>(machines.size()));
  ByteReader reader(bytes);
  FakeMachine& machine = machines[static_cast<uint8_t>(reader.u8() - '0') % kModels];
  const uint8_t flags = reader.u8();
  const SamplingRequest request{.events = {std::string(as_text(reader.rest()))},
                                .user_only = (flags & 4) != 0,
                                .memory = (flags & 8) != 0,
                                .branches = (flags & 16) != 0};
  const auto plan = (flags & 1) != 0 ? plan_counting : plan_sampling;
  require(!plan(request, machine.site((flags & 2) != 0)).events.empty(), "a plan has an event");
}

Seeds event_seeds() {
  return {"0@cycles:upp,cpu/event=0xcd,umask=1,ldlat=30,name=loads,period=1000/P",
          "1A{cycles,instructions,L1-dcache-load-misses}:k,r1a8,skl::INST_RETIRED:ANY_P",
          "2@cpu_atom/cycles,freq=99/,cache-misses",
          "3Bibs_op/cnt_ctl=1/,ibs_fetch//",
          "4Hibs_op//",
          "5@cycles:2000000:0:1:1",
          "8@cycles,branch-misses:u",
          "9@cpu-clock,page-faults:100"};
}

void run_d(Bytes bytes) {
  static const LoadedProfile recording = [] {
    LoadedProfile made;
    made.add_samples("main;work;[kernel.kallsyms]!read", 3);
    made.add_samples("main;/lib/c.so!sum", 2);
    made.add_samples("");
    return made;
  }();
  const std::string text(as_text(bytes));
  run_script(text, recording, text.find('$') != std::string::npos ? Seeds{"7", "word"} : Seeds{}, true);
}

Seeds d_seeds() {
  return {R"(#pragma D option aggsortkey
#pragma D option strsize=1k
inline int n = 3; self long t; this string s; uint8_t m[string, int];
profile-1000 /arg1 && pid != $1/ { @a[execname, ustack(n)] = count(); self->t = timestamp; m[$$2, cpu]++; }
tick-2ms { trunc(@a, -1); normalize(@a, 2); printa("%-8s %k %@5d\n", @a); clear(@a); denormalize(@a); })",
          R"(profile:::profile-997 { @q = quantize(arg0 - 5, 2); @l[func(arg0)] = lquantize(tid, -9, 200, 7);
@g = llquantize(vtimestamp, 10, 0, 6, 20); @s[umod(arg1)] = stddev(id); @v[uaddr(ucaller)] = avg(stackdepth);
@x[stack()] = max(arg2); @y = min(caller); @z = sum(1ULL << 63); } END { printa(@s, @v); })",
          R"(BEGIN { x = (char)0x1ff % 07 ? -1 : ~'a'; x <<= 2; if (x ^^ !x) trace(1 / x); else { exit(1); }
this->s = strjoin(toupper(substr("a\tb\x41", -2, 1)), lltostr(strlen(probename))); /* note */
printf("%*.*x %S %Y %c %a %#o%%\n", 9, 2, x, strstr(this->s, "A"), walltimestamp, 65, 1, index("a", "b")); }
ERROR, tick-1* { trace(basename(curthread->comm)); })"};
}

void decode_pebs(ByteReader reader) {
  const PebsSetup setup{reader.u8() % (PebsSetup::kLastFormat + 1), static_cast<PebsKind>(reader.u8() % 6),
                        static_cast<PebsCore>(reader.u8() % 8), reader.u8() % 2 == 1};
  for (PebsRecord record; !reader.empty();) record.read(reader, setup);
}

void decode_ibs(ByteReader reader, bool as_text_lines) {
  const AmdProcessor processor{reader.u8(), reader.u8()};
  const Bytes rest = reader.rest();
  const auto describe = [](const IbsRegisters& registers) {
    Details details;
    add_ibs_details(registers, details);
    ByteWriter payload;
    details.encode(payload);
    Details again;
    again.decode(payload.view());
    require(again.data_source == details.data_source && again.weight == details.weight, "details come back");
  };
  if (as_text_lines) {
    for (const ListedIbsSample& sample : parse_ibs_listing(as_text(rest), 0xbff, processor)) describe(sample.registers);
  } else if (const auto registers = read_ibs_payload(rest, processor)) {
    describe(*registers);
  }
}

// The input is a block's trailer and then its start.
void decode_cpumf(ByteReader reader) {
  constexpr size_t kTrailerSize = 64;
  const uint32_t machine = reader.u16();
  const Bytes trailer = reader.bytes(kTrailerSize);
  std::string bytes(as_text(reader.rest()));
  bytes.resize(kCpumfBlockSize - kTrailerSize);
  bytes += as_text(trailer);
  CpumfBlock block;
  block.decode(as_bytes(bytes), machine);
  block.time();
}

// The input is a letter that says what follows.
void decode_hardware(Bytes bytes) {
  ByteReader reader(bytes);
  const uint8_t kind = reader.u8();
  if (kind == 'p') return decode_pebs(reader);
  if (kind == 'i' || kind == 'l') return decode_ibs(reader, kind == 'l');
  if (kind == 's') return decode_cpumf(reader);
  while (kind == 'c' && !reader.empty()) read_cpumf_counter_set(reader);
  if (kind == 'd') Details().decode(reader.rest());
}

Seeds hardware_seeds() {
  using namespace std::string_literals;
  const auto filled = [](std::string start, size_t size) { return start.append(size - start.size(), '\0'); };
  return {filled("p\x02\x01\x03\x01", 5 + 192),
          filled("p\x04\x01\x04\x01\x01\0\0\0\0\0\x40"s, 5 + 64),
          filled("i\x19\x01\xff\x03", 3 + 68),
          "l\x19\x01IbsOpCtl: 0x60000\nIbsOpRip: 1010\nIbsOpData3: 20001\n",
          filled("s\x94\x0b\x80\0\0\0\0\x20"s, 3 + 64) + "\0\x01\0\x08"s,
          filled("c\xfe\xef\0\0\0\x01"s, 1 + 16 + 64),
          "d"};
}

}  // namespace

std::vector<FuzzTarget> syntax_targets() {
  return {{"events", plan_events, event_seeds}, {"d", run_d, d_seeds}, {"hardware", decode_hardware, hardware_seeds}};
}

}  // namespace stipple::test
