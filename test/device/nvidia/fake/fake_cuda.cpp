// A libcuda.so.1 with two small GPUs, whose memory is the host's. It has the symbols of a driver for
// CUDA 12.0, and refuses what the real one would: a kernel that the cubin lacks, a launch beyond the limits,
// and all calls after a fault.
//
// kapbench's own kernels run from their source, in a CPU's teams. Those of test_driver.py are played by name.
// The clock is simulated: a user's kernel takes 100 us, an empty one 2 us, and a probe moves a fixed rate.
// Launches that no blocking kernel holds back have gaps between them, which a test would see in the times.

#include <cuda.h>

#include <cstdio>
#include <cstring>
#include <fstream>
#include <iterator>
#include <map>
#include <string>

#include "device/team/host_team.hpp"
#include "device/team/probes/kernels.hpp"
#include "setting.hpp"

struct CUfunc_st {
  std::string name;
  int dynamic_shared_bytes = 48 * 1024;
};
struct CUmod_st {
  std::string image;
  std::map<std::string, CUfunc_st> kernels = {};
  float scale = 0;  ///< the variable of that name
};
struct CUevent_st {
  double seconds = 0;
};
struct CUctx_st {};
struct CUstream_st {};

namespace {

using namespace kapbench;
using namespace device::probes;

constexpr Index memory_bytes = 24 * mib;
constexpr int multiprocessors = 2;
constexpr int largest_block = 512;  ///< of a user's kernel

struct Gpu {
  CUctx_st context;
  CUstream_st stream;
  bool is_current = false;
  CUresult fault = CUDA_SUCCESS;
  double seconds = 0;
  const volatile int* released = nullptr;  ///< set from a blocking kernel's launch to the next wait
  std::map<CUdeviceptr, Index> allocations;
  Index used_bytes = 0;
  std::map<CUfunction, CUmodule> modules;
  std::map<CUtexObject, CUDA_RESOURCE_DESC> textures;
  CUtexObject last_texture = 0;
} gpu;

/// What this driver keeps in the bytes of a CUtensorMap of two dimensions.
struct MatrixMap {
  const float* start;
  cuuint64_t columns;
  cuuint64_t row_bytes;
  cuuint32_t box_rows;
  CUtensorMapSwizzle swizzle;
};

template <class T = void>
T* on_host(CUdeviceptr address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

CUresult state() { return gpu.is_current ? gpu.fault : CUDA_ERROR_INVALID_CONTEXT; }

template <class T>
CUresult give(T* to, T value) {
  *to = value;
  return CUDA_SUCCESS;
}

struct Call {
  const CUlaunchConfig& config;
  void** arguments;

  template <class T>
  T argument(int at) const {
    return *static_cast<T*>(arguments[at]);
  }

  /// Only a launch that is verified needs its values, and those are never held back.
  template <class Kernel, class Arguments>
  void run_teams() const {
    const Kernel kernel{argument<Arguments>(0)};
    for (unsigned team = 0; team < config.gridDimX && gpu.released == nullptr; ++team)
      kernel(device::HostTeam(static_cast<int>(team), static_cast<int>(config.blockDimX), nullptr));
  }

  template <int Op>
  double stream(double bytes_per_second) const {
    // A CPU's team that reads takes more than a GPU's, and so would make up for teams that are missing.
    const auto words = static_cast<double>(argument<StreamArrays>(0).words);
    if (4.0 * config.gridDimX * config.blockDimX < words) gpu.fault = CUDA_ERROR_ASSERT;
    if (Op == Operation::read || setting("FAKE_LOSES_WRITES") == 0)
      run_teams<Stream<Op, stream_access_bytes, stream_in_flight, false>, StreamArrays>();
    return 4 * words / bytes_per_second;
  }

  double ring(double bytes_per_second) const {
    run_teams<ReadAround<footprint_in_flight, false>, Ring>();
    return 16.0 * config.gridDimX * config.blockDimX * argument<Ring>(0).steps / bytes_per_second;
  }
};

/// `out` gets a matrix without the gaps between its rows, and then two of the descriptor's settings.
void unpack(const std::string& name, const Call& call) {
  MatrixMap map{};
  if (name == "unpack_texture") {
    const auto& pitched = gpu.textures.at(call.argument<CUtexObject>(1)).res.pitch2D;
    map = {on_host<float>(pitched.devPtr),
           pitched.width,
           pitched.pitchInBytes,
           static_cast<cuuint32_t>(pitched.height),
           {}};
  } else {
    std::memcpy(&map, name == "unpack_map" ? call.arguments[1] : call.argument<void*>(1), sizeof map);
  }
  auto* const out = call.argument<float*>(0);
  const auto count = static_cast<cuuint64_t>(call.argument<int>(2));
  for (cuuint64_t at = 0; at < count; ++at)
    out[at] = map.start[at / map.columns * map.row_bytes / sizeof(float) + at % map.columns];
  out[count] = static_cast<float>(map.box_rows);
  out[count + 1] = static_cast<float>(map.swizzle);
}

/// Gives the seconds that the kernel takes.
double play(CUfunction kernel, const Call& call) {
  const std::string& name = kernel->name;
  if (name == "stream_read") return call.stream<Operation::read>(10e9);
  if (name == "stream_write") return call.stream<Operation::write>(8e9);
  if (name == "ring_past_l1") return call.ring(40e9);
  if (name == "ring_in_l1") return call.ring(160e9);
  if (name == "flush_caches") call.run_teams<Flush, FlushBuffer>();
  if (name == "fingerprint") call.run_teams<Fingerprint, FingerprintBytes>();
  if (name == "fault") gpu.fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  if (name.starts_with("unpack")) return unpack(name, call), 100e-6;
  if (!name.starts_with("add")) return 2e-6;
  const Index threads = Index{call.config.gridDimX} * call.config.blockDimX;
  const float scale = name == "add_scaled" ? gpu.modules.at(kernel)->scale : 1;
  for (Index at = 0; at < std::min<Index>(threads, call.argument<int>(2)); ++at)
    call.argument<float*>(0)[at] = scale * call.argument<const float*>(1)[at] + call.argument<float>(3);
  return name.ends_with("_slowly") ? 300e-6 : 100e-6;
}

}  // namespace

// Newer headers map this name to a symbol that a driver has only from CUDA 12.8 on.
#undef cuEventElapsedTime

extern "C" {

CUresult cuInit(unsigned /*flags*/) {
  return setting("FAKE_GPUS", 2) > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}
CUresult cuDriverGetVersion(int* version) { return give(version, setting("FAKE_CUDA", 99010)); }
CUresult cuDeviceGetCount(int* count) { return give(count, setting("FAKE_GPUS", 2)); }

CUresult cuGetErrorString(CUresult error, const char** words) {
  if (error != CUDA_ERROR_ILLEGAL_ADDRESS) return CUDA_ERROR_INVALID_VALUE;
  return give<const char*>(words, "an illegal memory access was encountered");
}

/// A handle differs from its GPU's number, so that one cannot pass for the other.
CUresult cuDeviceGet(CUdevice* device, int number) {
  return number < setting("FAKE_GPUS", 2) ? give(device, 100 + number) : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
  std::snprintf(name, room, "Fake GPU %d", device - 100);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char* address, int room, CUdevice device) {
  std::snprintf(address, room, "FFFF:%02X:00.0", device - 100);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  for (int at = 0; at < 16; ++at) uuid->bytes[at] = static_cast<char>(0x11 * at);
  uuid->bytes[0] = static_cast<char>(device - 100);
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
  return give<std::size_t>(bytes, memory_bytes);
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, setting("FAKE_MAJOR", 9)},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, multiprocessors},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1'000'000},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 800'000},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 64},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, mib},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 64 * kib},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 63 * kib},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1}};
  if (device < 100) return CUDA_ERROR_INVALID_DEVICE;
  return values.contains(which) ? give(value, values.at(which)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice /*device*/) {
  return give(context, &gpu.context);
}
CUresult cuCtxSetCurrent(CUcontext context) { return give(&gpu.is_current, context == &gpu.context); }
CUresult cuCtxResetPersistingL2Cache() { return state(); }
CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) { return *stream = &gpu.stream, state(); }

CUresult cuCtxSynchronize() {
  if (gpu.released != nullptr && *gpu.released == 0) gpu.fault = CUDA_ERROR_LAUNCH_TIMEOUT;
  gpu.released = nullptr;
  return state();
}
CUresult cuStreamSynchronize(CUstream /*stream*/) { return cuCtxSynchronize(); }

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) { return *event = new CUevent_st, state(); }
CUresult cuEventDestroy(CUevent event) { return delete event, state(); }
CUresult cuEventRecord(CUevent event, CUstream /*stream*/) { return event->seconds = gpu.seconds, state(); }
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  return give(milliseconds, static_cast<float>(1e3 * (stop->seconds - start->seconds)));
}

CUresult cuMemAllocHost(void** memory, std::size_t bytes) { return *memory = std::malloc(bytes), state(); }
CUresult cuMemFreeHost(void* memory) { return std::free(memory), state(); }
CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  *total = memory_bytes;
  return *free = memory_bytes - gpu.used_bytes, state();
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t size) {
  const Index bytes = round_up(static_cast<Index>(size), 512);
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  if (gpu.used_bytes + bytes > setting("FAKE_GRANTS", memory_bytes)) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = reinterpret_cast<CUdeviceptr>(std::memset(std::aligned_alloc(512, bytes), 0xa5, bytes));
  gpu.used_bytes += gpu.allocations[*address] = bytes;
  return state();
}

CUresult cuMemFree(CUdeviceptr address) {
  if (!gpu.allocations.contains(address)) return gpu.fault = CUDA_ERROR_INVALID_VALUE;
  gpu.used_bytes -= gpu.allocations.extract(address).mapped();
  return std::free(on_host(address)), state();
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream /*stream*/) {
  return std::memcpy(on_host(to), on_host(from), bytes), state();
}
CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, std::size_t bytes) {
  return std::memset(on_host(to), value, bytes), state();
}

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* dims, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* element_strides, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion /*promotion*/,
                                CUtensorMapFloatOOBfill /*fill*/) {
  if (reinterpret_cast<std::uintptr_t>(map) % 64 != 0 ||
      reinterpret_cast<std::uintptr_t>(address) % 16 != 0 || type != CU_TENSOR_MAP_DATA_TYPE_FLOAT32 ||
      rank != 2 || strides[0] % 16 != 0 || element_strides[1] == 0 ||
      interleave != CU_TENSOR_MAP_INTERLEAVE_NONE)
    return CUDA_ERROR_INVALID_VALUE;
  const MatrixMap kept{static_cast<const float*>(address), dims[0], strides[0], box[1], swizzle};
  return std::memcpy(static_cast<void*>(map), &kept, sizeof kept), state();
}

CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource,
                           const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC* /*view*/) {
  const auto& pitched = resource->res.pitch2D;
  // Each case has one texture, so a second one shows that the first was not destroyed.
  if (resource->resType != CU_RESOURCE_TYPE_PITCH2D || pitched.devPtr % 512 != 0 ||
      pitched.pitchInBytes % 32 != 0 || pitched.format != CU_AD_FORMAT_FLOAT ||
      sampling->filterMode != CU_TR_FILTER_MODE_POINT || !gpu.textures.empty())
    return CUDA_ERROR_INVALID_VALUE;
  *texture = ++gpu.last_texture;
  return gpu.textures[*texture] = *resource, state();
}
CUresult cuTexObjectDestroy(CUtexObject texture) {
  return gpu.textures.erase(texture) > 0 ? state() : gpu.fault = CUDA_ERROR_INVALID_VALUE;
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  std::ifstream file(path, std::ios::binary);
  std::string image(std::istreambuf_iterator<char>(file), {});
  if (!image.starts_with("\177ELF")) return CUDA_ERROR_INVALID_IMAGE;
  return *module = new CUmod_st{std::move(image)}, state();
}
CUresult cuModuleUnload(CUmodule module) { return delete module, state(); }

CUresult cuModuleGetFunction(CUfunction* kernel, CUmodule module, const char* name) {
  if (module->image.find(std::string(".text.") + name + '\0') == std::string::npos)
    return CUDA_ERROR_NOT_FOUND;
  *kernel = &module->kernels.try_emplace(name, CUfunc_st{name}).first->second;
  gpu.modules[*kernel] = module;
  return state();
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, std::size_t* bytes, CUmodule module, const char* name) {
  if (std::strcmp(name, "scale") != 0) return CUDA_ERROR_NOT_FOUND;
  *bytes = sizeof module->scale;
  return give(address, reinterpret_cast<CUdeviceptr>(&module->scale));
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction /*kernel*/) {
  if (which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) return give(value, largest_block);
  if (which == CU_FUNC_ATTRIBUTE_NUM_REGS) return give(value, 128);
  return which == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES ? give(value, 1024) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuFuncSetAttribute(CUfunction kernel, CUfunction_attribute which, int value) {
  if (which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) kernel->dynamic_shared_bytes = value;
  return state();
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction /*kernel*/, int threads,
                                                     std::size_t /*shared_bytes*/) {
  return give(blocks, largest_block / threads);
}

CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction kernel, const CUlaunchConfig* /*config*/) {
  return kernel->name == "add_in_16" ? CUDA_ERROR_INVALID_CLUSTER_SIZE : give(clusters, 1);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction kernel, void** arguments,
                          void** /*extra*/) {
  if (state() != CUDA_SUCCESS) return state();
  const bool is_cooperative =
      std::any_of(config->attrs, config->attrs + config->numAttrs, [](const auto& each) {
        return each.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && each.value.cooperative == 1;
      });
  if (config->hStream != &gpu.stream || config->gridDimX == 0 || config->blockDimX > largest_block ||
      static_cast<int>(config->sharedMemBytes) > kernel->dynamic_shared_bytes ||
      is_cooperative != (kernel->name == "add_together"))
    return CUDA_ERROR_INVALID_VALUE;
  const Call call{*config, arguments};
  if (kernel->name == "hold") return give(&gpu.released, call.argument<const volatile int*>(0));
  constexpr double gap_seconds = 5e-6;
  gpu.seconds += play(kernel, call) + (gpu.released != nullptr && *gpu.released == 0 ? 0 : gap_seconds);
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  const CUlaunchConfig config{grid_x,  grid_y,       grid_z, block_x, block_y,
                              block_z, shared_bytes, stream, nullptr, 0};
  return cuLaunchKernelEx(&config, kernel, arguments, extra);
}
}
