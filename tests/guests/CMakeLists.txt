# A project of its own, which builds Stipple and the programs that test it for another architecture.
cmake_minimum_required(VERSION 3.25)
project(stipple_cross LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
get_filename_component(source ../.. ABSOLUTE)
add_subdirectory(${source} product EXCLUDE_FROM_ALL)

# Parsing the libraries' headers once makes this build four times as fast. The native build checks the includes.
file(CONFIGURE OUTPUT nothing.cpp CONTENT "")
add_library(headers OBJECT ${PROJECT_BINARY_DIR}/nothing.cpp)
target_precompile_headers(headers PRIVATE <algorithm> <filesystem> <functional> <map> <memory> <span> <fmt/format.h>
                          <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h> <nlohmann/json.hpp>)
target_compile_definitions(headers PRIVATE $<TARGET_PROPERTY:stipple_base,INTERFACE_COMPILE_DEFINITIONS>)
get_directory_property(layers DIRECTORY ${source}/src BUILDSYSTEM_TARGETS)
list(FILTER layers INCLUDE REGEX "^stipple_")
foreach(layer ${layers})
  target_precompile_headers(${layer} REUSE_FROM headers)
endforeach()
