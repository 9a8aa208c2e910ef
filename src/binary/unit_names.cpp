#include "binary/unit_names.h"

#include <dwarf.h>
#include <fmt/format.h>
#include <gelf.h>

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "binary/demangle.h"

namespace stipple {
namespace {

// In damaged DWARF, either may go in a circle.
constexpr int kLongestReferenceChain = 16;
constexpr size_t kMostScopes = 64;

const char* text_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr(&entry, name, &attribute));
}

bool is_cpp(int language) {
  return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 || language == DW_LANG_C_plus_plus_11 ||
         language == DW_LANG_C_plus_plus_14;
}

std::string unnamed_scope(Dwarf_Die& entry) {
  if (dwarf_tag(&entry) == DW_TAG_namespace) return "(anonymous namespace)";
  // A lambda's class has no line of its own, but its members may.
  int line = 0;
  Dwarf_Die member;
  bool more = dwarf_decl_line(&entry, &line) != 0 && dwarf_child(&entry, &member) == 0;
  while (more) more = dwarf_decl_line(&member, &line) != 0 && dwarf_siblingof(&member, &member) == 0;
  return line > 0 ? fmt::format("{{unnamed type at line {}}}", line) : "{unnamed type}";
}

// Functions with equal code may have been folded into one, so a symbol at the right address can still be another's.
// Only identifiers are compared, as the compiler and the demangler spell types differently.
bool spells(std::string_view name, const std::vector<std::string>& path) {
  const std::string text = fmt::format("::{}(", name);
  return std::ranges::all_of(path, [&](const std::string& part) {
    const std::string word = "::" + part.substr(0, part.find_first_of("<({"));
    return word == "::" || std::ranges::any_of(std::string_view(":<(["),
                                               [&](char next) { return text.find(word + next) != text.npos; });
  });
}

}  // namespace

UnitNames::UnitNames(Dwarf_Die unit, SymbolFinder find_symbol, Dwarf* shared)
    : find_symbol_(std::move(find_symbol)), shared_(shared), is_cpp_(is_cpp(dwarf_srclang(&unit))) {}

void UnitNames::add_code(Dwarf_Die function, uint64_t start) {
  if (is_cpp_) unread_code_.emplace_back(function, start);
}

std::optional<UnitNames::Declaration> UnitNames::declaration_of(Dwarf_Die entry) const {
  Declaration found{entry};
  for (int step = 0; step < kLongestReferenceChain; ++step) {
    for (const unsigned name : {unsigned{DW_AT_linkage_name}, unsigned{DW_AT_MIPS_linkage_name}}) {
      if (dwarf_hasattr(&found.entry, name) == 0) continue;
      found.mangled = text_of(found.entry, name);
      return found.mangled != nullptr ? std::optional(found) : std::nullopt;
    }
    if (found.plain == nullptr) found.plain = text_of(found.entry, DW_AT_name);
    Dwarf_Attribute origin;
    if (dwarf_attr(&found.entry, DW_AT_abstract_origin, &origin) == nullptr &&
        dwarf_attr(&found.entry, DW_AT_specification, &origin) == nullptr) {
      break;
    }
    // libdw would look for this one in the wrong file.
    if (origin.form == DW_FORM_ref_sup4) {
      if (shared_ == nullptr) return std::nullopt;
      const bool is_big = elf_getident(dwarf_getelf(shared_), nullptr)[EI_DATA] == ELFDATA2MSB;
      const uint32_t offset = ByteReader({origin.valp, 4}, is_big ? std::endian::big : std::endian::little).u32();
      if (dwarf_offdie(shared_, offset, &found.entry) == nullptr) return std::nullopt;
    } else if (dwarf_formref_die(&origin, &found.entry) == nullptr) {
      return std::nullopt;
    }
  }
  return found;
}

// An entry does not know its parent, so this comes down from the root of its unit, which need not be this one.
std::optional<Dwarf_Die> UnitNames::scope_of(Dwarf_Die entry) {
  std::optional<Dwarf_Die> scope;
  Dwarf_Die parent;
  if (dwarf_diecu(&entry, &parent, nullptr, nullptr) == nullptr) return std::nullopt;
  while (true) {
    const auto [known, is_new] = children_.try_emplace(parent.addr);
    std::vector<Dwarf_Die>& children = known->second;
    Dwarf_Die child;
    for (bool more = is_new && dwarf_child(&parent, &child) == 0; more; more = dwarf_siblingof(&child, &child) == 0) {
      children.push_back(child);
    }
    const auto after = std::ranges::upper_bound(children, entry.addr, {}, &Dwarf_Die::addr);
    if (after == children.begin()) return std::nullopt;
    parent = after[-1];
    if (parent.addr == entry.addr) return scope;
    if (dwarf_tag(&parent) != DW_TAG_lexical_block) scope = parent;
  }
}

// The names of its scopes, the outermost first, and then its own.
std::vector<std::string> UnitNames::path_of(Declaration function) {
  std::vector<std::string> path;
  for (std::optional part = function; part && path.size() < kMostScopes;) {
    if (part->mangled != nullptr && dwarf_tag(&part->entry) == DW_TAG_subprogram) {
      path.push_back(demangle(part->mangled));
      break;
    }
    path.push_back(part->plain != nullptr ? part->plain : unnamed_scope(part->entry));
    auto scope = scope_of(part->entry);
    // What has external linkage and no mangled name is extern "C", to which a namespace makes no difference.
    if (!scope || (dwarf_tag(&*scope) == DW_TAG_namespace && dwarf_hasattr(&part->entry, DW_AT_external) != 0 &&
                   path.back().find('<') == std::string::npos)) {
      break;
    }
    part = declaration_of(*scope);
  }
  std::ranges::reverse(path);
  return path;
}

std::string UnitNames::local_name(const Declaration& function) {
  for (const auto& [entry, start] : std::exchange(unread_code_, {})) {
    if (const auto declared = declaration_of(entry)) code_.emplace(declared->entry.addr, start);
  }
  const std::vector<std::string> path = path_of(function);
  for (auto [code, end] = code_.equal_range(function.entry.addr); code != end; ++code) {
    const std::string symbol = find_symbol_(code->second);
    // Behind a dot comes the kind of clone, as in .isra.0.
    std::string name = demangle(symbol.substr(0, symbol.find('.')));
    if (name == function.plain || (!name.empty() && spells(name, path))) return name;
  }
  return fmt::format("{}", fmt::join(path, "::"));
}

const char* UnitNames::name_of(Dwarf_Die call) {
  const auto function = declaration_of(call);
  if (!function) return nullptr;
  if (function->mangled != nullptr) return function->mangled;
  if (function->plain == nullptr || !is_cpp_) return function->plain;
  std::string& name = local_names_[function->entry.addr];
  if (name.empty()) name = local_name(*function);
  return name.c_str();
}

}  // namespace stipple
