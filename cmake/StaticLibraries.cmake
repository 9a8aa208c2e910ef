# With STIPPLE_STATIC, the program holds the libraries that every command needs. Loading them takes longer than
# recording a short job does. Only the C library and those that are loaded on first use stay shared.
option(STIPPLE_STATIC "Link Debian's static libraries into the program" OFF)
if(NOT STIPPLE_STATIC)
  return()
endif()

get_directory_property(imported IMPORTED_TARGETS)
list(FILTER imported INCLUDE REGEX "^(absl|system)::")
foreach(target ${imported})
  get_target_property(type ${target} TYPE)
  if(NOT type STREQUAL "INTERFACE_LIBRARY")
    string(REGEX REPLACE "^system::" "" name ${target})
    string(REPLACE "::" "_" name ${name})
    find_library(${name}_ARCHIVE lib${name}.a REQUIRED)
    set_target_properties(${target} PROPERTIES IMPORTED_LOCATION ${${name}_ARCHIVE}
                                               IMPORTED_LOCATION_NONE ${${name}_ARCHIVE})
  endif()
endforeach()
target_link_libraries(system::elf INTERFACE system::z system::zstd)
target_link_libraries(system::dw INTERFACE system::elf -l:liblzma.a -l:libbz2.a)
