#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>

#include "team/library/library.hpp"
#include "team/library/library_views.hpp"

namespace kapbench::library {
namespace {

template <class Where, class... Instance>
void spmv_on(const SparseMatrix& sparse, const double* x, double* y, const Instance&... instance) {
  using Matrix = KokkosSparse::CrsMatrix<const double, const int, Where,
                                         Kokkos::MemoryTraits<Kokkos::Unmanaged>, const int>;
  using Graph = typename Matrix::staticcrsgraph_type;
  const Graph graph(typename Graph::entries_type(sparse.columns, sparse.entries),
                    typename Graph::row_map_type(sparse.row_starts, sparse.rows + 1));
  const Matrix matrix("kapbench::matrix", sparse.rows,
                      typename Matrix::values_type(sparse.values, sparse.entries), graph);
  KokkosSparse::spmv(instance..., "N", 1.0, matrix, Borrowed<const double*, Where>(x, sparse.rows), 0.0,
                     Borrowed<double*, Where>(y, sparse.rows));
}

}  // namespace

void spmv(const DeviceFacts& device, const SparseMatrix& matrix, const double* x, double* y) {
  on_backend(device, [&](auto where, const auto&... instance) {
    spmv_on<decltype(where)>(matrix, x, y, instance...);
  });
}

}  // namespace kapbench::library
