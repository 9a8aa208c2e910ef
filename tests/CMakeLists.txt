find_package(GTest REQUIRED)
include(GoogleTest)

# Tests wait for the product, not for their own code, and compile three times as fast without optimisation.
add_compile_options(-O0)

stipple_headers(test_headers USES GTest::gmock HEADERS <gmock/gmock.h> <gtest/gtest.h>)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_precompile_headers(test_support REUSE_FROM test_headers)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC stipple_formats stipple_probes GTest::gmock)
target_compile_definitions(test_support PRIVATE STIPPLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                STIPPLE_BINARY_DIR="${PROJECT_BINARY_DIR}")

# Each folder with files named *_test.cpp is one test program, FOLDER_test.
file(GLOB test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_files REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder ${folders})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_precompile_headers(${folder}_test REUSE_FROM test_headers)
  target_link_libraries(${folder}_test PRIVATE test_support stipple_cli GTest::gtest_main)
  target_link_options(${folder}_test PRIVATE -fuse-ld=mold)
  add_dependencies(${folder}_test stipple workloads)
  gtest_discover_tests(${folder}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 300 LABELS ${folder})
endforeach()

# The fuzzers' targets borrow what other folders make their inputs with. Only the address build can link libFuzzer;
# in the others, the program's target tells the linters how to compile it.
file(GLOB target_sources CONFIGURE_DEPENDS fuzz/targets/*.cpp)
add_library(fuzz_targets STATIC ${target_sources} legacy/inputs.cpp legacy/log_builder.cpp perf_data/builder.cpp
                                probes/script_run.cpp)
target_precompile_headers(fuzz_targets REUSE_FROM test_headers)
target_link_libraries(fuzz_targets PUBLIC test_support)
foreach(folder fuzz limits properties)
  target_link_libraries(${folder}_test PRIVATE fuzz_targets)
endforeach()
add_executable(fuzz EXCLUDE_FROM_ALL fuzz/program/main.cpp)
target_link_libraries(fuzz PRIVATE fuzz_targets)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
