// Small files that hold one number each, with the rules of reading and writing that all of oprofilefs shares.
// Whatever can be refused returns an errno, or 0.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stipple::counterfs {

struct Node {
  std::string path;  // From the root, which has the empty path.
  size_t parent = 0;
  uint32_t mode = 0;  // As stat gives it.
  std::function<std::string()> read;
  std::function<int(uint64_t)> write;
  bool takes_any_text = false;
};

// Nodes are numbered from 0, the root, and stay as they are once the tree is in use.
class FileTree {
 public:
  using Setter = std::function<int(uint64_t)>;

  FileTree();

  // Each also makes the directories on the way. Without a setter the file is read-only.
  size_t add(Node node);
  void add_number(std::string path, std::function<uint64_t()> get, Setter set = nullptr);
  void add_text(std::string path, std::function<std::string()> get);

  const std::vector<Node>& nodes() const { return nodes_; }
  std::optional<size_t> find(std::string_view path) const;
  int write(size_t node, uint64_t offset, std::string_view text) const;

 private:
  std::vector<Node> nodes_;
};

}  // namespace stipple::counterfs
