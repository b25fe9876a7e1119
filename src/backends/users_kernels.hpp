#pragma once

#include "harness/kernel_device.hpp"
#include "team/device.hpp"

namespace kapbench {

/// Runs the user's Kokkos functions on a backend of the build, and on a GPU its vendor's kernels too.
std::unique_ptr<KernelDevice> make_kernel_device(Device& device);

}  // namespace kapbench
