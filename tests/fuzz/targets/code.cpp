// What is read from a profiled program: its unwind tables, its instructions and the names of its generated code.
#include <elf.h>

#include "base/error.h"
#include "binary/demangle.h"
#include "binary/jit_log.h"
#include "binary/plt.h"
#include "fuzz/targets/targets.h"
#include "support/sandbox.h"
#include "unwind/arm64_rules.h"
#include "unwind/expression.h"
#include "unwind/frame_size.h"
#include "unwind/unwind_table.h"
#include "unwind/x86_instruction.h"

namespace stipple::test {
namespace {

// Runs an expression with every register known, and a stack that they all point into.
void run(const Expression& expression, const Architecture& architecture, Bytes memory) {
  Registers registers{.pc = 0x1000};
  for (size_t number = 0; number < kRegisterCount; ++number) registers.set(number, 0x7000 + 8 * number);
  StackCopy stack(0x7000, memory, architecture.word_size);
  evaluate(expression, architecture, registers, 0x7010, stack);
}

void look_up(Binary& binary, UnwindTable& table, const Architecture& architecture, LinkAddress address, bool in_call) {
  table.rule_at(address, in_call);
  table.function_start(address);
  table.may_follow_call(address);
  find_plt_stub(binary.file(), address);
  if (const auto symbol = binary.find_symbol(address)) demangle(symbol->name);
  if (const auto rules = table.frame_rules_at(address, in_call)) {
    run(rules->cfa, architecture, binary.file().image());
    run(rules->return_address, architecture, binary.file().image());
    for (const auto& [number, expression] : rules->registers) run(expression, architecture, binary.file().image());
  }
}

// The input is an ELF file.
void read_unwind_tables(Bytes bytes) {
  constexpr uint64_t kStep = 13;
  auto file = ElfFile::from_image(bytes);
  const Architecture* architecture = file != nullptr ? find_architecture(file->machine()) : nullptr;
  if (architecture == nullptr) throw Error("it is no binary of a known machine");
  Binary binary(std::move(file), "/none/binary", {});
  UnwindTable table(binary, *architecture);
  int left = 24;
  for (const ElfSection& section : binary.file().sections()) {
    for (uint64_t offset = 0; (section.flags & SHF_EXECINSTR) != 0 && offset < section.size && left > 0; --left) {
      look_up(binary, table, *architecture, section.address + offset, left % 2 == 0);
      offset += kStep;
    }
  }
}

// Frames of a fixed size, with alloca(), and realigned, which takes expressions.
constexpr const char* kFunctions = R"(
__attribute__((weak)) void use(char* bytes) { *bytes = 0; }
void fixed(int n) { char bytes[40]; if (n) use(bytes); use(bytes); }
void _Z7varyingi(int n) { use(__builtin_alloca(n)); }
void aligned(int n) { _Alignas(64) char bytes[64]; use(bytes); use(__builtin_alloca(n)); }
)";

// Go's table for two functions.
constexpr const char* kGoTable = R"(
.text
.globl fixed
fixed: .skip 64, 0x90
.section .go.buildinfo, "a"
.byte 1
.section .go.module, "a"
.quad table, names
.skip 160
.quad fixed, 0
.section .gopclntab, "a"
table: .long 0xfffffff1
.byte 0, 0, 1, 8
.quad 2, 0, 0, names - table, 0, 0, values - table, functions - table
names: .asciz "main.f", "runtime.mcall"
values: .byte 0, 2, 4, 48, 28, 0
functions: .long 0, 20, 32, 64, 64
.long 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0
.long 32, 7, 0, 0, 1, 0, 0, 0, 0, 0, 0x200
.skip 64
)";

Seeds unwind_table_seeds() {
  const Sandbox sandbox;
  sandbox.write("functions.c", kFunctions);
  sandbox.write("go.s", kGoTable);
  Seeds seeds;
  for (const char* flags : {"-shared -fPIC functions.c", "-static functions.c",
                            "-static -fno-asynchronous-unwind-tables functions.c", "-static -s go.s"}) {
    sandbox.output(
        fmt::format("gcc -Os -fno-ident -nostdlib -o binary {} -Wl,-e,fixed,--build-id=none "
                    "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16,-z,common-page-size=16",
                    flags));
    seeds.push_back(sandbox.read("binary"));
  }
  for (const char machine : {char{EM_386}, static_cast<char>(EM_AARCH64)}) {
    seeds.push_back(seeds.front());
    seeds.back()[offsetof(Elf64_Ehdr, e_machine)] = machine;
  }
  return seeds;
}

void follow_x86(const std::function<Bytes(LinkAddress)>& from, LinkAddress start, LinkAddress next, bool after_call) {
  const x86::CodeView code{from, start + 0x100};
  const auto instruction = x86::decode(from(next));
  require(!instruction || (instruction->length > 0 && instruction->length <= from(next).size()),
          "an instruction lies within its code");
  x86::ends_with_call(from(start));
  x86::search_return(code, next, after_call);
  x86::search_from_start(code, start, next);
  x86::search_from_prologue(code, next);
  x86::search_frame(code, next, frame_pointer_rule(*find_architecture(EM_X86_64)));
  x86::lacks_frame_pointer(code, start);
  x86::has_frame_pointer(code, start, next);
  x86::frame_pointer_height(code, start, next);
}

// The input is a byte that says what follows, a place in it, and then x86-64 code, arm64 code or an expression.
void follow_instructions(Bytes bytes) {
  ByteReader reader(bytes);
  const uint8_t kind = reader.u8();
  const bool after_call = kind >= 0x80;
  const LinkAddress start(0x1000);
  const LinkAddress next = start + reader.u8();
  const Bytes code = reader.rest();
  const auto from = [&](LinkAddress address) { return code.subspan(std::min<uint64_t>(address - start, code.size())); };
  if (kind % 4 == 0) return follow_x86(from, start, next, after_call);
  if (kind % 4 == 1) {
    const arm64::CodeView view{from, [&](LinkAddress address) { return address < start; }};
    arm64::search_return(view, next, after_call);
    arm64::search_from_start(view, start, next, after_call);
    return;
  }
  Expression expression;
  for (ByteReader operations(code); !operations.empty();) {
    expression.push_back({operations.u8(), uint64_t(operations.zigzag()), next.value, operations.position()});
  }
  run(expression, *find_architecture(kind % 4 == 2 ? EM_X86_64 : EM_386), code);
}

Seeds instruction_seeds() {
  using namespace std::string_literals;
  // push %rbp; mov %rsp,%rbp; push %rbx; sub $24,%rsp; call; je; vmovups; add $24,%rsp; pop %rbx; leave; ret
  const std::string x86 =
      "\x55\x48\x89\xe5\x53\x48\x83\xec\x18\xe8\0\0\0\0\x74\x04\xc5\xf8\x10\x07"
      "\x48\x83\xc4\x18\x5b\xc9\xc3"s;
  // stp x29,x30,[sp,#-32]!; mov x29,sp; bl; cbz x0; nop; ldp x29,x30,[sp],#32; ret
  ByteWriter arm64;
  for (const uint32_t word : {0xa9be7bfd, 0x910003fd, 0x94000010, 0xb4000040, 0xd503201f, 0xa8c27bfd, 0xd65f03c0}) {
    arm64.u32(word);
  }
  // breg7 8; deref; lit1; bra 0; lit3; shl
  const std::string expression = "\x77\x10\x06\0\x31\0\x28\0\x33\0\x24\0"s;
  return {"\x80\x0e" + x86, "\x04\x01" + x86, "\x81\x0c" + std::string(as_text(arm64.view())), "\x02\x01" + expression};
}

// The input is read as a perf map and as a jitdump, each while it grows.
void read_jit_files(Bytes bytes) {
  const auto use = [&](const JitEntry& entry) {
    require(
        entry.code_offset == 0 || (entry.code_offset <= bytes.size() && entry.size <= bytes.size() - entry.code_offset),
        "a copy of code lies within its file");
    demangle(entry.name);
  };
  JitdumpReader dump(file_in_memory({}));
  PerfMapReader map;
  bool is_map = false;
  for (const Bytes half : {bytes.first(bytes.size() / 2), bytes.subspan(bytes.size() / 2)}) {
    require(write_all(dump.file().get(), half), "a file in memory can be written");
    is_map = map.read(dump.file(), use) && as_text(bytes).ends_with('\n');
    dump.look_again();
    if (!as_text(bytes).starts_with("DTiJ") && !as_text(bytes).starts_with("JiTD")) continue;
    dump.read_until(2, use);
    dump.read_until(UINT64_MAX - 1, use);
  }
  if (!is_map) dump.read_until(UINT64_MAX, use);
}

Seeds jit_seeds() {
  ByteWriter dump;
  const auto add = [&](std::initializer_list<uint64_t> words) {
    for (const uint64_t word : words) dump.u64(word);
  };
  add({0x1'4a69'5444, uint64_t{EM_X86_64} << 32 | 40, 0, 1, 0});
  add({uint64_t{64} << 32, 1, 7, 0x1000, 0x1000, 4, 1, 0xc3c3'c3c3'0066'6566});
  add({uint64_t{64} << 32 | 1, 3, 7, 0x2000, 0x1000, 0x2000, 4, 1});
  return {std::string(as_text(dump.view())),
          "1000 20 JS:*main a.js:1\n0x2000 0x10 _ZN1a1bIiEEvT_\n3000 8 _RNvC1a4main\n"};
}

}  // namespace

std::vector<FuzzTarget> code_targets() {
  return {{"unwind-tables", read_unwind_tables, unwind_table_seeds},
          {"instructions", follow_instructions, instruction_seeds},
          {"jit", read_jit_files, jit_seeds}};
}

}  // namespace stipple::test
