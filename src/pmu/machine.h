// The PMUs of a machine, as its sysfs describes them. Files are read when they are first asked about, because a server
// has thousands and a recording needs a few.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stipple {

// An event that a PMU knows by name.
struct PmuEvent {
  std::string name;
  std::string terms;  // As "event=0xcd,umask=0x1".
  double scale = 1;   // A count times this is in `unit`.
  std::string unit;
};

class Pmu {
 public:
  Pmu(std::string name, std::string directory);

  const std::string& name() const { return name_; }
  uint32_t type() const { return type_; }
  // The CPUs to open it on, as a list such as "0-3,8". Empty for all.
  const std::string& cpus() const { return cpus_; }
  // It serves a package or a device, so it cannot follow a thread.
  bool is_shared() const { return shared_; }

  std::optional<std::string> capability(const std::string& name) const;

  std::vector<std::string> terms() const;
  bool has_term(std::string_view term) const;
  // Throws UsageError if there is no such term, or the value does not fit.
  void set_term(perf_event_attr& attribute, std::string_view term, uint64_t value) const;
  // 0 if there is no such term.
  uint64_t get_term(perf_event_attr attribute, std::string_view term) const;

  std::vector<std::string> event_names() const;
  std::optional<PmuEvent> event(std::string_view name) const;

 private:
  struct Field {
    __u64* word;
    uint64_t mask;
  };
  std::optional<Field> field_of(perf_event_attr& attribute, std::string_view term) const;

  std::string name_;
  std::string directory_;
  uint32_t type_;
  std::string cpus_;
  bool shared_ = false;
};

// How often the sampling facility of an s390 can sample.
struct IntervalLimits {
  uint64_t shortest = 0;  // In cycles.
  uint64_t longest = 0;
  uint64_t cycles_per_microsecond = 0;
};

// Its PMUs stay where they are for as long as it lives.
class Machine {
 public:
  static Machine local();
  // `directory` is a copy of a machine's /sys, or of its /sys/bus/event_source/devices. A copy of an s390's
  // /proc/service_levels may lie in it.
  static Machine copied_to(const std::string& directory);

  bool is_local() const { return local_; }
  const std::vector<std::string>& pmu_names() const { return names_; }
  // Null if there is none of that name.
  const Pmu* pmu(std::string_view name) const;
  // The counters inside the cores: one PMU for each kind of core, and none in most virtual machines.
  std::vector<const Pmu*> cores() const;
  std::optional<IntervalLimits> interval_limits() const;

 private:
  Machine(std::string devices, std::string service_levels, bool local);

  std::string devices_;
  std::string service_levels_;
  bool local_;
  std::vector<std::string> names_;
  mutable std::map<std::string, Pmu> pmus_;
};

}  // namespace stipple
