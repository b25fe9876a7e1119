# The targets that need Kokkos, and the program.
find_package(CLI11 REQUIRED)

kapbench_library(cli OBJECT kapbench_run)
target_link_libraries(kapbench_cli PRIVATE CLI11::CLI11)
