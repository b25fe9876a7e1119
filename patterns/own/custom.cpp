#include "core/text.hpp"
#include "custom/footprint.hpp"
#include "custom/store_check.hpp"
#include "custom_kernel.hpp"

namespace kapbench::custom {
namespace {

using InFlight = Constants<1, 2, 4, 8, 16, most_in_flight>;

PatternDeclaration declaration() {
  constexpr Index most = std::numeric_limits<int>::max();
  return {
      .name = "custom",
      .summary = "your own index expression",
      .description =
          "At each step, each thread accesses element `index` of one array, which is sized to fit. `index` "
          "and "
          "`when` are C expressions of `thread`, `team`, `step`, CUDA's names for them, and your `vars`. The "
          "bytes of threads that are not idle count; an update counts as a read and a write.",
      .parameters =
          {free_text("index", "the element that a thread accesses",
                     "(team * steps + step) * team_size + thread"),
           free_text("when", "threads are idle where this is 0", "1"),
           choice("space", "where the array is; each team has its own scratch", {"global", "scratch"}),
           choice("access", "an update adds 1", {"read", "write", "update"}),
           one_of("element_bytes", "the width of an access", 4, {1, 2, 4, 8, 16}),
           one_of("in_flight", "accesses that a thread issues together", 8, InFlight::values()),
           integer("steps", "accesses that each thread makes", access::default_steps, 1, 1 << 30),
           team_size_parameter(), teams_parameter(),
           integer("team_width", "blockDim.x of a two-dimensional team; 0 for one row", 0, 0, max_team_size),
           integer("team_height", "blockDim.y of a three-dimensional team; 0 for one plane", 0, 0,
                   max_team_size),
           integer("grid_width", "gridDim.x of a two-dimensional grid; 0 for one row", 0, 0, most),
           integer("grid_height", "gridDim.y of a three-dimensional grid; 0 for one plane", 0, 0, most),
           integer("seed", "of hash() in the expressions", 0, 0, most)},
      .takes_vars = true};
}

access::Indexing indexing_of(const Params& params, const DeviceFacts& facts) {
  static const PatternDeclaration declared = declaration();
  access::Scope scope{params.number("team_size"),  params.number("teams"),      params.number("steps"),
                      params.number("team_width"), params.number("grid_width"), params.number("seed")};
  scope.team_height = params.number("team_height");
  scope.grid_height = params.number("grid_height");
  // A CPU keeps the width that its predictions use.
  if (facts.architecture != "cpu" && facts.warp_size > 0) scope.warp_size = facts.warp_size;
  for (const auto& [name, value] : params) {
    if (declared.find(name) == nullptr && name != cache_parameter().name)
      scope.vars[name] = params.number(name);
  }
  return {params.text("index"), params.text("when"), scope};
}

struct StoredPart {
  Part strides;
  std::optional<Array<Index>> values;

  Part for_kernel() const { return values ? Part{0, 0, 0, values->data()} : strides; }
};

class Custom final : public TeamWorkload {
 public:
  using TeamWorkload::TeamWorkload;

  Traffic traffic() const override {
    const Index bytes = checked_product({plan_.accesses, bytes_});
    return {.read_bytes = (access_ != Access::write) ? bytes : 0,
            .written_bytes = (access_ != Access::read) ? bytes : 0,
            .footprint_bytes = footprint_bytes_,
            .space = scratch_ ? access::Space::scratch : access::Space::global,
            .teams = shape_.teams,
            .teams_share_footprint = teams_share_footprint(),
            .table_bytes = plan_.table_bytes()};
  }

  std::optional<access::Request> first_request() const override {
    return access::Request{traffic().space,
                           (access_ == Access::write) ? access::Operation::write : access::Operation::read,
                           bytes_, indexing_.elements({}, access::widest_warp)};
  }

  std::map<std::string, std::string> notes() const override {
    std::map<std::string, std::string> notes{{"index", plan_.description()}};
    if (scratch_ && access_ != Access::write) {
      notes["scratch"] = "the time includes each team's copy of the array to scratch";
    }
    return notes;
  }

  void launch() override {
    const Arguments given = arguments();
    Constants<1, 2, 4, 8, 16>::choose(bytes_, [&](auto bytes) {
      InFlight::choose(in_flight_, [&](auto n) {
        Switch::choose(!plan_.walk, [&](auto tabled) {
          run(shape_, Kernel<decltype(bytes)::value, decltype(n)::value, decltype(tabled)::value>{given});
        });
      });
    });
  }

  Verification verify() override { return (access_ == Access::read) ? verify_reads() : verify_stores(); }

 private:
  template <class T>
  Array<T> on_device(const std::vector<T>& values) {
    return table(std::ssize(values), [&values] { return values; });
  }

  StoredPart store(const access::Series& series) {
    const std::optional<access::StepWalk> rows = access::walk_of(series, 1);
    if (!rows) return {{}, on_device(series.values())};
    const Index row_gap = rows->run_stride - rows->groups_per_run * rows->group_stride;
    const auto row_length = static_cast<unsigned>(series.is_affine() ? 0 : rows->groups_per_run);
    return {{rows->group_stride, row_gap, row_length, nullptr}, std::nullopt};
  }

  Arguments arguments() const {
    Arguments given{};
    given.data = data_.data();
    given.checksums = checksums_.data();
    given.tiles = tiles_.data();
    given.sample = sample_;
    given.tile_words = static_cast<int>(shape_.scratch_bytes / word_bytes);
    given.access = access_;
    given.element_bytes = bytes_;
    given.in_flight = in_flight_;
    given.steps = given.steps_per_run = steps_;
    given.adjacent = plan_.parts[0].stride() == 1 && plan_.table.axes == 0;
    given.base = plan_.base;
    given.thread_part = thread_part_.for_kernel();
    given.team_part = team_part_.for_kernel();
    given.table = (plan_.table.axes == 0) ? nullptr : table_.data();
    given.table_thread_stride = static_cast<int>(plan_.table.strides.thread);
    given.table_team_stride = static_cast<int>(plan_.table.strides.team);
    given.table_step_stride = static_cast<int>(plan_.table.strides.step);
    if (!plan_.walk) return given;
    given.steps_per_run = static_cast<int>(plan_.walk->groups_per_run * in_flight_);
    given.group_stride = plan_.walk->group_stride * bytes_;
    given.run_stride = plan_.walk->run_stride * bytes_;
    given.last_group = plan_.parts[2][(steps_ - 1) / in_flight_ * in_flight_] * bytes_;
    for (int lane = 0; lane < in_flight_; ++lane) given.lanes[lane] = plan_.walk->lanes[lane] * bytes_;
    return given;
  }

  /// A cache gives a whole line to an element. An array that cannot fit is skipped, and is not worth
  /// counting.
  Index count_footprint() const {
    if (scratch_ || array_bytes_ > facts().memory_bytes) return array_bytes_;
    return std::min(array_bytes_, access::distinct_lines(plan_, line_elements()) * line_elements() * bytes_);
  }

  /// Private caches add up only while few teams have the same line.
  bool teams_share_footprint() const {
    constexpr Index few = 4;
    if (scratch_ || !plan_.depends_on_team()) return true;
    if (array_bytes_ > facts().memory_bytes) return false;
    const Index own_bytes = access::lines_of_first_team(plan_, line_elements()) * line_elements() * bytes_;
    return own_bytes > few * footprint_bytes_ / shape_.teams;
  }

  Index line_elements() const { return std::max(1, facts().line_bytes / bytes_); }

  /// The array as words of 4 bytes, or of a narrower element's width.
  Word initial(Index word) const {
    if (bytes_ >= word_bytes) return values_(word);
    const Index byte = word * bytes_;
    return (values_(byte / word_bytes) >> (byte % word_bytes * 8)) & ((1U << 8 * bytes_) - 1);
  }

  Verification verify_reads() const {
    constexpr Index evaluation_work = 16;
    const Index words = divide_up(bytes_, word_bytes);
    return verify_checksums(
        checksums_, shape_, steps_ * (words + evaluation_work), [&](Index team, Index thread) {
          return sum_of(steps_, [&](Index step) {
            const std::optional<Index> element = indexing_.element({thread, team, step});
            return sum_of(element ? words : 0, [&](Index word) { return initial(*element * words + word); });
          });
        });
  }

  Verification verify_stores() const {
    std::vector<Index> teams;
    for (Index team = 0; team < sample_.last; team += sample_.every) teams.push_back(team);
    teams.push_back(sample_.last);
    const auto check = [&](const Word* array, const std::vector<Index>& checked) {
      const auto fetch = [&](Index first, Index count, void* to) {
        device().copy_to_host(to, reinterpret_cast<const char*>(array) + first * bytes_, count * bytes_);
      };
      return access::check_stores({indexing_, plan_, bytes_, access_ == Access::update, in_flight_,
                                   [&](Index word) { return initial(word); }, fetch},
                                  checked, !scratch_);
    };
    std::string error = scratch_ ? "" : check(data_.data(), teams);
    for (Index place = 0; scratch_ && place < std::ssize(teams) && error.empty(); ++place) {
      error = check(tiles_.data() + place * data_.size(), {teams[place]});
    }
    std::string extent = (std::ssize(teams) == shape_.teams) ? "all " : std::to_string(teams.size()) + " of ";
    extent += std::to_string(shape_.teams) + " teams";
    if (std::ssize(teams) < shape_.teams) extent += " (evenly spaced sample)";
    if (team_accesses_ * (scratch_ ? 1 : std::ssize(teams)) > access::max_checked_stores)
      extent += ", a sample of their steps";
    return {error, extent};
  }

  /// As many teams as can be checked in full, but at least two. An odd spacing avoids a grid's columns.
  TeamSample sample_teams() const {
    const Index wanted =
        std::clamp<Index>(access::max_checked_stores / team_accesses_, 2, scratch_ ? 16 : 4096);
    const Index last = shape_.teams - 1;
    return {static_cast<int>(divide_up(last, wanted - 1) | 1), static_cast<int>(last)};
  }

  const bool scratch_ = is("space", "scratch");
  const Access access_ = static_cast<Access>(position_of("access", {"read", "write", "update"}));
  const int bytes_ = small("element_bytes");
  const int in_flight_ = small("in_flight");
  const int steps_ = small("steps");
  const access::Indexing indexing_ = indexing_of(params(), facts());
  const access::Plan plan_{indexing_, in_flight_};
  const Index array_bytes_ = round_up(plan_.array_elements * bytes_, word_bytes);
  const Shape shape_ = shape(number("teams"), small("team_size"), scratch_ ? array_bytes_ : 0);
  const Index footprint_bytes_ = count_footprint();
  const Index team_accesses_ = Index{shape_.team_size} * steps_;
  const TeamSample sample_ = sample_teams();
  const Hashed<Word> values_{};
  const Array<Word> data_ = array(array_bytes_ / word_bytes, values_);
  const Array<Word> checksums_ = output<Word>((access_ == Access::read) ? shape_.teams : 0);
  const Array<Word> tiles_ = output<Word>(
      (scratch_ && access_ != Access::read) ? (sample_.place_of(sample_.last) + 1) * data_.size() : 0);
  const StoredPart thread_part_ = store(plan_.parts[0]);
  const StoredPart team_part_ = store(plan_.parts[1]);
  const Array<access::Table::Entry> table_ = on_device(plan_.table.entries);
};

std::unique_ptr<Workload> make_custom(const Setup& setup) {
  try {
    return make<Custom>(setup);
  } catch (const access::ExpressionError& error) {
    throw BadParameter(error.source(), error.what());
  } catch (const access::TooIrregular& error) {
    throw Unsupported(error.what());
  }
}

const Registration registration(make_custom, declaration());

}  // namespace
}  // namespace kapbench::custom
