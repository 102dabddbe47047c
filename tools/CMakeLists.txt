set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# The tools mostly wait for other processes, so compile time counts for more than speed.
add_compile_options($<$<CONFIG:Release>:-O1> $<$<CONFIG:Sanitized>:-O0>)
weft_add_subdirectories(.)
