#pragma once

#include <fmt/core.h>

#include <iterator>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/file.h"

namespace stipple {

// Buffered writing to a file or to standard output. A failed write throws, and names the file.
// What is still buffered at destruction is dropped, so callers end with flush().
class Output {
 public:
  static Output standard_output();
  static Output standard_error();
  // Creates `path`, readable by its owner alone; "-" is standard output. A file that is already there is kept as
  // `path`.old. Neither name is touched before the first flush(), so a run that fails or is killed until then changes
  // nothing.
  static Output create(const std::string& path);

  void write(std::string_view text) {
    buffer_ += text;
    flush_if_full();
  }
  void write(Bytes bytes) { write(as_text(bytes)); }
  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(buffer_), format, std::forward<Args>(args)...);
    flush_if_full();
  }
  void flush();
  // The last flush of a file that stayed open while a job ran. If it was deleted meanwhile, it is written anew.
  // Returns its path, which is another if it was moved or its folder is gone.
  std::string finish();

  // For a format that makes no sense with a part missing or added. Throws if the file is not as it was written.
  void require_intact() const;

  // The bytes given so far.
  uint64_t size() const { return flushed_ + buffer_.size(); }
  int descriptor() const { return file_.get(); }

 private:
  static constexpr size_t kBufferSize = 128 * 1024;

  Output(Descriptor file, std::string name);
  Output(std::string name, std::string destination);
  // Opens a new file beside the destination, and returns its name.
  std::string start_draft();
  bool is_at(const std::string& path) const;
  void find_folder();
  // Gives what has been written a name beside the destination, and returns that.
  std::string name_draft();
  void flush_first(size_t size);
  // Whole, aligned blocks get large pages in the file cache, which takes the kernel a third less time.
  void flush_if_full() {
    if (buffer_.size() >= kBufferSize) flush_first(buffer_.size() - size() % kBufferSize);
  }

  Descriptor file_;
  std::string name_;
  std::string destination_;  // Empty for a file that is written in place.
  std::string full_path_;    // The same from the root, should the working directory go.
  bool published_ = false;
  std::string buffer_;
  uint64_t flushed_ = 0;
};

// The one full name of the file that Output::create(path) would take the place of, though it may not exist yet. Empty
// for streams and devices, which are written in place.
std::string replaced_file(const std::string& path);

}  // namespace stipple
