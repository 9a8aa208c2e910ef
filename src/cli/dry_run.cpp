#include "cli/dry_run.h"

#include <fmt/format.h>

#include <array>

#include "base/output.h"
#include "base/text.h"
#include "pmu/machine.h"
#include "ui/terminal.h"

namespace stipple {
namespace {

constexpr SamplingLimits kUsualLimitsOfRoot{.may_sample_kernel = true, .max_frequency = 100'000};

// In the order of the kernel's bits.
constexpr auto kSampleFields = std::to_array<std::string_view>({"IP",
                                                                "TID",
                                                                "TIME",
                                                                "ADDR",
                                                                "READ",
                                                                "CALLCHAIN",
                                                                "ID",
                                                                "CPU",
                                                                "PERIOD",
                                                                "STREAM_ID",
                                                                "RAW",
                                                                "BRANCH_STACK",
                                                                "REGS_USER",
                                                                "STACK_USER",
                                                                "WEIGHT",
                                                                "DATA_SRC",
                                                                "IDENTIFIER",
                                                                "TRANSACTION",
                                                                "REGS_INTR",
                                                                "PHYS_ADDR",
                                                                "AUX",
                                                                "CGROUP",
                                                                "DATA_PAGE_SIZE",
                                                                "CODE_PAGE_SIZE",
                                                                "WEIGHT_STRUCT"});

std::string field_names(uint64_t sample_type) {
  std::vector<std::string_view> names;
  for (size_t bit = 0; bit < kSampleFields.size(); ++bit) {
    if ((sample_type >> bit & 1) != 0) names.push_back(kSampleFields[bit]);
  }
  return fmt::format("{}", fmt::join(names, "|"));
}

void print_attribute(const perf_event_attr& attribute, Output& output) {
  const auto row = [&](std::string_view name, const std::string& value) { output.print("  {:20}{}\n", name, value); };
  const auto number = [&](std::string_view name, uint64_t value) {
    if (value != 0) row(name, std::to_string(value));
  };
  const auto bits = [&](std::string_view name, uint64_t value) {
    if (value != 0) row(name, fmt::format("{:#x}", value));
  };
  row("type", std::to_string(attribute.type));
  row("config", fmt::format("{:#x}", attribute.config));
  bits("config1", attribute.config1);
  bits("config2", attribute.config2);
  number(attribute.freq ? "sample_freq" : "sample_period", attribute.sample_period);
  row("sample_type", field_names(attribute.sample_type));
  number("precise_ip", attribute.precise_ip);
  bits("branch_sample_type", attribute.branch_sample_type);
  number("sample_stack_user", attribute.sample_stack_user);
  number("exclude_user", attribute.exclude_user);
  number("exclude_kernel", attribute.exclude_kernel);
  number("exclude_hv", attribute.exclude_hv);
  number("exclude_idle", attribute.exclude_idle);
  number("exclude_host", attribute.exclude_host);
  number("exclude_guest", attribute.exclude_guest);
  number("pinned", attribute.pinned);
}

Plan plan_elsewhere(const RecordOptions& options, const std::string& sysfs) {
  const Machine machine = Machine::copied_to(sysfs);
  Plan plan =
      plan_sampling(options.sampling, {machine, kUsualLimitsOfRoot, nullptr, watches_whole_cpus(options.target)});
  plan.notes.emplace_back("This is planned for root from the tree alone; that machine's kernel may refuse more.");
  return plan;
}

}  // namespace

void print_dry_run(const RecordOptions& options, const std::string& sysfs) {
  const Plan plan = sysfs.empty() ? plan_recording(options, KernelSupport::probe()) : plan_elsewhere(options, sysfs);
  Output output = Output::standard_output();
  std::string_view leader;
  for (const PlannedEvent& planned : plan.events) {
    if (!planned.joins_group) leader = planned.event.name;
    const std::string heading = fmt::format("{} on {}{}{}{}", planned.event.name, planned.pmu,
                                            planned.cpus.empty() ? "" : ", CPUs " + planned.cpus,
                                            planned.joins_group ? fmt::format(", in the group of {}", leader) : "",
                                            planned.auxiliary ? ", not sampled" : "");
    output.print("{}\n", printable(heading));
    print_attribute(live_attribute(planned, kFullWindow), output);
  }
  const size_t width = terminal_width(output.descriptor());
  for (const std::string& note : plan.notes) output.write(wrap("note: ", printable(note), width));
  output.flush();
}

}  // namespace stipple
