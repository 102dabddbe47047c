weft_add_unit_test(moderation)
target_include_directories(unit_moderation PRIVATE ${PROJECT_SOURCE_DIR})
