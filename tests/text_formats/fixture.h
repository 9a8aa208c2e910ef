#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {

class FormatTest : public testing::Test {
 protected:
  LoadedProfile load(std::string_view contents) const;

  std::string exported(const LoadedProfile& loaded, std::string_view format, const ExportOptions& options = {}) const {
    loaded.write(format, box.path("output"), options);
    return box.read("output");
  }
  std::string folded(const LoadedProfile& loaded) const { return exported(loaded, "folded"); }
  std::string folded(std::string_view contents) const { return folded(load(contents)); }

  static std::string notes(const LoadedProfile& loaded) {
    std::string text;
    for (const std::string& note : loaded.profile.quality.notes()) text += note + "\n";
    return text;
  }

  // Two events and two threads, with frames that are inlined, unnamed, in the kernel and cut.
  static LoadedProfile varied();
  // All that a format with threads, events, modules and lines should keep, with the weight of each.
  static std::map<std::string, Weight> details(const LoadedProfile& loaded);

  Sandbox box;
};

}  // namespace stipple::test
