# stipple_headers(NAME USES target... HEADERS header...) precompiles headers for the targets that REUSE_FROM it, which
# halves the time of a build. clang-tidy runs without them, and so finds an include that a file lacks.
function(stipple_headers name)
  cmake_parse_arguments(PARSE_ARGV 1 headers "" "" "USES;HEADERS")
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE fmt::fmt ${headers_USES})
  target_precompile_headers(${name} PRIVATE <algorithm> <filesystem> <functional> <map> <memory> <optional> <set> <span>
                            <fmt/format.h> <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h>
                            ${headers_HEADERS})
endfunction()
