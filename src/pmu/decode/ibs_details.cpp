// From an IBS sample to the details that all vendors share, by the rules of Linux's driver.
#include "pmu/decode/bits.h"
#include "pmu/decode/ibs.h"

namespace stipple {
namespace {

using Source = DataSource;

struct Place {
  uint16_t flags = Source::kNotAvailable;
  uint8_t number = Source::kNumberNotAvailable;
  bool remote = false;
  uint8_t hops = 0;
};

constexpr Place hit(uint16_t flags, uint8_t number, bool remote = false, uint8_t hops = 0) {
  return {static_cast<uint16_t>(flags | Source::kHit), number, remote, hops};
}

std::optional<Place> place_beyond_l2(IbsSource source, bool remote) {
  const uint8_t hops = remote ? Source::kSameSocket : 0;
  // clang-format off
  switch (source) {
    case IbsSource::kOwnComplex: return hit(Source::kL3, Source::kNumberL3);
    case IbsSource::kNodeCache:
      return hit(Source::kL3 | Source::kRemoteCache1, Source::kNumberAnyCache, false, Source::kSameNode);
    case IbsSource::kNearComplex: return hit(Source::kRemoteCache1, Source::kNumberAnyCache, true, Source::kSameNode);
    case IbsSource::kRemoteCache: return hit(Source::kRemoteCache2, Source::kNumberAnyCache, true, Source::kSameSocket);
    case IbsSource::kDram: return hit(remote ? Source::kRemoteRam1 : Source::kLocalRam, Source::kNumberRam, remote, hops);
    case IbsSource::kSlowDimm: return Place{0, Source::kNumberPersistent, remote, hops};
    case IbsSource::kExtension: return Place{0, Source::kNumberCxl, remote, hops};
    case IbsSource::kIo: return hit(Source::kIo, Source::kNumberIo);
    default: return std::nullopt;
  }
  // clang-format on
}

Place place_of(const IbsAccess& access) {
  if (access.uncacheable && access.source != IbsSource::kIo) return hit(Source::kUncached, Source::kNumberUncached);
  if (!access.l1_miss) return hit(Source::kL1, Source::kNumberL1);
  if (access.l2_miss == false) return hit(Source::kL2, Source::kNumberL2);
  if (access.source) {
    if (const auto place = place_beyond_l2(*access.source, access.remote_node == true)) return *place;
  }
  return access.joined_miss ? hit(Source::kFillBuffer, Source::kNumberFillBuffer) : Place();
}

uint8_t tlb_flags_of(const IbsAccess& access) {
  if (!access.l1_tlb_miss) return Source::kNotAvailable;
  if (!*access.l1_tlb_miss) return Source::kTlbL1 | Source::kTlbHit;
  return Source::kTlbL2 | (access.l2_tlb_miss == true ? Source::kTlbMiss : Source::kTlbHit);
}

template <class Number>
void fill(std::optional<uint64_t>& field, std::optional<Number> value) {
  if (!field) field = value;
}

}  // namespace

DataSource ibs_data_source(const IbsAccess& access) {
  const Place place = place_of(access);
  return {.operation = access.load ? Source::kLoad : Source::kStore,
          .level_flags = place.flags,
          .level_number = place.number,
          .snoop_flags = access.modified == true ? uint8_t{Source::kSnoopModified} : Source::kNotAvailable,
          .remote = place.remote,
          .hops = place.hops,
          .lock = access.locked ? Source::kLocked : Source::kNotAvailable,
          .tlb_flags = tlb_flags_of(access)};
}

void add_ibs_details(const IbsRegisters& registers, Details& details) {
  details.ibs = registers;
  if (registers.kind == IbsRegisters::Kind::kFetch) {
    details.exact_ip = decode_ibs_fetch(registers).address.has_value();
    return;
  }
  const IbsOp op = decode_ibs_op(registers);
  details.exact_ip = op.address.has_value();
  if (!op.access) return;
  const IbsAccess& access = *op.access;
  if (!details.data_source || DataSource::unpack(*details.data_source).access() == Access::kUnknown) {
    details.data_source = ibs_data_source(access).pack();
  }
  fill(details.data_address, access.address);
  fill(details.physical_address, access.physical_address);
  fill(details.data_page_size, access.page_size);
  fill(details.weight, access.miss_latency);
  fill(details.instruction_latency, only_if(access.miss_latency.has_value(), op.tag_to_retire));
}

}  // namespace stipple
