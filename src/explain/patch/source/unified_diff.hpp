#pragma once

#include "explain/patch/source/text_edit.hpp"

namespace kapbench::explain::patch {

/// The edits as `git apply` and `patch -p1` take them in `folder`, which holds all their files.
std::string unified_diff(const FileTexts& texts, TextEdits edits, const std::filesystem::path& folder);
/// The nearest of `folder` and those above it that holds all the edits' files. No patch may leave its folder.
std::filesystem::path folder_holding(const TextEdits& edits, std::filesystem::path folder);

}  // namespace kapbench::explain::patch
