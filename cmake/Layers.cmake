# stipple_layer(NAME [USES layer...] [LIBRARIES target...]) builds src/NAME as the library stipple_NAME.
#
# A layer's include path holds a link to its own folder and to those of the layers it uses, never src/ itself,
# so including a header against the flow of data fails to compile.
function(stipple_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LIBRARIES")
  set(folder ${PROJECT_SOURCE_DIR}/src/${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(stipple_${name} STATIC ${sources})
  target_precompile_headers(stipple_${name} REUSE_FROM common_headers)

  set(view ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${folder} ${view}/${name} SYMBOLIC)
  target_include_directories(stipple_${name} PUBLIC ${view})

  list(TRANSFORM layer_USES PREPEND stipple_)
  target_link_libraries(stipple_${name} PUBLIC ${layer_USES} ${layer_LIBRARIES})
endfunction()
