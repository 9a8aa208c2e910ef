#include "annotate/sampled.h"

#include <fmt/core.h>

#include "binary/elf_file.h"

namespace stipple::test {

const char* const kLoopSource = R"(int outside(int);
static __attribute__((noinline)) int helper(int n) { return n * n + 3; }
int hot(const int* numbers, int count) {
	int sum = 0;
	for (int i = 0; i < count; ++i) {
		if (numbers[i] & 1) sum += helper(numbers[i]);
		else sum ^= outside(sum);
	}
	return sum;
}
)";

void Annotating::build(const std::string& compiler) {
  sandbox_.output(compiler + " -shared -fPIC -nostdlib -Wl,--build-id -o lib.so");
  module_ = {ModuleKind::kUser, sandbox_.path("lib.so")};
  if (const auto file = ElfFile::open(module_.path)) module_.build_id = file->build_id();
}

void Annotating::assemble(const std::string& statements) {
  sandbox_.write("hot.s", ".text\n.type hot, @function\nhot:\n" + statements + "\n.size hot, . - hot\n");
  build("gcc hot.s");
}

uint64_t Annotating::address_of(const std::string& symbol) {
  return std::stoull(sandbox_.output(fmt::format("nm lib.so | grep ' {}$'", symbol)), nullptr, 16);
}

void Annotating::sample(const std::vector<Place>& stack, uint64_t count, const Details& details) {
  Profile& profile = loaded_.profile;
  if (profile.events().empty()) profile.append(Event{"cycles"});
  Sample sample{.period = count, .count = count, .thread = profile.intern(Thread{1, 1, "app", "app"})};
  for (const auto& [name, offset] : stack) {
    const FileOffset start(address_of(name));
    const FunctionId function = profile.intern(Function{profile.intern(module_), name, start});
    sample.stack = profile.intern(Stack{sample.stack, profile.intern(Frame{function, start + offset})});
  }
  ByteWriter payload;
  details.encode(payload);
  sample.payload = payload.view();
  loaded_.add(sample);
}

Outcome Annotating::run(const std::string& script) {
  loaded_.write("stipple", sandbox_.path("profile.stipple"));
  return sandbox_.run("export LC_ALL=C; unset COLUMNS; set -o pipefail; " + script);
}

std::string Annotating::listing(const std::string& flags) {
  const Outcome outcome = run(fmt::format("stipple annotate {} | sed '1,2d; /^Verdict/,$d'", flags));
  EXPECT_EQ(outcome.status, 0) << outcome;
  return outcome.out;
}

std::string Annotating::query(const std::string& flags, const std::string& filter) {
  const Outcome outcome = run(fmt::format("stipple annotate --json {} | jq -rc {}", flags,
                                          shell_quoted(".events[0].functions[0] | " + filter)));
  EXPECT_EQ(outcome.status, 0) << outcome;
  return outcome.out;
}

}  // namespace stipple::test
