#include "base/output.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <filesystem>

#include "base/error.h"
#include "base/guarded_files.h"
#include "base/text.h"

namespace stipple {
namespace {

constexpr std::string_view kDraftEnding = ".XXXXXX";

// Where a chain of symbolic links ends, though nothing may be there yet.
std::string end_of_links(std::filesystem::path path) {
  std::error_code unknown;
  while (std::filesystem::is_symlink(path, unknown)) {
    path = path.parent_path() / std::filesystem::read_symlink(path);
    refuse_planted_output(path);
  }
  return path;
}

}  // namespace

Output::Output(Descriptor file, std::string name) : file_(std::move(file)), name_(std::move(name)) {
  if (!file_) throw Error("cannot write {}: {}", name_, describe_errno());
}

Output::Output(std::string name, std::string destination)
    : name_(std::move(name)), destination_(std::move(destination)) {
  std::error_code no_folder;
  full_path_ = std::filesystem::absolute(destination_, no_folder);
  // It has no name at first, as a killed run would leave that behind.
  const std::string folder = std::filesystem::path(destination_).replace_filename(".");
  file_ = Descriptor(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  // Not every file system has such files, and a name that leaves no room for a draft's should fail now.
  if (!file_ || file_name(destination_).size() + kDraftEnding.size() > NAME_MAX) unlink(start_draft().c_str());
}

Output Output::standard_output() { return {Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)), "standard output"}; }
Output Output::standard_error() { return {Descriptor(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)), "standard error"}; }

Output Output::create(const std::string& path) {
  if (path == "-") return standard_output();
  if (path.empty()) throw UsageError("the name of the file to write is empty");
  refuse_planted_output(path);
  struct stat status {};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (!exists && errno != ENOENT) throw Error("cannot write {}: {}", path, describe_errno());
  // Devices, pipes, files without a name and those behind /dev/stdout and its like are written in place.
  if (exists && (!S_ISREG(status.st_mode) || status.st_nlink == 0 || names_descriptor(path))) {
    return {Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY)), path};
  }
  // A symbolic link stays, and its target is replaced.
  return {path, end_of_links(path)};
}

std::string replaced_file(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code unknown;
  if (path.empty() || path == "-" || names_descriptor(path) || fs::is_other(path, unknown)) return "";
  return fs::weakly_canonical(fs::absolute(path, unknown), unknown);
}

std::string Output::start_draft() {
  std::string draft = destination_ + std::string(kDraftEnding);
  file_ = Descriptor();
  file_ = Descriptor(mkostemp(draft.data(), O_CLOEXEC));
  if (!file_) throw Error("cannot write {}: {}", name_, describe_errno());
  return draft;
}

bool Output::is_at(const std::string& path) const {
  struct stat own {};
  struct stat named {};
  return fstat(file_.get(), &own) == 0 && stat(path.c_str(), &named) == 0 && own.st_ino == named.st_ino &&
         own.st_dev == named.st_dev;
}

// The job's folders are not Stipple's to make, so the file goes into the nearest one that is left.
void Output::find_folder() {
  std::error_code absent;
  std::filesystem::path folder = std::filesystem::path(full_path_).parent_path();
  while (folder.has_relative_path() && !std::filesystem::is_directory(folder, absent)) folder = folder.parent_path();
  destination_ = folder / file_name(full_path_);
  if (destination_ != full_path_) name_ = destination_;
}

std::string Output::name_draft() {
  if (flushed_ == 0) return start_draft();
  std::string draft = fmt::format("{}.{}", destination_, getpid());
  if (linkat(AT_FDCWD, file_.path().c_str(), AT_FDCWD, draft.c_str(), AT_SYMLINK_FOLLOW) == 0) return draft;
  const Descriptor unnamed = std::move(file_);
  draft = start_draft();
  for (off_t copied = 0, size = lseek(unnamed.get(), 0, SEEK_END); copied < size;) {
    if (sendfile(file_.get(), unnamed.get(), &copied, size - copied) > 0) continue;
    const absl::Cleanup discard = [&] { unlink(draft.c_str()); };
    throw Error("cannot write {}: {}", name_, describe_errno());
  }
  return draft;
}

void Output::flush() {
  if (destination_.empty() || published_) return flush_first(buffer_.size());
  const std::string draft = name_draft();
  absl::Cleanup discard = [&] { unlink(draft.c_str()); };
  flush_first(buffer_.size());
  const std::string old = destination_ + ".old";
  if (std::rename(destination_.c_str(), old.c_str()) != 0 && errno != ENOENT) {
    throw Error("cannot keep {} as {}: {}", name_, old, describe_errno());
  }
  if (std::rename(draft.c_str(), destination_.c_str()) != 0)
    throw Error("cannot write {}: {}", name_, describe_errno());
  std::move(discard).Cancel();
  published_ = true;
}

std::string Output::finish() {
  if (!destination_.empty() && !is_at(destination_)) {
    std::error_code unknown;
    const std::string place = std::filesystem::read_symlink(file_.path(), unknown);
    published_ = is_at(place);
    if (published_) {
      name_ = place;
    } else {
      find_folder();
    }
  }
  flush();
  return name_;
}

void Output::require_intact() const {
  if (published_ && static_cast<uint64_t>(lseek(file_.get(), 0, SEEK_END)) != flushed_) {
    throw Error("another program has changed {}; choose a name that nothing else writes to", name_);
  }
}

void Output::flush_first(size_t size) {
  // Another program may have emptied the file, or added to it.
  if (published_) lseek(file_.get(), 0, SEEK_END);
  if (!write_all(file_.get(), as_bytes(buffer_).first(size)))
    throw Error("cannot write {}: {}", name_, describe_errno());
  flushed_ += size;
  buffer_.erase(0, size);
}

}  // namespace stipple
