#include <fmt/core.h>

#include "legacy/inputs.h"

namespace stipple::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Nodes = std::vector<std::pair<uint64_t, uint32_t>>;

constexpr uint64_t kModified = 1'500'000'000;
constexpr uint64_t kKernel = 0xffffffff81000000;

struct Header {
  bool is_kernel = false;
  bool callee_is_kernel = false;
  uint32_t version = 0x13;
  size_t size = 72;
  size_t modified_at = 40;
  size_t modified_size = 8;
  std::endian order = std::endian::little;
};

std::string sample_file(const Nodes& nodes, const Header& header = {}) {
  const auto u32 = [&](uint64_t value) { return number(value, 4, header.order); };
  std::string bytes = "DAE\n" + u32(header.version) + std::string(16, '\0') + u32(header.is_kernel);
  bytes.resize(header.modified_at);
  bytes += number(kModified, header.modified_size, header.order) + u32(header.callee_is_kernel);
  bytes.resize(header.size);
  bytes += u32(128) + u32(nodes.size() + 1) + std::string(24 + 16, '\0');
  for (const auto& [key, count] : nodes) bytes += number(key, 8, header.order) + u32(count) + u32(0);
  bytes.resize(header.size + 32 + 128 * 20);
  return bytes;
}

uint64_t arc(uint64_t caller, uint64_t callee) { return caller << 32 | (callee & UINT32_MAX); }

class OprofileTree : public testing::Test {
 protected:
  std::string write(const std::string& path, const std::string& contents) const {
    return sandbox_.write("oprofile_data/samples/current/" + path, contents);
  }
  std::string add(const std::string& images, const std::string& contents,
                  const std::string& name = "CYCLES.1000.0.all.all.all") const {
    return write("{root}/bin/app/{dep}/" + images + "/" + name, contents);
  }
  std::string path() const { return sandbox_.path("oprofile_data"); }
  LoadedProfile read(const ReadOptions& options = {}) const { return LoadedProfile::read(path(), options); }

  Sandbox sandbox_;
};

TEST_F(OprofileTree, ReadsEveryKindOfImage) {
  add("{root}/gone/libc.so", sample_file({{0x10, 3}, {0x20, 1}, {0x10, 2}, {0x30, 0}}));
  add("{anon:anon}/7.0x7f0000000000.0x7f0000000fff", sample_file({{0x30, 4}}));
  add("{anon:[vdso]}/7.0x7fff00000000.0x7fff00000fff", sample_file({{0x40, 6}}));
  add("{root}/proc/kallsyms", sample_file({{0x150, 7}}, {true}));
  add("{kern}/kvm", sample_file({{0x160, 8}}, {true}));
  add("{kern}/no-vmlinux", sample_file({{kKernel + 0x70, 9}}, {true}));
  const LoadedProfile loaded = read();
  EXPECT_EQ(loaded.format, "oprofile");
  EXPECT_EQ(loaded.by_stack(), (Counts{{"libc.so+0x10", 5},
                                       {"libc.so+0x20", 1},
                                       {"[anonymous]+0x7f0000000030", 4},
                                       {"[vdso]+0x40", 6},
                                       {"[kernel.kallsyms]+0x150", 7},
                                       {"[kvm]+0x160", 8},
                                       {"[kernel.kallsyms]+0xffffffff81000070", 9}}));
  const Quality& quality = loaded.profile.quality;
  EXPECT_EQ(quality[Counter::kFrames], 40);
  EXPECT_EQ(quality[Counter::kUnnamedNoBinary], 12);
  EXPECT_EQ(quality[Counter::kUnnamedKernel], 24);

  const std::string kallsyms = sandbox_.write("kallsyms",
                                              "ffffffff81000000 T _stext\nffffffff81000060 T idle\n"
                                              "ffffffff81000100 T schedule\nffffffffc0001010 t kvm_init\t[kvm]\n"
                                              "ffffffffc0001100 t kvm_run\t[kvm]\n");
  EXPECT_THAT(read({.kallsyms = kallsyms}).by_stack(),
              testing::IsSupersetOf(Counts{{"schedule", 7}, {"kvm_run", 8}, {"idle", 9}}));
}

TEST_F(OprofileTree, ReadsEveryHeaderLayout) {
  const std::string program = link_program(sandbox_, "app");
  sandbox_.output(fmt::format("touch -d @{} app", kModified));
  for (Header header : std::vector<Header>{{.version = 0x13},
                                           {.version = 0x13, .size = 64, .modified_at = 36},
                                           {.version = 0x12, .size = 88},
                                           {.version = 0x12, .size = 80, .modified_at = 36},
                                           {.version = 0x11, .size = 88, .order = std::endian::big},
                                           {.version = 0x11, .size = 76, .modified_at = 36, .modified_size = 4},
                                           {.version = 0x11, .size = 80, .modified_size = 4}}) {
    add("{root}" + program, sample_file({{0x1010, 2}}, header));
    header.callee_is_kernel = true;
    add("{root}" + program + "/{cg}/{root}/no-vmlinux", sample_file({{arc(0x1100, kKernel), 3}}, header));
    header.is_kernel = true;
    add("{kern}/no-vmlinux", sample_file({{kKernel, 3}}, header));
    EXPECT_EQ(read().by_stack(), (Counts{{"first", 2}, {"second;[kernel.kallsyms]+0xffffffff81000000", 3}}))
        << header.version << " " << header.size;
  }
}

TEST_F(OprofileTree, AFileChangedSinceIsUsedOnlyIfTheUserPointsToIt) {
  add("{root}" + link_program(sandbox_, "app"), sample_file({{0x1110, 2}}));
  link_program(sandbox_, "debug/vmlinux");
  link_code(sandbox_, "debug/kvm.ko", "-c");
  add("{root}/boot/vmlinux", sample_file({{0x10, 3}}, {true}));
  add("{kern}/kvm", sample_file({{0x110, 4}}, {true}));
  EXPECT_EQ(read().by_stack(), (Counts{{"app+0x1110", 2}, {"vmlinux+0x10", 3}, {"[kvm]+0x110", 4}}));
  EXPECT_EQ(read({.sysroot = "/", .debug_directories = {sandbox_.path("debug")}}).by_stack(),
            (Counts{{"second", 6}, {"first", 3}}));
}

TEST_F(OprofileTree, GeneratedCodeIsNamedByItsObjectFile) {
  add("{anon:anon}/7.0x7f0000000000.0x7f0000000fff", sample_file({{0x10, 1}, {0x510, 2}, {0x600, 3}}));
  link_code(sandbox_, "code.o", "-c");
  const std::string object = write("{root}/bin/app/{dep}/{anon:anon}/7.jo", "");
  sandbox_.output("objcopy --change-section-vma .text=0x7f0000000400 code.o " + shell_quoted(object));
  EXPECT_EQ(read().by_stack(), (Counts{{"7.jo+0x7f0000000010", 1}, {"second", 2}, {"7.jo+0x7f0000000600", 3}}));
}

TEST_F(OprofileTree, PathsGiveEventsThreadsAndCpus) {
  add("{root}/a", sample_file({{1, 2}}), "L2.MISS.500.1.7.8.3");
  add("{root}/a", sample_file({{1, 3}}), "L2.MISS.500.65.7.9.all");
  add("{root}/a", sample_file({{1, 4}}), "TIMER.0.0.all.all.all");
  const LoadedProfile loaded = read();
  EXPECT_EQ(loaded.by_event(), (Counts{{"L2.MISS:0x1", 2}, {"L2.MISS:0x41", 3}, {"TIMER", 4}}));
  EXPECT_EQ(loaded.profile[loaded.samples[0].thread], (Thread{7, 8, "app", "app"}));
  EXPECT_EQ(loaded.samples[0].cpu, 3);
  EXPECT_EQ(loaded.samples[0].period, 1000);
  EXPECT_EQ(loaded.samples[2].cpu, kUnknownCpu);
  EXPECT_EQ(loaded.samples[2].period, 4);
  for (const char* level : {"", "oprofile_data/samples", "oprofile_data/samples/current/"}) {
    EXPECT_EQ(LoadedProfile::read(sandbox_.path(level)).sample_count(), 9);
  }
}

TEST_F(OprofileTree, StacksGoAsFarAsTheArcsProve) {
  add("{root}/a", sample_file({{0x10, 10}, {0x20, 4}, {0x30, 1}}));
  add("{root}/a/{cg}/{root}/a",
      sample_file({{arc(0x101, 0x10), 6},  // 0x10 has two callers, and one sample without any.
                   {arc(0x201, 0x10), 3},
                   {arc(0x201, 0x20), 4},   // Two stacks meet at 0x201,
                   {arc(0x301, 0x201), 7},  // go on together,
                   {arc(0x401, 0x301), 5},  // and part in a way that no count tells.
                   {arc(0x501, 0x301), 2},
                   {arc(0x601, 0x30), 1},  // Recursion.
                   {arc(0x601, 0x601), 9}}));
  const LoadedProfile loaded = read();
  EXPECT_EQ(loaded.by_stack(), (Counts{{"a+0x10", 1},
                                       {"a+0x100;a+0x10", 6},
                                       {"[truncated];a+0x300;a+0x200;a+0x10", 3},
                                       {"[truncated];a+0x300;a+0x200;a+0x20", 4},
                                       {"[truncated];a+0x600;a+0x30", 1}}));
  EXPECT_EQ(loaded.profile.quality[Counter::kCutByProducer], 8);
  EXPECT_EQ(loaded.profile.quality[Counter::kUnwoundStacks], 15);
}

TEST_F(OprofileTree, LossesComeFromTheStatisticsOrElseTheLog) {
  add("{root}/a", sample_file({{1, 20}}));
  const auto losses = [&] {
    const Quality quality = read().profile.quality;
    return std::tuple(quality[Counter::kLostRingFull], quality[Counter::kLostByProducer], quality[Counter::kThrottled]);
  };
  const std::string run =
      "Nr. non-backtrace samples: {}\nNr. kernel samples: 9\nNr. lost kernel samples: 1\n"
      "Nr. user context kernel samples lost due to no app info available: 2\n"
      "Nr. samples lost reported by perf_events kernel: {}\n";
  write("../operf.log", fmt::format(fmt::runtime(run), 20, 100) + fmt::format(fmt::runtime(run), 20, 4));
  EXPECT_EQ(losses(), std::tuple(4, 3, 0));
  write("../operf.log", fmt::format(fmt::runtime(run), 99, 4));
  EXPECT_EQ(losses(), std::tuple(0, 0, 0));

  write("stats/total_samples", "20");
  write("stats/lost_records_by_kernel", "5");
  write("stats/lost_no_mapping", "6");
  write("stats/cpu1/sample_lost_overflow", "10\n");
  write("stats/lost_bt_no_mapping", "7");
  write("stats/throttled/CYCLES", "");
  EXPECT_EQ(losses(), std::tuple(15, 6, 1));
  EXPECT_THAT(read().profile.quality.notes(), has_note("dropped callers 7 times"));
}

TEST_F(OprofileTree, DamageCostsOnlyWhatItTouches) {
  add("{root}/junk", "junk");
  EXPECT_THAT(read_error(path()), AllOf(HasSubstr("{root}/junk/"), HasSubstr("does not start as a sample file")));
  add("{root}/cut", sample_file({{1, 2}, {2, 3}}).substr(0, 72 + 32 + 2 * 16 + 5));
  add("{root}/newer", sample_file({{1, 4}}, {.version = 0x14}));
  const std::string whole = add("{root}/whole", sample_file({{1, 5}}));
  add("{root}/whole", "", "notes.txt");
  const LoadedProfile loaded = read();
  EXPECT_EQ(loaded.by_leaf_module(), (Counts{{"cut", 2}, {"whole", 5}}));
  EXPECT_EQ(loaded.profile.quality[Counter::kDamagedParts], 3);
  EXPECT_THAT(loaded.profile.quality.notes(), AllOf(has_note("offset 136"), has_note("0x14"), has_note("notes.txt")));
  EXPECT_THAT(read_error(whole), HasSubstr("name the oprofile_data directory"));
}

}  // namespace
}  // namespace stipple::test
