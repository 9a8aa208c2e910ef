#include "cli/compat/operf_run.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/guarded_files.h"
#include "cli/command.h"
#include "formats/oprofile_tree/reader.h"

namespace stipple::compat {
namespace {

constexpr unsigned kAnyRun = 0;

void create_session(const std::string& path) {
  if (!create_private_folders(path)) throw Error("cannot create {}: {}", path, describe_errno());
}

bool has_run(const std::string& session, unsigned run) {
  const auto is_its = [&](const std::string& name) { return name.starts_with(fmt::format("run{}.", run)); };
  return std::ranges::any_of(oprofile::recordings_in(session), is_its);
}

}  // namespace

OperfRun::OperfRun(const std::string& directory, bool append, Separation separation)
    : current_(directory + "/samples/current") {
  create_session(current_.parent_path());
  sessions_ = Descriptor(open(current_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  flock(sessions_.get(), LOCK_EX);
  create_session(current_);
  begins_session_ = claim(kAnyRun) && !append;
  if (!begins_session_ && !append) {
    tell_user(fmt::format("another operf is recording into {}, so this run is added to it", current_.string()));
  }
  unsigned run = 1;
  while (!claim(run) || (!begins_session_ && has_run(current_, run))) ++run;
  path_ = current_ / recording_name(run, separation);
}

// A session that has stayed empty would hide the one before.
OperfRun::~OperfRun() {
  if (flock(sessions_.get(), LOCK_EX | LOCK_NB) == 0 && claim(kAnyRun)) rmdir(current_.c_str());
}

void OperfRun::start() const {
  if (begins_session_ && !std::filesystem::is_empty(current_)) {
    const std::filesystem::path previous = current_.parent_path() / "previous";
    std::filesystem::remove_all(previous);
    std::filesystem::rename(current_, previous);
    create_session(current_);
  }
  flock(sessions_.get(), LOCK_UN);
}

// A lock on that byte of the folder, which goes with its process. A folder takes only shared locks.
bool OperfRun::claim(unsigned number) const {
  struct flock own = {.l_type = F_RDLCK, .l_start = number, .l_len = 1};
  struct flock other = {.l_type = F_WRLCK, .l_start = number, .l_len = 1};
  fcntl(sessions_.get(), F_OFD_SETLK, &own);
  return fcntl(sessions_.get(), F_OFD_GETLK, &other) != 0 || other.l_type == F_UNLCK;
}

}  // namespace stipple::compat
