#include "model/cost.hpp"

#include <algorithm>
#include <bit>

namespace kapbench::access {
namespace {

bool has(Lanes lanes, int thread) { return ((lanes >> thread) & 1U) != 0; }

Lanes active_threads(const Request& request, int warp_size) {
  Lanes active = 0;
  for (int thread = 0; thread < warp_size && thread < std::ssize(request.elements); ++thread) {
    if (request.elements[thread]) active |= Lanes{1} << thread;
  }
  return active;
}

/// The distinct aligned pieces of memory that these threads touch.
std::vector<Index> pieces(const Request& request, Lanes threads, int piece_bytes) {
  std::vector<Index> touched;
  touched.reserve(widest_warp);
  for (; threads != 0; threads &= threads - 1) {
    const Index first = *request.elements[std::countr_zero(threads)] * request.element_bytes;
    const Index last = first + request.element_bytes - 1;
    for (Index piece = first / piece_bytes; piece <= last / piece_bytes; ++piece) touched.push_back(piece);
  }
  std::sort(touched.begin(), touched.end());
  touched.erase(std::unique(touched.begin(), touched.end()), touched.end());
  return touched;
}

bool agrees_with_partner(const Request& request, Lanes active, int distance) {
  for (int thread = 0; thread < widest_warp; ++thread) {
    const int partner = thread ^ distance;
    if (has(active, thread) && has(active, partner) &&
        request.elements[thread] != request.elements[partner]) {
      return false;
    }
  }
  return true;
}

std::vector<Lanes> phases_of(const Request& request, Lanes active, const Architecture& architecture) {
  const Geometry& geometry = architecture.geometry;
  const bool reads = request.operation == Operation::read;
  if (reads && request.element_bytes == 16 && !architecture.wide_read_phases.empty()) {
    return architecture.wide_read_phases;
  }
  // A phase has as many threads as could be served at once without a conflict.
  int width = std::max(1, architecture.banks_for(request) * geometry.bank_bytes /
                              std::max(request.element_bytes, geometry.bank_bytes));
  if (reads && architecture.pairs_reads && request.element_bytes > geometry.bank_bytes &&
      (agrees_with_partner(request, active, 1) || agrees_with_partner(request, active, 2))) {
    width *= 2;
  }
  std::vector<Lanes> phases(divide_up(geometry.warp_size, width));
  for (int thread = 0; thread < geometry.warp_size; ++thread) phases[thread / width] |= Lanes{1} << thread;
  return phases;
}

void count_wavefronts(const Request& request, Lanes active, const Architecture& architecture, Cost& cost) {
  const Geometry& geometry = architecture.geometry;
  const int banks = architecture.banks_for(request);
  cost.prediction.unit = "wavefronts";
  for (const Lanes phase : phases_of(request, active, architecture)) {
    if ((phase & active) == 0) continue;
    const std::vector<Index> words = pieces(request, phase & active, geometry.bank_bytes);
    std::vector<Index> words_in_bank(banks);
    for (const Index word : words) ++words_in_bank[word % banks];
    cost.phases.push_back({phase & active, *std::max_element(words_in_bank.begin(), words_in_bank.end())});
    cost.prediction.transactions += cost.phases.back().wavefronts;
    cost.prediction.ideal_transactions += divide_up(std::ssize(words), banks);
  }
}

void count_fetches(const Request& request, Lanes active, const Geometry& geometry, Cost& cost) {
  cost.prediction.unit = geometry.sector_bytes != 0 ? "sectors" : "lines";
  cost.prediction.transactions = std::ssize(pieces(request, active, geometry.fetch_bytes()));
  cost.prediction.ideal_transactions = divide_up(cost.used_bytes, geometry.fetch_bytes());
  cost.lines = std::ssize(pieces(request, active, geometry.line_bytes));
  cost.fetched_bytes = cost.prediction.transactions * geometry.fetch_bytes();
}

}  // namespace

bool is_banked(Space space, const Architecture& architecture) {
  return space == Space::scratch && architecture.geometry.banks != 0;
}

Cost cost_of(const Request& request, const Architecture& architecture) {
  const Lanes active = active_threads(request, architecture.geometry.warp_size);
  Cost cost;
  cost.prediction.architecture = architecture.name;
  cost.prediction.checked_against_counters = architecture.has_counters;
  cost.used_bytes = std::ssize(pieces(request, active, request.element_bytes)) * request.element_bytes;
  if (is_banked(request.space, architecture)) {
    count_wavefronts(request, active, architecture, cost);
  } else {
    count_fetches(request, active, architecture.geometry, cost);
  }
  return cost;
}

std::optional<Prediction> predict(const Request& request, const std::string& architecture, int line_bytes,
                                  int warp_size) {
  std::optional<Architecture> rules = find_architecture(architecture, line_bytes);
  if (!rules || rules->geometry.line_bytes <= 0) return std::nullopt;
  if (rules->warp_varies && warp_size > 0) rules->geometry.warp_size = std::min(warp_size, widest_warp);
  const Prediction prediction = cost_of(request, *rules).prediction;
  if (prediction.transactions == 0) return std::nullopt;
  return prediction;
}

}  // namespace kapbench::access
