#include "formats/perf_export/sample_spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.h"

namespace stipple::perf_export {

SampleSpool::SampleSpool() {
  const char* chosen = std::getenv("TMPDIR");
  directory_ = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string path = directory_ + "/stipple-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) fail();
  unlink(path.c_str());
  file_.reset(fdopen(descriptor, "w+"));
  if (!file_) fail();  // NOLINT(clang-analyzer-unix.Stream): file_ closes it.
}

void SampleSpool::fail() const {
  throw Error("cannot keep a temporary file in {}: {}; TMPDIR chooses another directory", directory_, describe_errno());
}

void SampleSpool::add(const Sample& sample) {
  Sample row = sample;
  row.payload = {};
  if (std::fwrite(&row, sizeof row, 1, file_.get()) != 1) fail();
}

void SampleSpool::replay(const std::function<void(const Sample&)>& visit) {
  if (std::fseek(file_.get(), 0, SEEK_SET) != 0) fail();
  for (Sample row; std::fread(&row, sizeof row, 1, file_.get()) == 1;) visit(row);
  if (std::ferror(file_.get()) != 0) fail();
}

}  // namespace stipple::perf_export
