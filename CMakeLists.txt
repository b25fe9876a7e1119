cmake_minimum_required(VERSION 3.22)
project(kapbench VERSION 0.1.0 LANGUAGES C CXX)

option(KAPBENCH_TESTS "Build the tests" ON)
option(KAPBENCH_WERROR "Treat compiler warnings as errors" OFF)
option(KAPBENCH_KERNELS "Build the patterns and the backends of Kokkos; without them the program needs no Kokkos" ON)
option(KAPBENCH_MPI "Build `run --in-step` if MPI is found" ON)
option(KAPBENCH_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(KAPBENCH_FUZZ "Build the fuzzers; needs clang" OFF)
set(KAPBENCH_PYTHON python3 CACHE STRING "The interpreter of `kapbench report` and of the tests")
set(KAPBENCH_NVCC "" CACHE STRING "An nvcc for users' CUDA files, where the machine has none on PATH")
set(KAPBENCH_NVDISASM "" CACHE STRING "An nvdisasm for `explain`; empty for the one that scripts/get-cuda has fetched")
set(KAPBENCH_NVIDIA_HEADERS "" CACHE PATH "The folder with cuda.h and nvml.h; empty for that of a CUDA toolkit")
set(KAPBENCH_CUDA_GRAMMAR "" CACHE PATH "The folder with tree-sitter-cuda.so; empty for the one that the scripts have fetched")
set(KAPBENCH_HOST_ARCH native CACHE STRING "The CPU that kernels are compiled for; empty for the compiler's default")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# Reading the headers of Kokkos and the JSON library is most of a build, so each library is compiled in one piece.
if(NOT DEFINED CMAKE_UNITY_BUILD AND CMAKE_BUILD_TYPE STREQUAL Release)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
find_package(benchmark REQUIRED)
find_package(fmt REQUIRED)
find_package(hwloc REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_path(xxhash_INCLUDE_DIR xxhash.h REQUIRED)
# yaml-cpp has a namespace from 0.8 on.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

add_compile_options(-Wall -Wextra $<$<BOOL:${KAPBENCH_WERROR}>:-Werror>)
# g++ 12 sees overlapping copies in "text" + std::string, and unset strings in nested braces, that are not there.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
# In a library that is compiled in one piece, g++ takes every source file for a header.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_UNITY_BUILD)
  add_compile_options(-Wno-subobject-linkage)
endif()
# Intel's compiler would otherwise reorder floating-point arithmetic, unlike the others.
if(CMAKE_CXX_COMPILER_ID STREQUAL IntelLLVM)
  add_compile_options(-fp-model=precise)
endif()
# hipcc takes every file for HIP, and its device pass can crash on the JSON library. Kernels ask for HIP themselves.
if(CMAKE_CXX_COMPILER MATCHES "hipcc$")
  add_compile_options(-xc++)
endif()
if(KAPBENCH_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1 -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
if(KAPBENCH_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

include(cmake/libraries.cmake)
kapbench_library(core fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(kapbench_core SYSTEM PRIVATE "${xxhash_INCLUDE_DIR}")
kapbench_library(experiment kapbench_core yaml-cpp::yaml-cpp nlohmann_json::nlohmann_json)
kapbench_library(kernel kapbench_experiment)
kapbench_library(device kapbench_kernel hwloc::hwloc ${CMAKE_DL_LIBS})
# So that a build can tell a pattern that it leaves out from a name that is wrong.
file(GLOB names CONFIGURE_DEPENDS patterns/*/*.cpp)
list(TRANSFORM names REPLACE "^.*/(.+)\\.cpp$" "\"\\1\"")
list(SORT names)
list(JOIN names , names)
set_source_files_properties(src/device/registry/catalog.cpp PROPERTIES COMPILE_DEFINITIONS "KAPBENCH_PATTERN_NAMES=${names}")
# Ninja starts targets in the order of their definitions, and this one takes longest.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/explain/*.cpp)
list(FILTER sources INCLUDE REGEX "${interpreter_folders}")
kapbench_add_library(interpreter STATIC ${sources})
target_link_libraries(kapbench_interpreter PUBLIC kapbench_measure)
kapbench_library(explain kapbench_interpreter)
kapbench_library(results kapbench_device benchmark::benchmark)
kapbench_library(measure kapbench_results)
# These have no loops over arrays, for which -O3 would be worth a third more time in the compiler.
foreach(library IN ITEMS experiment results measure)
  target_compile_options(kapbench_${library} PRIVATE $<$<CONFIG:Release>:-O2>)
endforeach()
# This one words and edits what the interpreter has found, which takes no time worth -O2's.
target_compile_options(kapbench_explain PRIVATE $<$<CONFIG:Release>:-O1>)
# The interpreter must round each of a kernel's operations on its own. Its loops over a warp's lanes become
# vector code only if no operation has to set errno or to trap.
target_compile_options(kapbench_interpreter PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math)
# In position-independent code g++ would else inline none of its many small functions that have a symbol.
target_compile_options(kapbench_interpreter PRIVATE -fno-semantic-interposition)

# What patterns work out on the host needs no Kokkos, and so never goes through a GPU's compiler.
file(GLOB sources CONFIGURE_DEPENDS patterns/*/*/host/*.cpp)
kapbench_add_library(patterns_host STATIC ${sources})
target_include_directories(kapbench_patterns_host PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/patterns>)
target_link_libraries(kapbench_patterns_host PUBLIC kapbench_device)

set(nvcc "${KAPBENCH_NVCC}")
if(KAPBENCH_KERNELS)
  include(cmake/patterns.cmake)
endif()
include(cmake/nvidia.cmake)
# The fuzzers' build needs only the libraries.
if(NOT KAPBENCH_FUZZ)
  include(cmake/program.cmake)
endif()
include(cmake/parser.cmake)

# What core/version.hpp declares. It changes with every commit, so it is compiled alone.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
string(JOIN " " recorded_flags ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}} ${kernel_flags} ${kokkos_flags})
file(WRITE "${PROJECT_BINARY_DIR}/flags.txt" "${recorded_flags}")
add_custom_target(kapbench_version
  COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${PROJECT_SOURCE_DIR}" -DVERSION=${PROJECT_VERSION}
          -DFLAGS_FILE=flags.txt -DOUTPUT=version.cpp -P "${PROJECT_SOURCE_DIR}/cmake/write-version.cmake"
  BYPRODUCTS version.cpp VERBATIM)
target_sources(kapbench_core PRIVATE "${PROJECT_BINARY_DIR}/version.cpp")
set_source_files_properties("${PROJECT_BINARY_DIR}/version.cpp" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The benchmarks' baselines. Without the tests they are built on demand: --target kapbench-twins.
if(TARGET kapbench_patterns AND KAPBENCH_PATTERNS STREQUAL "*"
   AND (Kokkos_ENABLE_OPENMP AND NOT KAPBENCH_SANITIZE OR Kokkos_ENABLE_CUDA))
  add_subdirectory(test/patterns/twins)
  if(NOT KAPBENCH_TESTS)
    set_target_properties(kapbench-twins cpu_twins PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endif()

if(KAPBENCH_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
