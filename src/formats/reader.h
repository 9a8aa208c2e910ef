// What a format provides to be read. A folder FOLDER with a reader.h declares `extern const Reader FOLDER_reader`
// there, and the build lists it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/input.h"
#include "model/profile.h"
#include "model/sample.h"

namespace stipple {

class Debuginfod;
struct CodeArchive;

// What a reader may need beyond the file itself. Each is empty unless the user gave it.
struct ReadOptions {
  std::string sysroot;                         // A copy of the recorded machine's files.
  std::vector<std::string> debug_directories;  // Binaries and debug files, by build id or by name.
  std::string kallsyms;                        // A copy of the recorded machine's /proc/kallsyms.
  std::string cookies;                         // The paths of an OProfile stream's cookies.
  std::string pmu_events;                      // FreeBSD's event tables.
  std::vector<std::string> event_names;        // As CODE=NAME, for events that a file only numbers.
  Debuginfod* servers = nullptr;               // For binaries that are not here.
  CodeArchive* archive = nullptr;              // Gets the code and source that the file has archived.
};

// A reader fills an empty profile and streams its samples to the sink. At damage it calls Quality::note_damage and
// keeps what came before; if that is nothing usable, it throws FormatError.
struct Reader {
  // Readers are asked in this order, the surest first.
  enum class Evidence : uint8_t { kMagicNumber, kStructure, kText, kLooseText };

  static constexpr uint64_t kHeadSize = 64 << 10;

  std::string_view name;
  Evidence evidence = Evidence::kMagicNumber;
  // `head` is the first kHeadSize bytes of the file, which is never empty or gzipped here.
  bool (*recognises)(Bytes head) = nullptr;
  void (*read)(Input& input, const ReadOptions& options, Profile& profile, SampleSink& sink) = nullptr;
  bool (*recognises_directory)(const std::string& path) = nullptr;
  void (*read_directory)(const std::string& path, const ReadOptions& options, Profile& profile,
                         SampleSink& sink) = nullptr;
};

}  // namespace stipple
