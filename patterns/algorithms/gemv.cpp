#include "kapbench/pattern.hpp"

namespace kapbench::patterns::gemv {
namespace {

using InFlight = Constants<8, 4, 16>;
using Pair = Lanes<double, 2>;

struct Operands {
  const double* matrix;
  const double* x;
  double* y;
  Index rows;
  int columns;
};

template <int N, bool RowMajor>
struct RowPerThread : Operands {
  static constexpr bool has_no_scratch = true;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    const Index top = Index{team.rank()} * team.size();
    const int active = static_cast<int>(lesser<Index>(team.size(), rows - top));
    auto sums = zero_sums<double>(team);
    walk<N>(
        team, columns,
        [&](int t, int column) {
          return matrix[RowMajor ? (top + t) * columns + column : column * rows + top + t];
        },
        [&](int t, int column, const auto& entries) {
          entries.each([&](int k, double entry) { sums[t] += entry * x[column + k]; });
        },
        active);
    team.first(active, [&](int t) { y[top + t] = sums[t]; });
  }
};

/// For row-major matrices. N counts doubles, and each load brings two.
template <int N>
struct RowPerTeam : Operands {
  static constexpr bool has_no_scratch = true;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    const Pair* row = reinterpret_cast<const Pair*>(matrix + Index{team.rank()} * columns);
    const Pair* vector = reinterpret_cast<const Pair*>(x);
    const auto products = [&](int at) {
      const Pair entries = row[at];
      const Pair factors = vector[at];
      return Pair::from([&](int k) { return entries[k] * factors[k]; });
    };
    const int steps = columns / 2 / team.size();
    auto sums = zero_sums<Pair>(team);
    add_up<N / 2>(team, sums, steps, [&](int t, int step) { return products(step * team.size() + t); });
    team.first(columns / 2 % team.size(), [&](int t) { sums[t] += products(steps * team.size() + t); });
    const double total = team.sum([&](int t) { return sums[t].total(); });
    team.only(0, [&] { y[team.rank()] = total; });
  }
};

class Gemv final : public TeamWorkload {
 public:
  explicit Gemv(const Setup& setup) : TeamWorkload(setup) {
    if (columns_ % 2 != 0) throw BadParameter("columns", "columns must be even, so that rows stay aligned");
  }

  Traffic traffic() const override {
    return {.read_bytes = matrix_.bytes() + x_.bytes(),
            .written_bytes = y_.bytes(),
            .footprint_bytes = memory_bytes(),
            .teams = is("variant", "kernels") ? 0 : shape_.teams};
  }

  std::map<std::string, std::string> notes() const override { return notes_on_library(); }

  void launch() override {
    if (is("variant", "kernels")) {
      const library::DenseMatrix matrix{matrix_.data(), rows_, columns_, row_major_};
      return run_library([&] { library::gemv(facts(), matrix, x_.data(), y_.data()); });
    }
    const Operands operands{matrix_.data(), x_.data(), y_.data(), rows_, columns_};
    InFlight::choose(number("in_flight"), [&](auto n) {
      constexpr int N = decltype(n)::value;
      if (is("variant", "row_per_team")) return run(shape_, RowPerTeam<N>{operands});
      if (row_major_) return run(shape_, RowPerThread<N, true>{operands});
      run(shape_, RowPerThread<N, false>{operands});
    });
  }

  Verification verify() override {
    return verify_equal(y_, {"blocks of rows", 16, 2 * columns_}, [&](Index row) {
      return sum_of(columns_, [&](Index column) {
        return entries_(row_major_ ? row * columns_ + column : column * rows_ + row) * factors_(column);
      });
    });
  }

 private:
  const bool row_major_ = !is("layout", "column_major");
  const int columns_ = small("columns");
  const Index rows_ = round_up(std::max<Index>(1, number("size") / (8 * Index{columns_})), 16);
  const int team_size_ = static_cast<int>(params().number_or("team_size", 1));
  const Shape shape_ =
      shape(is("variant", "row_per_team") ? rows_ : divide_up(rows_, team_size_), team_size_);
  // A sum of 2^20 products of these is exact.
  const Hashed<double> entries_{.seed = 1, .bits = 24};
  const Hashed<double> factors_{.seed = 2, .bits = 9};
  const Array<double> matrix_ = array(checked_product({rows_, columns_}), entries_);
  const Array<double> x_ = array(columns_, factors_);
  const Array<double> y_ = output<double>(rows_);
};

const std::vector<std::string> own_variants{"row_per_team", "row_per_thread"};

const Registration registration(
    make<Gemv>,
    {.name = "gemv",
     .summary = "a dense matrix-vector product, beside Kokkos Kernels' gemv",
     .description =
         "`y = A x` in doubles. `row_per_team` reads a row-major matrix along its rows and sums over the "
         "team. `row_per_thread` is coalesced only if the matrix is column-major. `kernels` is Kokkos "
         "Kernels' gemv on the same data. The matrix and both vectors count once.",
     .parameters = {
         choice("variant", "who takes a row", {"row_per_team", "row_per_thread", "kernels"}),
         choice("layout", "of the matrix", {"row_major", "column_major"})
             .only_with("variant", {"row_per_thread", "kernels"}),
         integer("columns", "of the matrix", 2048, 2, 1 << 20),
         byte_size("size", "of the matrix, rounded up to 16 rows", "8 LLC"),
         one_of("in_flight", "entries that a thread loads before it uses the first", 8, InFlight::values())
             .tunable(InFlight::values())
             .only_with("variant", own_variants),
         team_size_parameter(128).tunable({128, 64, 32}).only_with("variant", own_variants)}});

}  // namespace
}  // namespace kapbench::patterns::gemv
