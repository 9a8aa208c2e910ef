// The names of inlined functions that gcc does not mangle.
#include <set>

#include "analysis/filter.h"
#include "binary/debug_info.h"
#include "binary/demangle.h"
#include "inlines/programs.h"

namespace stipple::test {
namespace {

TEST_F(Inlines, FunctionsLocalToAFileAreNeitherSplitNorMerged) {
  sandbox_.write("local.cpp", R"(#define INLINE __attribute__((always_inline))
volatile long sink;
static inline INLINE void work(int n) { sink = n; }
static inline INLINE void work(double n) { sink = n * 2; }
void (*volatile whole)(int) = work;
void (*volatile real)(double) = work;
namespace {
struct Fast { static INLINE void run() { sink = 3; } };
struct Slow { static INLINE void run() { sink = 4; Fast::run(); } };
}
namespace outer { extern "C" inline INLINE void plain() { sink = 5; } }
int main(int count, char**) {
  work(count);
  work(1.5 * count);
  Slow::run();
  outer::plain();
  [](int n) INLINE { sink = n + 6; }(count);
  [](int n) INLINE { sink = n + 7; }(count);
  whole(1);
  real(1);
}
)");
  for (const std::string flags : {"-gdwarf-4", "-gdwarf-5", "-g -flto", "-g -gsplit-dwarf"}) {
    SCOPED_TRACE(flags);
    sandbox_.output("g++ -O2 " + flags + " local.cpp -o app");
    Binary binary(ElfFile::open(sandbox_.path("app")), sandbox_.path("app"), {});
    DebugInfo info(binary, nullptr);
    const ElfSection& text = *binary.file().section(".text");
    std::set<std::string> names;
    for (size_t i = 0; i < text.bytes.size(); ++i) {
      for (const DebugInfo::Place& place : info.places_at(text.address + i)) {
        if (place.inlined != nullptr) names.insert(demangle(place.inlined));
      }
    }
    EXPECT_THAT(names, testing::ElementsAre("(anonymous namespace)::Fast::run", "(anonymous namespace)::Slow::run",
                                            "main::{unnamed type at line 17}::operator()",
                                            "main::{unnamed type at line 18}::operator()", "plain", "work(double)",
                                            "work(int)"));
  }
}

TEST(LocalFunctions, AnswerToTheirBareNames) {
  const auto inlined = [](const char* name, const char* source = "a.cpp") {
    return Function{.name = name, .inlined = true, .source = source};
  };
  EXPECT_TRUE(is_function_named(inlined("(anonymous namespace)::Slow::run"), "run"));
  EXPECT_TRUE(is_function_named(inlined("app::run"), "run"));
  EXPECT_TRUE(is_function_named(inlined("main::{unnamed type at line 17}::operator()"), "operator()"));
  EXPECT_FALSE(is_function_named(inlined("app::rerun"), "run"));
  EXPECT_FALSE(is_function_named(inlined("app::run", "a.rs"), "run"));
  EXPECT_FALSE(is_function_named(inlined("(anonymous namespace)::Slow::run()"), "run"));
  EXPECT_FALSE(is_function_named(inlined("Slow::run(int)"), "run(int)"));
}

}  // namespace
}  // namespace stipple::test
