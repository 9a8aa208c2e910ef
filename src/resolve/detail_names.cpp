#include "resolve/detail_names.h"

#include <elf.h>

#include "pmu/decode/bits.h"
#include "pmu/decode/ibs.h"
#include "resolve/process_code.h"
#include "unwind/architecture.h"

namespace stipple {
namespace {

// Every architecture that samples data addresses or branches keeps its 64-bit kernel in the upper half.
bool is_in_kernel(uint64_t address) { return bit(address, 63); }

// Only code mappings are known, but a binary's data lies at the same distance from its code as when it was linked.
std::optional<LinkAddress> link_address(const ElfFile& file, const Mapping& code, RuntimeAddress address) {
  for (const ElfSection& section : file.sections()) {
    if ((section.flags & SHF_EXECINSTR) == 0 || section.bytes.empty()) continue;
    const FileOffset start(section.bytes.data() - file.image().data());
    if (start < code.offset_of(code.end) && start + section.size > code.offset) {
      return section.address + (code.offset_of(address) - start);
    }
  }
  return std::nullopt;
}

}  // namespace

Bytes DetailNames::add_to(const RawSample& sample, const AddressSpace& space) {
  if (sample.payload.empty() || sample.elsewhere) return sample.payload;
  given_.decode(sample.payload);
  names_.clear();
  name_branches(sample, space);
  if (given_.data_address) name_data(sample, space, RuntimeAddress(*given_.data_address));
  payload_.clear();
  payload_.bytes(sample.payload);
  names_.encode(payload_);
  return payload_.view();
}

void DetailNames::name_branches(const RawSample& sample, const AddressSpace& space) {
  ProcessCode code(sample.pid, space);
  const auto frame_at = [&](RuntimeAddress address) {
    if (is_in_kernel(address.value)) return kernel_.site_at(address).frame;
    const Site* site = code.site_at(address, false);
    return site != nullptr ? site->frame : frames_.unmapped_frame(address);
  };
  const auto add = [&](uint64_t from, uint64_t to) {
    for (const uint64_t end : {from, to}) names_.branch_frames.push_back(frame_at(RuntimeAddress(end)));
  };
  for (const Branch& branch : given_.branches) add(branch.from, branch.to);
  if (!given_.branches.empty() || !given_.ibs || given_.ibs->kind != IbsRegisters::Kind::kOp) return;
  const IbsOp op = decode_ibs_op(*given_.ibs);
  if (op.address && op.branch && op.branch->target) add(*op.address, *op.branch->target);
}

void DetailNames::name_data(const RawSample& sample, const AddressSpace& space, RuntimeAddress address) {
  if (is_in_kernel(address.value)) {
    names_.data_region = "[kernel]";
    return;
  }
  for (const Mapping& code : space.around(address)) {
    if (name_in_binary(sample.pid, code, address)) return;
  }
  if (is_on_stack(sample, address)) names_.data_region = "[stack]";
}

bool DetailNames::name_in_binary(int32_t pid, const Mapping& code, RuntimeAddress address) {
  const ModuleId module = code.module->id({pid, code.start, code.end});
  Binary* binary = code.module->binary();
  if (binary == nullptr) return false;
  const auto linked = link_address(binary->file(), code, address);
  if (!linked) return false;
  DataSymbols& symbols = symbols_.try_emplace(binary, *binary).first->second;
  if (!symbols.is_loaded(*linked)) return false;
  names_.data_region = frames_.profile()[module].path;
  if (const auto symbol = symbols.find(*linked)) {
    names_.data_symbol = symbol->name;
    names_.data_symbol_offset = symbol->offset;
  }
  return true;
}

bool DetailNames::is_on_stack(const RawSample& sample, RuntimeAddress address) const {
  constexpr uint64_t kRedZone = 128;
  const Architecture* architecture = sample.user ? find_architecture(host_.machine(), sample.user->word_size) : nullptr;
  if (architecture == nullptr) return false;
  const auto registers = architecture->registers_of(*sample.user);
  if (!registers) return false;
  // The copy of the stack can run on into the next mapping, so only its first page is sure to be stack.
  const uint64_t top = registers->values[architecture->stack_pointer];
  return address.value >= top - kRedZone && address.value <= (top | 0xFFF);
}

}  // namespace stipple
