# A launcher that declares a large job and runs one rank of it, and a coll that says where ranks run.
add_executable(large_job_server server.cpp)
target_include_directories(large_job_server PRIVATE ${PROJECT_SOURCE_DIR}/framework)
target_compile_options(large_job_server PRIVATE ${WEFT_TEST_OPTIMISATION})
target_link_libraries(large_job_server PRIVATE PkgConfig::pmix)

add_library(test_coll_surveyor MODULE coll_surveyor.c)
set_target_properties(test_coll_surveyor PROPERTIES PREFIX "" OUTPUT_NAME mca_coll_surveyor
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/surveyor)
target_include_directories(test_coll_surveyor PRIVATE ${PROJECT_SOURCE_DIR}/framework/include)

add_dependencies(tool_test_programs large_job_server test_coll_surveyor)
