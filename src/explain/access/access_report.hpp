#pragma once

// What is said of one access to an array, whether it was given as an index or written in a kernel.
//
// A request is one memory instruction of one warp. The architecture's rules say how many transactions it
// takes (sectors, lines or wavefronts), and the ideal: the fewest that could carry its bytes. Their ratio is
// its waste. An access is all the requests that one index, or one line of a kernel, makes to one array.
//
// Two of those requests are kept. The worst is the costliest that could be cheaper; it is drawn, and the
// cause is read from its addresses. The most wasteful has the highest ratio, and is what a gate judges. They
// differ where a warp has idle threads.

#include <optional>
#include <string>
#include <vector>

#include "device/architecture/cost.hpp"
#include "device/architecture/relayout.hpp"
#include "device/architecture/tally.hpp"

namespace kapbench::explain {

using device::access::Architecture;
using device::access::Geometry;
using device::access::Operation;
using device::access::Prediction;
using device::access::Relayout;
using device::access::Request;
using device::access::Tally;

/// Sums over requests. They are estimates where a kernel's blocks were sampled.
struct Totals {
  double requests = 0;
  double transactions = 0;
  double ideal = 0;

  void add(const Totals& other, double times = 1) {
    requests += other.requests * times;
    transactions += other.transactions * times;
    ideal += other.ideal * times;
  }
  /// How many times their ideal the requests take; 0 if there are none.
  double waste() const { return ideal > 0 ? transactions / ideal : 0; }
  double excess() const { return transactions - ideal; }
};

/// One request, its cost, and who makes it.
struct CountedRequest {
  Request request = {};
  device::access::Cost cost = {};
  Index block = 0;
  Index warp = 0;
  std::optional<Index> step = {};  ///< a kernel's requests have none
};

/// A request, and how many of the launch's it stands for.
struct WeightedRequest {
  Request request;
  Index repeats = 1;
};

/// A change of the code, and the transactions that it would leave.
struct Fix {
  std::string kind;  ///< "padding", "swizzle", "axes", "split" or "alignment"
  std::string advice;
  std::string reach;        ///< the accesses that it changes: "accesses to tile", "of the kernel"
  double transactions = 0;  ///< what it leaves of this access's transactions
  double all_before = 0;    ///< the transactions of all the accesses that it changes
  double all_after = 0;
  Relayout layout = {};  ///< of a padding or a swizzle, in bytes
};

struct AccessReport {
  std::string array;  ///< its name, or for an index the expression in brackets
  Operation operation = Operation::read;
  Totals totals = {};
  CountedRequest worst = {};
  Totals most_wasteful = {};  ///< the totals of that one request
  std::string cause = {};     ///< empty if every request is ideal
  std::vector<Fix> fixes = {};
  std::string space = {};  ///< "local" or "constant"; empty for the worst request's own, which can be drawn

  const std::string& unit() const { return worst.cost.prediction.unit; }
};

Totals totals_of(const std::vector<AccessReport>& accesses);
/// The highest waste of any request. A ratio of the sums would let one access hide another.
double most_waste_of(const std::vector<AccessReport>& accesses);

/// What a request's addresses do not tell of their cause.
struct AccessContext {
  Index block_width = 0;   ///< blockDim.x of a block of several rows, else 0
  Index struct_bytes = 0;  ///< the size of the array's elements if they are structures, else 0
};

/// Why a request takes more than its ideal, in a sentence or two. Empty if it does not.
std::string cause_of(const Request& request, const Architecture& rules, const AccessContext& context);

/// `shares` is what the fix leaves of each access's transactions. If it leaves less than `most_left` of them
/// all, it is added to each wasteful access for which that holds too.
void offer_fix(const std::vector<AccessReport*>& accesses, const std::vector<double>& shares, Fix fix,
               double most_left);

}  // namespace kapbench::explain
