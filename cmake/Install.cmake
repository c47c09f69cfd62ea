# A tree that works wherever it is moved. Within another project, only the library is installed.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(NOT PROJECT_IS_TOP_LEVEL)
  install(TARGETS nttforge LIBRARY NAMELINK_SKIP)
  return()
endif()

install(TARGETS nttforge_cli)
install(TARGETS nttforge EXPORT nttforge FILE_SET HEADERS)
install(DIRECTORY tuning_db/shipped/ DESTINATION "${CMAKE_INSTALL_DATADIR}/nttforge/plans")
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/nttforge")
install(EXPORT nttforge NAMESPACE nttforge:: FILE nttforgeConfig.cmake DESTINATION "${package_folder}")
write_basic_package_version_file(nttforgeConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/nttforgeConfigVersion.cmake" DESTINATION "${package_folder}")

file(RELATIVE_PATH headers_from_pkgconfig "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
     "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/nttforge.pc.in nttforge.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/nttforge.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The nttforge authors")
set(CPACK_PACKAGE_VENDOR "${CPACK_PACKAGE_CONTACT}")
set(CPACK_PACKAGE_DESCRIPTION "The library, its C and C++ headers, and the command.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS g++) # the host back end compiles its kernels with it
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
