// A precise event names one instruction and brings the stack of a later one. These take a real stack of this process.
#include <gmock/gmock.h>
#include <ucontext.h>
#include <unistd.h>

#include <thread>

#include "resolve/live_host.h"
#include "resolve/resolver.h"
#include "support/profiles.h"

#if defined(__x86_64__)
namespace stipple::test {
namespace {

using ::testing::EndsWith;
using ::testing::Not;

struct Interrupt {
  uint64_t pc = 0;
  std::array<uint64_t, 3> registers{};  // Frame pointer, stack pointer and program counter, in perf's order.
  std::vector<uint8_t> stack;
};
constexpr uint64_t kRegisterMask = 0x1c0;

extern "C" {
[[gnu::noinline]] void skid_elsewhere() { asm volatile(""); }

[[gnu::noinline]] void skid_inner(Interrupt& interrupt, const uint8_t* top) {
  ucontext_t context{};
  getcontext(&context);
  const auto value = [&](int number) { return static_cast<uint64_t>(context.uc_mcontext.gregs[number]); };
  interrupt = {
      value(REG_RIP), {value(REG_RBP), value(REG_RSP)}, {reinterpret_cast<const uint8_t*>(value(REG_RSP)), top}};
}

[[gnu::noinline]] void skid_outer(Interrupt& interrupt, const uint8_t* top) {
  skid_inner(interrupt, top);
  asm volatile("");
}
}

// The stack of a sample that names `instruction`, and whose interrupt came in skid_inner().
std::string stack_at(uint64_t instruction, uint64_t& cut) {
  Interrupt interrupt;
  std::thread([&] {
    pthread_attr_t attributes;
    void* bottom = nullptr;
    size_t size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    skid_outer(interrupt, static_cast<const uint8_t*>(bottom) + size);
  }).join();
  interrupt.registers[2] = instruction;

  LoadedProfile loaded;
  LiveHost host;
  const UserState user{8, kRegisterMask, interrupt.registers, interrupt.stack};
  Resolver::create(host, loaded.profile, loaded)
      ->on_sample({.pid = getpid(),
                   .tid = getpid(),
                   .ip = RuntimeAddress(instruction),
                   .interrupt = RuntimeAddress(interrupt.pc),
                   .user = &user});
  cut = loaded.profile.quality[Counter::kCutSkid];
  return loaded.text_of(loaded.samples.at(0).stack);
}

TEST(Skid, AFunctionThatIsStillOnTheStackGetsItsCallers) {
  uint64_t cut = 0;
  // At a function's first instruction the rule differs from the interrupt's, so a walk from there would go astray.
  EXPECT_THAT(stack_at(reinterpret_cast<uint64_t>(skid_inner), cut), EndsWith(";skid_outer;skid_inner"));
  const std::string outer = stack_at(reinterpret_cast<uint64_t>(skid_outer), cut);
  EXPECT_THAT(outer, EndsWith(";skid_outer"));
  EXPECT_THAT(outer, Not(::testing::HasSubstr("[truncated]")));
  EXPECT_EQ(cut, 0);
}

TEST(Skid, AFunctionThatHasReturnedGetsNoCallers) {
  uint64_t cut = 0;
  EXPECT_EQ(stack_at(reinterpret_cast<uint64_t>(skid_elsewhere), cut), "[truncated];skid_elsewhere");
  EXPECT_EQ(cut, 1);
}

}  // namespace
}  // namespace stipple::test
#endif
