#include "access/relayout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "access/cost.hpp"
#include "core/text.hpp"

namespace kapbench::access {
namespace {

int bits_of(Index value) { return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(value))); }

class Search {
 public:
  Search(const std::vector<Request>& requests, const Architecture& architecture)
      : architecture_(architecture), first_(requests.front()) {
    const Geometry& geometry = architecture.geometry;
    word_ = std::max(1, geometry.bank_bytes / first_.element_bytes);
    across_ = std::max(1, geometry.banks * geometry.bank_bytes / first_.element_bytes);
    for (const Request& request : requests) {
      ++repeats_[{request.operation, request.elements}];
      for (const std::optional<Index>& element : request.elements)
        greatest_ = std::max(greatest_, element.value_or(0));
    }
  }

  std::optional<Remedy> padding() const {
    // The array's own row length is likely among the distances between the threads' elements.
    std::set<Index> rows;
    for (Index row = word_; row <= greatest_; row *= 2) rows.insert(row);
    std::set<Index> elements;
    for (const std::optional<Index>& element : first_.elements) {
      if (element) elements.insert(*element);
    }
    for (const Index element : elements) {
      if (element != *elements.begin()) rows.insert(element - *elements.begin());
    }
    std::vector<Relayout> candidates;
    for (const Index row : rows) {
      for (Index padding = word_; padding < across_ && padding <= row && row % word_ == 0; padding += word_) {
        candidates.push_back({row, padding});
      }
    }
    std::stable_sort(candidates.begin(), candidates.end(), [](const Relayout& left, const Relayout& right) {
      return static_cast<double>(left.padding) / static_cast<double>(left.row) <
             static_cast<double>(right.padding) / static_cast<double>(right.row);
    });
    return best_of(candidates);
  }

  std::optional<Remedy> swizzle() const {
    // A flip helps only if it takes bits from beyond one row of banks, and changes bits that choose the bank.
    const int bank_bits = bits_of(across_ - 1);
    const int index_bits = std::min(bits_of(greatest_), max_swizzled_bits);
    std::vector<Relayout> singles;
    for (int width = 1; width <= bank_bits; ++width) {
      for (int low = bits_of(word_ - 1); low + width <= bank_bits; ++low) {
        for (int from = bank_bits; from + width <= index_bits; ++from) {
          singles.push_back({1, 0, {{from - low, ((Index{1} << width) - 1) << low}}});
        }
      }
    }
    if (std::optional<Remedy> single = best_of(singles)) return single;
    std::vector<Relayout> pairs;
    for (auto first = singles.begin(); first != singles.end(); ++first) {
      for (auto second = singles.begin(); second != first; ++second) {
        if ((first->flips[0].mask & second->flips[0].mask) != 0) continue;
        pairs.push_back({1, 0, {first->flips[0], second->flips[0]}});
      }
    }
    return best_of(pairs);
  }

 private:
  static constexpr int max_swizzled_bits = 20;  ///< beyond any scratch
  static constexpr int max_finalists = 64;      ///< tried on all requests, which keeps the answer immediate

  Prediction moved(Request request, const Relayout& relayout) const {
    for (std::optional<Index>& element : request.elements) {
      if (element) element = relayout.place(*element);
    }
    return cost_of(request, architecture_).prediction;
  }

  std::optional<Remedy> best_of(const std::vector<Relayout>& candidates) const {
    std::optional<Remedy> best;
    int finalists = 0;
    for (const Relayout& relayout : candidates) {
      const Prediction first = moved(first_, relayout);
      if (first.transactions > first.ideal_transactions) continue;
      Remedy remedy{relayout, first.transactions};
      for (const auto& [request, repeats] : repeats_) {
        const Prediction other =
            moved({first_.space, request.first, first_.element_bytes, request.second}, relayout);
        if (other.transactions > other.ideal_transactions) remedy.conflicts += repeats;
        if (best && remedy.conflicts >= best->conflicts) break;
      }
      if (!best || remedy.conflicts < best->conflicts) best = remedy;
      if (best->conflicts == 0 || ++finalists == max_finalists) break;
    }
    return best;
  }

  const Architecture& architecture_;
  const Request& first_;
  std::map<std::pair<Operation, std::vector<std::optional<Index>>>, Index> repeats_;
  Index greatest_ = 0;
  Index word_ = 1;    ///< elements in one bank's word, which stay together
  Index across_ = 1;  ///< elements in one row of banks
};

}  // namespace

Index Relayout::place(Index element) const {
  Index moved = element + element / row * padding;
  for (const Flip& flip : flips) moved ^= element >> flip.shift & flip.mask;
  return moved;
}

std::string Relayout::applied_to(const std::string& index) const {
  const std::string operand = is_identifier(index) ? index : "(" + index + ")";
  std::string text = operand;
  if (padding != 0) text += fmt::format(" + {} / {}", operand, row);
  if (padding > 1) text += fmt::format(" * {}", padding);
  for (const Flip& flip : flips) text += fmt::format(" ^ (({} >> {}) & {})", operand, flip.shift, flip.mask);
  return text;
}

Index Relayout::size_for(Index elements) const {
  Index flipped = 0;
  for (const Flip& flip : flips) flipped |= flip.mask;
  return flips.empty() ? place(elements - 1) + 1 : round_up(elements, Index{1} << bits_of(flipped));
}

std::vector<Remedy> find_remedies(const std::vector<Request>& requests, const Architecture& architecture) {
  const Search search(requests, architecture);
  std::vector<Remedy> remedies;
  for (const std::optional<Remedy>& found : {search.padding(), search.swizzle()}) {
    if (found) remedies.push_back(*found);
  }
  std::stable_sort(remedies.begin(), remedies.end(),
                   [](const Remedy& left, const Remedy& right) { return left.conflicts < right.conflicts; });
  return remedies;
}

}  // namespace kapbench::access
