#include "resolve/code_module.h"

#include <algorithm>

#include "binary/demangle.h"
#include "binary/plt.h"
#include "unwind/throwers.h"

namespace stipple {

CodeModule::CodeModule(MappedFile file, ModuleKind kind, Host& host, FrameTable& frames)
    : file_(std::move(file)), kind_(kind), host_(host), frames_(frames) {}

bool CodeModule::is_anonymous(std::string_view path) {
  return path.starts_with("//anon") || path.starts_with("/dev/zero") || path.starts_with("/anon_hugepage") ||
         path.starts_with("/SYSV") || path.starts_with("[heap]") || path.starts_with("[stack") ||
         path.starts_with("[anon");
}

bool CodeModule::may_be_generated(std::string_view path) {
  return is_anonymous(path) || path.starts_with("/memfd:") || path.ends_with(".dll");
}

bool CodeModule::is_generated(const MappedRange& range) {
  // A program can be run from a memfd, too.
  if (may_be_generated_ && kind_ == ModuleKind::kUser) id(range);
  return may_be_generated_ && binary_ == nullptr;
}

void CodeModule::on_mapped(const MappedRange& range, const ParentFinder& parent_of) {
  if (kind_ != ModuleKind::kUser || binary_ || !host_.hold(file_, range, parent_of) || !id_) return;
  id_.reset();
  sites_ = {};
  frame_rules_.clear();
}

bool CodeModule::take_version(uint64_t version) {
  if (version != 0 && !binary_) file_.version = version;
  return version == 0 || version == file_.version;
}

ModuleId CodeModule::id(const MappedRange& range) {
  if (id_) return *id_;
  if (kind_ == ModuleKind::kUser) binary_ = host_.open(file_, range);
  if (binary_) watch_.emplace(binary_->file().image());
  const Architecture* architecture = binary_ ? find_architecture(binary_->file().machine()) : nullptr;
  if (architecture != nullptr) table_.emplace(*binary_, *architecture);

  constexpr std::string_view kDeleted = " (deleted)";
  Module module{kind_, file_.path, binary_ ? binary_->file().build_id() : file_.build_id};
  if (module.path.ends_with(kDeleted)) module.path.resize(module.path.size() - kDeleted.size());
  if (binary_ && module.build_id.empty() && host_.is_shadowed(file_)) {
    frames_.profile().origin.facts[shadowed_fact(module.path)] = "another file was sampled under this path";
  }
  id_ = frames_.profile().intern(module);
  return *id_;
}

Site CodeModule::add_site(FileOffset offset, bool in_call, const MappedRange& range) {
  const ModuleId module = id(range);
  const auto address = watch_ && watch_->is_intact() ? binary_->file().to_link_address(offset) : std::nullopt;
  Site site;
  if (address) {
    if (table_) site.rule = table_->rule_at(*address, in_call);
    // A signal handler and a coroutine return to the very start of a function that never called them.
    const bool planted = site.rule.kind == Rule::Kind::kSignal || site.rule.kind == Rule::Kind::kContextStart;
    const uint64_t shift = in_call && planted ? 1 : 0;
    const FunctionId function = function_at(offset + shift, *address + shift);
    site.frame = frames_.new_frame(function, offset + shift);
    if (std::ranges::count(throwers_, function) != 0 && is_landing(binary_->file(), *address + in_call)) {
      site.rule = {.kind = Rule::Kind::kLeftStack};
    }
  } else {
    const bool anonymous = kind_ == ModuleKind::kAnonymous;
    const Counter cause = anonymous ? Counter::kUnnamedAnonymous : Counter::kUnnamedNoBinary;
    site.frame = frames_.frame(frames_.unnamed_function(module, offset.value, offset, cause), offset);
    const Architecture* architecture = find_architecture(host_.machine(), 8);
    site.rule = anonymous && architecture ? frame_pointer_rule(*architecture) : Rule{.kind = Rule::Kind::kNoBinary};
  }
  sites_[in_call].add(offset, site);
  return site;
}

FunctionId CodeModule::function_at(FileOffset offset, LinkAddress address) {
  const auto start = table_ ? table_->function_start(address) : std::nullopt;
  if (!start) return name_function(offset, address, start);
  const auto known = functions_.find(start->value);
  if (known != functions_.end() && address - *start < known->second.size) return known->second.id;

  const FunctionId id = name_function(offset, address, start);
  const auto named = functions_.find(start->value);
  if (named != functions_.end() && named->second.id == id && find_plt_section(binary_->file(), address) == nullptr) {
    const uint64_t size = std::min<uint64_t>(binary_->end_of_same_symbol(*start) - *start, UINT32_MAX);
    if (address - *start < size) named->second.size = static_cast<uint32_t>(size);
  }
  return id;
}

FunctionId CodeModule::name_function(FileOffset offset, LinkAddress address, std::optional<LinkAddress> start) {
  // Demangling is the slow part, so it waits until the function is known to be new.
  const auto function = [&](LinkAddress first, auto name) {
    const auto [entry, is_new] = functions_.try_emplace(first.value);
    if (!is_new) return entry->second.id;
    const Function row{.module = *id_, .name = name(), .start = offset - (address - first)};
    entry->second.id = row.name.empty()
                           ? frames_.unnamed_function(*id_, first.value, row.start, Counter::kUnnamedNoSymbol)
                           : frames_.profile().intern(row);
    if (is_thrower(row.name)) throwers_.push_back(entry->second.id);
    return entry->second.id;
  };
  const auto symbol = binary_->find_symbol(address);
  const auto symbol_name = [&] { return demangle(symbol->name); };
  if (symbol && symbol->sized) return function(symbol->start, symbol_name);
  if (const auto stub = find_plt_stub(binary_->file(), address))
    return function(stub->start, [&] { return stub->name; });
  // A label does not reach into the next function.
  if (symbol && (!start || *start <= symbol->start)) return function(symbol->start, symbol_name);
  return function(start.value_or(address), [] { return std::string(); });
}

const FrameRules* CodeModule::frame_rules_at(FileOffset offset, bool in_call) {
  const auto [entry, is_new] = frame_rules_.try_emplace(offset.value);
  if (is_new && table_ && watch_->is_intact()) {
    if (const auto address = binary_->file().to_link_address(offset)) {
      entry->second = table_->frame_rules_at(*address, in_call);
    }
  }
  return entry->second ? &*entry->second : nullptr;
}

bool CodeModule::may_follow_call(FileOffset offset) const {
  const auto address = table_ ? binary_->file().to_link_address(offset) : std::nullopt;
  return !address || table_->may_follow_call(*address);
}

}  // namespace stipple
