cmake_minimum_required(VERSION 3.22)
project(kapbench VERSION 0.1.0 LANGUAGES C CXX)

option(KAPBENCH_TESTS "Build the tests" ON)
option(KAPBENCH_WERROR "Treat compiler warnings as errors" OFF)
option(KAPBENCH_KERNELS "Build the program; without it only the libraries that need no Kokkos" ON)
set(KAPBENCH_HOST_ARCH native CACHE STRING "The CPU that kernels are compiled for; empty for the compiler's default")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

find_package(benchmark REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(yaml-cpp REQUIRED)
# yaml-cpp has a namespace from 0.8 on.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

add_compile_options(-Wall -Wextra $<$<BOOL:${KAPBENCH_WERROR}>:-Werror>)

# One library for each folder of src/. The arguments are its public dependencies.
function(kapbench_library folder type)
  file(GLOB sources CONFIGURE_DEPENDS src/${folder}/*.cpp)
  add_library(kapbench_${folder} ${type} ${sources})
  target_include_directories(kapbench_${folder} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_link_libraries(kapbench_${folder} PUBLIC ${ARGN})
endfunction()

kapbench_library(core STATIC fmt::fmt)
kapbench_library(access STATIC kapbench_core)
kapbench_library(experiment STATIC kapbench_core yaml-cpp::yaml-cpp nlohmann_json::nlohmann_json)
kapbench_library(measure STATIC kapbench_access kapbench_experiment benchmark::benchmark)
kapbench_library(results STATIC kapbench_measure)
kapbench_library(batch STATIC kapbench_results)
kapbench_library(run STATIC kapbench_batch)

if(KAPBENCH_KERNELS)
  include(cmake/program.cmake)
endif()

if(KAPBENCH_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
