# How the folders of src/ become libraries.

add_custom_command(OUTPUT layers-checked
  COMMAND "${CMAKE_COMMAND}" "-DSOURCES=${PROJECT_SOURCE_DIR}/src" -P "${CMAKE_CURRENT_LIST_DIR}/check-layers.cmake"
  COMMENT "Checking which folder includes which" VERBATIM)
set_source_files_properties(layers-checked PROPERTIES SYMBOLIC ON)
add_custom_target(kapbench_layers ALL DEPENDS layers-checked)

# kapbench_add_library(NAME TYPE SOURCE...) adds kapbench_NAME, as a part of the installed package.
function(kapbench_add_library name type)
  set_property(GLOBAL APPEND PROPERTY kapbench_libraries ${name})
  add_library(kapbench_${name} ${type} ${ARGN})
  target_include_directories(kapbench_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
endfunction()

# kapbench_library(FOLDER DEPENDENCY...) leaves out the parts that are optional: the kinds of device, and the modules.
# It also leaves out the folders that are in the interpreter's library.
set(interpreter_folders "/src/explain/(access|index|interpreter|machine|timing)/")
function(kapbench_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/src/(device/kokkos|device/nvidia|measure/ranks/mpi|explain/patch/source/module)/")
  list(FILTER sources EXCLUDE REGEX "${interpreter_folders}")
  kapbench_add_library(${folder} STATIC ${sources})
  target_link_libraries(kapbench_${folder} PUBLIC ${ARGN})
endfunction()

# A program finds these beside itself, as when it is installed: the headers that users' kernels and patterns are
# compiled against, and the shipped files.
if(IS_SYMLINK "${PROJECT_BINARY_DIR}/include/kapbench")
  # Links made through it would land among the sources.
  file(REMOVE "${PROJECT_BINARY_DIR}/include/kapbench")
endif()
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include/kapbench")
set(header_folders include/kapbench src/core src/experiment src/kernel src/device patterns/own)
foreach(folder IN LISTS header_folders)
  cmake_path(GET folder FILENAME name)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${PROJECT_BINARY_DIR}/include/kapbench/${name}" SYMBOLIC)
endforeach()
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/kapbench")
set(shared_folders configs scripts/completion scripts/report scripts/slurm)
foreach(folder IN LISTS shared_folders ITEMS scripts/get-cuda)
  cmake_path(GET folder FILENAME name)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${PROJECT_BINARY_DIR}/share/kapbench/${name}" SYMBOLIC)
endforeach()
