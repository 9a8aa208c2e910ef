# stipple_embed(TARGET NAME FOLDER PATTERN...) builds the files below FOLDER that match a pattern into TARGET, which
# then includes "embedded/NAME.h" in one source file, for
#
#   std::optional<std::string_view> NAME(std::string_view path);  // `path` is relative to FOLDER.
#   constexpr std::string_view NAME_paths[];
#
# The header is made while configuring, so that it needs no tool but CMake, and the linter finds it before any build.
function(stipple_embed target name folder)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE ${folder} ${patterns})
  set(cases "")
  foreach(path ${paths})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${path})
    file(SIZE ${folder}/${path} size)
    file(READ ${folder}/${path} digits HEX)
    string(REGEX REPLACE ".." "\\\\x\\0" literal "${digits}")
    string(APPEND cases "  if (path == \"${path}\") return std::string_view(\"${literal}\", ${size});\n")
  endforeach()

  list(JOIN paths "\", \"" path_list)
  set(root ${PROJECT_BINARY_DIR}/generated/${name})
  file(CONFIGURE OUTPUT ${root}/embedded/${name}.h @ONLY CONTENT [[
#pragma once

#include <optional>
#include <string_view>

namespace stipple {

inline constexpr std::string_view @name@_paths[] = {"@path_list@"};

inline std::optional<std::string_view> @name@(std::string_view path) {
@cases@  return std::nullopt;
}

}  // namespace stipple
]])
  target_include_directories(${target} SYSTEM PRIVATE ${root})
endfunction()
