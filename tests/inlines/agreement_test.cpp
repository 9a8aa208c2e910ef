// Frames against llvm-symbolizer's: the name of each inlined function, and the file and line of every frame.
#include <fmt/format.h>

#include <filesystem>
#include <iostream>

#include "base/text.h"
#include "binary/demangle.h"
#include "binary/elf_file.h"
#include "inlines/programs.h"

namespace stipple::test {
namespace {

using Chains = std::map<uint64_t, std::string>;  // By offset.

std::string link_text(std::string_view inlined, std::string_view file, uint32_t line) {
  // llvm-symbolizer 14 repeats the directory of a unit that was compiled in a relative one, as Debian's C library was.
  if (!file.starts_with('/')) file = file_name(file);
  return fmt::format("{} at {}:{}\n", inlined, line == 0 ? "" : file, line);
}

// Marks a name that was not mangled, to which Stipple adds scopes, or for which it has the function's symbol.
constexpr char kBare = '?';

std::string expected_name(std::string_view symbol) {
  return symbol.starts_with("_Z") || symbol.starts_with("_R") ? demangle(symbol) : kBare + std::string(symbol);
}

bool is_same_link(std::string_view found, std::string_view expected) {
  if (!expected.starts_with(kBare)) return found == expected;
  const std::string_view place = expected.substr(expected.rfind(" at "));
  const std::string_view word = expected.substr(1, std::min(expected.find('<'), expected.size() - place.size()) - 1);
  return found.ends_with(place) && (found.starts_with(word) || found.find("::" + std::string(word)) != found.npos);
}

class Agreement : public Inlines {
 protected:
  Chains theirs(const std::string& path, const std::vector<uint64_t>& offsets) {
    const auto file = ElfFile::open(path);
    std::string addresses;
    for (const uint64_t offset : offsets)
      addresses += fmt::format("{:#x}\n", file->to_link_address(FileOffset(offset))->value);
    sandbox_.write("addresses", addresses);
    const std::string output = sandbox_.output(
        fmt::format("llvm-symbolizer --no-demangle --output-style=JSON --obj={} <addresses | "
                    R"jq(jq -r '[.Symbol[] | "=\(.FunctionName)", "=\(.FileName)", .Line] | join("\t")')jq",
                    path));
    const auto rows = split(output, '\n');
    EXPECT_EQ(rows.size(), offsets.size());
    Chains chains;
    for (size_t row = 0; row < rows.size(); ++row) {
      const auto cells = split(rows[row], '\t');
      for (size_t i = 0; i + 2 < cells.size(); i += 3) {
        // The name of the function that holds the code comes from the symbol table, where it may have aliases.
        chains[offsets[row]] += link_text(i + 3 < cells.size() ? expected_name(cells[i].substr(1)) : "",
                                          std::filesystem::path(cells[i + 1].substr(1)).lexically_normal().string(),
                                          parse_number<uint32_t>(cells[i + 2]).value());
      }
    }
    return chains;
  }

  // By the module's path.
  std::map<std::string, Chains> ours(const std::string& flags = "") {
    const Outcome outcome = sandbox_.run("stipple export --to stipple -o whole.stipple " + flags);
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.err, testing::Not(testing::HasSubstr("missing")));
    const LoadedProfile loaded = LoadedProfile::read(sandbox_.path("whole.stipple"));
    const Profile& profile = loaded.profile;
    std::map<std::string, Chains> modules;
    for (const Sample& sample : loaded.samples) {
      std::string chain;
      profile.for_each_frame(sample.stack, [&](FrameId id) {
        const Function& function = profile.function_of(id);
        chain += link_text(function.inlined ? function.name : "", function.source, profile[id].line);
        if (!function.inlined) modules[profile.module_of(id).path][profile[id].offset.value] = std::exchange(chain, "");
      });
    }
    return modules;
  }

  static void compare(const Chains& found, const Chains& expected, size_t least_inlined) {
    size_t inlined = 0;
    std::vector<std::string> differences;
    for (const auto& [offset, chain] : expected) {
      inlined += std::ranges::count(chain, '\n') > 1 ? 1 : 0;
      if (std::ranges::equal(split(found.at(offset), '\n'), split(chain, '\n'), is_same_link)) continue;
      differences.push_back(fmt::format("{:#x}: stipple\n{}llvm-symbolizer\n{}", offset, found.at(offset), chain));
    }
    std::cout << fmt::format("{} of {} addresses differ; {} are in inlined code\n", differences.size(), expected.size(),
                             inlined);
    EXPECT_GE(inlined, least_inlined);
    EXPECT_LE(differences.size() * 1000, expected.size()) << differences.front() << differences.back();
  }

  // Samples every instruction of `app`, or an even share of them, and compares once `change` has moved its DWARF.
  void check(const std::string& build, const std::string& change = "true", const std::string& flags = "") {
    constexpr size_t kMost = 10000;
    const std::string listing = sandbox_.output(build +
                                                "\nobjdump -d -j .text --no-show-raw-insn app | grep -vE "
                                                "'nop|int3|xchg +%ax' | grep -oP '^ +\\K[0-9a-f]+(?=:)'");
    const auto file = ElfFile::open(sandbox_.path("app"));
    ASSERT_NE(file, nullptr);
    const ElfSection& text = *file->section(".text");
    const uint64_t shift = text.address.value - (text.bytes.data() - file->image().data());
    LoadedProfile loaded;
    Profile& profile = loaded.profile;
    profile.append(Event{"cycles"});
    const ModuleId module = profile.intern(Module{ModuleKind::kUser, sandbox_.path("app"), file->build_id()});
    const FunctionId function = profile.intern(Function{module, "text"});
    const auto addresses = split(listing, '\n');
    std::vector<uint64_t> offsets;
    for (size_t i = 0; i < addresses.size(); i += addresses.size() / kMost + 1) {
      offsets.push_back(parse_number<uint64_t>(addresses[i], 16).value() - shift);
      loaded.add(
          {.stack = profile.intern(Stack{StackId::kEmpty, profile.intern(Frame{function, FileOffset(offsets.back())})}),
           .thread = profile.intern(Thread{1, 1, "app", "app"})});
    }
    loaded.write("stipple", sandbox_.path("profile.stipple"));
    const Chains expected = theirs(sandbox_.path("app"), offsets);
    for (const std::string_view step : split(change, '\n')) {
      SCOPED_TRACE(step);
      sandbox_.output(step);
      compare(ours(flags)[sandbox_.path("app")], expected, 200);
    }
  }

  // llvm-symbolizer 14 misses inlined calls in split DWARF, so it gets the same code with its DWARF in one piece.
  void check_split(std::string compiler, bool packs) {
    compiler += " -w -Wl,--build-id=0x12345678";
    check(cpp(compiler),
          "mkdir store; " + cpp(compiler + " -gsplit-dwarf") + "\nmv *.dwo store" +
              (packs ? "\nllvm-dwp store/*.dwo -o app.dwp; rm store/*" : ""),
          "--debug-dir store");
  }

  static std::string cpp(const std::string& compiler) {
    return fmt::format("{0} -O2 -c sort.cpp count.cpp; {0} -O2 sort.o count.o -o app", compiler);
  }
};

TEST_F(Agreement, GccDwarf4AndEachCompression) {
  check(cpp("g++ -gdwarf-4"),
        "cp app plain\n"
        "objcopy --compress-debug-sections=zlib plain app; readelf -t app | grep ZLIB\n"
        "objcopy --compress-debug-sections=zlib-gnu plain app; readelf -SW app | grep zdebug\n"
        "objcopy --compress-debug-sections=zstd plain app; readelf -t app | grep ZSTD");
}

TEST_F(Agreement, GccDwarf5AndEachPlaceOfADebugFile) {
  check(cpp("g++ -gdwarf-5"),
        "mkdir store\n"
        "objcopy --only-keep-debug app app.debug; objcopy --strip-all --add-gnu-debuglink=app.debug app\n"
        "mkdir .debug; mv app.debug .debug\n"
        "id=$(readelf -n app | grep -oP 'Build ID: \\K.*'); mkdir -p store/.build-id/${id:0:2}; "
        "mv .debug/app.debug store/.build-id/${id:0:2}/${id:2}.debug",
        "--debug-dir store");
}

TEST_F(Agreement, GccLinkTimeOptimisation) { check(cpp("g++ -g -flto")); }
TEST_F(Agreement, ClangDwarf4) { check(cpp("clang++ -gdwarf-4")); }
TEST_F(Agreement, ClangDwarf5) { check(cpp("clang++ -gdwarf-5 -ffunction-sections")); }
TEST_F(Agreement, Rustc) { check("rustc -O -g sort.rs -o app"); }

TEST_F(Agreement, GccSplitDwarf4) { check_split("g++ -gdwarf-4", true); }
TEST_F(Agreement, GccSplitDwarf5) { check_split("g++ -gdwarf-5", false); }
TEST_F(Agreement, ClangSplitDwarf4) { check_split("clang++ -gdwarf-4", true); }
TEST_F(Agreement, ClangSplitDwarf5) { check_split("clang++ -gdwarf-5", true); }

TEST_F(Agreement, Dwz) {
  check(cpp("g++ -g"),
        "mkdir store; cp app plain; dwz app\n"
        "cp plain app; cp plain twin; dwz -m common -r app twin; readelf -SW app | grep gnu_debugaltlink\n"
        "mv common store\n"
        "cp plain app; cp plain twin; dwz -5 -m $PWD/standard app twin; readelf -SW app | grep debug_sup",
        "--debug-dir store");
}

TEST_F(Agreement, OnTheSampledAddressesOfARecordingWithItsCLibrary) {
  sandbox_.output(cpp("g++ -g") + "\nstipple record --quiet --all-user -F 4999 -- ./app");
  size_t compared = 0;
  for (const auto& [path, chains] : ours()) {
    if (!path.ends_with("/app") && !path.ends_with("/libc.so.6")) continue;
    std::vector<uint64_t> offsets;
    for (const auto& [offset, chain] : chains) offsets.push_back(offset);
    SCOPED_TRACE(path);
    compare(chains, theirs(path, offsets), path.ends_with("/app") ? 20 : 0);
    ++compared;
  }
  EXPECT_EQ(compared, 2);
}

}  // namespace
}  // namespace stipple::test
