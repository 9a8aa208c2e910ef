# STIPPLE_SANITIZE instruments the targets that are declared after this file is included. It needs clang.
#
#   address  AddressSanitizer and UndefinedBehaviorSanitizer; this build also has the fuzzers
#   thread   ThreadSanitizer
set(STIPPLE_SANITIZE "" CACHE STRING "Build with sanitizers: address or thread")

# stipple_fuzzed(LAYER...) optimises layers of the address build, and adds the coverage that libFuzzer steers by.
function(stipple_fuzzed)
  if(NOT STIPPLE_SANITIZE STREQUAL "address")
    return()
  endif()
  stipple_headers(fuzzed_headers)
  list(TRANSFORM ARGN PREPEND stipple_ OUTPUT_VARIABLE layers)
  foreach(target fuzzed_headers ${layers})
    target_compile_options(${target} PRIVATE -O1 -fsanitize=fuzzer-no-link)
  endforeach()
  foreach(layer ${layers})
    target_precompile_headers(${layer} REUSE_FROM fuzzed_headers)
  endforeach()
endfunction()

if(NOT STIPPLE_SANITIZE)
  return()
endif()

if(STIPPLE_SANITIZE STREQUAL "address")
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  # The library's own checks see an index beyond a vector's size but within its capacity, and an empty optional.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(STIPPLE_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
else()
  message(FATAL_ERROR "STIPPLE_SANITIZE is '${STIPPLE_SANITIZE}', and must be address or thread")
endif()
# Compiling takes longer than the tests do, so only what the fuzzers run is optimised.
add_compile_options(${sanitizers} -O0 -gline-tables-only -fno-omit-frame-pointer)
add_link_options(${sanitizers} -fuse-ld=mold)
