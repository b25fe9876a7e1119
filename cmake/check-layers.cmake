# Fails if a source or header under SOURCES includes a header of a folder that comes later in this list, or one of
# device/kokkos or Kokkos's own from outside that folder. Every build runs it: cmake -DSOURCES=src -P check-layers.cmake
cmake_minimum_required(VERSION 3.22)

# A file belongs to the longest of these that its path starts with.
set(layers
  core core/expression core/arrays
  experiment experiment/sweeps experiment/claims experiment/reading experiment/schema
  kernel/runtime kernel/ptx kernel/sass kernel kernel/check kernel/compile kernel/cases
  device/architecture device/gpus device device/team device/host device/amd device/intel
  device/registry device/nvidia device/kokkos
  results/record results/judge results/fleet results/analysis results/file results/compare results/health results/print
  results/explanations results/commands
  measure/sampling measure/user_kernel measure/job measure/journal measure/worker measure/schedule measure/control
  measure/ranks measure/output measure
  explain/access explain/index explain/interpreter/program explain/interpreter/instructions explain/interpreter/tiles
  explain/interpreter/loading explain/interpreter explain/machine explain/timing explain/advice
  explain/patch/source explain/patch/edits explain/patch explain/cases explain/print explain
  cli)

# Sets `layer` and `rank`, which is -1 for a path in no layer.
macro(find_layer path)
  set(layer "${path}")
  set(rank -1)
  while(rank EQUAL -1 AND layer MATCHES "^(.+)/[^/]+$")
    set(layer "${CMAKE_MATCH_1}")
    list(FIND layers "${layer}" rank)
  endwhile()
endmacro()

cmake_path(ABSOLUTE_PATH SOURCES NORMALIZE)
file(GLOB_RECURSE files RELATIVE "${SOURCES}" "${SOURCES}/*.[ch]pp" "${SOURCES}/*.cu" "${SOURCES}/*.h")
foreach(file IN LISTS files)
  find_layer("${file}")
  set(own_layer "${layer}")
  set(own_rank ${rank})
  if(own_rank EQUAL -1)
    message(SEND_ERROR "${file} is in none of the folders that cmake/check-layers.cmake lists")
    continue()
  endif()
  cmake_path(GET file PARENT_PATH folder)
  file(STRINGS "${SOURCES}/${file}" lines REGEX "^[ \t]*#[ \t]*include")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "[\"<]([^\">]+)" _ "${line}")
    set(header "${CMAKE_MATCH_1}")
    if(EXISTS "${SOURCES}/${folder}/${header}")
      cmake_path(SET header NORMALIZE "${folder}/${header}")
    endif()
    find_layer("${header}")
    # The headers in kernel/runtime are compiled with the user's code, not with kapbench.
    if(header MATCHES "^(device/kokkos/|(impl/)?Kokkos)" AND NOT own_layer MATCHES "^(device/kokkos|kernel/runtime)$")
      message(SEND_ERROR "${file} includes ${header}, but only device/kokkos may use Kokkos")
    elseif(rank GREATER own_rank OR header MATCHES "^(\\.\\./|kapbench/)")
      message(SEND_ERROR "${file} includes ${header}, but ${own_layer} may use only the folders before it")
    endif()
  endforeach()
endforeach()
