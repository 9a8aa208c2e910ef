# A project of its own, which builds Stipple and the programs that test it for another architecture.
cmake_minimum_required(VERSION 3.25)
project(stipple_cross LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
get_filename_component(source ../.. ABSOLUTE)
add_subdirectory(${source} product EXCLUDE_FROM_ALL)

# Parsing the common headers once makes this build three times as fast. Heavier ones, such as nlohmann's, would cost
# every file a second. The native build checks the includes.
file(CONFIGURE OUTPUT nothing.cpp CONTENT "")
add_library(headers OBJECT ${PROJECT_BINARY_DIR}/nothing.cpp)
target_precompile_headers(headers PRIVATE <algorithm> <functional> <map> <memory> <optional> <span> <fmt/core.h>
                          <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h>)
target_compile_definitions(headers PRIVATE $<TARGET_PROPERTY:stipple_base,INTERFACE_COMPILE_DEFINITIONS>)
get_directory_property(layers DIRECTORY ${source}/src BUILDSYSTEM_TARGETS)
list(FILTER layers INCLUDE REGEX "^stipple_")
foreach(layer ${layers})
  target_precompile_headers(${layer} REUSE_FROM headers)
endforeach()

find_package(GTest REQUIRED)
file(GLOB decoder_tests CONFIGURE_DEPENDS ${source}/tests/decoders/*.cpp)
add_executable(decoders_test ${decoder_tests})
target_compile_options(decoders_test PRIVATE -O0)
target_link_libraries(decoders_test PRIVATE stipple_pmu GTest::gmock GTest::gtest_main)

# Two workloads in each of the ways that make a difference to the arm64 unwinder, as variants/WORKLOAD-VARIANT.
set(gcc ${CMAKE_C_COMPILER} -O2)
set(no_tables -fno-asynchronous-unwind-tables -fno-unwind-tables)
set(variant_signed ${gcc} -mbranch-protection=pac-ret)
set(variant_b-key ${gcc} -march=armv8.5-a -mbranch-protection=pac-ret+leaf+b-key)
set(variant_debug-frame ${gcc} -mbranch-protection=pac-ret -g ${no_tables})
set(variant_no-tables ${gcc} -mbranch-protection=pac-ret -fomit-frame-pointer ${no_tables})
set(variant_static ${gcc} -static)
set(variant_clang clang --target=aarch64-linux-gnu -O2 -fuse-ld=lld -Wno-unknown-attributes)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/variants)
foreach(workload awkward calls)
  foreach(variant signed b-key debug-frame no-tables static clang)
    set(file ${source}/examples/workloads/${workload}.c)
    add_custom_command(OUTPUT variants/${workload}-${variant} DEPENDS ${file}
                       COMMAND ${variant_${variant}} ${file} -o variants/${workload}-${variant})
    list(APPEND variants variants/${workload}-${variant})
  endforeach()
endforeach()
add_custom_target(variants DEPENDS ${variants})
