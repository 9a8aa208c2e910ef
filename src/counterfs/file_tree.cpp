#include "counterfs/file_tree.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/text.h"

namespace stipple::counterfs {
namespace {

constexpr size_t kLongestWrite = 49;
constexpr uint32_t kDirectory = S_IFDIR | 0755;

// With C's prefixes for the base.
std::optional<uint64_t> parse_value(std::string_view text) {
  const std::string digits(trim(text));
  char* end = nullptr;
  errno = 0;
  const uint64_t value = std::strtoull(digits.c_str(), &end, 0);
  if (digits.empty() || digits[0] == '-' || errno != 0 || end != digits.c_str() + digits.size()) return std::nullopt;
  return value;
}

}  // namespace

FileTree::FileTree() : nodes_{{.mode = kDirectory}} {}

size_t FileTree::add(Node node) {
  if (const size_t slash = node.path.rfind('/'); slash != std::string::npos) {
    const std::string directory = node.path.substr(0, slash);
    const auto known = find(directory);
    node.parent = known ? *known : add({.path = directory, .mode = kDirectory});
  }
  nodes_.push_back(std::move(node));
  return nodes_.size() - 1;
}

void FileTree::add_number(std::string path, std::function<uint64_t()> get, Setter set) {
  const uint32_t mode = S_IFREG | (set ? 0644 : 0444);
  add({std::move(path), 0, mode, [get = std::move(get)] { return fmt::format("{}\n", get()); }, std::move(set)});
}

void FileTree::add_text(std::string path, std::function<std::string()> get) {
  add({std::move(path), 0, S_IFREG | 0444, std::move(get)});
}

std::optional<size_t> FileTree::find(std::string_view path) const {
  const auto found = std::ranges::find(nodes_, path, &Node::path);
  return found == nodes_.end() ? std::nullopt : std::optional<size_t>(found - nodes_.begin());
}

int FileTree::write(size_t node, uint64_t offset, std::string_view text) const {
  const Node& file = nodes_[node];
  if (file.takes_any_text) return file.write(0);
  if (!file.write || offset != 0 || text.size() > kLongestWrite) return EINVAL;
  if (text.empty()) return 0;
  const auto value = parse_value(text);
  return value ? file.write(*value) : EINVAL;
}

}  // namespace stipple::counterfs
