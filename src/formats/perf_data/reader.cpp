#include "formats/perf_data/reader.h"

#include <algorithm>
#include <deque>

#include "base/guarded_files.h"
#include "base/text.h"
#include "formats/perf_data/importer.h"

namespace stipple {
namespace {

void read_file_or_pipe(Input& input, const ReadOptions& options, Profile& profile, SampleSink& sink) {
  perf_data::Importer(input, options, profile, sink).run();
}

bool recognises_directory(const std::string& path) {
  Descriptor file = open_regular_file(path + "/data");
  return file && perf_data::has_magic(Input(std::move(file), path).peek(8));
}

// `perf record --threads` writes the header to "data", and each thread's records to "data.N".
void read_directory(const std::string& path, const ReadOptions& options, Profile& profile, SampleSink& sink) {
  Input first(open_regular_file(path + "/data"), path + "/data");
  perf_data::Importer importer(first, options, profile, sink);
  std::vector<std::string> names = list_directory(path);
  std::ranges::sort(names);
  std::deque<Input> others;
  for (const std::string& name : names) {
    if (!name.starts_with("data.") || !parse_number<uint32_t>(name.substr(name.find('.') + 1))) continue;
    const std::string file = std::string(path).append("/").append(name);
    importer.add_stream(others.emplace_back(open_regular_file(file), file));
  }
  if (auto kallsyms = read_regular_file(path + "/kcore_dir/kallsyms"))
    importer.offer_kernel_symbols(std::move(*kallsyms));
  importer.run();
}

}  // namespace

const Reader perf_data_reader{.name = "perf.data",
                              .recognises = perf_data::has_magic,
                              .read = read_file_or_pipe,
                              .recognises_directory = recognises_directory,
                              .read_directory = read_directory};

}  // namespace stipple
