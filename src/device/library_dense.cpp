#include <KokkosBlas1_axpby.hpp>
#include <KokkosBlas1_dot.hpp>
#include <KokkosBlas2_gemv.hpp>

#include "device/library.hpp"
#include "device/library_views.hpp"

namespace kapbench::library {
namespace {

template <class Where, class Layout>
void gemv_in_layout(const DenseMatrix& matrix, const double* x, double* y) {
  KokkosBlas::gemv("N", 1.0,
                   Borrowed<const double**, Where, Layout>(matrix.values, matrix.rows, matrix.columns),
                   Borrowed<const double*, Where, Layout>(x, matrix.columns), 0.0,
                   Borrowed<double*, Where, Layout>(y, matrix.rows));
}

}  // namespace

void axpy(const DeviceFacts& device, Index count, double factor, const double* x, double* y) {
  on_backend(device, [&](auto where) {
    using Where = decltype(where);
    KokkosBlas::axpy(factor, Borrowed<const double*, Where>(x, count), Borrowed<double*, Where>(y, count));
  });
}

void dot(const DeviceFacts& device, Index count, const double* x, const double* y, double* result) {
  on_backend(device, [&](auto where) {
    using Vector = Borrowed<const double*, decltype(where)>;
    KokkosBlas::dot(Borrowed<double, decltype(where)>(result), Vector(x, count), Vector(y, count));
  });
}

void gemv(const DeviceFacts& device, const DenseMatrix& matrix, const double* x, double* y) {
  on_backend(device, [&](auto where) {
    if (matrix.row_major) {
      gemv_in_layout<decltype(where), Kokkos::LayoutRight>(matrix, x, y);
    } else {
      gemv_in_layout<decltype(where), Kokkos::LayoutLeft>(matrix, x, y);
    }
  });
}

}  // namespace kapbench::library
