#include "explain/access/layouts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "core/hash.hpp"
#include "core/text.hpp"

namespace kapbench::explain {
namespace {

int bits_of(Index value) { return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(value))); }

/// Lower is better: the wavefronts of the worst request with a conflict, and those of all requests.
std::pair<Index, Index> score_of(const Tally& tally) {
  return {tally.wasteful == 0 ? 0 : tally.worst.transactions, tally.transactions};
}

class LayoutSearch {
 public:
  LayoutSearch(const std::vector<std::vector<WeightedRequest>>& accesses, std::set<int> widths,
               const Architecture& architecture)
      : architecture_(architecture),
        before_(accesses.size()),
        widths_(std::move(widths)),
        unit_(std::max(architecture.geometry.bank_bytes, *widths_.rbegin())),
        across_(Index{architecture.geometry.banks} * architecture.geometry.bank_bytes) {
    std::vector<Trial> rest;
    for (std::size_t access = 0; access < accesses.size(); ++access) {
      std::vector<Trial> own = distinct_requests(accesses[access], access);
      if (own.empty()) continue;
      const auto worst =
          std::ranges::max_element(own, {}, [](const Trial& each) { return severity(each.before); });
      trials_.push_back(*worst);
      own.erase(worst);
      rest.insert(rest.end(), own.begin(), own.end());
    }
    worst_ones_ = trials_.size();
    // Shuffled, the first few stand for all.
    for (std::size_t at = 1; at < rest.size(); ++at) std::swap(rest[at], rest[hash(at) % (at + 1)]);
    trials_.insert(trials_.end(), rest.begin(), rest.end());
    for (const Trial& trial : trials_) {
      const Request& request = *trial.request;
      present_.add(trial.before, trial.repeats);
      before_[trial.access] += trial.before.transactions * trial.repeats;
      for (const std::optional<Index>& element : request.elements)
        greatest_ = std::max(greatest_, element.value_or(0) * request.element_bytes);
    }
  }

  /// With a row's length, only a padding of such rows is looked for.
  std::vector<Layout> best_layouts(std::optional<Index> row_bytes) const {
    std::vector<Layout> layouts;
    if (trials_.empty()) return layouts;
    for (const std::optional<Layout>& found :
         {padding(row_bytes ? std::set{*row_bytes} : likely_rows()), row_bytes ? std::nullopt : swizzle()}) {
      if (found) layouts.push_back(*found);
    }
    std::ranges::stable_sort(layouts, {}, [](const Layout& layout) { return score_of(layout.all); });
    return layouts;
  }

  /// What the layout leaves of each access's wavefronts.
  std::vector<double> shares_of(const Layout& layout) const {
    std::vector<double> shares(before_.size(), 1);
    for (std::size_t at = 0; at < shares.size(); ++at) {
      if (before_[at] > 0)
        shares[at] =
            static_cast<double>(layout.by_access[at].transactions) / static_cast<double>(before_[at]);
    }
    return shares;
  }

  std::string advice_for(const Layout& layout, const std::string& array) const {
    std::string rules;
    for (const int bytes : widths_) {
      rules += fmt::format("{} of {}-byte elements becomes {}", rules.empty() ? "every index i" : ", and one",
                           bytes, layout.for_width(bytes).applied_to("i"));
    }
    if (!layout.of_bytes.flips.empty()) return fmt::format("Swizzle {}: {}", array, rules);
    // An access may be a vector of the declared elements, so only bytes cannot mislead.
    const Relayout narrowest = layout.for_width(*widths_.begin());
    return fmt::format("Pad {} with {} bytes after every {}, as in [][{} + {}] for {}-byte elements: {}",
                       array, layout.of_bytes.padding, layout.of_bytes.row, narrowest.row, narrowest.padding,
                       *widths_.begin(), rules);
  }

 private:
  std::optional<Layout> padding(const std::set<Index>& rows) const {
    std::vector<Relayout> candidates;
    for (const Index row : rows) {
      for (Index padding = unit_; padding < across_ && padding <= row; padding += unit_)
        candidates.push_back({row, padding});
    }
    std::ranges::stable_sort(candidates, {}, [](const Relayout& each) {
      return static_cast<double>(each.padding) / static_cast<double>(each.row);
    });
    return best_of(candidates);
  }

  std::optional<Layout> swizzle() const {
    // A flip changes bits that choose the bank, by bits from beyond the shortest row of banks.
    const int bank_bits = bits_of(across_ - 1);
    const int first_source =
        architecture_.narrow_banks == 0
            ? bank_bits
            : bits_of(Index{architecture_.narrow_banks} * architecture_.geometry.bank_bytes - 1);
    const int address_bits = std::min(bits_of(greatest_), max_swizzled_bits);
    std::vector<Relayout> singles;
    for (int width = 1; width <= bank_bits; ++width) {
      for (int low = bits_of(unit_ - 1); low + width <= bank_bits; ++low) {
        for (int from = std::max(first_source, low + width); from + width <= address_bits; ++from) {
          singles.push_back({1, 0, {{from - low, ((Index{1} << width) - 1) << low}}});
        }
      }
    }
    std::optional<Layout> single = best_of(singles);
    if (single && single->all.wasteful == 0) return single;
    std::vector<Relayout> pairs;
    for (auto first = singles.begin(); first != singles.end(); ++first) {
      for (auto second = singles.begin(); second != first; ++second) {
        const Relayout::Flip& one = first->flips[0];
        const Relayout::Flip& other = second->flips[0];
        // Neither may read a bit that the other changes, so that their order does not matter.
        const Index read = one.mask << one.shift | other.mask << other.shift;
        if ((one.mask & other.mask) == 0 && (read & (one.mask | other.mask)) == 0)
          pairs.push_back({1, 0, {one, other}});
      }
    }
    std::optional<Layout> pair = best_of(pairs);
    return pair && (!single || score_of(pair->all) < score_of(single->all)) ? pair : single;
  }

  static constexpr int max_swizzled_bits = 22;  ///< no shared memory is as large

  struct Trial {
    const Request* request;
    std::size_t access;
    Index repeats;
    Prediction before;
  };

  std::vector<Trial> distinct_requests(const std::vector<WeightedRequest>& requests,
                                       std::size_t access) const {
    std::vector<Trial> trials;
    std::map<std::vector<std::optional<Index>>, std::size_t> places;
    for (const WeightedRequest& each : requests) {
      const auto [place, is_new] = places.try_emplace(each.request.elements, trials.size());
      if (is_new)
        trials.push_back({&each.request, access, 0, cost_of(each.request, architecture_).prediction});
      trials[place->second].repeats += each.repeats;
    }
    return trials;
  }

  /// The array's own row length is likely a power of two, or a distance between two threads' elements.
  std::set<Index> likely_rows() const {
    std::set<Index> rows;
    for (Index row = unit_; row <= greatest_; row *= 2) rows.insert(row);
    for (std::size_t at = 0; at < worst_ones_; ++at) {
      const Request& request = *trials_[at].request;
      std::set<std::optional<Index>> elements(request.elements.begin(), request.elements.end());
      elements.erase(std::nullopt);
      for (const std::optional<Index>& element : elements)
        rows.insert((*element - **elements.begin()) * request.element_bytes);
    }
    return rows;
  }

  /// What the first `count` requests would cost.
  Layout tried(const Relayout& relayout, std::size_t count) const {
    Layout layout{relayout, {}, std::vector<Tally>(before_.size())};
    for (std::size_t at = 0; at < std::min(count, trials_.size()); ++at) {
      const Trial& trial = trials_[at];
      Request moved = *trial.request;
      for (std::optional<Index>& element : moved.elements) {
        if (element) element = relayout.place(*element * moved.element_bytes) / moved.element_bytes;
      }
      const Prediction prediction = cost_of(moved, architecture_).prediction;
      layout.all.add(prediction, trial.repeats);
      layout.by_access[trial.access].add(prediction, trial.repeats);
    }
    return layout;
  }

  /// Keeps, in their order, the `most` that do best on the first `count` requests.
  void narrow(std::vector<Relayout>& candidates, std::size_t count, std::size_t most) const {
    if (candidates.size() <= most) return;
    std::vector<std::pair<std::pair<Index, Index>, std::size_t>> ranking;
    for (std::size_t at = 0, flawless = 0; at < candidates.size() && flawless < most; ++at) {
      const Tally tally = tried(candidates[at], count).all;
      ranking.emplace_back(score_of(tally), at);
      if (tally.wasteful == 0) ++flawless;
    }
    std::sort(ranking.begin(), ranking.end());
    std::map<std::size_t, Relayout> kept;
    for (std::size_t rank = 0; rank < most; ++rank)
      kept[ranking[rank].second] = candidates[ranking[rank].second];
    candidates.clear();
    for (const auto& entry : kept) candidates.push_back(entry.second);
  }

  /// Tries ever fewer layouts on ever more requests, which keeps the answer prompt.
  std::optional<Layout> best_of(std::vector<Relayout> candidates) const {
    constexpr std::size_t final_trials = std::size_t{1} << 17;
    std::erase_if(candidates, [&](const Relayout& relayout) { return !relayout.keeps_whole(unit_); });
    narrow(candidates, worst_ones_, 512);
    narrow(candidates, worst_ones_ + 32, std::clamp<std::size_t>(final_trials / trials_.size(), 2, 32));
    std::optional<Layout> best;
    for (const Relayout& relayout : candidates) {
      Layout layout = tried(relayout, trials_.size());
      if (layout.all.transactions > present_.transactions && layout.all.wasteful != 0) continue;
      if (score_of(layout.all) < score_of(best ? best->all : present_)) best = std::move(layout);
      if (best && best->all.wasteful == 0) break;
    }
    return best;
  }

  const Architecture& architecture_;
  std::vector<Index> before_;  ///< the wavefronts of each access, as it is
  std::vector<Trial> trials_;  ///< the worst of each access first
  std::size_t worst_ones_ = 0;
  Tally present_;
  std::set<int> widths_;
  // These three count bytes.
  Index greatest_ = 0;  ///< the highest address
  Index unit_;          ///< what has to stay together: the widest access, and a bank's word
  Index across_;        ///< one row of banks
};

}  // namespace

std::vector<Layout> offer_layouts(const std::vector<AccessReport*>& accesses,
                                  const std::vector<std::vector<WeightedRequest>>& requests,
                                  const std::string& array, const Architecture& rules, double most_left,
                                  std::optional<Index> row_bytes) {
  std::set<int> widths;
  for (std::size_t at = 0; at < accesses.size(); ++at) {
    widths.insert(accesses[at]->worst.request.element_bytes);
    for (const WeightedRequest& each : requests[at]) widths.insert(each.request.element_bytes);
  }
  const LayoutSearch search(requests, std::move(widths), rules);
  std::vector<Layout> layouts = search.best_layouts(row_bytes);
  for (const Layout& layout : layouts) {
    offer_fix(accesses, search.shares_of(layout),
              {.kind = layout.kind(),
               .advice = search.advice_for(layout, array),
               .reach = "accesses to " + array,
               .layout = layout.of_bytes},
              most_left);
  }
  return layouts;
}

}  // namespace kapbench::explain
