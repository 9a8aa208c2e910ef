#include "pmu/decode/ibs_events.h"

#include <array>

namespace stipple {
namespace {

constexpr uint32_t k4KiB = 4 << 10;
constexpr uint32_t k2MiB = 2 << 20;
constexpr uint32_t k1GiB = 1 << 30;

bool l1_tlb_hit(const IbsAccess& access) { return access.l1_tlb_miss == false; }
bool l2_tlb_hit(const IbsAccess& access) { return access.l1_tlb_miss == true && access.l2_tlb_miss == false; }
bool local(const IbsAccess& access) { return access.remote_node == false; }
bool remote(const IbsAccess& access) { return access.remote_node == true; }

bool from_other_cache(const IbsAccess& access) {
  using enum IbsSource;
  return access.source == kNodeCache || access.source == kNearComplex || access.source == kRemoteCache;
}

// A row is a name and an expression; a function for each would bury the table.
// clang-format off
#define FETCH(code, name, value, ...) \
  IbsEvent{code, "IBS_FETCH_" name, []([[maybe_unused]] const IbsFetch& fetch) -> uint32_t { return value; }, nullptr, nullptr, __VA_ARGS__}
#define OP(code, name, value, ...) \
  IbsEvent{code, "IBS_OP_" name, nullptr, []([[maybe_unused]] const IbsOp& op) -> uint32_t { return value; }, nullptr, __VA_ARGS__}
#define ACCESS(code, name, value, ...) \
  IbsEvent{code, "IBS_OP_" name, nullptr, nullptr, []([[maybe_unused]] const IbsAccess& access) -> uint32_t { return value; }, __VA_ARGS__}

constexpr bool kCycles = true;

constexpr std::array kEvents{
    FETCH(0xF000, "ALL", 1),
    FETCH(0xF001, "KILLED", !fetch.completed && fetch.l1_miss != true && !fetch.translated && !fetch.l1_tlb_miss &&
                            !fetch.l2_tlb_miss),
    FETCH(0xF002, "ATTEMPTED", 1),
    FETCH(0xF003, "COMPLETED", fetch.completed),
    FETCH(0xF004, "ABORTED", !fetch.completed),
    FETCH(0xF005, "ITLB_HITS", fetch.translated && !fetch.l1_tlb_miss),
    FETCH(0xF006, "L1_ITLB_MISSES_L2_ITLB_HITS", fetch.l1_tlb_miss && !fetch.l2_tlb_miss),
    FETCH(0xF007, "L1_ITLB_MISSES_L2_ITLB_MISSES", fetch.l1_tlb_miss && fetch.l2_tlb_miss),
    FETCH(0xF008, "ICACHE_MISSES", fetch.l1_miss == true),
    FETCH(0xF009, "ICACHE_HITS", fetch.completed && fetch.l1_miss == false),
    FETCH(0xF00A, "4K_PAGE", fetch.page_size == k4KiB),
    FETCH(0xF00B, "2M_PAGE", fetch.page_size == k2MiB),
    FETCH(0xF00C, "1G_PAGE", fetch.page_size == k1GiB),
    FETCH(0xF00E, "LATENCY", fetch.latency, kCycles),

    OP(0xF100, "ALL", 1),
    OP(0xF101, "TAG_TO_RETIRE", op.tag_to_retire, kCycles),
    OP(0xF102, "COMP_TO_RET", op.completion_to_retire, kCycles),
    OP(0xF103, "BRANCH_RETIRED", op.branch.has_value()),
    OP(0xF104, "MISPREDICTED_BRANCH", op.branch && op.branch->mispredicted),
    OP(0xF105, "TAKEN_BRANCH", op.branch && op.branch->taken),
    OP(0xF106, "MISPREDICTED_BRANCH_TAKEN", op.branch && op.branch->taken && op.branch->mispredicted),
    OP(0xF107, "RETURNS", op.branch && op.branch->is_return),
    OP(0xF108, "MISPREDICTED_RETURNS", op.branch && op.branch->is_return && op.branch->mispredicted),
    OP(0xF109, "RESYNC", op.resync == true),

    ACCESS(0xF200, "ALL_LOAD_STORE", 1),
    ACCESS(0xF201, "LOAD", access.load),
    ACCESS(0xF202, "STORE", access.store),
    ACCESS(0xF203, "L1_DTLB_HITS", l1_tlb_hit(access)),
    ACCESS(0xF204, "L1_DTLB_MISS_L2_DTLB_HIT", l2_tlb_hit(access)),
    ACCESS(0xF205, "L1_L2_DTLB_MISS", access.l2_tlb_miss == true),
    ACCESS(0xF206, "DATA_CACHE_MISS", access.l1_miss),
    ACCESS(0xF207, "DATA_HITS", !access.l1_miss),
    ACCESS(0xF208, "MISALIGNED_DATA_ACC", access.misaligned),
    ACCESS(0xF209, "BANK_CONF_LOAD", access.load_bank_conflict == true),
    ACCESS(0xF20A, "BANK_CONF_STORE", access.store_bank_conflict == true),
    ACCESS(0xF20B, "FORWARD", access.load && access.forwarded == true),
    ACCESS(0xF20C, "CANCELLED", access.load && access.forwarding_cancelled == true),
    ACCESS(0xF20D, "DCUC_MEM_ACC", access.uncacheable),
    ACCESS(0xF20E, "DCWC_MEM_ACC", access.write_combining),
    ACCESS(0xF20F, "LOCKED", access.locked),
    ACCESS(0xF210, "MAB_HIT", access.joined_miss),
    ACCESS(0xF211, "L1_DTLB_4K", l1_tlb_hit(access) && access.page_size == k4KiB),
    ACCESS(0xF212, "L1_DTLB_2M", l1_tlb_hit(access) && access.page_size == k2MiB),
    ACCESS(0xF213, "L1_DTLB_1G", l1_tlb_hit(access) && access.page_size == k1GiB),
    ACCESS(0xF215, "L2_DTLB_4K", l2_tlb_hit(access) && access.page_size == k4KiB),
    ACCESS(0xF216, "L2_DTLB_2M", l2_tlb_hit(access) && access.page_size == k2MiB),
    ACCESS(0xF217, "L2_DTLB_1G", l2_tlb_hit(access) && access.page_size == k1GiB),
    ACCESS(0xF219, "DC_LOAD_LAT", access.miss_latency.value_or(0), kCycles),

    ACCESS(0xF240, "NB_LOCAL_ONLY", local(access)),
    ACCESS(0xF241, "NB_REMOTE_ONLY", remote(access)),
    ACCESS(0xF242, "NB_LOCAL_L3", local(access) && access.source == IbsSource::kOwnComplex),
    ACCESS(0xF243, "NB_LOCAL_CACHE", local(access) && from_other_cache(access)),
    ACCESS(0xF244, "NB_REMOTE_CACHE", remote(access) && from_other_cache(access)),
    ACCESS(0xF245, "NB_LOCAL_DRAM", local(access) && access.source == IbsSource::kDram),
    ACCESS(0xF246, "NB_REMOTE_DRAM", remote(access) && access.source == IbsSource::kDram),
    ACCESS(0xF247, "NB_LOCAL_OTHER", local(access) && access.source == IbsSource::kIo),
    ACCESS(0xF248, "NB_REMOTE_OTHER", remote(access) && access.source == IbsSource::kIo),
    ACCESS(0xF249, "NB_CACHE_MODIFIED", access.modified == true),
    ACCESS(0xF24A, "NB_CACHE_OWNED", access.modified == false),
    ACCESS(0xF24B, "NB_LOCAL_CACHE_LAT", local(access) ? access.miss_latency.value_or(0) : 0, kCycles),
    ACCESS(0xF24C, "NB_REMOTE_CACHE_LAT", remote(access) ? access.miss_latency.value_or(0) : 0, kCycles),
};
// clang-format on

}  // namespace

uint32_t IbsEvent::amount(const IbsRegisters& registers) const {
  if (registers.kind != kind()) return 0;
  if (of_fetch != nullptr) {
    const IbsFetch fetch = decode_ibs_fetch(registers);
    return fetch.address ? of_fetch(fetch) : 0;
  }
  const IbsOp op = decode_ibs_op(registers);
  if (!op.address) return 0;
  if (of_op != nullptr) return of_op(op);
  return op.access ? of_access(*op.access) : 0;
}

std::span<const IbsEvent> all_ibs_events() { return kEvents; }

}  // namespace stipple
