#include "base/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "base/error.h"
#include "base/guarded_files.h"

namespace stipple {

Output::Output(Descriptor file, std::string name) : file_(std::move(file)), name_(std::move(name)) {
  if (!file_) throw Error("cannot write {}: {}", name_, describe_errno());
}

Output Output::standard_output() { return {Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)), "standard output"}; }
Output Output::standard_error() { return {Descriptor(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)), "standard error"}; }

Output Output::create(const std::string& path) {
  if (path == "-") return standard_output();
  refuse_planted_output(path);
  struct stat status {};
  const bool exists = stat(path.c_str(), &status) == 0;
  // Devices, pipes and the files behind /dev/stdout and its like are written in place.
  if (exists && (!S_ISREG(status.st_mode) || path.starts_with("/dev/std") || path.starts_with("/dev/fd/"))) {
    return {Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY)), path};
  }
  // A symbolic link stays, and its target is replaced.
  const std::string destination = exists ? std::filesystem::canonical(path).string() : path;
  auto draft = std::make_unique<Draft>(Draft{destination + ".XXXXXX", destination});
  Output output(Descriptor(mkostemp(draft->path.data(), O_CLOEXEC)), path);
  output.draft_ = std::move(draft);
  return output;
}

Output::~Output() {
  if (draft_) unlink(draft_->path.c_str());
}

void Output::publish() {
  const std::string old = draft_->destination + ".old";
  if (std::rename(draft_->destination.c_str(), old.c_str()) != 0 && errno != ENOENT) {
    throw Error("cannot keep {} as {}: {}", name_, old, describe_errno());
  }
  if (std::rename(draft_->path.c_str(), draft_->destination.c_str()) != 0) {
    throw Error("cannot write {}: {}", name_, describe_errno());
  }
  draft_.reset();
}

void Output::flush_first(size_t size) {
  if (!write_all(file_.get(), as_bytes(buffer_).first(size)))
    throw Error("cannot write {}: {}", name_, describe_errno());
  if (draft_) publish();
  flushed_ += size;
  buffer_.erase(0, size);
}

}  // namespace stipple
