// Which of Weft's libraries takes the place of one that a program asks for.
#pragma once

#include <link.h>

#include <string_view>

#include "system/abi_names.hpp"

namespace weft::redirect {

/// Learns the installation, and the ABIs to replace, from the redirect's own entry in LD_AUDIT.
/// False if it has none.
bool learn_choice();

std::string_view installation();
bool is_chosen(const Abi& abi);

/// A path that stays valid until the next call, or else `wanted` itself.
const char* replacement_for(const char* wanted, const link_map& user);

/// For a start with no redirect: the replacement so far that a DT_RPATH would undo, or empty.
std::string_view library_to_preload();

}  // namespace weft::redirect
