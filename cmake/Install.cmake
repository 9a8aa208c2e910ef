# What is shipped: the target `shipped` builds it, `cmake --install` installs it, and CPack makes two Debian packages.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(shipped ${PROJECT_BINARY_DIR}/shipped)
file(MAKE_DIRECTORY ${shipped})

# The program, with a manual page and completions that it makes of its own flags.
function(stipple_install_manual reader file destination)
  string(REGEX REPLACE "\\.gz$" "" plain ${file})
  if(NOT plain STREQUAL file)
    set(compress COMMAND gzip -9 --no-name --force ${shipped}/${plain})
  endif()
  add_custom_command(OUTPUT ${shipped}/${file} DEPENDS stipple
                     COMMAND stipple manual --for ${reader} > ${shipped}/${plain} ${compress} VERBATIM)
  target_sources(shipped PRIVATE ${shipped}/${file})
  install(FILES ${shipped}/${file} DESTINATION ${destination} COMPONENT program)
endfunction()

add_custom_target(shipped ALL DEPENDS ${shipped}/libstipple.a)
add_dependencies(shipped stipple)
install(TARGETS stipple COMPONENT program)
if(NOT CMAKE_CROSSCOMPILING)
  stipple_install_manual(man stipple.1.gz ${CMAKE_INSTALL_MANDIR}/man1)
  stipple_install_manual(bash stipple ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  stipple_install_manual(zsh _stipple ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
  stipple_install_manual(fish stipple.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
endif()
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
# The library's page links to its header, and is installed without the library too.
install(DIRECTORY include DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
install(DIRECTORY examples/fleet examples/workloads DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples COMPONENT program)
file(GLOB probe_scripts examples/probes/*.d)
install(PROGRAMS ${probe_scripts} DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples/probes COMPONENT program)
install(FILES packaging/stipple-agent.service DESTINATION lib/systemd/system COMPONENT program)

# The library.
stipple_layer(library USES record formats ui)
target_include_directories(stipple_library PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(stipple_library PRIVATE STIPPLE_VERSION="${PROJECT_VERSION}")

# Sorts all that it links into the archives that go into it, and the libraries that its users link.
set(pending stipple_library)
while(pending)
  list(POP_FRONT pending name)
  if(name MATCHES "^stipple_")
    list(APPEND layers ${name})
    get_target_property(used ${name} INTERFACE_LINK_LIBRARIES)
    list(APPEND pending ${used})
  elseif(NOT name MATCHES "^(nlohmann_json::|system::iberty)")
    string(REPLACE "system::" "" name ${name})
    list(APPEND outside ${name})
  endif()
endwhile()
list(REMOVE_DUPLICATES layers)
list(REMOVE_DUPLICATES outside)
list(TRANSFORM layers REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)

# The program's own objects are linked into one, in which every symbol but those of stipple::api is then made local.
# Inline functions become ordinary ones first, or a user's linker would discard them for the user's own copies. Unique
# symbols can be made local only once they are weak.
add_custom_command(
  OUTPUT ${shipped}/libstipple.a
  DEPENDS ${layers}
  WORKING_DIRECTORY ${shipped}
  COMMAND ${CMAKE_CXX_COMPILER} -r -nostdlib -fuse-ld=bfd -Wl,--force-group-allocation -o stipple.o
          -Wl,--whole-archive $<TARGET_FILE:stipple_library> -Wl,--no-whole-archive
          -Wl,--start-group ${archives} ${iberty_LIBRARY} -Wl,--end-group
  COMMAND ${CMAKE_NM} --defined-only --extern-only --format=just-symbols stipple.o > defined
  COMMAND ${CMAKE_OBJCOPY} --weaken-symbols=defined stipple.o
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=_ZN7stipple3api7version*
          --keep-global-symbol=_ZN7stipple3api12read_profile* --keep-global-symbol=_ZN7stipple3api9Recording* stipple.o
  COMMAND ${CMAKE_AR} rcs libstipple.a stipple.o
  VERBATIM)

add_library(stipple_package INTERFACE)
set_target_properties(stipple_package PROPERTIES EXPORT_NAME stipple)
target_compile_features(stipple_package INTERFACE cxx_std_17)
target_include_directories(stipple_package INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
list(TRANSFORM outside REPLACE ".+" "$<LINK_ONLY:\\0>")
target_link_libraries(stipple_package INTERFACE
                      $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/libstipple.a> ${outside})

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/stipple)
write_basic_package_version_file(${shipped}/stipple-config-version.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS stipple_package EXPORT stipple-targets)
install(EXPORT stipple-targets NAMESPACE stipple:: DESTINATION ${package_directory} COMPONENT library)
install(FILES cmake/stipple-config.cmake ${shipped}/stipple-config-version.cmake DESTINATION ${package_directory}
        COMPONENT library)
install(FILES ${shipped}/libstipple.a TYPE LIB COMPONENT library)
install(DIRECTORY include/stipple TYPE INCLUDE COMPONENT library)
install(DIRECTORY examples/library DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples COMPONENT library)

# The tests build the example against an installed copy. This only tells the linters how to compile it.
add_library(library_example OBJECT EXCLUDE_FROM_ALL examples/library/hottest.cpp)
target_include_directories(library_example PRIVATE include)
if(TARGET install_test)
  add_dependencies(install_test shipped)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Stipple project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME stipple)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "Shows where a program or a machine spends its time, with whole stacks.")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
# libc6-dbg names the C library's own functions, one of which is on every stack. The others are loaded on first use.
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS
    "libc6-dbg, libcapstone4, libdebuginfod1, liblzma5, libmd0, libmicrohttpd12, libncursesw6, libpfm4, libzydis4.0, fuse3")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libstipple-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "A C++ library that reads profiles and records the calling process.")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS
    "libabsl-dev, libdw-dev, libelf-dev, libfmt-dev, libxxhash-dev, libzstd-dev, zlib1g-dev")
include(CPack)
