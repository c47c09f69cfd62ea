nttforge_embed(embedded_page "${CMAKE_CURRENT_SOURCE_DIR}/page" "*.*" page_source)
target_sources(nttforge_tools PRIVATE ${page_source} report.cpp studies.cpp)
# A source's properties count only in the directory that made its target.
set_source_files_properties(${page_source} TARGET_DIRECTORY nttforge_tools PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
