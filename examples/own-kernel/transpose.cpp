#include <Kokkos_Core.hpp>

// The kernel of transpose.cu, for any backend. On a GPU a team is a block, and its 8 x 32 threads share the
// two ranges; on a CPU one thread goes through both.
template <class Space>
void transpose(Space space, Kokkos::View<float*, Space> out, Kokkos::View<const float*, Space> in, int n) {
  using Policy = Kokkos::TeamPolicy<Space, Kokkos::LaunchBounds<256, 8>>;
  constexpr bool on_cpu = Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible;
  constexpr int pitch = 33;
  constexpr int tile_bytes = 32 * pitch * sizeof(float);
  const int across = n / 32;
  Kokkos::parallel_for(
      "transpose",
      Policy(space, across * across, on_cpu ? 1 : 8, 32).set_scratch_size(0, Kokkos::PerTeam(tile_bytes)),
      KOKKOS_LAMBDA(const typename Policy::member_type& team) {
        auto* const tile = static_cast<float*>(team.team_shmem().get_shmem(tile_bytes));
        const int left = team.league_rank() % across * 32;
        const int top = team.league_rank() / across * 32;
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, 8), [&](int y) {
          Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, 32), [&](int x) {
            float loaded[4];
            for (int j = 0; j < 4; ++j) loaded[j] = in((top + y + 8 * j) * n + left + x);
            for (int j = 0; j < 4; ++j) tile[(y + 8 * j) * pitch + x] = loaded[j];
          });
        });
        team.team_barrier();
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, 8), [&](int y) {
          Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, 32), [&](int x) {
            float loaded[4];
            for (int j = 0; j < 4; ++j) loaded[j] = tile[x * pitch + y + 8 * j];
            for (int j = 0; j < 4; ++j) out((left + y + 8 * j) * n + top + x) = loaded[j];
          });
        });
      });
}
