#include "probes/printer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <ctime>

#include "base/clock.h"

namespace stipple::probes {
namespace {

using Kind = Type::Kind;

constexpr size_t kKeyWidth = 50;
constexpr size_t kTraceWidth = 33;

int column_width(Type type) { return type.size == 8 ? 16 : type.size == 4 ? 8 : type.size == 2 ? 5 : 3; }

std::string date_of(int64_t nanoseconds) {
  const time_t seconds = nanoseconds / static_cast<int64_t>(kSecond);
  tm parts{};
  localtime_r(&seconds, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y %b %e %H:%M:%S", &parts)};
}

std::string with_escapes(std::string_view text) {
  constexpr std::string_view kSpecial = "\a\b\f\n\r\t\v\\\"";
  constexpr std::string_view kLetters = "abfnrtv\\\"";
  std::string result;
  for (const char letter : text) {
    if (const size_t special = kSpecial.find(letter); special != std::string_view::npos) {
      (result += '\\') += kLetters[special];
    } else {
      result += letter >= ' ' && letter <= '~' ? std::string(1, letter) : fmt::format("\\{:03o}", uint8_t(letter));
    }
  }
  return result;
}

}  // namespace

void Printer::write_stack(int64_t value, size_t indent) {
  out_ += '\n';
  code_.append_frames(out_, std::bit_cast<StackPart>(value), indent);
}

void Printer::write_column(int64_t value, Type type, size_t string_width) {
  if (type.kind == Kind::kStack) return write_stack(value, options_.stack_indent);
  out_ += type.kind == Kind::kString ? fmt::format("  {:<{}}", strings_[value], string_width)
                                     : fmt::format(" {:>{}}", value, column_width(type));
}

void Printer::trace(int64_t value, Type type) {
  if (!options_.quiet || type.kind == Kind::kStack) return write_column(value, type, kTraceWidth);
  out_ += type.kind == Kind::kString ? std::string(strings_[value]) : std::to_string(value);
}

void Printer::convert(const Conversion& conversion, int64_t value, Type type) {
  if (type.kind == Kind::kStack)
    return write_stack(value, conversion.is_left_aligned() ? std::max(conversion.width, 0) : 0);
  if (conversion.letter == 'S') return conversion.append_text(out_, with_escapes(strings_[value]));
  if (type.kind == Kind::kString) return conversion.append_text(out_, strings_[value]);
  if (conversion.letter == 'c') return conversion.append_text(out_, std::string(1, static_cast<char>(value)));
  if (conversion.letter == 'Y') return conversion.append_text(out_, date_of(value));
  if (conversion.letter != 'a' && conversion.letter != 'A') return conversion.append_integer(out_, value, type);
  const auto place = code_.find(value);
  conversion.append_text(out_, place ? code_.place_name(*place) : fmt::format("{:#x}", static_cast<uint64_t>(value)));
}

std::strong_ordering Printer::compare(int64_t left, int64_t right, Type type) const {
  if (type.kind == Kind::kString && left != right) return strings_[left] <=> strings_[right];
  return static_cast<uint64_t>(left) <=> static_cast<uint64_t>(right);
}

std::vector<Key> Printer::sorted_keys(std::span<const Aggregation* const> aggregations, bool by_key) const {
  const Aggregation& leader =
      *aggregations[options_.sort_aggregation < aggregations.size() ? options_.sort_aggregation : 0];
  const std::vector<Type>& types = leader.shape().keys;
  const size_t first_key = options_.sort_key < types.size() ? options_.sort_key : 0;
  using Row = std::pair<long double, const Key*>;
  std::vector<Row> rows;
  for (const Aggregation* aggregation : aggregations) {
    for (const auto& [key, cell] : aggregation->cells())
      rows.emplace_back(by_key ? 0 : leader.rank_of(leader[key]), &key);
  }
  std::ranges::sort(rows, [&](const Row& left, const Row& right) {
    if (left.first != right.first) return left.first < right.first;
    for (size_t i = 0; i < types.size(); ++i) {
      const size_t place = (first_key + i) % types.size();
      const auto order = compare((*left.second)[place], (*right.second)[place], types[place]);
      if (std::is_neq(order)) return std::is_lt(order);
    }
    return false;
  });
  std::vector<Key> keys;
  for (const Row& row : rows) {
    if (keys.empty() || keys.back() != *row.second) keys.push_back(*row.second);
  }
  return keys;
}

void Printer::write_cell(const Aggregation& aggregation, const Key& key, const Conversion* conversion) {
  const Aggregation::Cell& cell = aggregation[key];
  const Histogram& histogram = aggregation.shape().histogram;
  if (histogram.size() != 0) return histogram.draw(out_, cell.buckets, aggregation.divisor);
  const int64_t value = aggregation.value_of(cell) / aggregation.divisor;
  conversion != nullptr ? convert(*conversion, value, kLongType) : write_column(value, kLongType, 0);
}

void Printer::print(std::span<const Aggregation* const> aggregations, const PrintFormat* format) {
  const std::vector<Type>& types = aggregations.front()->shape().keys;
  std::vector<Key> keys = sorted_keys(aggregations, options_.sort_by_key);
  if (options_.sort_reversed) std::ranges::reverse(keys);
  for (const Key& key : keys) {
    if (format == nullptr) {
      for (size_t i = 0; i < types.size(); ++i) write_column(key[i], types[i], kKeyWidth);
      for (const Aggregation* aggregation : aggregations) write_cell(*aggregation, key, nullptr);
      out_ += '\n';
      continue;
    }
    size_t next_key = 0;
    size_t next_value = 0;
    for (const Conversion& conversion : format->conversions) {
      out_ += conversion.before;
      if (conversion.takes_aggregation) {
        write_cell(*aggregations[std::min(next_value++, aggregations.size() - 1)], key, &conversion);
      } else {
        convert(conversion, key[next_key], types[next_key]);
        ++next_key;
      }
    }
    out_ += format->ending;
  }
}

}  // namespace stipple::probes
