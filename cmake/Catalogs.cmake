include(${CMAKE_CURRENT_LIST_DIR}/Embed.cmake)

# Lists every src/formats/FOLDER/reader.h and writer.h in catalog.cpp, so that a new format is a new folder.
# The scripts and style sheets in those folders are embedded as format_assets.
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
  stipple_embed(${target} format_assets ${PROJECT_SOURCE_DIR}/src/formats *.js *.css)
endfunction()

# Lists every src/cli/commands/NAME.cpp in command_catalog.cpp, so that a new command is a new file.
function(stipple_add_command_catalog target)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cli/commands/*.cpp)
  foreach(file ${files})
    get_filename_component(name ${file} NAME_WE)
    string(APPEND declarations "extern const Subcommand ${name}_command;\n")
    string(APPEND commands "&${name}_command, ")
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/src/cli/catalog.cpp.in command_catalog.cpp @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/command_catalog.cpp)
endfunction()
