#include "kapbench/pattern.hpp"

namespace kapbench::patterns::sliding_window {
namespace {

using InFlight = Constants<1, 4, 16>;
const std::vector<std::string> strategies{"direct", "ping_pong", "ring", "async", "no_fetch", "bulk"};
enum Strategy { direct, ping_pong, ring, async, no_fetch, bulk };

struct Window {
  const Word* data;
  Word* output;
  Index length;  // of a team's data
  int steps;
  int work;
  int batch;
  int depth;
  int tile_steps;
};

template <int Chosen, int N, bool Works>
struct Slide : Window {
  // N does nothing for a CPU's whole vectors, so one copy serves.
  static constexpr int usual_team_size = N == 1 && Chosen != bulk ? default_team_size : 0;

  /// Adds f of `load(thread, step)`. The rounds are outermost, so the values in flight stay independent.
  template <class Team, class Sums, class Load>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Team& team, Sums& sums, int count, const Load& load) const {
    const auto add_after = [&](int rounds) {
      add_up<N>(team, sums, count, load, [&](auto& values) {
        KAPBENCH_KEEP_ROLLED
        for (int round = 0; round < rounds; ++round) {
          values.each([&](int k, const auto& value) { values[k] = churn(value); });
        }
      });
    };
    // A GPU's assembler spends registers on N values in flight only if some loop of the kernel needs them all
    // at once. So there the rounds are compiled in even without work. Long groups are faster going past them.
    if (Works || (N > 1 && !Team::on_host && (N < 16 || work > 0))) {
      add_after(work);
    } else {
      add_after(0);
    }
  }

  template <class Team, class Sums>
  KOKKOS_FORCEINLINE_FUNCTION void go_round(const Team& team, Sums& sums, const Word* x, int stride) const {
    Word* slots = team.template scratch<Word>();
    const int capacity = team.size() + stride;
    // Below the capacity, the difference wraps around and is the greater.
    const auto wrap = [&](unsigned slot) { return lesser<unsigned>(slot, slot - capacity); };
    unsigned head = 0;
    // A wrapped index would be a gather on a CPU, so there the ring is stored twice in a row.
    const auto read = [&](int t, int step) {
      return Team::on_host ? (slots + head)[t + step] : slots[wrap(head + t + step)];
    };
    const auto write = [&](auto slot, Word value) {
      slots[slot] = value;
      if constexpr (Team::on_host) slots[slot + capacity] = value;
    };
    share_out(team, capacity, [&](int at) { write(at, x[at]); });
    team.barrier();
    const Word* next = x + capacity;
    KAPBENCH_KEEP_ROLLED
    for (int batches = steps / stride; batches > 0; --batches, next += stride, head = wrap(head + stride)) {
      add(team, sums, stride, read);
      if constexpr (Chosen == ring) {
        team.barrier();
        if constexpr (Team::on_host) {
          if (head + stride <= static_cast<unsigned>(capacity)) {
            team.first(stride, [&](int t) { write(Index{head} + t, next[t]); });
          } else {
            for (int t = 0; t < stride; ++t) write(wrap(head + t), next[t]);
          }
        } else {
          team.first(stride, [&](int t) { write(wrap(head + t), next[t]); });
        }
        team.barrier();
      }
    }
    add(team, sums, steps % stride, read);
  }

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    const Word* x = data + team.rank() * length;
    const int size = team.size();
    auto sums = zero_sums<Word>(team);
    if constexpr (Chosen == direct) {
      add(team, sums, steps, [&](int t, int step) { return (x + t)[step]; });
    } else if constexpr (Chosen == ping_pong) {
      Word* buffers = team.template scratch<Word>();
      team.each([&](int t) { buffers[t] = x[t]; });
      KAPBENCH_KEEP_ROLLED
      for (int step = 0, front = 0; step < steps; ++step, front = size - front) {
        team.barrier();
        add(team, sums, 1, [&](int t, int) { return buffers[front + t]; });
        Word* back = buffers + size - front;
        const Word* moved = buffers + front + 1;
        // A CPU would not vectorise the choice, and a GPU would pay for two stores.
        if constexpr (Team::on_host) {
          side_by_side<Word, 1>(team, [&](const auto& threads) { threads.set(back, threads.get(moved)); });
          back[size - 1] = x[step + size];
        } else {
          team.each([&](int t) { back[t] = (t == size - 1) ? x[step + size] : moved[t]; });
        }
      }
    } else if constexpr (Chosen == async || Chosen == bulk) {
      const int span = Chosen == bulk ? tile_steps : size;
      const auto source = [&](int tile) { return x + tile * span; };
      prefetch_tiles<(Chosen == bulk ? in_bulk : 2)>(team, {depth, span + size}, (steps + span - 1) / span,
                                                     source, [&](int tile, const Word* window) {
                                                       add(team, sums, lesser(span, steps - tile * span),
                                                           [&](int t, int step) { return window[t + step]; });
                                                     });
    } else {
      // A batch that is a single group needs no loop of its own.
      if (batch == N) {
        go_round(team, sums, x, N);
      } else if (Team::on_host && usual_team_size > 0 && batch == 4) {
        go_round(team, sums, x, 4);
      } else {
        go_round(team, sums, x, batch);
      }
    }
    store_thread_sums(team, sums, output);
  }
};

class SlidingWindow final : public TeamWorkload {
 public:
  explicit SlidingWindow(const Setup& setup) : TeamWorkload(setup) {
    if (batch_ > team_size_)
      throw BadParameter("batch",
                         "each element of a batch takes a thread, so batch can be at most team_size");
    if (strategy_ != bulk) return;
    if (team_size_ % 4 != 0 || tile_steps_ % 4 != 0)
      throw BadParameter(team_size_ % 4 != 0 ? "team_size" : "tile",
                         "a bulk copy moves multiples of 4 elements");
    require(facts(), bulk_copies);
  }

  Traffic traffic() const override {
    const Index touched = team_size_ + (strategy_ == no_fetch ? batch_ : steps_);
    return {.read_bytes = checked_product({shape_.threads(), steps_, word_bytes}),
            .footprint_bytes = shape_.teams * touched * word_bytes,
            .space = strategy_ == direct ? access::Space::global : access::Space::scratch,
            .teams = shape_.teams};
  }

  std::map<std::string, std::string> notes() const override {
    if (in_flight_ < params().number_or("in_flight", 1))
      return {{"in_flight", "a ring has no more reads in flight than its batch allows"}};
    if (strategy_ != async) return {};
    return {{"prefetch", prefetch_method(facts())}};
  }

  void launch() override {
    const Window window{data_.data(), sums_.data(), length_, steps_, work_, batch_, depth_, tile_steps_};
    Constants<direct, ping_pong, ring, async, no_fetch, bulk>::choose(strategy_, [&](auto strategy) {
      InFlight::choose(!facts().is_gpu && team_size_ == default_team_size ? 1 : in_flight_, [&](auto n) {
        Switch::choose(work_ > 0, [&](auto works) {
          constexpr int Chosen = decltype(strategy)::value;
          run(shape_,
              Slide<Chosen, (Chosen == ping_pong ? 1 : decltype(n)::value), decltype(works)::value>{window});
        });
      });
    });
  }

  Verification verify() override {
    const Index wraps_at = strategy_ == no_fetch ? team_size_ + batch_ : length_;
    return verify_thread_sums(sums_, shape_, Index{steps_} * (2 + work_), [&](Index team, Index t) {
      return sum_of(steps_, [&](Index i) {
        Word value = values_(team * length_ + (t + i < wraps_at ? t + i : (t + i) % wraps_at));
        for (int round = 0; round < work_; ++round) value = churn(value);
        return value;
      });
    });
  }

 private:
  Index scratch_words() const {
    if (strategy_ == direct) return 0;
    if (strategy_ == async || strategy_ == bulk) return (tile_steps_ + team_size_) * depth_;
    if (strategy_ == ping_pong) return 2 * team_size_ + (facts().is_gpu ? 0 : 1);
    return (facts().is_gpu ? 1 : 2) * (team_size_ + batch_);
  }

  /// A ring cannot have more loads in flight than a batch has steps.
  Index usable_in_flight() const {
    Index usable = params().number_or("in_flight", 1);
    while (strategy_ == ring && usable > batch_) usable /= 4;
    return usable;
  }

  const int strategy_ = position_of("strategy", strategies);
  const int team_size_ = small("team_size");
  const int steps_ = small("steps");
  const int work_ = small("work");
  const int batch_ = static_cast<int>(params().number_or("batch", team_size_));
  const int depth_ = static_cast<int>(params().number_or("depth", 1));
  const int tile_steps_ = static_cast<int>(params().number_or("tile", team_size_));
  const Index in_flight_ = usable_in_flight();
  const Shape shape_ = shape(number("teams"), team_size_, scratch_words() * word_bytes);
  // The last fetches run past the window's end, into the next team's data or this slack.
  const Index length_ = round_up(steps_ + team_size_, 32);
  const Hashed<Word> values_{};
  const Array<Word> data_ =
      array(checked_product({shape_.teams, length_}) + 2 * (team_size_ + batch_) + tile_steps_, values_);
  const Array<Word> sums_ = output<Word>(shape_.threads());
};

const Registration registration(
    make<SlidingWindow>,
    {.name = "sliding_window",
     .summary = "a window that slides by one element a step, read directly or through scratch",
     .description =
         "Thread t adds up `f(x[t + i])` for each step i. `direct` reads global memory every time. "
         "`ping_pong` copies one scratch buffer to another at every step, while the last thread fetches one "
         "element. `ring` keeps `team_size + batch` elements and refills `batch` of them between two "
         "barriers. `async` is the team prefetch, and `bulk` is that by bulk copies (TMA), on NVIDIA from "
         "sm_90. All five give the same sums. `no_fetch` is the ring without its refills, so its sums "
         "differ: it is the floor that shows what fetching adds. One read a thread and step counts.",
     .parameters = {
         choice("strategy", "how the window reaches the threads", strategies),
         integer("batch", "steps between refills", 32, 1, max_team_size).only_with("strategy", {"ring"}),
         integer("depth", "tiles in scratch; at 1, fetching and computing take turns", 2, 1,
                 max_prefetch_depth)
             .only_with("strategy", {"async", "bulk"}),
         integer("tile", "steps that one bulk copy serves", 256, 4, 1 << 16).only_with("strategy", {"bulk"}),
         integer("work", "rounds of two multiply-adds in f", 0, 0, 1024),
         one_of("in_flight", "reads issued before the first is used; a ring has at most `batch`", 16,
                InFlight::values())
             .only_with("strategy", {"direct", "ring", "async", "no_fetch", "bulk"}),
         integer("steps", "how far the window slides", 8192, 1, 1 << 30), team_size_parameter(),
         teams_parameter()}});

}  // namespace
}  // namespace kapbench::patterns::sliding_window
