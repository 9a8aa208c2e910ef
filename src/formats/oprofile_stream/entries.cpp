#include "formats/oprofile_stream/entries.h"

namespace stipple::oprofile {
namespace {

using enum Entry::Kind;

// The longest entry, and enough to see what follows it.
constexpr size_t kWordsAhead = 18;

}  // namespace

std::optional<WordLayout> WordLayout::of(Bytes head) {
  for (const size_t size : {8, 4}) {
    for (const std::endian order : {std::endian::little, std::endian::big}) {
      ByteReader words(head, order);
      if (head.size() >= 2 * size && words.word(size) == escape_word(size) && operand_count(words.word(size))) {
        return WordLayout{size, order};
      }
    }
  }
  return std::nullopt;
}

void EntryReader::look_ahead() { ahead_ = ByteReader(input_.peek(kWordsAhead * layout_.size), layout_.order); }

bool EntryReader::starts_sample(size_t index) const {
  return has(index + 1) && !is_escape(index) && word(index + 1) < kCounterLimit;
}

const Entry* EntryReader::next() {
  if (input_.at_end()) return nullptr;
  look_ahead();
  entry_.offset = input_.position();
  if (is_escape(0)) {
    read_coded();
  } else {
    read_sample();
  }
  return &entry_;
}

void EntryReader::read_sample() {
  if (starts_sample(0)) return take(0, 2, kSample);
  if (!has(1) || is_escape(1)) return take(0, has(0) ? 1 : 0, kCutSample);
  skip_to_escape(2);
}

void EntryReader::read_coded() {
  if (!has(1) || is_escape(1)) return take(1, 0, kCutSwitch);
  const auto count = operand_count(word(1));
  if (!count) return skip_to_escape(2);
  entry_.code = static_cast<Code>(word(1));
  const bool is_ibs = entry_.code == Code::kIbsFetch || entry_.code == Code::kIbsOp;
  // The invalid cookie equals the escape, and so may half a register that fills a word.
  const bool may_hold_escape = !is_ibs || layout_.size == 4;
  for (size_t i = 2; i < 2 + *count; ++i) {
    if (!has(i) || (may_hold_escape ? starts_coded(i) : is_escape(i))) {
      return take(2, i - 2, is_ibs ? kCutIbs : kCutSwitch);
    }
  }
  // Nothing says whether an op has a branch target, but it would be a word that starts no entry.
  const size_t end = 2 + *count;
  const bool has_target = entry_.code == Code::kIbsOp && has(end) && !is_escape(end) && !starts_sample(end);
  take(2, *count + (has_target ? 1 : 0), kCoded);
}

void EntryReader::take(size_t first, size_t count, Entry::Kind kind) {
  entry_.kind = kind;
  entry_.size = count;
  for (size_t i = 0; i < count; ++i) entry_.words[i] = word(first + i);
  const bool ends_in_word = kind != kSample && kind != kCoded && !has(first + count);
  input_.seek(ends_in_word ? input_.size() : entry_.offset + (first + count) * layout_.size);
}

void EntryReader::skip_to_escape(size_t first) {
  take(first, 0, kSenseless);
  for (look_ahead(); !input_.at_end() && !is_escape(0); look_ahead()) input_.seek(input_.position() + layout_.size);
}

}  // namespace stipple::oprofile
