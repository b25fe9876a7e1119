# The program, with the kinds of device that this build has, and the files that it finds beside itself.
find_package(CLI11 REQUIRED)

# Commands register themselves, so their objects must all be linked.
file(GLOB sources CONFIGURE_DEPENDS src/cli/*.cpp)
kapbench_add_library(cli OBJECT ${sources})
target_link_libraries(kapbench_cli PUBLIC kapbench_explain PRIVATE CLI11::CLI11)
# This one takes long, with CLI11, and hardly ever changes.
set_source_files_properties(src/cli/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(KAPBENCH_KERNELS)
  add_executable(kapbench)
  target_link_libraries(kapbench PRIVATE kapbench_kokkos kapbench_patterns)
else()
  add_executable(kapbench patterns/own/custom/without_kokkos/registration.cpp patterns/own/custom/host/declaration.cpp)
  target_include_directories(kapbench PRIVATE patterns)
  set_target_properties(kapbench_patterns_host PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
target_link_libraries(kapbench PRIVATE kapbench_cli kapbench_nvidia)

# The tools that kapbench calls while it runs. Each line is a key, a space and one value; src/core/installation.cpp
# reads them.
string(JOIN "\n" lines "python ${KAPBENCH_PYTHON}" "nvcc ${nvcc}" "nvdisasm ${nvdisasm}" ${kokkos_tools} "")
file(GENERATE OUTPUT share/kapbench/build-tools.txt CONTENT "${lines}" CONDITION "$<COMPILE_LANGUAGE:CXX>")

include(cmake/install.cmake)
# A module that only `run --in-step` loads, so that the program starts where MPI is not. MPI's C interface will do.
if(KAPBENCH_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
endif()
if(KAPBENCH_MPI AND MPI_CXX_FOUND)
  add_library(kapbench-mpi MODULE src/measure/ranks/mpi/mpi_transport.cpp)
  target_include_directories(kapbench-mpi PRIVATE src)
  target_link_libraries(kapbench-mpi PRIVATE MPI::MPI_CXX)
  set_target_properties(kapbench-mpi PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY share/kapbench UNITY_BUILD OFF
                        INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(kapbench kapbench-mpi)
  install(TARGETS kapbench-mpi LIBRARY DESTINATION share/kapbench)
endif()
