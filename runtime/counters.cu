// Reads NVIDIA's hardware counters through CUPTI's range profiler. It is compiled against the toolkit at
// hand, whose structures differ between releases. src/nvidia/counters.cpp calls it.

#if !__has_include(<cupti_range_profiler.h>)
#error counters need the CUPTI of CUDA 12.6 or later
#endif

#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Image = std::vector<std::uint8_t>;

void check(CUptiResult status) {
  if (status == CUPTI_SUCCESS) return;
  const char* words = "an unknown error";
  cuptiGetResultString(status, &words);
  throw std::runtime_error(words);
}

#define PARAMS(name) \
  CUpti_##name##_Params params { CUpti_##name##_Params_STRUCT_SIZE }

/// What to count, and how to work the metrics out.
class Metrics {
 public:
  Metrics(CUcontext context, int device, const char** names, std::size_t count) : names(names), count(count) {
    {
      PARAMS(Profiler_Initialize);
      check(cuptiProfilerInitialize(&params));
    }
    const Image available = availability(context);
    CUpti_Device_GetChipName_Params chip{CUpti_Device_GetChipName_Params_STRUCT_SIZE};
    chip.deviceIndex = device;
    check(cuptiDeviceGetChipName(&chip));
    {
      PARAMS(Profiler_Host_Initialize);
      params.profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER;
      params.pChipName = chip.pChipName;
      params.pCounterAvailabilityImage = available.data();
      check(cuptiProfilerHostInitialize(&params));
      host_ = params.pHostObject;
    }
    {
      PARAMS(Profiler_Host_ConfigAddMetrics);
      params.pHostObject = host_;
      params.ppMetricNames = names;
      params.numMetrics = count;
      check(cuptiProfilerHostConfigAddMetrics(&params));
    }
    {
      PARAMS(Profiler_Host_GetConfigImageSize);
      params.pHostObject = host_;
      check(cuptiProfilerHostGetConfigImageSize(&params));
      config.resize(params.configImageSize);
    }
    PARAMS(Profiler_Host_GetConfigImage);
    params.pHostObject = host_;
    params.configImageSize = config.size();
    params.pConfigImage = config.data();
    check(cuptiProfilerHostGetConfigImage(&params));
  }

  void evaluate(const Image& data, double* values) const {
    PARAMS(Profiler_Host_EvaluateToGpuValues);
    params.pHostObject = host_;
    params.pCounterDataImage = data.data();
    params.counterDataImageSize = data.size();
    params.ppMetricNames = names;
    params.numMetrics = count;
    params.pMetricValues = values;
    check(cuptiProfilerHostEvaluateToGpuValues(&params));
  }

  const char** names;
  std::size_t count;
  Image config;

 private:
  static Image availability(CUcontext context) {
    PARAMS(Profiler_GetCounterAvailability);
    params.ctx = context;
    check(cuptiProfilerGetCounterAvailability(&params));
    Image image(params.counterAvailabilityImageSize);
    params.pCounterAvailabilityImage = image.data();
    check(cuptiProfilerGetCounterAvailability(&params));
    return image;
  }

  CUpti_Profiler_Host_Object* host_ = nullptr;
};

/// The counters are the profiler's for as long as this lives.
class Session {
 public:
  explicit Session(CUcontext context) {
    PARAMS(RangeProfiler_Enable);
    params.ctx = context;
    check(cuptiRangeProfilerEnable(&params));
    profiler_ = params.pRangeProfilerObject;
  }
  ~Session() {
    PARAMS(RangeProfiler_Disable);
    params.pRangeProfilerObject = profiler_;
    cuptiRangeProfilerDisable(&params);
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  void configure(const Metrics& metrics) {
    {
      PARAMS(RangeProfiler_GetCounterDataSize);
      params.pMetricNames = metrics.names;
      params.numMetrics = metrics.count;
      params.maxNumOfRanges = params.maxNumRangeTreeNodes = 1;
      call(cuptiRangeProfilerGetCounterDataSize, params);
      data.resize(params.counterDataSize);
    }
    {
      PARAMS(RangeProfiler_CounterDataImage_Initialize);
      params.counterDataSize = data.size();
      params.pCounterData = data.data();
      call(cuptiRangeProfilerCounterDataImageInitialize, params);
    }
    PARAMS(RangeProfiler_SetConfig);
    params.configSize = metrics.config.size();
    params.pConfig = metrics.config.data();
    params.counterDataImageSize = data.size();
    params.pCounterDataImage = data.data();
    params.range = CUPTI_UserRange;
    params.replayMode = CUPTI_UserReplay;
    params.maxRangesPerPass = params.numNestingLevels = params.minNestingLevel = params.targetNestingLevel =
        1;
    call(cuptiRangeProfilerSetConfig, params);
  }

  /// Whether it was the last.
  bool pass(void (*launch)(void*), void* caller) {
    {
      PARAMS(RangeProfiler_Start);
      call(cuptiRangeProfilerStart, params);
    }
    {
      PARAMS(RangeProfiler_PushRange);
      params.pRangeName = "launch";
      call(cuptiRangeProfilerPushRange, params);
    }
    launch(caller);
    {
      PARAMS(RangeProfiler_PopRange);
      call(cuptiRangeProfilerPopRange, params);
    }
    PARAMS(RangeProfiler_Stop);
    call(cuptiRangeProfilerStop, params);
    return params.isAllPassSubmitted != 0;
  }

  void decode() {
    PARAMS(RangeProfiler_DecodeData);
    call(cuptiRangeProfilerDecodeData, params);
    if (params.numOfRangeDropped > 0) throw std::runtime_error("the profiler has dropped the launch");
  }

  Image data;

 private:
  template <class Params>
  void call(CUptiResult (*function)(Params*), Params& params) {
    params.pRangeProfilerObject = profiler_;
    check(function(&params));
  }

  CUpti_RangeProfiler_Object* profiler_ = nullptr;
};

}  // namespace

/// The names are the same at every call. Throws std::runtime_error with CUPTI's words.
extern "C" void kapbench_count(CUcontext context, int device, const char** names, std::size_t count,
                               void (*before_each)(void*), void (*launch)(void*), void* caller,
                               double* values) {
  static const Metrics metrics(context, device, names, count);
  Session session(context);
  session.configure(metrics);
  do {
    before_each(caller);
  } while (!session.pass(launch, caller));
  session.decode();
  metrics.evaluate(session.data, values);
}
