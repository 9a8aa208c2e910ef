// perf.data, as written by perf, simpleperf and hiperf.
//
// A RecordStream cuts a file into records. The Importer learns from those that describe the recording, and passes the
// kernel's through a TimeOrder to the decoder and the resolver that live recording uses too.
#pragma once

#include "formats/reader.h"

namespace stipple {

extern const Reader perf_data_reader;

}  // namespace stipple
