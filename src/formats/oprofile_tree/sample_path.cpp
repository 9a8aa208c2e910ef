#include "formats/oprofile_tree/sample_path.h"

#include <fmt/format.h>

#include "base/text.h"
#include "formats/given_event_names.h"

namespace stipple::oprofile {
namespace {

// `folder` is the path up to and including {dep}.
std::optional<ImageName> parse_image(std::string_view text, std::string_view folder) {
  if (text.starts_with("{root}/")) return ImageName{std::string(text.substr(6))};
  if (text.starts_with("{kern}/")) return ImageName{std::string(text.substr(7))};
  const size_t end = text.rfind("}/");
  if (!text.starts_with("{anon") || end == std::string_view::npos) return std::nullopt;
  const std::vector<std::string_view> region = split(text.substr(end + 2), '.');
  const auto start = region.size() == 3 ? parse_code(region[1]) : std::nullopt;
  if (!start) return std::nullopt;
  const std::string_view kind = text.substr(0, end);
  return ImageName{std::string(kind.substr(kind.find(':') + 1)), start,
                   fmt::format("{}{}}}/{}.jo", folder, kind, region[0]),
                   fmt::format("(tgid:{} range:{}-{})", region[0], region[1], region[2])};
}

// Leaves `number` alone for "all".
template <class T>
bool parse_field(std::string_view text, T& number) {
  const auto parsed = parse_number<T>(text);
  number = parsed.value_or(number);
  return parsed || text == "all";
}

std::optional<Context> parse_context(std::string_view name) {
  const std::vector<std::string_view> fields = split(name, '.');
  if (fields.size() < 6) return std::nullopt;
  const auto numbers = fields.end() - 5;
  Context context{.event = fmt::to_string(fmt::join(fields.begin(), numbers, "."))};
  const bool valid = parse_field(numbers[0], context.period) && parse_field(numbers[1], context.unit_mask) &&
                     parse_field(numbers[2], context.pid) && parse_field(numbers[3], context.tid) &&
                     parse_field(numbers[4], context.cpu);
  return valid ? std::optional(context) : std::nullopt;
}

}  // namespace

std::optional<SamplePath> SamplePath::parse(std::string_view path) {
  constexpr std::string_view kDependent = "/{dep}/";
  constexpr std::string_view kCallee = "/{cg}/";
  const std::string_view directory = path.substr(0, path.rfind('/'));
  const size_t program_end = directory.find(kDependent);
  if (program_end == std::string_view::npos) return std::nullopt;
  const std::string_view folder = directory.substr(0, program_end + kDependent.size());
  const std::string_view images = directory.substr(folder.size());
  const size_t image_end = images.find(kCallee);

  const auto context = parse_context(file_name(path));
  const auto program = parse_image(directory.substr(0, program_end), "");
  const auto image = parse_image(images.substr(0, image_end), folder);
  if (!context || !program || !image) return std::nullopt;
  SamplePath result{*context, *image};
  result.context.program = program->name;
  if (image_end == std::string_view::npos) return result;
  result.callee = parse_image(images.substr(image_end + kCallee.size()), folder);
  return result.callee ? std::optional(result) : std::nullopt;
}

}  // namespace stipple::oprofile
