#include "formats/oprofile_stream/cookies.h"

#include <sstream>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "formats/given_event_names.h"

namespace stipple::oprofile {

CookiePaths read_cookies(const std::string& path) {
  const auto text = read_file(path);
  if (!text) throw Error("cannot read {}: {}", path, describe_errno());
  std::istringstream lines(text->substr(text->starts_with("\xef\xbb\xbf") ? 3 : 0));
  CookiePaths paths;
  size_t number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    std::string_view rest = trim(line);
    if (rest.empty() || rest.starts_with('#')) continue;
    const auto cookie = parse_code(take_word(rest));
    if (!cookie || rest.empty() || rest.find('\r') != std::string_view::npos) {
      throw Error("line {} of {} is not a cookie and a path, as in '0xffff8800 /bin/ls'", number, path);
    }
    if (paths.try_emplace(*cookie, rest).first->second != rest) {
      throw Error("line {} of {} gives the cookie {:#x} a second path", number, path, *cookie);
    }
  }
  return paths;
}

}  // namespace stipple::oprofile
