#include "kapbench/pattern.hpp"

namespace kapbench::patterns::records {
namespace {

using FieldsRead = Constants<1, 2, 4, 8>;
constexpr int steps = 32;  // records for each thread
constexpr int in_flight = 8;

template <int Read, bool Columns>
struct ReadFields {
  static constexpr bool has_no_scratch = true;
  static constexpr int usual_team_size = default_team_size;

  const Word* data;
  Word* checksums;
  Index records;
  int fields;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    // A struct's size is a constant of its program, with which a CPU loads whole vectors and sorts their
    // lanes.
    if constexpr (Team::on_host && !Columns) {
      if (fields == 4) return read(team, 4);
      if (fields == 8) return read(team, 8);
    }
    read(team, Columns ? 1 : fields);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void read(const Team& team, Index record_distance) const {
    const Index field_distance = Columns ? records : 1;
    const Word* block = data + Index{team.rank()} * steps * team.size() * record_distance;
    auto sums = zero_sums<Word>(team);
    const auto load = [&](int t, int step) {
      const Word* record = block + (Index{step} * team.size() + t) * record_distance;
      return Lanes<Word, Read>::from([&](int field) { return record[field * field_distance]; });
    };
    if constexpr (Team::on_host && !Columns && Read == 1) {
      // Unrolled, a row's loads would go out of order, which a CPU's prefetchers do not follow.
      for (int step = 0; step < steps; ++step) team.each([&](int t) { sums[t] += load(t, step)[0]; });
    } else {
      add_up<in_flight / Read>(team, sums, steps, load);
    }
    store_checksum(team, sums, checksums);
  }
};

/// For any numbers of fields. A record's first `written` fields get the sum of its first `read`, plus their
/// own position.
template <bool Columns>
struct UpdateFields {
  static constexpr bool has_no_scratch = true;
  static constexpr int together = 2;  // records, which share the loads in flight

  Word* data;
  Word* checksums;
  Index records;
  int fields;
  int read;
  int written;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    auto sums = zero_sums<Word>(team);
    const Index first = Index{team.rank()} * steps * team.size();
    for (int step = 0; step < steps; step += Team::on_host ? 1 : together) {
      const Index row = first + Index{step} * team.size();
      if constexpr (Team::on_host) {
        update_row(team, row, sums);
      } else {
        team.each([&](int t) { sums[t] += update_together(row + t, team.size()); });
      }
    }
    store_checksum(team, sums, checksums);
  }

  KOKKOS_FORCEINLINE_FUNCTION Index position(Index record, int field) const {
    return Columns ? field * records + record : record * fields + field;
  }

  /// Loads past the last field are switched off, so any number of fields has its loads in flight together.
  KOKKOS_FORCEINLINE_FUNCTION Word update_together(Index record, int apart) const {
    constexpr int group = in_flight / together;
    Lanes<Word, together> totals{};
    KAPBENCH_KEEP_ROLLED
    for (int field = 0; field < read; field += group) {
      const auto values = Lanes<Word, in_flight>::from([&](int k) {
        return field + k % group < read ? data[position(record + k / group * apart, field + k % group)] : 0;
      });
      unrolled<in_flight>([&](int k) { totals[k / group] += values[k]; });
    }
    unrolled<together>([&](int k) {
      for (int field = 0; field < written; ++field) store(record + k * apart, field, totals[k]);
    });
    return totals.total();
  }

  /// A CPU takes a field at a time, which for columns is one run of vectors.
  template <class Team, class Sums>
  KOKKOS_FORCEINLINE_FUNCTION void update_row(const Team& team, Index row, Sums& sums) const {
    auto totals = zero_sums<Word>(team);
    for (int field = 0; field < read; ++field)
      team.each([&](int t) { totals[t] += data[position(row + t, field)]; });
    for (int field = 0; field < written; ++field) team.each([&](int t) { store(row + t, field, totals[t]); });
    team.each([&](int t) { sums[t] += totals[t]; });
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(Index record, int field, Word total) const {
    const Index at = position(record, field);
    data[at] = total + static_cast<Word>(at);
  }
};

class Records final : public TeamWorkload {
 public:
  explicit Records(const Setup& setup) : TeamWorkload(setup) {
    for (const char* count : {"fields_read", "fields_written"}) {
      if (number(count) > fields_)
        throw BadParameter(count, "a record has only " + std::to_string(fields_) + " fields");
    }
    if (read_ + written_ == 0) throw BadParameter("fields_read", "read or write at least one field");
  }

  Traffic traffic() const override {
    const int touched = std::max(read_, written_) * word_bytes;
    // A cache gives a whole line to a record's fields, so that is what they touch.
    const Index lines = std::min(data_.bytes(), records_ * std::max(facts().line_bytes, touched));
    return {.read_bytes = records_ * read_ * word_bytes,
            .written_bytes = records_ * written_ * word_bytes,
            .footprint_bytes = columns_ ? records_ * touched : lines,
            .teams = shape_.teams};
  }

  std::optional<access::Request> first_request() const override {
    const auto operation = read_ > 0 ? access::Operation::read : access::Operation::write;
    return request(access::Space::global, operation, word_bytes, shape_.team_size,
                   [&](Index t) { return position(t, 0); });
  }

  void launch() override {
    Switch::choose(columns_, [&](auto columns) {
      if (!is_unrolled_) {
        return run(shape_, UpdateFields<decltype(columns)::value>{data_.data(), checksums_.data(), records_,
                                                                  fields_, read_, written_});
      }
      FieldsRead::choose(read_, [&](auto read) {
        run(shape_, ReadFields<decltype(read)::value, decltype(columns)::value>{
                        data_.data(), checksums_.data(), records_, fields_});
      });
    });
  }

  Verification verify() override {
    const Verification sums =
        verify_checksums(checksums_, shape_, steps * (read_ + 1), [&](Index team, Index t) {
          return sum_of(steps, [&](Index i) { return total((team * steps + i) * shape_.team_size + t); });
        });
    if (written_ == 0 || !sums.error.empty()) return sums;
    return verify_equal(data_, {.work = read_ + 1}, [&](Index at) {
      const Index field = columns_ ? at / records_ : at % fields_;
      return field < written_ ? total(columns_ ? at % records_ : at / fields_) + static_cast<Word>(at)
                              : values_(at);
    });
  }

 private:
  Word total(Index record) const {
    return sum_of(read_, [&](Index field) { return values_(position(record, field)); });
  }

  Index position(Index record, Index field) const {
    return columns_ ? field * records_ + record : record * fields_ + field;
  }

  const bool columns_ = is("layout", "struct_of_arrays");
  const int fields_ = small("fields");
  const int read_ = small("fields_read");
  const int written_ = small("fields_written");
  const bool is_unrolled_ = written_ == 0 && (read_ == 1 || read_ == 2 || read_ == 4 || read_ == 8);
  const Shape shape_ = shape(divide_up(number("size"), number("team_size") * steps * fields_ * word_bytes),
                             small("team_size"));
  const Index records_ = shape_.threads() * steps;
  const Hashed<Word> values_{};
  const Array<Word> data_ = array(checked_product({records_, fields_}), values_);
  const Array<Word> checksums_ = output<Word>(shape_.teams);
};

const Registration registration(
    make<Records>,
    {.name = "records",
     .summary = "an array of structs against a struct of arrays",
     .description =
         "Each thread reads the first fields of one record after another, a word at a time and eight "
         "words in flight, with neighbouring threads on neighbouring records. It then writes their sum to "
         "the first `fields_written`. Only the fields read and written count.",
     .parameters = {choice("layout", "how the records are stored", {"array_of_structs", "struct_of_arrays"}),
                    integer("fields", "4-byte fields in a record", 8, 1, 1024),
                    integer("fields_read", "of each record", 1, 0, 1024),
                    integer("fields_written", "of each record", 0, 0, 1024),
                    byte_size("size", "of all records, rounded up to whole teams", "8 LLC"),
                    team_size_parameter()}});

}  // namespace
}  // namespace kapbench::patterns::records
