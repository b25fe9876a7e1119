find_package(GTest REQUIRED)
include(GoogleTest)

# One test program for each library, from the folder of the same name.
function(kapbench_unit_tests library)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE globs)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${globs})
  list(FILTER sources EXCLUDE REGEX "/test/device/(kokkos|nvidia/fake)/|/simulated_ranks|/shipped_survey")
  if(NOT has_cuda_h)
    list(FILTER sources EXCLUDE REGEX /test/device/nvidia/counters)
  endif()
  add_executable(${library}_tests ${sources})
  set_target_properties(${library}_tests PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    string(REGEX MATCH "([^/]+)/[^/]+$" _ "${source}")
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${CMAKE_MATCH_1})
  endforeach()
  target_include_directories(${library}_tests PRIVATE .)
  target_link_libraries(${library}_tests PRIVATE kapbench_${library} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${library}_tests PRIVATE KAPBENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising test code would double the build time and gain nothing.
  target_compile_options(${library}_tests PRIVATE -O0)
  gtest_discover_tests(${library}_tests DISCOVERY_MODE PRE_TEST)
endfunction()

foreach(folder core experiment kernel device results measure explain)
  kapbench_unit_tests(${folder} ${folder})
endforeach()
kapbench_unit_tests(patterns_host patterns/custom patterns/sparse patterns/spatter)
target_link_libraries(device_tests PRIVATE kapbench_nvidia)
target_compile_definitions(core_tests PRIVATE KAPBENCH_CXX_COMPILER="${CMAKE_CXX_COMPILER}")

if(TARGET kapbench_patterns AND KAPBENCH_PATTERNS STREQUAL "*")
  add_subdirectory(device/kokkos)
  # Only the patterns themselves know the parameters and defaults of the survey's cases.
  add_executable(survey_tests explain/timing/shipped_survey_test.cpp)
  target_compile_definitions(survey_tests PRIVATE KAPBENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(survey_tests PRIVATE kapbench_patterns kapbench_kokkos kapbench_explain GTest::gtest_main)
  add_test(NAME explain.survey COMMAND survey_tests)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT KAPBENCH_SANITIZE AND NOT Kokkos_ENABLE_CUDA)
    add_subdirectory(patterns/traced)
  endif()
endif()

if(TARGET kapbench AND has_cuda_h AND has_nvml_h AND NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
  add_subdirectory(device/nvidia/fake)
endif()

add_library(simulated-ranks MODULE measure/ranks/simulated_ranks.cpp)
target_include_directories(simulated-ranks PRIVATE ../src)
set_target_properties(simulated-ranks PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# All of the libraries as a shared object, which cli/test_embedding.py loads. Python cannot load a sanitized one.
if(TARGET kapbench AND NOT KAPBENCH_SANITIZE)
  add_library(embedded MODULE cli/embedded.cpp)
  target_include_directories(embedded PRIVATE .)
  target_link_libraries(embedded PRIVATE -Wl,--whole-archive kapbench_explain kapbench_interpreter kapbench_measure
                        kapbench_results kapbench_device kapbench_kernel kapbench_experiment kapbench_core -Wl,--no-whole-archive)
  target_compile_options(embedded PRIVATE -O0)
  set_target_properties(embedded PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endif()

if(KAPBENCH_FUZZ)
  add_subdirectory(fuzz)
endif()

# One test for each pytest file, labelled with its folder and its topic.
if(TARGET kapbench)
  file(GLOB files CONFIGURE_DEPENDS cli/test_*.py conventions/test_*.py report/test_*.py)
  foreach(file IN LISTS files)
    string(REGEX MATCH "([^/]+)/test_([^/]+)\\.py$" _ "${file}")
    set(name ${CMAKE_MATCH_1}.${CMAKE_MATCH_2})
    add_test(NAME ${name} COMMAND "${KAPBENCH_PYTHON}" -B -m pytest -q -rs -p no:cacheprovider "${file}")
    set_tests_properties(${name} PROPERTIES
      LABELS "${CMAKE_MATCH_1};${CMAKE_MATCH_2}"
      ENVIRONMENT "KAPBENCH=$<TARGET_FILE:kapbench>;KAPBENCH_PYTHON=${KAPBENCH_PYTHON}"
      SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in "
      TIMEOUT 900
      RUN_SERIAL ON)
  endforeach()
endif()
