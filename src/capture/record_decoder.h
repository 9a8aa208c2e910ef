#pragma once

#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "capture/cpu_listener.h"
#include "capture/record_layout.h"
#include "capture/sample_fields.h"
#include "model/details.h"
#include "model/raw_events.h"

namespace stipple {

// In a callchain, this stands for a user part that a later record brings. That record's cookie follows it.
constexpr uint64_t kDeferredContext = -uint64_t{640};

// Turns the kernel's perf records into raw events, wherever the records come from.
class RecordDecoder {
 public:
  RecordDecoder(const RecordLayouts& layouts, RawSink& sink) : layouts_(layouts), sink_(sink) {}

  // Only for live records, whose layout is known.
  void report_to(CpuListener& listener) { listener_ = &listener; }
  // `observer` gets each record before it is decoded.
  void show_records_to(std::function<void(Bytes)> observer) { observer_ = std::move(observer); }
  // `divert` then gets each sample, and gives the sink that one or another in its place.
  void divert_samples(std::function<void(const RawSample&, RawSink&)> divert) { divert_ = std::move(divert); }

  // Takes one whole record. Types that say nothing about samples or their code are passed over.
  void decode(Bytes record);
  // Takes a sample together with the addresses that were deferred from its callchain.
  void decode_sample(Bytes record, Bytes deferred_chain);

 private:
  void decode_map(const RecordHeader& header, ByteReader body, uint64_t time);
  void tell_listener(const RecordHeader& header, ByteReader body);
  void decode_kernel_symbol(ByteReader body);
  void split_callchain(Bytes callchain, bool in_kernel);
  void set_chains(const SampleFields& fields, const RecordLayout& layout, Bytes deferred_chain, RawSample& sample);
  void deliver_group(Bytes values, const RecordLayout& layout, RawSample& sample);

  const RecordLayouts& layouts_;
  RawSink& sink_;
  CpuListener* listener_ = nullptr;
  std::function<void(Bytes)> observer_;
  std::function<void(const RawSample&, RawSink&)> divert_;
  std::map<std::pair<uint64_t, int32_t>, uint64_t> counts_;  // What each id, in each thread, read last.
  // Kept between samples, so that none allocates.
  std::vector<uint64_t> kernel_chain_;
  std::vector<uint64_t> user_chain_;
  std::vector<uint64_t> registers_;
  Details details_;
  ByteWriter payload_;
};

}  // namespace stipple
