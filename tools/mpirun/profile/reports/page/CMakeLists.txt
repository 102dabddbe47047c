# Joins the page's sources into page_text.hpp.
set(script_files basics.js time_chart.js heat_map.js tables.js start.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.html page.css ${script_files})

set(scripts "")
foreach(file IN LISTS script_files)
  file(READ ${file} script)
  string(APPEND scripts "${script}\n")
endforeach()
file(READ page.css style)
file(READ page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT page_text.hpp @ONLY CONTENT [[
#pragma once
#include <string_view>
inline constexpr char page_letters[] = R"page(@page@)page";
inline constexpr std::string_view page_text(page_letters, sizeof page_letters - 1);
]])
target_include_directories(weft_mpirun_profile PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
