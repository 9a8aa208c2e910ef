# Lists every src/formats/FOLDER/reader.h and writer.h in catalog.cpp, so that a new format is a new folder.
function(stipple_add_format_catalog target)
  foreach(role reader writer)
    file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src/formats
         ${PROJECT_SOURCE_DIR}/src/formats/*/${role}.h)
    foreach(header ${headers})
      get_filename_component(folder ${header} DIRECTORY)
      string(APPEND includes "#include \"formats/${header}\"\n")
      string(APPEND ${role}s "&${folder}_${role}, ")
    endforeach()
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/src/formats/catalog.cpp.in catalog.cpp @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/catalog.cpp)
endfunction()
