cmake_minimum_required(VERSION 3.25)
project(stipple VERSION 0.1.0 DESCRIPTION "A sampling profiler for Linux" LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

option(STIPPLE_WERROR "Treat compiler warnings as errors" OFF)
option(STIPPLE_TESTS "Build the tests" ON)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
                    $<$<BOOL:${STIPPLE_WERROR}>:-Werror>)
# GCC 12's std::stable_sort calls a function that GCC 12 deprecates, which only clang holds against it.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations>)

find_program(CCACHE ccache)
if(CCACHE)
  # Without these settings it passes over every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()

include(cmake/Dependencies.cmake)
include(cmake/Catalogs.cmake)
include(cmake/Headers.cmake)
include(cmake/Layers.cmake)
# The workloads come first, since a sanitizer would change their profiles.
add_subdirectory(examples)
include(cmake/Sanitizers.cmake)
add_subdirectory(src)
stipple_fuzzed(base model pmu capture binary unwind resolve formats probes)
add_subdirectory(bench)

if(STIPPLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/Install.cmake)
