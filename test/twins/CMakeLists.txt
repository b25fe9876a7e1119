# Kokkos's launcher sends these through nvcc, with the patterns' own flags.
file(GLOB sources CONFIGURE_DEPENDS *.cu)
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
add_executable(kapbench-twins ${sources})
target_link_libraries(kapbench-twins PRIVATE kapbench_patterns kapbench_backends kapbench_team kapbench_results)
set_target_properties(kapbench-twins PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" UNITY_BUILD OFF)
