#include "kapbench/pattern.hpp"

namespace kapbench::patterns::sector_chunks {
namespace {

using InFlight = Constants<1, 2, 4, 8, 16, 32>;

/// Runs of `chunk` threads share a row, and move along it a chunk a step.
template <int N>
struct AddOne {
  static constexpr bool has_no_scratch = true;

  float* data;
  int steps;
  unsigned chunk;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    float* block = data + Index{team.rank()} * team.size() * steps;
    const auto start = [&](unsigned t) -> int { return t % chunk + t / chunk * chunk * steps; };
    // The step's distance is in bytes. Given in elements, a GPU's loads go out late and out of order.
    const auto element = [&](int first, unsigned step) -> float& {
      return *reinterpret_cast<float*>(reinterpret_cast<char*>(block + first) + step * (4 * chunk));
    };
    update_runs<N>(team, steps, static_cast<int>(chunk), start, element,
                   [](float value) { return value + 1; });
  }
};

class SectorChunks final : public TeamWorkload {
 public:
  explicit SectorChunks(const Setup& setup) : TeamWorkload(setup) {
    if (shape_.team_size % chunk_ != 0) {
      throw BadParameter("team_size", "a chunk takes " + std::to_string(chunk_) +
                                          " threads, so team_size must be a multiple of that");
    }
  }

  Traffic traffic() const override {
    return {.read_bytes = data_.bytes(),
            .written_bytes = data_.bytes(),
            .footprint_bytes = data_.bytes(),
            .teams = shape_.teams};
  }

  std::optional<access::Request> first_request() const override {
    return request(access::Space::global, access::Operation::read, sizeof(float), shape_.team_size,
                   [&](Index t) { return t % chunk_ + t / chunk_ * chunk_ * steps_; });
  }

  void launch() override {
    InFlight::choose(number("in_flight"), [&](auto n) {
      run(shape_, AddOne<decltype(n)::value>{data_.data(), steps_, static_cast<unsigned>(chunk_)});
    });
  }

  Verification verify() override {
    return verify_equal(data_, {"teams", Index{shape_.team_size} * steps_},
                        [&](Index at) { return initial_(at) + 1; });
  }

 private:
  const int steps_ = small("steps");
  const Shape shape_ = shape(number("teams"), small("team_size"));
  const int chunk_ = is("layout", "coalesced") ? shape_.team_size
                     : is("layout", "chunked") ? small("chunk_bytes") / 4
                                               : 1;
  const Hashed<float> initial_{.bits = 22};
  const Array<float> data_ = array(checked_product({shape_.threads(), steps_}), initial_);
};

const Registration registration(
    make<SectorChunks>,
    {.name = "sector_chunks",
     .summary = "whole-warp access against 32-byte chunks and a row for each thread",
     .description =
         "Each team adds 1 to each of its own `team_size * steps` floats. At step i, thread t takes element "
         "`t + team_size * i` (coalesced), `steps * t + i` (per_thread) or, with c floats to a chunk, "
         "`t % c + c * steps * (t / c) + c * i` (chunked). An update counts as a read and a write.",
     .parameters = {choice("layout", "which element a thread takes", {"coalesced", "per_thread", "chunked"}),
                    one_of("chunk_bytes", "adjacent bytes that neighbouring threads take", 32,
                           {4, 8, 16, 32, 64, 128, 256})
                        .only_with("layout", {"chunked"}),
                    one_of("in_flight", "loads issued before the first store", 16, InFlight::values()),
                    integer("steps", "elements that each thread updates", 256, 1, 1 << 20),
                    team_size_parameter(), teams_parameter()}});

}  // namespace
}  // namespace kapbench::patterns::sector_chunks
