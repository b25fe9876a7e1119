#pragma once

// What a kernel's source shows of how it uses its place in the launch. That decides which other launches do
// the same work.

#include "explain/patch/source/kernel_source.hpp"

namespace kapbench::explain::patch {

/// The expressions such as `threadIdx.x` in the kernel's body. Nothing if a variable of that name is used in
/// any other way.
std::optional<Nodes> uses_of_builtin(const KernelSource& source, const std::string& variable);

/// Whether the kernel knows an axis only as `blockIdx * blockDim + threadIdx` and `gridDim * blockDim`. Its
/// threads along that axis may then be grouped into blocks of any size.
bool uses_only_global_index(const KernelSource& source, char axis);

/// Whether all its work is one loop that starts at the global index along x, steps by the number of threads
/// and carries nothing from one turn to the next. Any number of threads then does the same work.
bool is_grid_stride_loop(const KernelSource& source);

}  // namespace kapbench::explain::patch
