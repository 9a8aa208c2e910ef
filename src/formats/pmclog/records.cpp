#include "formats/pmclog/records.h"

#include <algorithm>

#include "base/clock.h"

namespace stipple::pmclog {
namespace {

using enum Type;

constexpr uint32_t kOldStart = 0xee020014;
constexpr uint32_t kStart = 0xee030070;
constexpr uint32_t kStartWithShortTime = 0xee030068;  // Only i386 has a 32-bit time_t.

// The kernel writes 64 bits as two halves, the low one first whatever its byte order.
uint64_t read_wide(ByteReader& reader) { return read_address(reader, 8); }

bool is_printable(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

Type type_of(uint32_t number, const Layout& layout) {
  if (layout.is_old() && number < 3) return static_cast<Type>(number + 1);
  const Type type = static_cast<Type>(number);
  if (layout.is_old()) return type == kInitialize || type > kAllocateNamed ? kUnknown : type;
  return type == kPcSample || type > kProcessCreate ? kUnknown : type;
}

class BodyDecoder {
 public:
  BodyDecoder(Bytes bytes, const Layout& layout, Record& record)
      : body_(ByteReader(bytes, layout.order).at(layout.header_size)), layout_(layout), record_(record) {}

  void initialize() {
    body_.skip(4);  // The version.
    record_.event = body_.u32();
    record_.value = layout_.is_old() ? kSecond : 0;
    record_.date = record_.clock;
    if (layout_.is_old()) return;
    record_.value = read_wide(body_);
    ByteReader time = body_.part(body_.remaining() - std::min(body_.remaining(), kCpuIdSize));
    record_.date = time.word(time.remaining() / 2) * kSecond;
    record_.date += time.word(std::min(layout_.word_size, time.remaining()));
    record_.text = text();
  }

  void drop() {
    // Only AMD's kernels say how many.
    if (body_.remaining() >= 16) record_.value = body_.at(body_.position() + 12).u32();
  }

  void allocate() {
    record_.counter = body_.u32();
    record_.event = body_.u32();
    record_.flags = body_.u32();
    skip_padding();
    if (record_.type == kAllocate) {
      if (!layout_.is_old()) record_.value = read_wide(body_);
      return;
    }
    // The kernel writes the rate before the name, though FreeBSD's own structure and reader have none.
    if (ByteReader rest = body_; !layout_.is_old()) {
      const uint64_t rate = read_wide(rest);
      if (rate <= UINT32_MAX && is_printable(ByteReader(rest).padded_string(rest.remaining()))) {
        record_.value = rate;
        body_ = rest;
      }
    }
    const std::string_view name = text();
    if (is_printable(name)) record_.text = name;
  }

  void attach_or_detach() {
    record_.counter = body_.u32();
    record_.pid = body_.i32();
    record_.text = text();
  }

  void count() {
    const bool value_first = !layout_.is_old() && record_.type == kSwitchCount;
    if (value_first) record_.value = read_wide(body_);
    record_.counter = body_.u32();
    if (layout_.is_old()) record_.value = read_wide(body_);
    record_.pid = body_.i32();
    if (!layout_.is_old() && !value_first) record_.value = read_wide(body_);
  }

  void exec() {
    record_.pid = body_.i32();
    if (!layout_.is_old()) record_.counter = body_.u32();
    if (layout_.major() >= kLatestVersion) {
      record_.loader_base = address();
      record_.program_base = address();
    } else {
      record_.entry = address();
    }
    if (layout_.is_old()) record_.counter = body_.u32();
    record_.text = text();
  }

  void map() {
    record_.pid = body_.i32();
    skip_padding();
    record_.start = address();
    if (record_.type == kMapOut) record_.end = address();
    record_.text = text();
  }

  void pc_sample() {
    record_.pid = body_.i32();
    record_.addresses = body_.part(layout_.word_size);
    record_.counter = body_.u32();
    record_.flags = body_.u32() != 0 ? kUserMode : 0;
  }

  void call_chain() {
    record_.pid = body_.i32();
    if (!layout_.is_old()) record_.tid = body_.i32();
    record_.counter = body_.u32();
    record_.flags = body_.u32();
    record_.cpu = record_.flags >> 16;
    if (layout_.major() >= kLatestVersion && (record_.flags & kMultipart) != 0) parts();
    record_.addresses = body_.part(body_.remaining() - body_.remaining() % layout_.word_size);
  }

  void task() {
    if (record_.type == kThreadCreate || record_.type == kThreadExit) record_.tid = body_.i32();
    if (record_.type == kThreadExit) return;
    record_.pid = body_.i32();
    if (record_.type == kFork) record_.child_pid = body_.i32();
    if (record_.type == kFork || record_.type == kExit) return;
    record_.flags = body_.u32();
    if (record_.type == kThreadCreate) skip_padding();
    record_.text = body_.padded_string(kTaskNameSize);
  }

  void user_data() { record_.value = body_.u32(); }

 private:
  void parts() {
    enum Part : uint8_t { kEnd, kAddresses, kIbsFetch, kIbsOp };
    for (ByteReader table = body_.part(8); !table.empty();) {
      const uint8_t kind = table.u8();
      if (kind == kEnd || kind == kAddresses) return;
      const ByteReader part = body_.part(table.u8() * layout_.word_size);
      if (kind == kIbsFetch) record_.ibs_fetch = part;
      if (kind == kIbsOp) record_.ibs_op = part;
    }
  }

  void skip_padding() { body_.skip(layout_.is_old() ? 0 : 4); }
  uint64_t address() { return read_address(body_, layout_.word_size); }
  std::string_view text() { return body_.padded_string(body_.remaining()); }

  ByteReader body_;
  const Layout& layout_;
  Record& record_;
};

}  // namespace

uint64_t read_address(ByteReader& reader, size_t word_size) {
  const uint64_t low = reader.u32();
  return word_size == 4 ? low : low | uint64_t{reader.u32()} << 32;
}

std::optional<Layout> layout_of(Bytes head) {
  if (head.size() < sizeof(uint32_t)) return std::nullopt;
  Layout layout{.order = head[0] == kMagic ? std::endian::big : std::endian::little};
  const ByteReader reader(head, layout.order);
  const uint32_t word = reader.at(0).u32();
  if (word != kOldStart && word != kStart && word != kStartWithShortTime) return std::nullopt;
  if (word == kOldStart) layout.header_size = kOldHeaderSize;
  if (head.size() >= layout.header_size + 4) layout.version = reader.at(layout.header_size).u32();
  return layout;
}

std::optional<size_t> word_size_of(Bytes record, const Layout& layout) {
  const size_t body = record.size() - layout.header_size;
  const size_t ids = layout.is_old() ? 4 : 8;
  // Where a path would start behind 32-bit words, 64-bit ones have an address's high half, a page's offset or an id.
  const auto by_path_at = [&](size_t start) -> std::optional<size_t> {
    if (body < start + 4) return std::nullopt;
    const std::string_view text = as_text(record.subspan(layout.header_size + start, 4));
    if (is_printable(text)) return 4;
    return body >= start + 8 && !text.starts_with('/') ? std::optional<size_t>(8) : std::nullopt;
  };
  switch (decode_header(record, layout).type) {
    case kInitialize:
      return record.size() == (kStartWithShortTime & 0xffff) ? std::optional<size_t>(4) : std::nullopt;
    case kMapOut:
      return body == ids + 8 ? 4 : 8;
    case kPcSample:
      return body == 16 ? 4 : 8;
    case kCallChain:
      return (body + ids) % 8 != 0 ? std::optional<size_t>(4) : std::nullopt;
    case kMapIn:
      return by_path_at(ids + 4);
    case kExec:
      return by_path_at(layout.major() >= kLatestVersion ? 16 : 12);
    default:
      return std::nullopt;
  }
}

Record decode_header(Bytes record, const Layout& layout) {
  ByteReader header(record, layout.order);
  const Type type = type_of(header.u32() >> 16 & 0xff, layout);
  const uint64_t seconds = header.u32();
  return {.type = type, .clock = layout.is_old() ? seconds * kSecond + header.u32() : header.u64()};
}

Record decode(Bytes record, const Layout& layout) {
  Record result = decode_header(record, layout);
  BodyDecoder body(record, layout, result);
  // clang-format off
  switch (result.type) {
    case kInitialize: body.initialize(); break;
    case kDrop: body.drop(); break;
    case kAllocate: case kAllocateNamed: body.allocate(); break;
    case kAttach: case kDetach: body.attach_or_detach(); break;
    case kSwitchCount: case kExitCount: body.count(); break;
    case kExec: body.exec(); break;
    case kMapIn: case kMapOut: body.map(); break;
    case kPcSample: body.pc_sample(); break;
    case kCallChain: body.call_chain(); break;
    case kFork: case kExit: case kThreadCreate: case kThreadExit: case kProcessCreate: body.task(); break;
    case kUserData: body.user_data(); break;
    case kClose: case kUnknown: break;
  }
  // clang-format on
  return result;
}

}  // namespace stipple::pmclog
