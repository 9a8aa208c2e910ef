# Programs whose true profile is known, built as distributions build theirs: optimised, and without frame pointers.
add_custom_target(workloads)
foreach(name awkward callbacks calls coroutine deep jit locked phases shares sparse waits words)
  add_executable(${name} workloads/${name}.c)
  target_compile_options(${name} PRIVATE -O2 -fomit-frame-pointer -Wno-unknown-attributes)
  target_link_libraries(${name} PRIVATE Threads::Threads)
  add_dependencies(workloads ${name})
endforeach()
