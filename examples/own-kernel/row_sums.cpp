#include <Kokkos_Core.hpp>
#include <kapbench/prefetch.hpp>

// Each team adds up one row, whose tiles are on their way to scratch `depth - 1` steps before it needs them.
template <class Space>
void row_sums(Space space, Kokkos::View<int*, Space> sums, Kokkos::View<const int*, Space> in, int width,
              int depth) {
  using Policy = Kokkos::TeamPolicy<Space>;
  constexpr bool on_cpu = Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible;
  constexpr int tile_elements = 256;
  const kapbench::Pipeline pipeline{depth, tile_elements};
  Kokkos::parallel_for(
      "row_sums",
      Policy(space, sums.extent(0), on_cpu ? 1 : tile_elements)
          .set_scratch_size(0, Kokkos::PerTeam(kapbench::prefetch_bytes<int>(pipeline))),
      KOKKOS_LAMBDA(const typename Policy::member_type& team) {
        const int* const row = &in(std::size_t{1} * team.league_rank() * width);
        int sum = 0;
        kapbench::prefetch(
            team, pipeline, width / tile_elements, [&](int tile) { return row + tile * tile_elements; },
            [&](int /*tile*/, const int* elements) {
              Kokkos::parallel_for(Kokkos::TeamThreadRange(team, tile_elements),
                                   [&](int at) { sum += elements[at]; });
            });
        Kokkos::atomic_add(&sums(team.league_rank()), sum);
      });
}
