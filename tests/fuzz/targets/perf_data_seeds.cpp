#include "fuzz/targets/targets.h"
#include "perf_data/builder.h"

namespace stipple::test {
namespace {

using namespace std::string_literals;

// The records and features that describe tasks, files and events.
PerfFile described(std::endian order) {
  PerfFile file = two_libraries(order);
  const auto u32 = [&](uint64_t value) { return file.number(value, 4); };
  const std::string task = u32(kPid) + u32(kPid);
  file.features[11] = u32(2) + file.text("perf") + file.text("record");
  file.features[12] = u32(1) + u32(0) + u32(1) + file.text("cpu_core/cycles/P") + file.number(1);
  file.features[16] = u32(1) + u32(11) + file.text("ibs_op");
  file.features[28] = u32(1) + file.text("branches") + file.text("16");
  file.features[29] = file.words({1, 2, 3});
  file.build_id("/none/new", "0102030405060708090a0b0c0d0e0f1011121314");
  file.map("[kernel.kallsyms]_text", 0xffffffff81000000, 0x1000, 31, kKernel, 0xffffffff81000000);
  file.kernel_record(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, task + "app\0\0\0\0\0"s, 32);
  file.kernel_record(PERF_RECORD_MMAP2, kUser,
                     task + file.words({0x5000, 0x1000, 0, 1, 2, 3}) + u32(5) + u32(2) + "//anon\0\0"s, 33);
  file.kernel_record(PERF_RECORD_FORK, 0, u32(101) + u32(kPid) + u32(101) + u32(kPid) + file.number(34), 34);
  file.kernel_record(PERF_RECORD_KSYMBOL, 0,
                     file.number(0xffffffffc0000000) + u32(16) + file.number(1, 2) + "\0\0bpf_a\0\0\0"s, 35);
  file.kernel_record(PERF_RECORD_CGROUP, 0, file.number(5) + "/jobs\0\0\0"s, 36);
  file.kernel_record(PERF_RECORD_LOST, 0, file.words({1, 2}), 37);
  file.sample(0xffffffff81000010, 38,
              file.words({4, PERF_CONTEXT_KERNEL, 0xffffffffc0000004, PERF_CONTEXT_USER, 0x5010}), kKernel);
  file.kernel_record(PERF_RECORD_EXIT, 0, task + task + file.number(39), 39);
  return file;
}

// A sample with a group's counts, IBS registers, branches, and registers and a stack to unwind.
PerfFile detailed() {
  PerfFile file;
  file.events = {{.type = 11,
                  .fields = PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ |
                            PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER |
                            PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC,
                  .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
                  .user_registers = 0x1c0}};
  file.features = {{6, file.text("x86_64")},
                   {9, file.text("AuthenticAMD,25,1,1")},
                   {16, file.number(1, 4) + file.number(11, 4) + file.text("ibs_op")}};
  file.map("//anon", 0x1000, 0x1000);
  file.sample(0x1010, 10,
              file.words({0x1800, 1, 1000, 1, 500, 1}) + file.number(68, 4) + file.number(0x3ff, 4) +
                  file.words({1 << 18, 0x1010, 0, 0, 1 | 1 << 17, 0x1800, 0, 0, 1, 0x1004, 0x1010, 2}) +
                  file.words({PERF_SAMPLE_REGS_ABI_64, 0x7000, 0x7000, 0x1010, 32, 0x7010, 0x1020, 0, 0x1030, 32}) +
                  file.words({30, 0x10142}));
  return file;
}

// What simpleperf and hiperf add, a tracepoint's format, and user frames that come later.
PerfFile extended() {
  PerfFile file;
  const auto u32 = [&](uint64_t value) { return file.number(value, 4); };
  const auto sized = [&](const std::string& bytes, size_t size = 4) { return file.number(bytes.size(), size) + bytes; };
  file.events = {{.type = PERF_TYPE_TRACEPOINT, .config = 7, .fields = PERF_SAMPLE_CALLCHAIN, .flags = {38}}};
  file.features[1] = "\x17\x08\x44tracing0.6\0\0\x08"s + u32(4096) + "a\0"s + sized("", 8) + "b\0"s + sized("", 8) +
                     u32(1) + sized("name: print\nID: 7\n", 8) + u32(0);
  file.features[128] = sized("/a\0"s + u32(2) + file.number(0) + u32(1) + file.number(0x10) + u32(8) + "f\0"s);
  file.features[129] = "event_type_info\0a:b,2,7\0"s;
  file.features[132] = sized("\x0a\x02/b\x10\x02\x22\x07\x08\x10\x10\x08\x1a\x01g\x32\x02\x08\x01");
  file.features[192] = u32(1) + file.text("/c") + u32(0) + file.words({0, 0}) + file.text("") + u32(1) +
                       file.number(0x10) + u32(8) + file.text("h");
  file.record(32769, 0, sized("ffffffff81000000 T _stext\nffffffffc0000000 t f [m]\n"));
  file.record(32770, 0, file.words({2, 1, 0}) + "/d\0"s);
  file.record(32772, 0, u32(32771) + file.number(0, 2) + file.number(34, 2) + file.words({0x10, 8, 1}) + "i\0"s);
  file.record(32773, 0, "");
  file.map("/a", 0x1000, 0x1000);
  file.map("/b", 0x2000, 0x1000);
  file.sample(0xffffffff81000010, 10,
              file.words({4, PERF_CONTEXT_KERNEL, 0xffffffff81000010, static_cast<uint64_t>(-640), 9}), kKernel);
  file.kernel_record(22, 0, file.words({9, 2, 0x1012, 0x2014}), 11);
  return file;
}

// One block of the s390's sampling facility, as a trace.
PerfFile traced() {
  PerfFile file(std::endian::big);
  file.events = {{.type = PERF_TYPE_RAW, .config = 0xbd000}};
  file.features[9] = file.text("IBM,2964,702,N96,3.5,002f");
  file.record(70, 0, file.number(5, 4) + file.number(0, 4));
  file.record(71, 0, file.words({4096, 0, 0, 0, 0}));
  std::string block = file.words({0x0001'0008'0000'0000, 0x1010, 0, kPid});
  block.resize(4096 - 64);
  block += file.words({0x8000'0000'0020'0000, 1, 0xd000'0000'0000'0000, 0, 0, 0, 0, 0});
  file.records += block;
  return file;
}

}  // namespace

Seeds perf_data_seeds() {
  PerfFile packed = two_libraries();
  packed.compress(83, 100);
  return {described(std::endian::little).pipe(),
          described(std::endian::big).file(),
          packed.pipe(),
          detailed().pipe(),
          extended().pipe(),
          traced().pipe()};
}

}  // namespace stipple::test
