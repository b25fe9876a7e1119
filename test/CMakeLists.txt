find_package(GTest REQUIRED)
include(GoogleTest)

# One test program for each folder that is named after a library.
function(kapbench_unit_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_tests ${sources})
  target_include_directories(${folder}_tests PRIVATE .)
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${folder}_tests PRIVATE KAPBENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising test code would double the build time and gain nothing.
  target_compile_options(${folder}_tests PRIVATE -O0)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST)
endfunction()

foreach(folder core access experiment measure results batch run)
  kapbench_unit_tests(${folder} kapbench_${folder})
endforeach()
