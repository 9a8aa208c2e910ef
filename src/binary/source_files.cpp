#include "binary/source_files.h"

#include <md5.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/guarded_files.h"
#include "base/text.h"
#include "binary/shared_library.h"

namespace stipple {
namespace {

namespace fs = std::filesystem;
using State = SourceText::State;

constexpr uint64_t kLargestSource = 64 << 20;

std::string checksum_of(std::string_view text) {
  static const SharedLibrary library("libmd.so.0", "check source files");
  std::array<char, MD5_DIGEST_STRING_LENGTH> digits{};
  return library.find<decltype(MD5Data)>("MD5Data")(as_bytes(text).data(), text.size(), digits.data());
}

std::vector<std::string> lines_of(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines.emplace_back(line.ends_with('\r') ? line.substr(0, line.size() - 1) : line);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines;
}

SourceText judge(const std::string& path, const SourceFiles::Evidence& evidence) {
  const auto text = read_regular_file(path, kLargestSource);
  struct stat status {};
  if (!text || text->empty() || stat(path.c_str(), &status) != 0) return {};
  SourceText source{State::kUnchanged, path, lines_of(*text)};
  if (!evidence.checksum.empty()) {
    if (checksum_of(*text) != evidence.checksum) source.state = State::kChanged;
  } else if (source.lines.size() < evidence.last_line) {
    source.state = State::kChanged;
  } else if (evidence.built != 0 && to_nanoseconds(status.st_mtim) > evidence.built) {
    source.state = State::kNewer;
  }
  return source;
}

// How many names the two paths have in common at their ends.
size_t shared_ending(std::string_view one, std::string_view other) {
  const auto names = split(one, '/');
  const auto other_names = split(other, '/');
  return std::mismatch(names.rbegin(), names.rend(), other_names.rbegin(), other_names.rend()).first - names.rbegin();
}

}  // namespace

SourceFiles::SourceFiles(std::vector<std::string> directories, std::vector<std::string> old_directories,
                         std::string sysroot)
    : directories_(std::move(directories)), old_directories_(std::move(old_directories)), sysroot_(std::move(sysroot)) {
  for (const std::string& directory : directories_) {
    std::error_code error;
    const fs::directory_iterator entries(directory, error);
    if (error) throw Error("cannot search {}: {}", directory, error.message());
  }
}

// Below an old directory, the same place in each new one. Otherwise the files of the same name whose paths end most
// like `path`.
std::vector<std::string> SourceFiles::moved_to(const std::string& path) {
  std::vector<std::string> best;
  for (const std::string& old : old_directories_) {
    const fs::path rest = fs::path(path).lexically_relative(fs::absolute(old).lexically_normal());
    if (rest.empty() || *rest.begin() == "..") continue;
    for (const std::string& directory : directories_) best.push_back(directory / rest);
    return best;
  }
  if (!by_name_) {
    by_name_.emplace();
    for (const std::string& directory : directories_) {
      std::error_code error;
      fs::recursive_directory_iterator entry(directory, fs::directory_options::skip_permission_denied, error);
      for (; !error && entry != fs::end(entry); entry.increment(error)) {
        if (entry->path().filename() == ".git") entry.disable_recursion_pending();
        by_name_->emplace(entry->path().filename(), entry->path());
      }
    }
  }
  size_t longest = 0;
  const auto [first, last] = by_name_->equal_range(std::string(file_name(path)));
  for (auto entry = first; entry != last; ++entry) {
    const size_t length = shared_ending(path, entry->second);
    if (length > longest) best.clear();
    if (length >= longest) best.push_back(entry->second);
    longest = std::max(longest, length);
  }
  // The shallowest first, and in the same order on every file system.
  std::ranges::sort(best, {}, [](const std::string& one) { return std::pair(std::ranges::count(one, '/'), one); });
  return best;
}

SourceText SourceFiles::read(const std::string& path, const Evidence& evidence) {
  SourceText recorded = sysroot_.empty() ? SourceText() : judge(sysroot_ + "/" + path, evidence);
  if (recorded.state == State::kMissing) recorded = judge(path, evidence);
  if (recorded.state == State::kUnchanged) return recorded;
  // Among files that are equally in doubt, the user's choice wins.
  SourceText best;
  for (const std::string& candidate : moved_to(path)) {
    if (SourceText source = judge(candidate, evidence); source.state < best.state) best = std::move(source);
  }
  return best.state <= recorded.state ? best : recorded;
}

}  // namespace stipple
