#include "base/output.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "base/error.h"
#include "base/guarded_files.h"
#include "base/text.h"

namespace stipple {

Output::Output(Descriptor file, std::string name) : file_(std::move(file)), name_(std::move(name)) {
  if (!file_) throw Error("cannot write {}: {}", name_, describe_errno());
}

Output::Output(std::string name, std::string destination)
    : name_(std::move(name)), destination_(std::move(destination)) {
  std::error_code no_folder;
  full_path_ = std::filesystem::absolute(destination_, no_folder);
  start_draft();
}

Output Output::standard_output() { return {Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)), "standard output"}; }
Output Output::standard_error() { return {Descriptor(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)), "standard error"}; }

Output Output::create(const std::string& path) {
  if (path == "-") return standard_output();
  if (path.empty()) throw UsageError("the name of the file to write is empty");
  refuse_planted_output(path);
  struct stat status {};
  const bool exists = stat(path.c_str(), &status) == 0;
  // Devices, pipes and the files behind /dev/stdout and its like are written in place.
  if (exists && (!S_ISREG(status.st_mode) || path.starts_with("/dev/std") || path.starts_with("/dev/fd/"))) {
    return {Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY)), path};
  }
  // A symbolic link stays, and its target is replaced.
  return {path, exists ? std::filesystem::canonical(path).string() : path};
}

Output::~Output() {
  if (draft_) unlink(draft_->c_str());
}

void Output::start_draft() {
  auto draft = std::make_unique<std::string>(destination_ + ".XXXXXX");
  file_ = Descriptor(mkostemp(draft->data(), O_CLOEXEC));
  if (!file_) throw Error("cannot write {}: {}", name_, describe_errno());
  draft_ = std::move(draft);
}

bool Output::is_at(const std::string& path) const {
  struct stat own {};
  struct stat named {};
  return fstat(file_.get(), &own) == 0 && stat(path.c_str(), &named) == 0 && own.st_ino == named.st_ino &&
         own.st_dev == named.st_dev;
}

// The job's folders are not Stipple's to make, so the file goes into the nearest one that is left.
void Output::write_anew() {
  const Descriptor deleted = std::move(file_);
  const off_t size = lseek(deleted.get(), 0, SEEK_END);
  std::error_code absent;
  std::filesystem::path folder = std::filesystem::path(full_path_).parent_path();
  while (folder.has_relative_path() && !std::filesystem::is_directory(folder, absent)) folder = folder.parent_path();
  destination_ = folder / file_name(full_path_);
  if (destination_ != full_path_) name_ = destination_;
  start_draft();
  for (off_t copied = 0; copied < size;) {
    if (sendfile(file_.get(), deleted.get(), &copied, size - copied) > 0) continue;
    throw Error("{} was deleted, and cannot be written anew: {}", name_, describe_errno());
  }
}

void Output::publish() {
  const std::string old = destination_ + ".old";
  if (std::rename(destination_.c_str(), old.c_str()) != 0 && errno != ENOENT) {
    throw Error("cannot keep {} as {}: {}", name_, old, describe_errno());
  }
  if (std::rename(draft_->c_str(), destination_.c_str()) != 0) {
    throw Error("cannot write {}: {}", name_, describe_errno());
  }
  draft_.reset();
}

std::string Output::finish() {
  if (!destination_.empty() && !is_at(draft_ ? *draft_ : destination_)) {
    std::error_code unknown;
    const std::string place = std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", file_.get()), unknown);
    if (!draft_ && is_at(place)) {
      name_ = place;
    } else {
      write_anew();
    }
  }
  flush();
  return name_;
}

void Output::flush_first(size_t size) {
  if (!write_all(file_.get(), as_bytes(buffer_).first(size)))
    throw Error("cannot write {}: {}", name_, describe_errno());
  if (draft_) publish();
  flushed_ += size;
  buffer_.erase(0, size);
}

}  // namespace stipple
