# The parser behind `explain`'s patches: a module with tree-sitter, and its makers' build of the grammar of CUDA. Where
# either is missing, the build goes on without them.

find_path(tree_sitter_INCLUDE_DIR tree_sitter/api.h)
# With the archive, the module needs nothing of the machine that it is copied to.
find_library(tree_sitter_LIBRARY NAMES libtree-sitter.a tree-sitter)
set(grammar "${KAPBENCH_CUDA_GRAMMAR}")
if(NOT grammar)
  set(grammar "${cache}/cuda-grammar")
endif()

set(beside_program "${PROJECT_BINARY_DIR}/share/kapbench")
set(grammar_files tree-sitter-cuda.so tree-sitter-cuda.LICENSE)
if(NOT tree_sitter_INCLUDE_DIR OR NOT tree_sitter_LIBRARY OR NOT EXISTS "${grammar}/tree-sitter-cuda.so")
  file(REMOVE "${beside_program}/kapbench-parser.so")
  message(NOTICE "tree-sitter or its grammar of CUDA is missing, so this build's `explain` tries no fix and writes no "
                 "patch. scripts/quickstart gets them; or name the grammar's folder with -DKAPBENCH_CUDA_GRAMMAR.")
  return()
endif()

add_library(kapbench-parser MODULE src/explain/patch/source/module/tree_sitter.cpp)
target_include_directories(kapbench-parser PRIVATE src)
target_include_directories(kapbench-parser SYSTEM PRIVATE "${tree_sitter_INCLUDE_DIR}")
target_link_libraries(kapbench-parser PRIVATE "${tree_sitter_LIBRARY}")
set_target_properties(kapbench-parser PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY share/kapbench UNITY_BUILD OFF)
add_dependencies(kapbench_explain kapbench-parser)
install(TARGETS kapbench-parser LIBRARY DESTINATION share/kapbench)
foreach(name IN LISTS grammar_files)
  if(EXISTS "${grammar}/${name}")
    file(COPY_FILE "${grammar}/${name}" "${beside_program}/${name}" ONLY_IF_DIFFERENT)
    install(FILES "${beside_program}/${name}" DESTINATION share/kapbench)
  endif()
endforeach()
