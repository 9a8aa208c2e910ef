#include "cli/dump_input.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/units.h"
#include "formats/gzip.h"

namespace stipple {
namespace {

constexpr uint64_t kLongestRecord = 64 << 10;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

void add_digits(std::string_view word, size_t line, ByteWriter& bytes) {
  for (std::string_view rest = word; !rest.empty(); rest.remove_prefix(2)) {
    const auto byte = rest.size() < 2 ? std::nullopt : parse_number<uint8_t>(rest.substr(0, 2), 16);
    if (!byte) throw Error("line {} has '{}', which is not pairs of hexadecimal digits", line, printable(word));
    bytes.u8(*byte);
  }
}

ByteWriter parse_hexadecimal(std::string_view text) {
  ByteWriter bytes;
  std::optional<uint64_t> first_offset;
  for (size_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    // In a dump, the bytes stand between an offset and their characters.
    if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
      const std::string_view label = line.substr(0, colon);
      const auto offset = parse_number<uint64_t>(label.substr(label.find_last_of(" \t.x") + 1), 16);
      if (!offset) throw Error("line {} starts with '{}', which is no offset", number, printable(label));
      // A dump of several records starts each at 0.
      if (!first_offset || *offset == 0) first_offset = *offset - bytes.size();
      if (*offset != *first_offset + bytes.size()) {
        throw Error("line {} has offset {:#x}, but the bytes before it end at {:#x}", number, *offset,
                    *first_offset + bytes.size());
      }
      line = trim(line.substr(colon + 1));
      line = line.substr(0, line.find("  "));
    }
    for (line = trim(line); !line.empty();) add_digits(take_word(line), number, bytes);
  }
  return bytes;
}

}  // namespace

void DumpInput::declare(Flags& flags) {
  const auto skip = [this](const std::string& text) {
    const auto number = bytes_of(text);
    if (!number) throw UsageError("--skip takes a number of bytes, not '{}'", text);
    skipped_ = *number;
  };
  flags.positional("FILE", path_, "The records, back to back, or - for standard input");
  flags.flag("--hex", hexadecimal_, "The file is hexadecimal text, bare or as xxd and 'perf report -D' print it");
  flags.option("--skip", "BYTES", skip, "Pass over a header");
  flags.flag("--json", json_, "Print a line of JSON for each record");
}

Input DumpInput::open() const {
  if (path_.empty()) throw UsageError("name the file of records, or - for standard input");
  Input input = Input::open(path_);
  if (is_gzipped(input)) {
    Quality quality;
    input = gunzip(input, quality);
    if (!quality.notes().empty()) tell_user(quality.notes().front());
  }
  return input;
}

std::string DumpInput::text() const {
  Input input = open();
  std::string text(as_text(input.read(input.size())));
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  }
  return text;
}

void DumpInput::for_each_record(const RecordReader& read) const {
  const ByteWriter parsed = hexadecimal_ ? parse_hexadecimal(text()) : ByteWriter();
  std::optional<Input> file;
  if (!hexadecimal_) file.emplace(open());
  const uint64_t size = file ? file->size() : parsed.size();
  const std::string_view name = path_ == "-" ? "standard input" : std::string_view(path_);
  if (skipped_ >= size) throw Error("{} has {}, and so no record", name, count_of(size, "byte"));
  for (uint64_t offset = skipped_; offset < size;) {
    if (file) file->seek(offset);
    ByteReader reader(file ? file->peek(kLongestRecord) : parsed.view().subspan(offset));
    try {
      read(offset, reader);
    } catch (const FormatError& error) {
      throw Error("cannot decode the record at offset {} of {}: {}", offset, name, error.what());
    }
    offset += reader.position();
  }
}

}  // namespace stipple
