#include "formats/perf_export/sample_spool.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/input.h"

namespace stipple::perf_export {
namespace {

[[noreturn]] void fail() {
  throw Error("cannot keep the samples in the temporary directory: {}; set TMPDIR to another", describe_errno());
}

}  // namespace

SampleSpool::SampleSpool() : file_(fdopen(fcntl(create_temporary_file().get(), F_DUPFD_CLOEXEC, 0), "w+")) {
  if (!file_) fail();  // NOLINT(clang-analyzer-unix.Stream): file_ closes it.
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
