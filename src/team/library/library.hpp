#pragma once

// Kokkos Kernels on a workload's arrays, as reference rows. Each call is queued like a launch.

#include "core/arithmetic.hpp"
#include "measure/device_facts.hpp"

namespace kapbench::library {

/// y += factor * x
void axpy(const DeviceFacts& device, Index count, double factor, const double* x, double* y);

/// `result` is in the device's memory, so the host does not wait for it.
void dot(const DeviceFacts& device, Index count, const double* x, const double* y, double* result);

struct DenseMatrix {
  const double* values;
  Index rows;
  Index columns;
  bool row_major;
};

/// y = matrix * x
void gemv(const DeviceFacts& device, const DenseMatrix& matrix, const double* x, double* y);

/// Square, in compressed sparse rows.
struct SparseMatrix {
  const int* row_starts;
  const int* columns;
  const double* values;
  int rows;
  int entries;
};

/// y = matrix * x
void spmv(const DeviceFacts& device, const SparseMatrix& matrix, const double* x, double* y);

}  // namespace kapbench::library
