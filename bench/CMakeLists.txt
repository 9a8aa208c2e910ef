# Each source file here is one program, which the benchmark's scripts run.
add_custom_target(benchmarks)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  # Its own start-up is no part of the job that it times, so it loads nothing.
  if(NOT name STREQUAL "timed")
    target_link_libraries(${name} PRIVATE stipple_cli)
  endif()
  add_dependencies(benchmarks ${name})
endforeach()
