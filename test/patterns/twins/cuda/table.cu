#include "device/kokkos/kokkos.hpp"
#include "twin.hpp"

namespace kapbench::twins {

Twins cuda_twins() {
  return {{"sliding_window", sliding_window},
          {"scratch_select", scratch_select},
          {"shared_reads", shared_reads},
          {"second_read", second_read},
          {"divergence", divergence},
          {"overlap", overlap},
          {"sector_chunks", sector_chunks},
          {"stream", stream},
          {"empty", empty},
          {"atomics", atomics},
          {"team_scratch", team_scratch},
          {"tlb", tlb},
          {"loaded_latency", loaded_latency},
          {"transfer", transfer},
          {"peer_copy", peer_copy},
          {"pointer_chase", pointer_chase}};
}

CUstream_st* cuda_stream() { return device::gpu_space().cuda_stream(); }

}  // namespace kapbench::twins
