find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# Declares the target system::NAME for a library that ships no CMake package.
function(stipple_system_library name header)
  find_path(${name}_INCLUDE ${header} REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  add_library(system::${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(system::${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                                                   INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE})
endfunction()

find_path(protozero_INCLUDE protozero/pbf_reader.hpp REQUIRED)
# Only the header: the library is loaded when an event needs it.
find_path(pfm_INCLUDE perfmon/pfmlib_perf_event.h REQUIRED)

stipple_system_library(dw elfutils/libdw.h)
stipple_system_library(elf gelf.h)
stipple_system_library(iberty libiberty/demangle.h)
stipple_system_library(xxhash xxhash.h)
stipple_system_library(z zlib.h)
stipple_system_library(zstd zstd.h)

include(${CMAKE_CURRENT_LIST_DIR}/StaticLibraries.cmake)
