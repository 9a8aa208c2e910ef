#include "binary/debuginfod.h"

#include <elfutils/debuginfod.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/clock.h"
#include "base/guarded_files.h"
#include "base/text.h"
#include "binary/debug_file.h"
#include "binary/shared_library.h"

namespace stipple {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// As debuginfod-client-config(7) gives it.
std::string cache_directory() {
  if (std::string chosen = variable(DEBUGINFOD_CACHE_PATH_ENV_VAR); !chosen.empty()) return chosen;
  std::string old = variable("HOME") + "/.debuginfod_client_cache";
  if (std::error_code ignored; std::filesystem::exists(old, ignored)) return old;
  const std::string caches = variable("XDG_CACHE_HOME");
  return (caches.empty() ? variable("HOME") + "/.cache" : caches) + "/debuginfod_client";
}

std::string cache_entry(Debuginfod::Kind kind, const std::string& build_id) {
  return fmt::format("{}/{}/{}", cache_directory(), build_id,
                     kind == Debuginfod::Kind::kDebugFile ? "debuginfo" : "executable");
}

// Debian 12's library takes a cancelled request for one that the server denied, and leaves an empty file that says so
// to every tool for ten minutes. A second try with more time would then find nothing.
void forget_miss(Debuginfod::Kind kind, const std::string& build_id) {
  const std::string path = cache_entry(kind, build_id);
  if (std::error_code ignored; std::filesystem::file_size(path, ignored) == 0) std::filesystem::remove(path, ignored);
}

}  // namespace

struct Debuginfod::Client {
  SharedLibrary library{DEBUGINFOD_SONAME, "ask the servers in " DEBUGINFOD_URLS_ENV_VAR};
  STIPPLE_IMPORT(library, debuginfod_begin);
  STIPPLE_IMPORT(library, debuginfod_end);
  STIPPLE_IMPORT(library, debuginfod_find_debuginfo);
  STIPPLE_IMPORT(library, debuginfod_find_executable);
  STIPPLE_IMPORT(library, debuginfod_set_progressfn);
  std::unique_ptr<debuginfod_client, void (*)(debuginfod_client*)> handle{debuginfod_begin(), debuginfod_end};
};

std::unique_ptr<Debuginfod> Debuginfod::create(uint64_t time_limit, Progress progress) {
  if (time_limit == 0 || trim(variable(DEBUGINFOD_URLS_ENV_VAR)).empty()) return nullptr;
  return std::unique_ptr<Debuginfod>(new Debuginfod(time_limit, std::move(progress)));
}

Debuginfod::Debuginfod(uint64_t time_limit, Progress progress)
    : time_limit_(time_limit), time_left_(time_limit), progress_(std::move(progress)) {}
Debuginfod::~Debuginfod() = default;

// The library calls this at least once a second. Until the size is known, `done` counts only its rounds.
bool Debuginfod::keep_waiting(long done, long size) {
  const uint64_t waited = now() - start_;
  cancelled_ = waited >= time_left_;
  if (cancelled_) return false;
  progress_(size > 0 ? fmt::format("debuginfod: {}, {} of {}", name_, format_size(done), format_size(size))
                     : fmt::format("debuginfod: {}, {} s left", name_, (time_left_ - waited) / kSecond));
  return true;
}

std::unique_ptr<ElfFile> Debuginfod::fetch(Kind kind, const std::string& build_id, std::string_view name) {
  // The id comes from a profile, and becomes part of a URL and of a path.
  const bool is_id = build_id.size() > 2 && build_id.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (!is_id || absent_.contains({kind, build_id})) return nullptr;
  try {
    if (client_ == nullptr) {
      // The library would leave its cache to the umask. If this fails, so will the library, and it says why.
      create_private_folders(cache_directory());
      client_ = std::make_unique<Client>();
    }
    if (client_->handle == nullptr) throw Error("libdebuginfod does not start");
  } catch (const Error& error) {
    failure_ = error.what();
    return nullptr;
  }
  static thread_local Debuginfod* asking = nullptr;
  asking = this;
  name_ = name;
  start_ = now();
  cancelled_ = false;
  client_->debuginfod_set_progressfn(client_->handle.get(), [](debuginfod_client*, long done, long size) {
    return asking->keep_waiting(done, size) ? 0 : 1;
  });
  const auto find = kind == Kind::kDebugFile ? client_->debuginfod_find_debuginfo : client_->debuginfod_find_executable;
  const int result = find(client_->handle.get(), reinterpret_cast<const unsigned char*>(build_id.c_str()), 0, nullptr);
  time_left_ -= std::min(time_left_, now() - start_);
  if (result >= 0) {
    auto file = ElfFile::open(Descriptor(result));
    const bool is_same = file != nullptr && file->build_id() == build_id;
    if (is_same && (kind != Kind::kDebugFile || is_debug_file(*file))) return file;
    failure_ = fmt::format("the file that came for {} {}", name,
                           is_same ? "is cut short or has no symbols" : "is not the one with its build id");
    // The library would never ask again.
    std::error_code ignored;
    std::filesystem::remove(cache_entry(kind, build_id), ignored);
  } else if (cancelled_) {
    unanswered_.insert(name_);
    forget_miss(kind, build_id);
  } else if (result != -ENOENT) {
    failure_ = describe_errno(-result);
  }
  absent_.emplace(kind, build_id);
  return nullptr;
}

std::vector<std::string> Debuginfod::notes() const {
  std::vector<std::string> notes;
  if (!failure_.empty()) notes.push_back(fmt::format("Asking debuginfod failed: {}.", failure_));
  if (!unanswered_.empty()) {
    notes.push_back(fmt::format("debuginfod did not deliver {} within {:g} s; --debuginfod-timeout gives it longer.",
                                some_of(unanswered_), to_seconds(time_limit_)));
  }
  return notes;
}

}  // namespace stipple
