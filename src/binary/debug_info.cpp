#include "binary/debug_info.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "binary/debuginfod.h"
#include "binary/split_unit.h"
#include "binary/unit_sources.h"

namespace stipple {
namespace {

namespace fs = std::filesystem;

// A file that holds part of another's DWARF.
struct Companion {
  explicit Companion(std::unique_ptr<ElfFile> opened) : file(std::move(opened)), sections(*file) {}

  std::unique_ptr<ElfFile> file;
  DebugSections sections;
};

std::unique_ptr<Companion> companion(std::unique_ptr<ElfFile> file) {
  return file != nullptr ? std::make_unique<Companion>(std::move(file)) : nullptr;
}

// How a file names the one into which dwz moved what it has in common with others.
struct SharedLink {
  std::string path;
  std::string id;
};

SharedLink shared_link(DebugSections& sections) {
  if (const ElfSection* section = sections.file().section(".gnu_debugaltlink")) {
    ByteReader reader(section->bytes);
    return {std::string(reader.c_string()), to_hex(reader.rest())};
  }
  ByteReader reader(sections.get("sup"));
  if (reader.empty()) return {};
  reader.skip(3);  // The version, and whether this is the shared file itself, which has the same id.
  return {std::string(reader.c_string()), to_hex(as_bytes(reader.string()))};
}

std::unique_ptr<Companion> find_shared_file(const SharedLink& link, const Binary& binary, Debuginfod* servers) {
  std::vector<std::string> paths = companion_paths(link.path, "", binary.path(), binary.search());
  for (const std::string& directory : binary.search().directories) {
    if (link.id.size() > 2) paths.push_back(build_id_path(directory, link.id) + ".debug");
    paths.push_back(fmt::format("{}/.dwz/{}", directory, file_name(link.path)));
    // Distributions write the path from the debug file, as in ../../.dwz/NAME.
    if (const size_t part = link.path.find(".dwz/"); part != std::string::npos) {
      paths.push_back(directory + "/" + link.path.substr(part));
    }
  }
  for (const std::string& path : paths) {
    auto found = companion(ElfFile::open(path));
    if (found && (found->file->build_id() == link.id || shared_link(found->sections).id == link.id)) return found;
  }
  if (servers == nullptr) return nullptr;
  return companion(servers->fetch(Debuginfod::Kind::kDebugFile, link.id, file_name(link.path)));
}

}  // namespace

struct DebugInfo::Unit {
  Dwarf_Die entry;
  UnitSources sources;
  std::unique_ptr<SplitUnit> split;
  std::optional<UnitScopes> scopes;
};

struct DebugInfo::State {
  explicit State(const ElfFile& file) : sections(file) {}

  DebugSections sections;
  std::unique_ptr<Companion> shared;
  std::optional<DwarfFile> shared_dwarf;
  std::optional<DwarfFile> dwarf;
  std::map<std::string, std::unique_ptr<Companion>> split_files;  // By path; null where there is none.
  std::vector<CodeRange> ranges;  // Of the units. libdw's own index needs .debug_aranges, which clang leaves out.
  std::map<uint64_t, Unit> units;
};

DebugInfo::DebugInfo(Binary& binary, Debuginfod* servers) : binary_(binary) {
  const ElfFile* file = has_dwarf(binary.file()) ? &binary.file() : binary.debug_file();
  if (file == nullptr) {
    if (auto name = expected_debug_file(binary.file(), binary.path()); !name.empty()) missing_files_.insert(name);
  }
  try {
    if (file != nullptr && has_dwarf(*file)) open(*file, servers);
  } catch (const FormatError& error) {
    damage_ = error.what();
  }
}

DebugInfo::~DebugInfo() = default;

void DebugInfo::open(const ElfFile& file, Debuginfod* servers) {
  state_ = std::make_unique<State>(file);
  Dwarf* dwarf = state_->dwarf.emplace(state_->sections).handle();
  if (const SharedLink link = shared_link(state_->sections); !link.id.empty()) {
    state_->shared = find_shared_file(link, binary_, servers);
    if (state_->shared) {
      dwarf_setalt(dwarf, state_->shared_dwarf.emplace(state_->shared->sections).handle());
    } else {
      missing_files_.insert(link.path);
    }
  }
  std::vector<CodeRange>& ranges = state_->ranges;
  Dwarf_Die entry;
  int result = 0;
  for (Dwarf_CU* unit = nullptr;
       (result = dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &entry, nullptr)) == 0;) {
    const size_t first = ranges.size();
    if (entry.addr != nullptr) read_code_ranges(entry, ranges);
    for (size_t i = first; i < ranges.size(); ++i) ranges[i].owner = dwarf_dieoffset(&entry);
  }
  if (result < 0) damage_ = dwarf_errmsg(-1);
  sort_code_ranges(ranges);
}

void DebugInfo::read_scopes(Unit& unit) {
  if (const char* name = split_file_name(unit.entry)) {
    auto paths = companion_paths(binary_.path() + ".dwp", "", binary_.path(), binary_.search());
    for (std::string& path : companion_paths(name, unit.sources.directory(), binary_.path(), binary_.search())) {
      paths.push_back(std::move(path));
    }
    for (auto path = paths.begin(); path != paths.end() && !unit.split; ++path) {
      const auto [file, is_new] = state_->split_files.try_emplace(*path);
      if (is_new) file->second = companion(ElfFile::open(*path));
      if (file->second) unit.split = SplitUnit::find(unit.entry, state_->sections, file->second->sections);
    }
    if (!unit.split) missing_files_.insert(fs::path(unit.sources.directory()) / name);
  }
  const SplitUnit* split = unit.split.get();
  const auto read_ranges = [split](Dwarf_Die& entry, std::vector<CodeRange>& ranges) {
    split != nullptr ? split->read_ranges(entry, ranges) : read_code_ranges(entry, ranges);
  };
  const auto find_symbol = [this](uint64_t address) {
    const auto symbol = binary_.find_symbol(LinkAddress(address));
    return symbol && symbol->start.value == address ? std::string(symbol->name) : std::string();
  };
  unit.scopes.emplace(split != nullptr ? split->root() : unit.entry, read_ranges, find_symbol,
                      state_->shared_dwarf ? state_->shared_dwarf->handle() : nullptr);
}

DebugInfo::Unit* DebugInfo::unit_at(LinkAddress address) {
  const CodeRange* range = state_ ? range_at(state_->ranges, address.value) : nullptr;
  if (range == nullptr) return nullptr;
  if (const auto known = state_->units.find(range->owner); known != state_->units.end()) return &known->second;
  Dwarf_Die entry;
  if (dwarf_offdie(state_->dwarf->handle(), range->owner, &entry) == nullptr) return nullptr;
  const ByteReader tables(state_->sections.get("line"), state_->sections.file().order());
  Unit& unit = state_->units.emplace(range->owner, Unit{entry, {entry, tables}}).first->second;
  try {
    read_scopes(unit);
  } catch (const FormatError& error) {
    damage_ = error.what();
  }
  return &unit;
}

DebugInfo::Line DebugInfo::line_at(LinkAddress address) {
  Unit* unit = unit_at(address);
  // libdw sorts a unit's lines into one list, in which those of discarded code cannot be told from the real ones.
  if (unit == nullptr || (unit->scopes && address.value < unit->scopes->discarded_end())) return {};
  Dwarf_Line* line = dwarf_getsrc_die(&unit->entry, address.value);
  int number = 0;
  if (dwarf_lineno(line, &number) != 0) return {};
  return {unit->sources.whole_path(dwarf_linesrc(line, nullptr, nullptr)), static_cast<uint32_t>(std::max(number, 0))};
}

std::vector<DebugInfo::Place> DebugInfo::places_at(LinkAddress address) {
  Unit* unit = unit_at(address);
  if (unit == nullptr) return {};
  std::vector<Place> places{{.line = line_at(address)}};
  try {
    for (const UnitScopes::Call& call :
         unit->scopes ? unit->scopes->calls_at(address.value) : std::vector<UnitScopes::Call>()) {
      places.back().inlined = call.name;
      if (call.name == nullptr) places.pop_back();
      places.push_back({.line = {unit->sources.numbered_path(call.file), call.line}});
    }
  } catch (const FormatError& error) {
    damage_ = error.what();
  }
  return places;
}

std::map<std::string, std::string> DebugInfo::checksums_at(LinkAddress address) {
  Unit* unit = unit_at(address);
  return unit != nullptr ? unit->sources.checksums() : std::map<std::string, std::string>();
}

}  // namespace stipple
