#include "pmu/vendor_events.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>  // It has its own perf_event_attr, so the kernel's header stays out of here.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

#include "base/error.h"

namespace stipple {
namespace {

// The kernel's names for processors, and libpfm's.
constexpr auto kModels = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"nehalem", "nhm"},
    {"westmere", "wsm"},
    {"sandybridge", "snb"},
    {"ivybridge", "ivb"},
    {"haswell", "hsw"},
    {"broadwell", "bdw"},
    {"skylake", "skl"},
    {"icelake", "icl"},
    {"sapphire_rapids", "spr"},
});

struct Library {
  decltype(&pfm_get_os_event_encoding) encode = nullptr;
  decltype(&pfm_get_pmu_info) pmu_info = nullptr;
  decltype(&pfm_get_event_info) event_info = nullptr;
  decltype(&pfm_get_event_attr_info) attribute_info = nullptr;
  decltype(&pfm_get_event_next) next_event = nullptr;
  decltype(&pfm_strerror) describe = nullptr;
  bool loaded = false;
};

Library load() {
  Library library;
  void* handle = dlopen("libpfm.so.4", RTLD_LAZY | RTLD_LOCAL);
  const auto bind = [handle]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
    return function != nullptr;
  };
  decltype(&pfm_initialize) initialize = nullptr;
  if (handle == nullptr || !bind(initialize, "pfm_initialize") || !bind(library.encode, "pfm_get_os_event_encoding") ||
      !bind(library.pmu_info, "pfm_get_pmu_info") || !bind(library.event_info, "pfm_get_event_info") ||
      !bind(library.attribute_info, "pfm_get_event_attr_info") || !bind(library.next_event, "pfm_get_event_next") ||
      !bind(library.describe, "pfm_strerror")) {
    return library;
  }
  // The environment is the library's only way to allow other processors' events. Commands must not inherit the change.
  constexpr const char* kSetting = "LIBPFM_ENCODE_INACTIVE";
  const bool was_set = std::getenv(kSetting) != nullptr;
  setenv(kSetting, "1", 0);
  library.loaded = initialize() == PFM_SUCCESS;
  if (!was_set) unsetenv(kSetting);
  return library;
}

const Library& library() {
  static const Library loaded = load();
  return loaded;
}

std::vector<pfm_pmu_info_t> tables_of(const Processor& processor) {
  const auto* const model = std::ranges::find(kModels, processor.pmu_name, &decltype(kModels)::value_type::first);
  std::vector<pfm_pmu_info_t> tables;
  // The installed library may know more processors than the header that this was built with.
  for (int number = 0; number < 4 * PFM_PMU_MAX; ++number) {
    pfm_pmu_info_t table{.size = sizeof table};
    if (library().pmu_info(static_cast<pfm_pmu_t>(number), &table) != PFM_SUCCESS) continue;
    const bool wanted = processor.is_local ? table.is_present : model != kModels.end() && model->second == table.name;
    // "ix86arch" repeats a few events of every Intel processor's own table.
    if (wanted && table.type == PFM_PMU_TYPE_CORE && std::string_view(table.name) != "ix86arch") {
      tables.push_back(table);
    }
  }
  return tables;
}

}  // namespace

bool has_vendor_events() { return library().loaded; }

std::vector<VendorEncoding> encode_vendor_event(const std::string& name, const Processor& processor) {
  if (!library().loaded) return {};
  std::vector<std::string> candidates{name};
  if (name.find("::") == std::string::npos) {
    candidates.clear();
    for (const pfm_pmu_info_t& table : tables_of(processor)) candidates.push_back(table.name + ("::" + name));
  }
  std::vector<VendorEncoding> encodings;
  int failure = PFM_ERR_NOTFOUND;
  for (const std::string& candidate : candidates) {
    perf_event_attr attribute{};
    pfm_perf_encode_arg_t argument{.attr = &attribute, .size = sizeof argument};
    const int result = library().encode(candidate.c_str(), PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &argument);
    if (result != PFM_SUCCESS) {
      if (result != PFM_ERR_NOTFOUND) failure = result;
    } else if (std::ranges::count(encodings, attribute.type, &VendorEncoding::type) == 0) {
      if (attribute.exclude_user || attribute.exclude_kernel) {
        throw UsageError("{}: put the modifiers u and k last, as in NAME:UNIT_MASK:u", name);
      }
      encodings.push_back({attribute.type, attribute.config, attribute.config1, attribute.config2});
    }
  }
  if (encodings.empty() && failure != PFM_ERR_NOTFOUND) throw UsageError("{}: {}", name, library().describe(failure));
  return encodings;
}

std::vector<VendorEvent> list_vendor_events(const Processor& processor) {
  if (!library().loaded) return {};
  std::vector<VendorEvent> events;
  for (const pfm_pmu_info_t& table : tables_of(processor)) {
    for (int index = table.first_event; index != -1; index = library().next_event(index)) {
      pfm_event_info_t event{.size = sizeof event};
      if (library().event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS) continue;
      const size_t before = events.size();
      for (int number = 0; number < event.nattrs; ++number) {
        pfm_event_attr_info_t mask{.size = sizeof mask};
        if (library().attribute_info(index, number, PFM_OS_NONE, &mask) == PFM_SUCCESS && mask.type == PFM_ATTR_UMASK) {
          events.push_back({fmt::format("{}.{}", event.name, mask.name), mask.desc != nullptr ? mask.desc : ""});
        }
      }
      if (events.size() == before) events.push_back({event.name, event.desc != nullptr ? event.desc : ""});
    }
  }
  return events;
}

}  // namespace stipple
