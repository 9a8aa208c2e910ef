#include "ui/record_printer.h"

#include <nlohmann/json.hpp>

namespace stipple {
namespace {

using Json = nlohmann::ordered_json;

// An object that is built field by field, without those that are absent.
class Fields {
 public:
  template <class Value>
  Fields& add(std::string_view key, const Value& value) {
    json_[std::string(key)] = value;
    return *this;
  }
  template <class Value>
  Fields& add(std::string_view key, const std::optional<Value>& value) {
    return value ? add(key, *value) : *this;
  }
  Fields& add(std::string_view key, const Fields& fields) { return add(key, fields.json()); }
  // As text, because many readers keep only 53 bits of a number.
  Fields& hex(std::string_view key, std::optional<uint64_t> value) {
    return value ? add(key, fmt::format("{:#x}", *value)) : *this;
  }
  Fields& append(std::string_view key, const Fields& item) {
    json_[std::string(key)].push_back(item.json());
    return *this;
  }

  const Json& json() const { return json_; }

 private:
  Json json_ = Json::object();
};

Fields source_fields(uint64_t word) {
  const DataSource source = DataSource::unpack(word);
  Fields fields;
  fields.add("access", name_of(source.access())).add("level", name_of(source.level()));
  fields.add("tlb", name_of(source.tlb())).add("snoop", name_of(source.snoop()));
  if (source.lock != DataSource::kNotAvailable) fields.add("locked", source.locked());
  if ((source.blocked & DataSource::kBlockedByData) != 0) fields.add("blocked_by_data", true);
  if ((source.blocked & DataSource::kBlockedByAddress) != 0) fields.add("blocked_by_address", true);
  return fields;
}

void add_details(Fields& fields, const Details& details) {
  fields.add("exact_ip", details.exact_ip).hex("data_address", details.data_address);
  fields.hex("physical_address", details.physical_address).add("weight", details.weight);
  fields.add("instruction_latency", details.instruction_latency).add("retire_latency", details.retire_latency);
  fields.hex("data_source", details.data_source);
  if (details.data_source) fields.add("source", source_fields(*details.data_source));
  fields.hex("transaction", details.transaction);
  for (const Branch& branch : details.branches) {
    Fields item;
    item.hex("from", branch.from).hex("to", branch.to).add("mispredicted", (branch.flags & Branch::kMispredicted) != 0);
    item.add("in_transaction", (branch.flags & Branch::kInTransaction) != 0);
    fields.append("branches", item.add("abort", (branch.flags & Branch::kAbort) != 0).add("cycles", branch.cycles()));
  }
}

Fields fetch_fields(const IbsRegisters& registers) {
  const IbsFetch fetch = decode_ibs_fetch(registers);
  Fields fields;
  if (!registers.control) return fields.add("tlb_refill_latency", fetch.tlb_refill_latency);
  fields.add("period", fetch.period).add("count", fetch.count).add("randomised", fetch.randomised);
  fields.add("l3_miss_only", fetch.l3_miss_only).add("completed", fetch.completed).add("latency", fetch.latency);
  fields.hex("physical_address", fetch.physical_address).add("page_size", fetch.page_size);
  fields.add("l1_tlb_miss", fetch.l1_tlb_miss).add("l2_tlb_miss", fetch.l2_tlb_miss);
  fields.add("tlb_refill_latency", fetch.tlb_refill_latency).add("op_cache_miss", fetch.op_cache_miss);
  return fields.add("l1_miss", fetch.l1_miss).add("l2_miss", fetch.l2_miss).add("l3_miss", fetch.l3_miss);
}

Fields access_fields(const IbsAccess& access) {
  Fields fields;
  fields.add("load", access.load)
      .add("store", access.store)
      .add("prefetch", access.prefetch)
      .add("width", access.width);
  fields.add("locked", access.locked).add("misaligned", access.misaligned);
  fields.add("write_combining", access.write_combining).add("uncacheable", access.uncacheable);
  fields.add("l1_tlb_miss", access.l1_tlb_miss).add("l2_tlb_miss", access.l2_tlb_miss);
  fields.add("page_size", access.page_size).add("tlb_refill_latency", access.tlb_refill_latency);
  fields.add("l1_miss", access.l1_miss).add("joined_miss", access.joined_miss).add("l2_miss", access.l2_miss);
  fields.add("miss_latency", access.miss_latency).add("open_requests", access.open_requests);
  if (access.source) fields.add("source", name_of(*access.source));
  fields.add("remote_node", access.remote_node).add("remote_socket", access.remote_socket);
  fields.add("modified", access.modified).add("streaming_store", access.streaming_store);
  fields.add("load_bank_conflict", access.load_bank_conflict).add("store_bank_conflict", access.store_bank_conflict);
  return fields.add("forwarded", access.forwarded).add("forwarding_cancelled", access.forwarding_cancelled);
}

Fields op_fields(const IbsRegisters& registers, IbsGaps gaps) {
  IbsOp op = decode_ibs_op(registers);
  if (gaps.data2 && op.access) op.access->streaming_store.reset();
  Fields fields;
  if (op.control) {
    fields.add("period", op.control->period).add("count", op.control->count).add("counts_ops", op.control->counts_ops);
    fields.add("l3_miss_only", op.control->l3_miss_only).add("latency_threshold", op.control->latency_threshold);
  }
  if (!gaps.data) {
    fields.add("tag_to_retire", op.tag_to_retire).add("completion_to_retire", op.completion_to_retire);
    fields.add("microcoded", op.microcoded).add("fused", op.fused).add("resync", op.resync);
  }
  fields.add("load_resync", op.load_resync);
  if (op.branch) {
    Fields branch;
    branch.add("taken", op.branch->taken).add("mispredicted", op.branch->mispredicted);
    fields.add("branch", branch.add("return", op.branch->is_return).hex("target", op.branch->target));
  }
  return op.access ? fields.add("access", access_fields(*op.access)) : fields;
}

Fields entry_fields(const CpumfEntry& entry) {
  Fields fields;
  fields.add("offset", entry.offset).hex("ip", entry.address).add("tid", entry.tid()).add("user", entry.user);
  fields.add("guest", entry.in_guest()).add("wait", entry.wait).add("invalid", entry.invalid);
  fields.add("translation", entry.translation).add("unique_instructions", entry.unique_instructions);
  fields.add("address_space", entry.address_space).hex("address_space_number", entry.address_space_number);
  fields.add("configuration_level", entry.configuration_level);
  fields.hex("host_parameter", entry.host_parameter).hex("guest_parameter", entry.guest_parameter);
  if (!entry.diagnostic) return fields;
  return fields.hex("diagnostic_format", entry.diagnostic->format).add("diagnostic_invalid", entry.diagnostic->invalid);
}

std::string value_text(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

// A line for each field and for each item of a list, whose own fields share that line.
void print_text(const Json& object, size_t depth, Output& output) {
  constexpr size_t kValueColumn = 28;
  for (const auto& [key, value] : object.items()) {
    const std::string label = std::string(2 * depth, ' ') + key;
    if (!value.is_structured()) {
      output.print("{:{}} {}\n", label, kValueColumn, value_text(value));
      continue;
    }
    output.print("{}\n", label);
    if (value.is_object()) {
      print_text(value, depth + 1, output);
      continue;
    }
    for (const Json& item : value) {
      output.print("{:{}}", "", 2 * depth + 1);
      for (const auto& field : item.items()) {
        output.print(" {}{}{}", field.key(), field.key().empty() ? "" : "=", value_text(field.value()));
      }
      output.write("\n");
    }
  }
}

void print_fields(const Fields& fields, bool json, Output& output) {
  if (json) return output.print("{}\n", fields.json().dump());
  print_text(fields.json(), 0, output);
  output.write("\n");
}

}  // namespace

void RecordPrinter::print(uint64_t offset, const PebsRecord& record) {
  Fields fields;
  fields.add("offset", offset).hex("ip", record.ip).hex("counters", record.counters).add("timestamp", record.timestamp);
  add_details(fields, record.details);
  Fields registers;
  for (size_t i = 0; record.registers && i < record.registers->size(); ++i) {
    registers.hex(PebsRecord::kRegisterNames[i], (*record.registers)[i]);
  }
  for (ByteReader vectors(record.vector_registers); !vectors.empty();) {
    const std::string name = fmt::format("xmm{}", vectors.position() / 16);
    const uint64_t low = vectors.u64();
    registers.add(name, fmt::format("0x{:016x}{:016x}", vectors.u64(), low));
  }
  if (!registers.json().empty()) fields.add("registers", registers);
  print_fields(fields, json_, output_);
}

void RecordPrinter::print(uint64_t offset, const IbsRegisters& registers, IbsGaps gaps) {
  Details details;
  add_ibs_details(registers, details);
  // A listing of registers may leave out the addresses.
  if (registers.instruction == 0) details.exact_ip = false;
  if (details.data_address == 0U) details.data_address.reset();
  if (gaps.data) details.instruction_latency.reset();
  Fields fields;
  fields.add("offset", offset).hex("capabilities", registers.capabilities);
  if (details.exact_ip) fields.hex("ip", registers.instruction);
  add_details(fields, details);
  if (registers.kind == IbsRegisters::Kind::kFetch) {
    fields.add("fetch", fetch_fields(registers));
  } else {
    fields.add("op", op_fields(registers, gaps));
  }
  print_fields(fields, json_, output_);
}

void RecordPrinter::print(uint64_t offset, const CpumfBlock& block) {
  Fields fields;
  fields.add("offset", offset).add("full", block.full).add("alert", block.alert).add("basic_size", block.basic_size);
  fields.add("diagnostic_size", block.diagnostic_size).add("overflow", block.overflow).hex("clock", block.clock);
  fields.hex("clock_base", block.clock_base).add("time", block.time()).add("limited", block.limited);
  fields.add("unknown_entries", block.unknown_entries).add("entries", Json::array());
  for (const CpumfEntry& entry : block.entries) fields.append("entries", entry_fields(entry));
  print_fields(fields, json_, output_);
}

void RecordPrinter::print(uint64_t offset, const CpumfCounterSet& set) {
  print_fields(Fields().add("offset", offset).add("set", set.number).add("counters", set.counters), json_, output_);
}

}  // namespace stipple
