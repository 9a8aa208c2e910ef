// One libFuzzer program for all targets. FUZZ_TARGET names one; without it, the program lists them.
// With FUZZ_SEEDS it first writes the target's seeds to that directory.
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <random>

#include "base/error.h"
#include "fuzz/targets/plain_blocks.h"
#include "fuzz/targets/targets.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

namespace stipple::test {
namespace {

const FuzzTarget& target() {
  static const FuzzTarget chosen = [] {
    const char* name = std::getenv("FUZZ_TARGET");
    const std::vector<FuzzTarget> all = fuzz_targets();
    for (const FuzzTarget& one : all) {
      if (name != nullptr && one.name == name) return one;
    }
    for (const FuzzTarget& one : all) fmt::print("{}\n", one.name);
    std::exit(name == nullptr ? 0 : 2);
  }();
  return chosen;
}

// Changes one block of a .stipple file and frames it anew, so that the rest of the file can still be read.
std::string change_block(Bytes file, unsigned seed) {
  std::vector<PlainBlock> blocks = unpack_blocks(file);
  if (blocks.empty()) return "";
  std::minstd_rand random(seed);
  PlainBlock& block = blocks[random() % blocks.size()];
  const size_t choice = random() % (block.columns.size() + 2);
  if (choice < block.columns.size()) {
    std::string& column = block.columns[choice];
    const size_t size = std::max<size_t>(column.size(), 1);
    column.resize(size + 64);
    column.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(column.data()), size, column.size()));
  } else if (choice == block.columns.size()) {
    block.rows += random() % 2 == 0 ? 1 : -1;
  } else {
    const PlainBlock copy = block;
    blocks.insert(blocks.begin() + static_cast<ptrdiff_t>(random() % blocks.size()), copy);
  }
  return pack_blocks(blocks);
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*words*/) {
  const FuzzTarget& chosen = target();
  if (const char* directory = std::getenv("FUZZ_SEEDS")) {
    for (int number = 0; const std::string& seed : chosen.seeds()) {
      std::ofstream(fmt::format("{}/seed-{}", directory, number++), std::ios::binary) << seed;
    }
  }
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  const std::string changed = target().name == "stipple" && seed % 8 != 0 ? change_block({data, size}, seed) : "";
  if (changed.empty() || changed.size() > room) return LLVMFuzzerMutate(data, size, room);
  std::ranges::copy(changed, data);
  return changed.size();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  target().parse({data, size});
  return 0;
} catch (const Error&) {
  return 0;
}

}  // namespace stipple::test
