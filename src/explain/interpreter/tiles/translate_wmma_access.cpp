// `wmma.load` and `wmma.store`, which move a fragment from and to memory.

#include <cstring>

#include "explain/interpreter/program/warp_context.hpp"
#include "explain/interpreter/tiles/matrix_syntax.hpp"

namespace kapbench::explain {
namespace {

/// The op's controls are the matrix's address and its stride, which counts elements. A row here is what is
/// contiguous in memory, which for a matrix by columns is a column.
class FragmentAccess {
 public:
  FragmentAccess(Fragment fragment, bool has_lines_as_rows, bool may_load_matrices)
      : fragment_(std::move(fragment)),
        bits_(bits_of(fragment_.type)),
        rows_(has_lines_as_rows ? fragment_.lines : fragment_.length),
        row_bytes_(fragment_.size() / rows_ * bits_ / 8) {
    const auto bit_of = [&](int place) {
      const int across = place % fragment_.lines * fragment_.length + place / fragment_.lines;
      return (has_lines_as_rows ? across : place) * bits_;
    };
    std::ranges::transform(fragment_.lane_places, lane_bits_.begin(), bit_of);
    for (const int place : fragment_.element_places) element_bits_.push_back(bit_of(place));
    plan_requests(has_lines_as_rows != fragment_.runs_across, may_load_matrices);
  }

  int row_elements() const { return fragment_.size() / rows_; }
  int request_bytes() const { return request_bytes_; }

  void operator()(const Op& op, WarpContext& context, LaneMask active) const {
    const int lane = first_lane(active);
    const Bits address = context.registers()[op.controls[0]][lane] + op.offset;
    const auto stride = static_cast<std::int32_t>(context.registers()[op.controls[1]][lane]);
    const Rows rows{op.space == ptx::Space::shared ? generic_of_shared(address) : address,
                    static_cast<Bits>(Index{stride} * bits_ / 8), lane};
    op.writes_memory() ? store(op, context, rows) : load(op, context, rows, active);
    for (const Request& request : requests_) {
      LaneValues addresses{};
      each_lane(request.lanes, [&](int each) {
        const Bits start = rows.start + request.rows[each] * rows.stride + request.bytes[each];
        addresses[each] = start & -static_cast<Bits>(request_bytes_);
      });
      context.count(addresses, request.lanes, request_bytes_, op.writes_memory());
    }
  }

 private:
  static constexpr int most_bytes = 1024;
  static constexpr int word_bytes = 4;

  struct Rows {
    Bits start;
    Bits stride;
    int lane;
  };
  /// Each lane's row, and its byte in that.
  struct Request {
    LaneMask lanes = 0;
    std::array<std::uint8_t, warp_size> rows = {};
    std::array<std::uint8_t, warp_size> bytes = {};
  };
  using Matrix = std::array<std::byte, most_bytes + sizeof(Bits)>;
  using WordPoisons = std::array<PoisonCause, most_bytes / word_bytes>;

  int bit_of(int lane, int element) const { return lane_bits_[lane] + element_bits_[element]; }

  /// These are the machine instructions that ptxas makes for sm_90.
  void plan_requests(bool are_runs_in_rows, bool may_load_matrices) {
    const bool moves_blocks = bits_ == 16 || (bits_ < 16 && are_runs_in_rows);
    if (moves_blocks && may_load_matrices) return plan_matrix_loads();
    // Halves are moved in blocks of 8 by 8 as they lie in memory, and then transposed in registers.
    const int elements = moves_blocks || are_runs_in_rows ? fragment_.run : 1;
    request_bytes_ = elements * bits_ / 8;
    for (int element = 0; element < fragment_.elements(); element += elements) {
      Request& request = requests_.emplace_back();
      for (int lane = 0; lane < warp_size; ++lane) {
        const int in_block = lane / 4 * row_bytes_ + lane % 4 * word_bytes;
        add_lane(request, lane, moves_blocks ? bit_of(0, element) / 8 + in_block : bit_of(lane, element) / 8);
      }
    }
  }

  /// As by `ldmatrix`, in which 8 lanes give the rows of each block.
  void plan_matrix_loads() {
    request_bytes_ = 16;
    const int blocks = bits_ == 16 ? 4 : 2;
    for (int block = 0; block < fragment_.registers(); ++block) {
      if (block % blocks == 0) requests_.emplace_back();
      for (int row = 0; row < 8; ++row)
        add_lane(requests_.back(), block % blocks * 8 + row,
                 bit_of(0, block * fragment_.run) / 8 + row * row_bytes_);
    }
  }

  void add_lane(Request& request, int lane, int byte) const {
    request.lanes |= lane_bit(lane);
    request.rows[lane] = byte / row_bytes_;
    request.bytes[lane] = byte % row_bytes_;
  }

  SpanAccess access_at(const Rows& rows, int byte, int alignment) const {
    return {rows.start + byte / row_bytes_ * rows.stride + byte % row_bytes_, rows.lane, alignment};
  }

  void load(const Op& op, WarpContext& context, const Rows& rows, LaneMask active) const {
    Matrix matrix{};
    WordPoisons poisons{};
    bool is_poisoned = false;
    for (int start = 0; start < rows_ * row_bytes_; start += row_bytes_) {
      if (context.read(access_at(rows, start, request_bytes_),
                       std::span(matrix).subspan(start, row_bytes_)) == 0)
        continue;
      is_poisoned = true;
      for (int at = start; at < start + row_bytes_; at += word_bytes)
        poisons[at / word_bytes] =
            context.read(access_at(rows, at, 1), std::span(matrix).subspan(at, word_bytes));
    }
    const int per_register = elements_per_register(fragment_.type);
    const Bits mask = ~Bits{0} >> (64 - bits_);
    for (int at = 0; at < std::ssize(op.outputs); ++at) {
      LaneValues values{};
      for (int part = 0; part < per_register; ++part) {
        const int element = at % fragment_.registers() * per_register + part;
        for (int lane = 0; lane < warp_size; ++lane) {
          const unsigned bit = bit_of(lane, element);
          Bits bits = 0;
          std::memcpy(&bits, &matrix[bit / 8], sizeof bits);
          values[lane] |= (bits >> bit % 8 & mask) << part * bits_;
        }
        each_lane(is_poisoned ? active : 0, [&](int lane) {
          const PoisonCause cause = poisons[bit_of(lane, element) / 8 / word_bytes];
          if (cause != 0) context.poison(op.outputs[at], lane_bit(lane), cause);
        });
      }
      LaneValues& target = context.registers()[op.outputs[at]];
      each_lane(active, [&](int lane) { target[lane] = values[lane]; });
    }
  }

  void store(const Op& op, WarpContext& context, const Rows& rows) const {
    Matrix matrix{};
    WordPoisons poisons{};
    bool is_poisoned = false;
    const int per_register = elements_per_register(fragment_.type);
    for (int element = 0; element < fragment_.elements(); ++element) {
      const Register input = op.inputs[element / per_register];
      const LaneValues& values = context.registers()[input];
      for (int lane = 0; lane < warp_size; ++lane) {
        const Bits bits = values[lane] >> element % per_register * bits_;
        std::memcpy(&matrix[bit_of(lane, element) / 8], &bits, bits_ / 8);
      }
      const std::pair<LaneMask, PoisonCause> poison = context.poison_of(input);
      is_poisoned |= poison.first != 0;
      each_lane(poison.first, [&](int lane) {
        std::fill_n(&poisons[bit_of(lane, element) / 8 / word_bytes], std::max(1, bits_ / 32), poison.second);
      });
    }
    const int step = is_poisoned ? word_bytes : row_bytes_;
    for (int at = 0; at < rows_ * row_bytes_; at += step) {
      context.write(access_at(rows, at, at % row_bytes_ == 0 ? request_bytes_ : 1),
                    std::span(matrix).subspan(at, step), poisons[at / word_bytes]);
    }
  }

  Fragment fragment_;
  int bits_;
  int rows_;
  int row_bytes_;
  /// As the fragment's places, but in the bits of the rows without the gaps between them.
  std::array<int, warp_size> lane_bits_ = {};
  std::vector<int> element_bits_;
  std::vector<Request> requests_;
  int request_bytes_ = 0;
};

}  // namespace

void translate_wmma_access(InstructionTranslator& translator) {
  const bool stores = translator.take("store");
  const std::string_view matrix = stores ? translator.take_any({"d"}) : translator.take_any({"a", "b", "c"});
  if (matrix.empty() || (!stores && !translator.take("load"))) throw NotUnderstood{};
  const MatrixRole role = matrix == "a"   ? MatrixRole::a
                          : matrix == "b" ? MatrixRole::b
                                          : MatrixRole::accumulator;
  const MatrixShape shape = take_matrix_shape(translator);
  const bool has_lines_as_rows = take_is_by_columns(translator) == (role == MatrixRole::b);
  const std::vector<MatrixElement> types = take_matrix_elements(translator);
  if (types.size() != 1 || !wmma_has(shape, types[0], role) || (bits_of(types[0]) < 8 && !has_lines_as_rows))
    throw NotUnderstood{};

  Op op{.kind = stores ? Op::Kind::store : Op::Kind::load,
        .members = translator.symbols().constant(all_lanes),
        .space = translator.take_space(),
        .type = register_type_of(types[0]),
        .is_aligned = true};
  const Fragment fragment = Fragment::of(role, shape, types[0]);
  if (stores) {
    bind_inputs(translator, 1, fragment.registers(), fragment.type, op);
  } else {
    bind_outputs(translator, 0, wmma_registers(fragment, role), op);
  }
  FragmentAccess access(fragment, has_lines_as_rows,
                        op.space == ptx::Space::shared && role != MatrixRole::accumulator);
  op.offset = translator.address(stores ? 0 : 1, op);
  op.controls.push_back(translator.operands() > 2 ? translator.in(2)
                                                  : translator.symbols().constant(access.row_elements()));
  op.issued_bytes = op.bytes = access.request_bytes();
  op.perform = std::move(access);
  translator.emit(std::move(op));
}

}  // namespace kapbench::explain
