// `stipple view`, with a script in the browser's place.
#include <gmock/gmock.h>

#include "support/sandbox.h"

namespace stipple::test {
namespace {

using testing::HasSubstr;

class View : public testing::Test {
 protected:
  void SetUp() override {
    box.write("in", "main;parse 3\n");
    box.write("bin/xdg-open", "#!/bin/sh\nprintf '%s\\n' \"$@\" >said.new && mv said.new said\n");
    box.output("chmod +x bin/xdg-open; mkdir 'a $folder'");
  }

  Outcome run(const std::string& command) const {
    return box.run("unset BROWSER DISPLAY WAYLAND_DISPLAY; export TMPDIR='a $folder' PATH=$PWD/bin:$PATH; " + command);
  }
  // The browser's arguments.
  std::string said() const { return box.output("timeout 60 sh -c 'until [ -e said ]; do sleep 0.1; done'; cat said"); }

  Sandbox box;
};

TEST_F(View, OpensAPrivatePageOnTheDesktop) {
  const Outcome outcome = run("DISPLAY=:9 stipple view in");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.err, "stipple: Opened " + said());
  EXPECT_EQ(box.output(R"sh(page=$(cat said); stat -c %a "${page%/*}" "$page"; head -1 "$page")sh"),
            "700\n600\n<!DOCTYPE html>\n");
}

TEST_F(View, TakesABrowserWithArguments) {
  EXPECT_EQ(run("BROWSER='xdg-open --new-window' stipple view in").status, 0);
  EXPECT_THAT(said(), testing::StartsWith("--new-window\na $folder/stipple-view-"));
}

TEST_F(View, SaysWhereThePageIsWhenNothingOpensIt) {
  const Outcome headless = run("stipple view in");
  EXPECT_EQ(headless.status, 0);
  EXPECT_THAT(headless.err, HasSubstr("The page is a $folder/stipple-view-"));
  const Outcome broken = run("BROWSER=false stipple view in");
  EXPECT_EQ(broken.status, 1);
  EXPECT_THAT(broken.err, HasSubstr("false could not open the page; open a $folder/stipple-view-"));
}

TEST_F(View, OpensNothingAfterAnErrorOrWithAnOutput) {
  EXPECT_THAT(run("DISPLAY=:9 stipple view").err, HasSubstr("there is no profile.stipple here"));
  EXPECT_THAT(run("DISPLAY=:9 stipple view in absent").err, HasSubstr("absent"));
  EXPECT_EQ(run("DISPLAY=:9 stipple view in in in").status, 2);
  EXPECT_EQ(run("DISPLAY=:9 stipple view - - <in").status, 2);
  EXPECT_THAT(run("DISPLAY=:9 stipple view -o page --focus nothing in").err, HasSubstr("No sample passes"));
  EXPECT_EQ(box.output("ls . 'a $folder'"), ".:\na $folder\nbin\nin\npage\n\na $folder:\n");
}

}  // namespace
}  // namespace stipple::test
