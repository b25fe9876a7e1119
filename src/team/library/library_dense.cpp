#include <KokkosBlas1_axpby.hpp>
#include <KokkosBlas1_dot.hpp>
#include <KokkosBlas2_gemv.hpp>

#include "team/library/library.hpp"
#include "team/library/library_views.hpp"

namespace kapbench::library {
namespace {

template <class Where, class Layout, class... Instance>
void gemv_in_layout(const DenseMatrix& matrix, const double* x, double* y, const Instance&... instance) {
  KokkosBlas::gemv(instance..., "N", 1.0,
                   Borrowed<const double**, Where, Layout>(matrix.values, matrix.rows, matrix.columns),
                   Borrowed<const double*, Where, Layout>(x, matrix.columns), 0.0,
                   Borrowed<double*, Where, Layout>(y, matrix.rows));
}

}  // namespace

void axpy(const DeviceFacts& device, Index count, double factor, const double* x, double* y) {
  on_backend(device, [&](auto where, const auto&... instance) {
    using Where = decltype(where);
    KokkosBlas::axpy(instance..., factor, Borrowed<const double*, Where>(x, count),
                     Borrowed<double*, Where>(y, count));
  });
}

void dot(const DeviceFacts& device, Index count, const double* x, const double* y, double* result) {
  on_backend(device, [&](auto where, const auto&... instance) {
    using Vector = Borrowed<const double*, decltype(where)>;
    KokkosBlas::dot(instance..., Borrowed<double, decltype(where)>(result), Vector(x, count),
                    Vector(y, count));
  });
}

void gemv(const DeviceFacts& device, const DenseMatrix& matrix, const double* x, double* y) {
  on_backend(device, [&](auto where, const auto&... instance) {
    if (matrix.row_major) {
      gemv_in_layout<decltype(where), Kokkos::LayoutRight>(matrix, x, y, instance...);
    } else {
      gemv_in_layout<decltype(where), Kokkos::LayoutLeft>(matrix, x, y, instance...);
    }
  });
}

}  // namespace kapbench::library
