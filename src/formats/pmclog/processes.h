// The kernel, the processes and the threads of a log, as its records change them.
//
// The resolver's address spaces do not fit here, because a log gives no mapping a length. Where the file is at hand
// it tells; where it is not, a mapping reaches up to the next one.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/code_images.h"
#include "formats/pmclog/placement.h"
#include "formats/pmclog/records.h"

namespace stipple::pmclog {

class Processes {
 public:
  Processes(const Layout& layout, const ReadOptions& options, Profile& profile);

  // Takes any record about mappings or tasks.
  void apply(const Record& record);
  ThreadId thread_of(const Record& sample);
  StackId stack_of(const Record& sample);
  // Notes what the stacks rest on.
  void finish();

 private:
  struct File {
    CodeImage* image = nullptr;
    std::optional<Placement> placement;
  };
  struct Region {
    uint64_t end = 0;
    uint64_t bias = 0;  // An address less this is the offset in the image.
    const File* file = nullptr;
  };
  using Space = std::map<uint64_t, Region>;  // By start, and never overlapping.
  struct Process {
    Space space;
    std::string name;
  };
  struct Task {
    std::string name;
    std::optional<ThreadId> row;
  };

  const File& program(std::string_view path);
  const File& kernel_object(std::string_view path);
  Space& space_of(int32_t pid) { return pid == kKernelPid ? kernel_ : processes_[pid].space; }
  static void map(Space& space, uint64_t start, const File& file);
  static void unmap(Space& space, uint64_t start, uint64_t end);
  static const Region* find(const Space& space, uint64_t address);
  void exec(const Record& record);
  void rename(int32_t pid, std::string_view name);

  Layout layout_;
  Profile& profile_;
  CodeImages images_;
  CodeImage& unmapped_;
  CodeImage& unmapped_kernel_;
  std::map<std::string, File, std::less<>> programs_;
  std::map<std::string, File, std::less<>> kernel_objects_;
  Space kernel_;
  std::unordered_map<int32_t, Process> processes_;
  std::map<std::pair<int32_t, int32_t>, Task> tasks_;  // By pid and tid.
  std::vector<FrameId> frames_;
  bool sampled_without_file_ = false;
};

}  // namespace stipple::pmclog
