#include "analysis/function_match.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "analysis/script_names.h"

namespace stipple {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";
constexpr size_t kRustHashSize = 16;
constexpr auto kCloneMarks = std::to_array<std::string_view>(
    {" [clone .", ".isra.", ".constprop.", ".part.", ".lto_priv.", ".llvm.", ".cold.", ".__uniq.", ".specialized."});

bool is_hex(std::string_view text) { return !text.empty() && text.find_first_not_of(kHexDigits) == text.npos; }

// The module in a name such as "module+0x1f00". Text formats keep the name, but not that it is a placeholder.
std::optional<std::string_view> placeholder_module(std::string_view name) {
  const size_t plus = name.rfind("+0x");
  return plus != name.npos && is_hex(name.substr(plus + 3)) ? std::optional(name.substr(0, plus)) : std::nullopt;
}

// What the profiles say about the modules of one name.
struct ModuleFacts {
  std::set<const Profile*> users;
  std::set<std::string_view> build_ids;

  bool is_one_build() const { return build_ids.size() == 1 && !build_ids.begin()->empty(); }
};

using BuildPlace = std::pair<std::string_view, uint64_t>;

// Calls visit(function, build id and offset) for each function's start. Formats such as pprof give no starts, so the
// frames come first, which also lets a start overrule them.
template <class Visit>
void for_each_place(const Profile& profile, Visit visit) {
  const auto offer = [&](FunctionId id, FileOffset offset) {
    const Module& module = profile[profile[id].module];
    if (module.kind != ModuleKind::kUser || module.build_id.empty() || offset.value == 0 || profile[id].inlined) return;
    visit(id, BuildPlace(module.build_id, offset.value));
  };
  for (const Frame& frame : profile.frames()) offer(frame.function, frame.offset);
  for (uint32_t i = 0; i < profile.functions().size(); ++i) offer(FunctionId{i}, profile.functions()[i].start);
}

// For each profile, the names of its functions. Those of one build are the same whichever symbols a run could see.
std::vector<std::vector<std::string_view>> common_symbols(std::span<const Profile* const> profiles) {
  absl::flat_hash_map<BuildPlace, std::string_view> known;
  for (const Profile* profile : profiles) {
    for_each_place(*profile, [&](FunctionId id, BuildPlace place) {
      if (!placeholder_module((*profile)[id].name)) known[place] = (*profile)[id].name;
    });
  }
  std::vector<std::vector<std::string_view>> symbols;
  for (const Profile* profile : profiles) {
    std::vector<std::string_view>& names = symbols.emplace_back();
    for (const Function& function : profile->functions()) names.emplace_back(function.name);
    for_each_place(*profile, [&](FunctionId id, BuildPlace place) {
      // A frame alone is too little to overrule a name.
      const Function& function = (*profile)[id];
      const bool may_rename = placeholder_module(function.name) || function.start.value != 0;
      if (const auto found = known.find(place); may_rename && found != known.end()) names[index_of(id)] = found->second;
    });
  }
  return symbols;
}

}  // namespace

std::string lasting_name(std::string_view name) {
  for (const std::string_view mark : kCloneMarks) {
    // A package or a class may be called "part", but what follows it is no number.
    const size_t found = name.find(mark);
    const std::string_view rest = found == name.npos ? "" : name.substr(found + mark.size());
    if (!rest.empty() && (mark.front() == ' ' || (rest.front() >= '0' && rest.front() <= '9'))) {
      name = name.substr(0, found);
    }
  }
  if (name.ends_with(".cold")) name.remove_suffix(std::string_view(".cold").size());
  if (const size_t hash = name.rfind("::h");
      hash != name.npos && name.size() - hash - 3 == kRustHashSize && is_hex(name.substr(hash + 3))) {
    name = name.substr(0, hash);
  }
  std::string lasting(name);
  // The JVM's lambdas: "Main$$Lambda$14/0x0000000800c03000.run".
  if (const size_t lambda = lasting.find("$$Lambda"); lambda != lasting.npos) {
    if (const size_t address = lasting.find("0x", lambda); address != lasting.npos) {
      const size_t start = lambda + std::string_view("$$Lambda").size();
      lasting.erase(start, std::min(lasting.find_first_not_of(kHexDigits, address + 2), lasting.size()) - start);
    }
  }
  return lasting;
}

FunctionMatch match_functions(std::span<const Profile* const> profiles) {
  std::map<std::string_view, ModuleFacts> modules;
  for (const Profile* profile : profiles) {
    for (const Module& module : profile->modules()) {
      modules[module.name()].users.insert(profile);
      modules[module.name()].build_ids.insert(module.build_id);
    }
  }
  // Where some source names no modules, names alone must do.
  const bool by_module = std::ranges::all_of(profiles, [](const Profile* profile) {
    return std::ranges::any_of(profile->modules(), [](const Module& module) {
      return !module.path.empty() && module.kind == ModuleKind::kUser;
    });
  });

  const ScriptNames script_names = common_script_names(profiles);
  const auto symbols = common_symbols(profiles);

  FunctionMatch match;
  absl::flat_hash_map<std::tuple<bool, std::string_view, std::string>, uint32_t> numbers;
  for (const Profile* profile : profiles) {
    const auto& scripts = script_names[match.numbers.size()];
    const auto& names = symbols[match.numbers.size()];
    std::vector<uint32_t>& own = match.numbers.emplace_back();
    for (const Function& function : profile->functions()) {
      const Module& module = (*profile)[function.module];
      const ModuleFacts& facts = modules[module.name()];
      // A rebuilt program is often renamed, so the modules that some profile lacks count as one.
      const bool everywhere = by_module && facts.users.size() == profiles.size();
      const bool same_offsets = everywhere && module.kind == ModuleKind::kUser && facts.is_one_build();
      const std::string_view symbol = names[own.size()];
      const auto script = scripts.find(function.name);
      std::string name = script != scripts.end() ? script->second : lasting_name(symbol);
      if (const auto holder = placeholder_module(symbol); holder && !same_offsets) {
        name = module.path.empty() ? "[unnamed in " + std::string(*holder) + "]" : "[unnamed]";
      }
      const auto [entry, is_new] = numbers.try_emplace(
          {module.kind == ModuleKind::kKernel, everywhere ? module.name() : "", name}, match.functions.size());
      if (is_new) match.functions.push_back({std::move(name)});
      match.functions[entry->second].module = module.name();
      own.push_back(entry->second);
    }
  }
  return match;
}

}  // namespace stipple
