#include "base/error.h"
#include "formats/gzip.h"
#include "formats/stipple/writer.h"
#include "fuzz/targets/plain_blocks.h"
#include "fuzz/targets/targets.h"
#include "legacy/inputs.h"
#include "legacy/log_builder.h"
#include "model/code_archive.h"
#include "model/details.h"

namespace stipple::test {
namespace {

using enum std::endian;

std::string words(const std::vector<uint64_t>& values, size_t size, std::endian order) {
  std::string bytes;
  for (const uint64_t value : values) bytes += number(value, size, order);
  return bytes;
}

LoadedProfile small_profile() {
  LoadedProfile made;
  Profile& profile = made.profile;
  profile.origin = {1, 2'000'000'000, 3, {{"host", "box"}, {"architecture", "x86_64"}}};
  profile.quality[Counter::kLostRingFull] = 2;
  profile.quality.note("A note.");
  made.add_samples("main;work;[kernel.kallsyms]!read", 2);
  made.add_samples("main;/lib/c.so!sum(int)");
  const ModuleId module = profile.intern(Module{ModuleKind::kUser, "/lib/x.so", "ab12"});
  const FrameId inlined = profile.intern(
      Frame{profile.intern(Function{module, "inner", FileOffset(0x10), true, true, "x.h"}), FileOffset(0x14), 3});
  const FrameId unnamed =
      profile.intern(Frame{profile.intern(Function{module, "x.so+0x10", FileOffset(0x10), false}), FileOffset(0x14)});
  ByteWriter payload;
  Details{.data_address = 0x1000,
          .weight = 30,
          .data_source = 0x10142,
          .branches = {{1, 2, 1}},
          .ibs = IbsRegisters{.control = 1},
          .data_symbol = "table",
          .branch_frames = {inlined, unnamed}}
      .encode(payload);
  made.add({.time = 1'500'000'000,
            .period = 40,
            .count = 2,
            .stack = profile.intern_stack(std::array{inlined, unnamed, profile.intern(Marker::kTruncated)}),
            .thread = profile.intern(Thread{100, 101, "worker 1", "app", "/jobs"}),
            .event = profile.append(Event{"misses"}),
            .cpu = 1,
            .payload = payload.view()});
  return made;
}

std::string exported(std::string_view format) {
  const Sandbox sandbox;
  small_profile().write(format, sandbox.path("file"));
  Input input = Input::open(sandbox.path("file"));
  if (Quality unused; is_gzipped(input)) input = gunzip(input, unused);
  return std::string(as_text(input.read(input.size())));
}

Seeds stipple_seeds() {
  const LoadedProfile made = small_profile();
  CodeArchive archive{.present = true};
  const Instruction jump{Instruction::Kind::kJump, {}, {}, 2, "jmp", LinkAddress(4), "out", {"a.c", 1}};
  archive.functions[CodeArchive::key_of(made.profile.functions()[0])] = {{{jump}, {}, {"A note."}, 1, {{"a.c", "00"}}},
                                                                         {""}};
  archive.sources[{ModuleId{}, "a.c"}] = std::make_shared<SourceText>(SourceText{.path = "a.c", .lines = {"int x;"}});
  const Sandbox sandbox;
  Output output = Output::create(sandbox.path("file"));
  StippleWriter writer(made.profile, output);
  for (const Sample& sample : made.samples) writer.add(sample);
  writer.add_archive(archive);
  writer.finish();
  output.flush();
  const std::string packed = exported("stipple");
  return {packed, pack_blocks(unpack_blocks(as_bytes(packed))),
          pack_blocks(unpack_blocks(as_bytes(sandbox.read("file"))))};
}

Seeds pmclog_seeds() {
  Seeds seeds{exported("pmclog")};
  for (const Producer& producer : {Producer{10, 8}, {9, 4}, {9, 8, big}, {2, 4, big}, {3, 8}}) {
    Log log(producer);
    log.allocate(0x10000).allocate_named("faults", true, 2).map_in(-1, 0xc0000000, "kernel");
    log.exec(7, "/bin/app", 0x8000, 0x1000).map_in(7, 0x20000, "/lib/c.so").fork(7, 8).sample(8, {0x20010, 0x1020});
    log.sample(7, {0xc0000010, 0x1020}, 0, 2).map_out(7, 0x20000, 0x21000).count(8, 7, 5).count(10, 7, 6).exit(8);
    // A sample with IBS registers ahead of its one address.
    if (producer.version == 10) log.sample(7, {0x0903, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0x1020}, 3);
    seeds.push_back(log.record(log.is_old() ? 1 : 2, "").record(13, log.u32(1)).bytes);
  }
  return seeds;
}

Seeds oprofile_stream_seeds() {
  constexpr uint64_t E = UINT64_MAX;
  // Switches of CPU, task and file; a sample; a trace out of the kernel; an IBS fetch and an IBS op.
  const std::vector<uint64_t> stream{E, 2,  1,    E,    5, E, 1,  11,   0xa0, E, 7,  10,   E, 3, 0xa0, 0x10,  0, E,
                                     8, E,  4,    0x20, 1, E, 5,  0x30, 1,    E, 13, 0x40, 1, 0, 5,    77,    9, 0,
                                     E, 14, 0x50, 1,    0, 0, 32, 0,    0,    1, 0,  8,    0, 8, 0,    0x1234};
  return {words(stream, 8, little), words(stream, 4, big)};
}

Seeds oprofile_tree_seeds() {
  const auto file = [](const std::string& images, const std::vector<uint64_t>& keys, uint32_t is_kernel = 0) {
    std::string bytes = field("DAE\n" + words({0x13, 0, 0, 0, 0, is_kernel}, 4, little), 72);
    bytes += field(words({4, keys.size() + 1}, 4, little), 48);
    for (const uint64_t key : keys) bytes += words({key, 3}, 8, little);
    return "FILE current/{root}/bin/app/{dep}/" + images + "/CYCLES.1000.0.all.7.all\n" + bytes;
  };
  const std::string samples = file("{root}/bin/app", {0x10, 0x20});
  return {samples + file("{root}/bin/app/{cg}/{root}/bin/app", {0x30'0000'0010, 0x40'0000'0030}),
          samples + file("{kern}/kvm", {0x10}, 1) + file("{anon:anon}/7.0x1000.0x2000", {0x10}),
          samples + "FILE current/stats/cpu0/sample_lost_overflow\n3\n",
          samples + "FILE operf.log\nNr. non-backtrace samples: 6\nNr. lost kernel samples: 2\n"};
}

Seeds gperftools_seeds() {
  const std::vector<uint64_t> stacks{0, 3, 0, 10000, 0, 5, 3, 0x1010, 0x2020, 0x1030, 1, 2, 0x1040, 0x2020, 0, 1, 0};
  const std::string maps = "1000-2000 r-xp 0 08:01 1 /bin/app\n2000-3000 r-xp 1000 08:01 2 /lib/libpthread.so\n";
  return {words(stacks, 8, little) + maps, words(stacks, 4, big) + maps};
}

constexpr const char* kDtrace = R"(dtrace: description 'profile-997 ' matched 1 probe
CPU     ID                    FUNCTION:NAME
  1  61234                         :tick-1s

  app 7
              libc.so.1`read+0x7
              0x401000

              genunix`fop_read+0x4f
              unix`0xfffffffffb800c86
               12

                3
dtrace: 5 aggregation drops on CPU 1
)";

constexpr const char* kBpftrace = R"(Attaching 1 probe...
@stacks[
    vfs_read+18
    0xffffffff81000000
,
    _ZN1a4readEv+4
, app]: 12
@[]: 3
)";

constexpr const char* kPerfScript = R"(# hostname : box
app 7/8 [001] 5.000001: PERF_RECORD_LOST lost 3
app 7/8 [001] 5.000002:       1000 cpu-clock:u:
	            1120 inner+0x20 (inlined)
  a.h:3
	            1120 main+0x20 (/bin/app (deleted))
  app[1120]
	    7f0000001000 La/B;::c->Ld/E;::f (/tmp/perf-7.map)
	ffffffff81000040 _RNvC1a4main+0x40 ([kernel.kallsyms]+0x40)

app 7/8 [001] 5.000003:       1000 cycles:      7ffc00001000             1120 main (/bin/app)
)";

constexpr const char* kGraph = R"(@ cycles [10 samples]

70.00%  [7]        read @ /boot/kernel/kernel
 57.14%  [4]         sys_read
  100.0%  [4]          0x1234 @ /bin/app

30.00%  [3]        main @ /bin/app
CONVERSION STATISTICS:
)";

}  // namespace

Seeds format_seeds(std::string_view reader) {
  if (reader == "stipple") return stipple_seeds();
  if (reader == "perf.data") return perf_data_seeds();
  if (reader == "pprof") return {exported("pprof")};
  if (reader == "folded")
    return {exported("folded"), "# made by\r\nstacks\r\na;_Z1bi_[i];c.so+0x10_[k] 1.5\r\na 2 3\r\n"};
  if (reader == "perf-script") return {exported("perf-script"), kPerfScript, "app 7 cycles:\n\t1120 main (/bin/app)\n"};
  if (reader == "dtrace") return {kDtrace};
  if (reader == "bpftrace") return {kBpftrace};
  if (reader == "gperftools") return gperftools_seeds();
  if (reader == "pmclog") return pmclog_seeds();
  if (reader == "pmcstat-graph") return {kGraph};
  if (reader == "oprofile-stream") return oprofile_stream_seeds();
  if (reader == "oprofile") return oprofile_tree_seeds();
  throw Error("the format {} has no seeds; add some to tests/fuzz/targets/format_seeds.cpp", reader);
}

}  // namespace stipple::test
