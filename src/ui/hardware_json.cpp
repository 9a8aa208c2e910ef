// Scripts depend on these fields, so they are only ever added to. docs/memory.md lists them.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "ui/hardware_report.h"
#include "ui/verdict_json.h"

namespace stipple {
namespace {

using Json = nlohmann::ordered_json;

// Names are bytes, and need not be UTF-8.
std::string dump(const Json& json, int indent) { return json.dump(indent, ' ', true, Json::error_handler_t::replace); }

// Many readers keep only 53 bits of a number.
Json hex(std::optional<uint64_t> number) { return number ? Json(fmt::format("{:#x}", *number)) : Json(); }
Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }
Json id_or_null(int32_t id) { return id == kUnknownId ? Json() : Json(id); }

void print(const HardwarePage& page, std::string_view view, const Json& body) {
  const Summary& summary = page.summary;
  Json json{{"format", summary.format},
            {"samples", summary.totals.samples()},
            {"lost", summary.profile.quality.total(Shortfall::kLost)},
            {"verdict", verdict_json(summary)},
            {"view", view}};
  json.update(body);
  page.output.print("{}\n", dump(json, 2));
}

template <class Rows, class Convert>
Json list(const Rows& rows, Convert convert) {
  Json json = Json::array();
  for (const auto& row : rows) json.push_back(convert(row));
  return json;
}

void add_function(Json& json, const Profile& profile, std::optional<FunctionId> id) {
  json["function"] = id ? Json(profile[*id].name) : Json();
  json["module"] = id ? Json(profile[profile[*id].module].name()) : Json();
}

void add_line(Json& json, std::string_view file, uint32_t line) {
  json["file"] = text_or_null(file);
  json["line"] = line == 0 ? Json() : Json(line);
}

void add_thread(Json& json, const Thread& thread) {
  json.update({{"thread", thread.name}, {"tid", id_or_null(thread.tid)}});
}

void add_code(Json& json, const HardwarePage& page, std::optional<FrameId> frame) {
  const Profile& profile = page.summary.profile;
  add_function(json, profile, frame ? std::optional(profile[*frame].function) : std::nullopt);
  json["function_offset"] = frame ? Json(offset_in_function(profile, *frame)) : Json();
  const SourceLine line = frame ? page.lines(*frame) : SourceLine();
  add_line(json, line.file, line.number);
}

void add_weight(Json& json, Weight weight, Weight whole) {
  json.update({{"samples", weight.samples}, {"period", weight.period}, {"percent", percent(weight, whole)}});
}

Json latency_json(const MemoryRow& row, const MemoryRow& all) {
  const Latencies& latencies = row.latencies;
  if (latencies.samples() == 0) return {};
  return {{"samples", latencies.samples()},
          {"total", latencies.total()},
          {"percent", all.stall == 0 ? 0 : 100 * row.stall / all.stall},
          {"p50", latencies.percentile(50)},
          {"p90", latencies.percentile(90)},
          {"p99", latencies.percentile(99)},
          {"max", latencies.percentile(100)}};
}

Json place_json(const Profile& profile, std::span<const MemoryKey> keys, const MemoryPlace& place) {
  using enum MemoryKey;
  Json json;
  for (const MemoryKey key : keys) {
    if (key == kAccess) json["access"] = name_of(place.access);
    if (key == kLevel) json["level"] = name_of(place.level);
    if (key == kTlb) json["tlb"] = name_of(place.tlb);
    if (key == kSnoop) json["snoop"] = name_of(place.snoop);
    if (key == kThread) add_thread(json, profile[*place.thread]);
    if (key == kPage) json.update({{"page", hex(place.page)}, {"pid", id_or_null(place.page_owner)}});
    if (key == kRegion || key == kSymbol) json["region"] = text_or_null(place.region);
    if (key == kSymbol) json["symbol"] = text_or_null(place.symbol);
    if (key == kLine) add_line(json, place.file, place.line);
    if (key == kLine || key == kFunction) add_function(json, profile, place.function);
  }
  return json;
}

Json memory_section_json(const HardwarePage& page, const MemorySection& section) {
  const Profile& profile = page.summary.profile;
  const MemoryRow& all = section.all;
  const auto bucket_json = [](const Latencies::Bucket& bucket) {
    return Json{{"from", bucket.from}, {"to", bucket.to}, {"samples", bucket.samples}};
  };
  const auto table_json = [&](const MemoryTable& table) {
    const auto row_json = [&](const MemoryRow& row) {
      Json json = place_json(profile, table.keys, row.place);
      add_weight(json, row.weight, all.weight);
      json["latency"] = latency_json(row, all);
      return json;
    };
    return Json{{"by", list(table.keys, [](MemoryKey key) { return name_of(key); })},
                {"rows", list(first_rows(table.rows, page.limit), row_json)}};
  };
  return {{"name", profile[section.event].name},
          {"samples", all.weight.samples},
          {"period", all.weight.period},
          {"other_samples", section.other_samples},
          {"latency", latency_json(all, all)},
          {"histogram", list(all.latencies.histogram(), bucket_json)},
          {"tables", list(section.tables, table_json)}};
}

void add_counts(Json& json, const SharingCounts& counts) {
  json.update({{"loads", counts.loads},
               {"stores", counts.stores},
               {"locked", counts.locked},
               {"store_misses", counts.store_misses},
               {"contended", counts.contended()},
               {"local_modified", counts.local_modified},
               {"remote_modified", counts.remote_modified},
               {"peer", counts.peer},
               {"contended_cycles", counts.contended_cycles}});
}

Json shared_line_json(const HardwarePage& page, const SharedLine& line) {
  Json json{{"address", hex(line.address)},     {"physical_address", hex(line.physical_address)},
            {"pid", id_or_null(line.owner)},    {"region", text_or_null(line.region)},
            {"sharing", name_of(line.sharing)}, {"threads", line.threads}};
  add_counts(json, line.counts);
  json["uses"] = list(line.uses, [&](const LineUse& use) {
    Json row{{"offset", use.offset},
             {"symbol", text_or_null(use.symbol)},
             {"symbol_offset", use.symbol.empty() ? Json() : Json(use.symbol_offset)},
             {"sharing", use.counts.contended() == 0 ? Json() : Json(name_of(use.sharing))}};
    add_thread(row, page.summary.profile[use.thread]);
    add_code(row, page, use.frame);
    add_counts(row, use.counts);
    return row;
  });
  return json;
}

void add_counts(Json& json, const BranchCounts& counts) {
  json.update({{"seen", counts.seen},
               {"taken", counts.taken},
               {"mispredicted", counts.judged == 0 ? Json() : Json(counts.mispredicted)}});
}

Json end_json(const HardwarePage& page, const BranchEnd& end) {
  Json json{{"address", end.frame ? Json() : hex(end.address)}};
  add_code(json, page, end.frame);
  return json;
}

Json branch_json(const HardwarePage& page, const BranchRow& row) {
  Json json{{"from", end_json(page, row.from)}};
  add_counts(json, row.counts);
  json["targets"] = list(row.targets, [&](const auto& target) {
    Json end = end_json(page, target.first);
    end["seen"] = target.second;
    return end;
  });
  return json;
}

Json abort_json(const AbortRow& row, const AbortRow& all) {
  Json json{{"cause", name_of(row.cause)}, {"code", row.cause == AbortCause::kExplicit ? Json(row.code) : Json()}};
  add_weight(json, row.weight, all.weight);
  json.update({{"elided", row.elisions}, {"retryable", row.retryable}, {"timed", row.timed}, {"cycles", row.cycles}});
  return json;
}

class AccessPrinter final : public SampleSink {
 public:
  AccessPrinter(const Profile& profile, bool json, Output& output) : profile_(profile), json_(json), output_(output) {}

  void add(const Sample& sample) override {
    details_.decode(sample.payload);
    const std::optional<DataAccess> access = DataAccess::of(details_, profile_[sample.thread]);
    if (!access) return;
    const std::optional<FrameId> frame = sampled_frame(profile_, sample);
    Json row{{"time", sample.time},
             {"tid", id_or_null(profile_[sample.thread].tid)},
             {"address", hex(access->address)},
             {"latency", access->latency ? Json(*access->latency) : Json()},
             {"data_source", hex(details_.data_source)},
             {"access", name_of(access->source.access())},
             {"level", name_of(access->source.level())},
             {"tlb", name_of(access->source.tlb())},
             {"snoop", name_of(access->source.snoop())},
             {"locked", access->source.locked()},
             {"region", text_or_null(details_.data_region)},
             {"symbol", text_or_null(details_.data_symbol)}};
    add_function(row, profile_, frame ? std::optional(profile_[*frame].function) : std::nullopt);
    if (json_) return output_.print("{}\n", dump(row, -1));
    if (!std::exchange(titled_, true)) print_line(row, [](const auto& field) { return field.key(); });
    print_line(row, [](const auto& field) {
      const Json& value = field.value();
      return value.is_null() ? "-" : value.is_string() ? printable(value.get_ref<const std::string&>()) : value.dump();
    });
  }

 private:
  template <class Text>
  void print_line(const Json& row, Text text) {
    const char* divider = "";
    for (const auto& field : row.items()) output_.print("{}{}", std::exchange(divider, "\t"), text(field));
    output_.write("\n");
  }

  const Profile& profile_;
  bool json_;
  Output& output_;
  Details details_;
  bool titled_ = false;
};

}  // namespace

void print_memory_json(const HardwarePage& page, std::span<const MemorySection> sections) {
  print(page, "mem",
        {{"events", list(sections, [&](const auto& section) { return memory_section_json(page, section); })}});
}

void print_sharing_json(const HardwarePage& page, const SharingReport& report) {
  Json json{{"line_size", report.line_size}, {"without_address", report.without_address}};
  add_counts(json, report.all);
  json["lines"] =
      list(first_rows(report.lines, page.limit), [&](const auto& line) { return shared_line_json(page, line); });
  print(page, "c2c", json);
}

void print_branches_json(const HardwarePage& page, std::span<const BranchSection> sections) {
  const auto section_json = [&](const BranchSection& section) {
    Json json{{"name", page.summary.profile[section.event].name}, {"samples", section.samples}};
    add_counts(json, section.all);
    json["rows"] = list(first_rows(section.rows, page.limit), [&](const auto& row) { return branch_json(page, row); });
    return json;
  };
  print(page, "branches", {{"events", list(sections, section_json)}});
}

void print_aborts_json(const HardwarePage& page, std::span<const AbortSection> sections) {
  const auto section_json = [&](const AbortSection& section) {
    const auto cause_json = [&](const AbortRow& row) { return abort_json(row, section.all); };
    const auto function_json = [&](const AbortRow& row) {
      Json json = cause_json(row);
      add_function(json, page.summary.profile, row.function);
      return json;
    };
    return Json{{"name", page.summary.profile[section.event].name},
                {"samples", section.all.weight.samples},
                {"period", section.all.weight.period},
                {"causes", list(first_rows(section.by_cause, page.limit), cause_json)},
                {"rows", list(first_rows(section.by_function, page.limit), function_json)}};
  };
  print(page, "transactions", {{"events", list(sections, section_json)}});
}

std::unique_ptr<SampleSink> make_access_printer(const Profile& profile, bool json, Output& output) {
  return std::make_unique<AccessPrinter>(profile, json, output);
}

}  // namespace stipple
