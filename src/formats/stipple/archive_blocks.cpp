#include "formats/stipple/archive_blocks.h"

#include "base/error.h"

namespace stipple {
namespace {

enum InstructionBit : uint8_t { kKindBits = 7, kHasTarget = 8, kNewFile = 16 };

ModuleId read_module(ByteReader& column, const Profile& profile) {
  const uint64_t number = column.varint();
  if (number >= profile.modules().size()) throw FormatError("archived code is in a module that is not there");
  return static_cast<ModuleId>(number);
}

void write_code(const CodeArchive::FunctionKey& key, const CodeArchive::Listing& listing, BlockWriter& blocks) {
  std::array<ByteWriter, 9> columns;
  auto& [head, notes, checksums, bits, places, texts, intel, targets, lines] = columns;
  const FunctionCode& code = listing.code;
  head.varint(index_of(std::get<0>(key)));
  head.varint(std::get<1>(key));
  head.string(std::get<2>(key));
  head.varint(code.built);
  for (const std::string& note : code.notes) notes.string(note);
  for (const auto& [path, checksum] : code.checksums) {
    checksums.string(path);
    checksums.string(checksum);
  }
  const Instruction none{.size = 0};
  const Instruction* last = &none;
  for (size_t i = 0; i < code.instructions.size(); last = &code.instructions[i++]) {
    const Instruction& one = code.instructions[i];
    const bool new_file = one.line.file != last->line.file;
    bits.u8(
        static_cast<uint8_t>(static_cast<int>(one.kind) | (one.target ? kHasTarget : 0) | (new_file ? kNewFile : 0)));
    places.varint(one.offset - (last->offset + last->size));
    places.zigzag(static_cast<int64_t>(one.address - (last->address + last->size)));
    places.varint(one.size);
    texts.string(one.text);
    intel.string(listing.intel[i]);
    if (one.target) targets.zigzag(static_cast<int64_t>(*one.target - one.address));
    targets.string(one.target_name);
    if (new_file) lines.string(one.line.file);
    lines.varint(one.line.number);
  }
  blocks.write(BlockKind::kCode, code.instructions.size(), columns);
}

}  // namespace

void write_archive(const CodeArchive& archive, BlockWriter& blocks) {
  blocks.write(BlockKind::kArchived, 0, {});
  for (const auto& [key, listing] : archive.functions) write_code(key, listing, blocks);
  std::map<std::pair<std::string_view, const SourceText*>, std::vector<ModuleId>> users;
  for (const auto& [key, text] : archive.sources) users[{key.second, text.get()}].push_back(key.first);
  for (const auto& [file, modules] : users) {
    const SourceText& text = *file.second;
    std::array<ByteWriter, 3> columns;
    columns[0].string(file.first);
    columns[0].string(text.path);
    columns[0].varint(static_cast<uint8_t>(text.state));
    for (const ModuleId module : modules) columns[1].varint(index_of(module));
    for (const std::string& line : text.lines) columns[2].string(line);
    blocks.write(BlockKind::kSource, text.lines.size(), columns);
  }
}

void read_archived_code(Columns columns, const Profile& profile, TableLimit& limit, CodeArchive& archive) {
  auto [head, notes, checksums, bits, places, texts, intel, targets, lines] = columns.take<9>();
  const CodeArchive::FunctionKey key{read_module(head, profile), head.varint(), std::string(head.string())};
  CodeArchive::Listing listing;
  FunctionCode& code = listing.code;
  code.built = head.varint();
  for (; !notes.empty(); limit.spend(sizeof(std::string))) code.notes.emplace_back(notes.string());
  while (!checksums.empty()) {
    const std::string path(checksums.string());
    code.checksums[path] = checksums.string();
  }
  Instruction one{.size = 0};
  for (uint64_t i = 0; i < columns.rows(); ++i) {
    const uint8_t flags = bits.u8();
    const FileOffset free = one.offset + one.size;
    one.kind = static_cast<Instruction::Kind>(flags & kKindBits);
    one.offset = free + places.varint();
    one.address = one.address + one.size + places.zigzag();
    one.size = static_cast<uint32_t>(places.varint());
    if (one.kind > Instruction::Kind::kAbsent || one.offset < free || one.offset + one.size <= one.offset) {
      throw FormatError("an archived instruction has an impossible kind or place");
    }
    one.text = texts.string();
    listing.intel.emplace_back(intel.string());
    one.target = (flags & kHasTarget) != 0 ? std::optional(one.address + targets.zigzag()) : std::nullopt;
    one.target_name = targets.string();
    if ((flags & kNewFile) != 0) one.line.file = lines.string();
    one.line.number = static_cast<uint32_t>(lines.varint());
    limit.spend(sizeof one + one.line.file.size());
    code.instructions.push_back(one);
  }
  if (!code.instructions.empty()) code.entry = code.instructions.front().line;
  archive.functions[key] = std::move(listing);
}

void read_archived_source(Columns columns, const Profile& profile, TableLimit& limit, CodeArchive& archive) {
  auto [head, modules, lines] = columns.take<3>();
  const std::string path(head.string());
  const auto text = std::make_shared<SourceText>();
  text->path = head.string();
  text->state = static_cast<SourceText::State>(std::min<uint64_t>(head.varint(), uint8_t(SourceText::State::kChanged)));
  for (uint64_t i = 0; i < columns.rows(); ++i) {
    text->lines.emplace_back(lines.string());
    limit.spend(sizeof(std::string));
  }
  for (; !modules.empty(); limit.spend(path.size())) archive.sources[{read_module(modules, profile), path}] = text;
}

}  // namespace stipple
