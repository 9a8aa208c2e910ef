#pragma once

#include <gmock/gmock.h>

#include <string>

#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {

// Each test starts Chromium once, which takes most of its time, and so goes through many steps.
class Browsing : public testing::Test {
 protected:
  void SetUp() override {
    if (box.run("command -v node && test -x /usr/bin/chromium -a -d " + kModules + "/playwright-core").status != 0) {
      GTEST_SKIP() << "Chromium or Playwright is absent; see tests/viewer/packages.txt and setup.sh";
    }
  }

  // Runs the lines of `script` as steps of drive.cjs. Those that start with "> " are what the steps must print.
  void expect(std::string_view script) const {
    box.write("script", script);
    EXPECT_EQ(box.output("grep -v '^ *> ' script | NODE_PATH=" + kModules + " node $SOURCE/tests/viewer/drive.cjs"),
              box.output("sed -n 's/^ *> //p' script"));
  }

  inline static const std::string kModules = "$SOURCE/build/node/node_modules";
  Sandbox box;
};

}  // namespace stipple::test
