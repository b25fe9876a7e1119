#include <chrono>
#include <numeric>

#include "kapbench/pattern.hpp"

namespace kapbench::patterns::loaded_latency {
namespace {

using Element = Words<16>;
constexpr int team_size = 256;
constexpr int chunk_steps = 8;
constexpr Index chunk_elements = Index{team_size} * chunk_steps;
constexpr int most_chunks = 1 << 16;  // so that the readers end even if the chain's team never starts

/// A CPU has few cores to leave out, so each works for `percent` of the time.
template <class Work>
void work_and_rest(int percent, const Work& work) {
  using Clock = std::chrono::steady_clock;
  if (percent == 100) return work();
  const Clock::time_point start = Clock::now();
  work();
  const Clock::time_point end = start + (Clock::now() - start) * 100 / percent;
  while (Clock::now() < end) continue;
}

/// Team 0 follows the chain. The others read, a chunk at a time, until it has finished.
struct ChaseAmongReaders {
  Chase<> chase;
  const Element* data;
  volatile Word* finished;  // the number of the last launch whose chain is done
  Index* chunks_read;       // by each reader, in all launches
  Word* sums;
  Index chunks_a_reader;
  Word launch;
  int percent;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    if (team.rank() == 0) {
      chase(team);
      return team.only(0, [&] { *finished = launch; });
    }
    const int reader = team.rank() - 1;
    const Index before = chunks_read[reader];
    int* const stops = team.template scratch<int>();
    auto own = pooled_sums<Element>(team);
    int chunks = 0;
    for (Index place = before % chunks_a_reader; chunks < most_chunks;
         place = place + 1 == chunks_a_reader ? 0 : place + 1) {
      const Element* chunk = data + (reader * chunks_a_reader + place) * chunk_elements;
      const auto read = [&] {
        add_up<4>(team, own, chunk_steps, [&](int t, int step) { return chunk[step * team_size + t]; });
      };
      int& stop = stops[chunks++ % 2];
      team.only(0, [&] { stop = *finished == launch; });
      if constexpr (Team::on_host) {
        work_and_rest(percent, read);
      } else {
        read();
      }
      team.barrier();
      if (stop != 0) break;
    }
    const Word total = total_of(team, own);
    team.only(0, [&] {
      sums[reader] = total;
      chunks_read[reader] = before + chunks;
    });
  }
};

class LoadedLatency final : public TeamWorkload {
 public:
  explicit LoadedLatency(const Setup& setup) : TeamWorkload(setup) {
    if (percent_ > 0 && readers_ == 0) throw Unsupported("it takes a second thread to make the load");
  }

  Traffic traffic() const override {
    return {.read_bytes = steps_ * word_bytes,
            .footprint_bytes = next_.bytes() + data_.bytes(),
            .teams = readers_ + 1,
            .dependent_loads = steps_};
  }

  void reset() override {
    TeamWorkload::reset();
    chase().link(device(), tour_);
    device().flush_caches();
    launches_ = 0;
  }

  void launch() override {
    run(shape(readers_ + 1, team_size, 2 * sizeof(int)),
        ChaseAmongReaders{chase(), data_.as<Element>(), finished_.data(), chunks_read_.data(), sums_.data(),
                          chunks_a_reader_, static_cast<Word>(++launches_), percent_});
  }

  Index background_bytes() override {
    const std::vector<Index> chunks = chunks_read();
    return std::accumulate(chunks.begin(), chunks.end(), Index{0}) * chunk_elements * Index{sizeof(Element)} /
           std::max<Index>(1, launches_);
  }

  Verification verify() override {
    const Verification chain = verify_chase(state_, tour_, 0, steps_);
    if (!chain.error.empty() || readers_ == 0) return chain;
    const std::vector<Index> chunks = chunks_read();
    const Index piece = 4 * chunk_elements * chunks_a_reader_;
    const Verification readers =
        verify_equal(sums_, {"readers", 1, 4 * chunk_elements * chunks[0]}, [&](Index reader) {
          const auto first = [&](Index words) {
            return sum_of(words, [&](Index at) { return values_(reader * piece + at); });
          };
          const Index words = 4 * chunk_elements * chunks[reader];
          return first(words % piece) + (words < piece ? 0 : static_cast<Word>(words / piece) * first(piece));
        });
    return {readers.error, chain.extent + ", and " + readers.extent};
  }

 private:
  Chase<> chase() const { return {next_.data(), state_.data(), steps_}; }

  std::vector<Index> chunks_read() const {
    std::vector<Index> chunks(readers_);
    if (readers_ > 0) device().copy_to_host(chunks.data(), chunks_read_.data(), chunks_read_.bytes());
    return chunks;
  }

  const int percent_ = small("load");
  const Index readers_ = facts().is_gpu ? divide_up(Index{4} * facts().compute_units * percent_, 100)
                         : percent_ > 0 ? facts().compute_units - 1
                                        : 0;
  const Index chunks_a_reader_ =
      divide_up(number("size"), std::max<Index>(1, readers_) * chunk_elements * 16);
  const Index steps_ = facts().is_gpu ? 4096 : 16384;
  const Tour tour_{divide_up(number("size"), 128), 32};
  const Hashed<Word> values_{};
  const Array<Word> next_ = output<Word>(tour_.nodes * tour_.spacing);
  const Array<Word> state_ = output<Word>(2);
  const Array<Word> data_ = array(4 * readers_ * chunks_a_reader_ * chunk_elements, values_);
  const Array<Word> finished_ = array(1, Zero<Word>{});
  const Array<Index> chunks_read_ = array(readers_, Zero<Index>{});
  const Array<Word> sums_ = output<Word>(readers_);
  Index launches_ = 0;
};

const Registration registration(
    make<LoadedLatency>,
    {.name = "loaded_latency",
     .summary = "the latency of a dependent load while other teams read the memory",
     .description = "One thread follows a random chain, as in `pointer_chase`. Meanwhile other teams read a "
                    "second buffer, and their rate is shown beside the latency. A GPU's full load is four "
                    "teams on each multiprocessor, with 64 bytes in flight for each thread. On a CPU all "
                    "other cores read, for `load` percent of the time.",
     .parameters = {
         integer("load", "percent of the full load", 100, 0, 100),
         byte_size("size", "of the chain, and of the readers' buffer", "8 LLC", 128).at_most(16 * gib)}});

}  // namespace
}  // namespace kapbench::patterns::loaded_latency
