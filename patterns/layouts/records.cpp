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
    add_up<in_flight / Read>(team, sums, steps, load);
    store_checksum(team, sums, checksums);
  }
};

class Records final : public TeamWorkload {
 public:
  explicit Records(const Setup& setup) : TeamWorkload(setup) {
    if (read_ > fields_)
      throw BadParameter("fields_read", "a record has only " + std::to_string(fields_) + " fields");
  }

  Traffic traffic() const override {
    const Index requested = records_ * read_ * word_bytes;
    // A cache gives a whole line to a record's fields, so that is what they touch.
    const Index lines = std::min(data_.bytes(), records_ * std::max(facts().line_bytes, read_ * word_bytes));
    return {.read_bytes = requested, .footprint_bytes = columns_ ? requested : lines, .teams = shape_.teams};
  }

  std::optional<access::Request> first_request() const override {
    return request(access::Space::global, access::Operation::read, word_bytes, shape_.team_size,
                   [&](Index t) { return position(t, 0); });
  }

  void launch() override {
    FieldsRead::choose(read_, [&](auto read) {
      Switch::choose(columns_, [&](auto columns) {
        run(shape_, ReadFields<decltype(read)::value, decltype(columns)::value>{
                        data_.data(), checksums_.data(), records_, fields_});
      });
    });
  }

  Verification verify() override {
    return verify_checksums(checksums_, shape_, steps * read_, [&](Index team, Index t) {
      return sum_of(steps, [&](Index i) {
        return sum_of(read_, [&](Index field) {
          return values_(position((team * steps + i) * shape_.team_size + t, field));
        });
      });
    });
  }

 private:
  Index position(Index record, Index field) const {
    return columns_ ? field * records_ + record : record * fields_ + field;
  }

  const bool columns_ = is("layout", "struct_of_arrays");
  const int fields_ = small("fields");
  const int read_ = small("fields_read");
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
         "words in flight, with neighbouring threads on neighbouring records. Only the fields read count.",
     .parameters = {choice("layout", "how the records are stored", {"array_of_structs", "struct_of_arrays"}),
                    integer("fields", "4-byte fields in a record", 8, 1, 1024),
                    one_of("fields_read", "of each record", 1, FieldsRead::values()),
                    byte_size("size", "of all records, rounded up to whole teams", "8 LLC"),
                    team_size_parameter()}});

}  // namespace
}  // namespace kapbench::patterns::records
