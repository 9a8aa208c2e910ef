#include "formats/pmclog/survey.h"

#include <algorithm>

#include "base/error.h"

namespace stipple::pmclog {

void check_version(const Layout& layout, Quality& quality) {
  const uint32_t major = layout.major();
  if (layout.is_old() ? major > kLastOldVersion : major < kFirstNewVersion) {
    throw FormatError("its version, {}, is of a development snapshot whose records have other layouts", major);
  }
  if (major <= kLatestVersion) return;
  quality.note(fmt::format("The log has version {}, and was read as version {}.", major, kLatestVersion));
}

std::optional<Damage> survey(Input& input, Layout& layout, const Splitter::Receiver& receive) {
  constexpr uint64_t kPieceSize = 256 * 1024;
  input.seek(0);
  std::optional<size_t> word_size;
  Splitter splitter(layout.order, layout.header_size);
  const auto note = [&](uint64_t offset, Bytes record) {
    if (offset > 0 && layout_of(record)) throw FormatError("another log starts there");
    if (!word_size) word_size = word_size_of(record, layout);
    layout.word_size = word_size.value_or(layout.word_size);
    receive(offset, record);
  };
  try {
    while (!input.at_end()) splitter.feed(input.read(std::min(kPieceSize, input.size() - input.position())), note);
    splitter.finish();
    return std::nullopt;
  } catch (const FormatError& error) {
    return Damage{splitter.offset(), error.what()};
  }
}

}  // namespace stipple::pmclog
