#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/output.h"
#include "capture/perf_event.h"
#include "cli/command.h"
#include "pmu/encoding.h"
#include "pmu/event_list.h"
#include "pmu/spelling.h"
#include "ui/table.h"
#include "ui/terminal.h"

namespace stipple {
namespace {

SamplingSite site_of(const Machine& machine) {
  if (machine.is_local()) {
    const KernelSupport support = KernelSupport::probe();
    if (support.refusal == 0) return support.site(machine, false);
    tell_user(support.explain_refusal());
  }
  return {machine, {.may_sample_kernel = true}};
}

void print_json(const std::vector<ListedEvent>& events, Output& output) {
  using Json = nlohmann::ordered_json;
  Json rows = Json::array();
  for (const ListedEvent& event : events) {
    rows.push_back({{"name", event.name}, {"kind", event.kind}, {"description", event.description}});
  }
  output.print("{}\n", Json{{"events", rows}}.dump(2, ' ', true, Json::error_handler_t::replace));
}

int run_list(Arguments arguments) {
  std::string word;
  std::string sysfs;
  bool json = false;
  Flags flags("list", "Lists the events that this machine has.", "  stipple list\n  stipple list branch");
  flags.positional("WORD", word, "Only events with this in their name, kind or description");
  flags.text("--sysfs", "DIR", sysfs, "Those of the machine whose sysfs is copied here");
  flags.flag("--json", json, "Print JSON");
  flags.parse(arguments);

  const Machine machine = sysfs.empty() ? Machine::local() : Machine::copied_to(sysfs);
  std::vector<ListedEvent> events = list_events(site_of(machine));
  std::erase_if(events, [wanted = plain_spelling(word)](const ListedEvent& event) {
    const std::string text = fmt::format("{}\n{}\n{}", event.name, event.kind, event.description);
    return plain_spelling(text).find(wanted) == std::string::npos;
  });

  Output output = Output::standard_output();
  if (json) {
    print_json(events, output);
  } else if (!events.empty()) {
    Table table({{"Event"}, {"Kind"}, {"Description"}});
    for (const ListedEvent& event : events) table.add({event.name, std::string(event.kind), event.description});
    table.print(output, terminal_width(output.descriptor()));
  }
  output.flush();
  if (events.empty()) tell_user(fmt::format("no event matches '{}'", word));
  if (const std::string missing = why_events_are_missing(machine); !missing.empty()) tell_user(missing);
  return 0;
}

}  // namespace

extern const Subcommand list_command{"list", Subcommand::Group::kMachine, "List the events that this machine has",
                                     run_list};

}  // namespace stipple
