#include "explain/patch/edits/layouts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "explain/access/layouts.hpp"
#include "explain/advice/resources.hpp"
#include "explain/patch/edits/relayout.hpp"

namespace kapbench::explain::patch {
namespace {

using Accesses = std::vector<AccessReport*>;

constexpr double most_static_bytes = 48 * kib;
/// A padding that leaves more of an array's wavefronts is not worth a change.
constexpr double most_wavefronts_left = 0.9;

template <class Reports>
const Fix* find_fix(const Reports& accesses, const std::string& kind) {
  for (const AccessReport* access : accesses) {
    const auto found = std::ranges::find(access->fixes, kind, &Fix::kind);
    if (found != access->fixes.end()) return &*found;
  }
  return nullptr;
}

/// 0 if the source does not tell.
Index element_bytes_of(const SharedArray& array, const MemoryRegion& region, const KernelSource& source) {
  Index elements = 1;
  for (const Node* extent : array.extents)
    elements *= std::clamp<Index>(source.value_of(*extent).value_or(0), 0,
                                  region.bytes / std::max<Index>(1, elements) + 1);
  return elements > 0 && region.bytes % elements == 0 ? region.bytes / elements : 0;
}

Accesses accesses_in(KernelReport& report, const std::string& array) {
  Accesses found;
  for (LineReport& line : report.lines) {
    for (AccessReport& access : line.accesses) {
      if (access.array == array && is_in_shared(access)) found.push_back(&access);
    }
  }
  return found;
}

void withdraw_layout(const Accesses& accesses, const std::string& kind) {
  for (AccessReport* access : accesses)
    std::erase_if(access->fixes, [&](const Fix& fix) { return fix.kind == kind; });
}

void withdraw_padding(const Accesses& accesses) { withdraw_layout(accesses, "padding"); }

/// `wmma` takes a tile by its first element and the distance of its rows, and so can follow no swizzle.
bool is_moved_by_wmma(const std::string& array, const KernelReport& report, const KernelSource& source) {
  Nodes callees = source.names("load_matrix_sync");
  std::ranges::copy(source.names("store_matrix_sync"), std::back_inserter(callees));
  return std::ranges::any_of(report.lines, [&](const LineReport& line) {
    return std::ranges::count(line.accesses, array, &AccessReport::array) > 0 &&
           std::ranges::any_of(callees, [&](const Node* callee) {
             return callee->file->path() == line.place.path && callee->line == line.place.line;
           });
  });
}

void withdraw_swizzle(const std::string& array, KernelReport& report) {
  const Accesses accesses = accesses_in(report, array);
  if (find_fix(accesses, "swizzle") == nullptr) return;
  withdraw_layout(accesses, "swizzle");
  std::erase_if(report.advice, [&](const Advice& advice) {
    return advice.kind == AdviceKind::swizzle && advice.array == array;
  });
}

/// A padding's "as in [][32 + 1]" counts what is accessed at once, and would be read as the declaration.
void replace_example(const Accesses& accesses, const std::string& example) {
  for (AccessReport* access : accesses) {
    for (Fix& fix : access->fixes) {
      const std::size_t start = fix.advice.find(", as in [");
      if (start != std::string::npos) fix.advice.replace(start, fix.advice.find(':', start) - start, example);
    }
  }
}

/// Each access is stood for by its worst request. Returns false, and changes nothing, if no padding helps.
bool pad_rows_instead(const Accesses& accesses, Index row_bytes, const Architecture& rules) {
  std::vector<AccessReport> copies =
      transformed(accesses, [](const AccessReport* access) { return *access; });
  Accesses padded;
  std::vector<std::vector<WeightedRequest>> requests;
  for (AccessReport& copy : copies) {
    padded.push_back(&copy);
    requests.push_back({{copy.worst.request, std::max<Index>(1, static_cast<Index>(copy.totals.requests))}});
  }
  withdraw_padding(padded);
  offer_layouts(padded, requests, accesses[0]->array, rules, most_wavefronts_left, row_bytes);
  if (find_fix(padded, "padding") == nullptr) return false;
  for (std::size_t at = 0; at < copies.size(); ++at) {
    std::ranges::stable_sort(copies[at].fixes, {}, &Fix::all_after);
    *accesses[at] = std::move(copies[at]);
  }
  return true;
}

void fit_padding(const Accesses& accesses, const SharedArray& array, const MemoryRegion& region, double room,
                 const KernelSource& source, const Architecture& rules) {
  const Node* const row = array.row();
  const Index width = element_bytes_of(array, region, source);
  const Index row_bytes = row == nullptr ? 0 : source.value_of(*row).value_or(0) * width;
  const Relayout found = find_fix(accesses, "padding")->layout;
  if (row_bytes > 0 && found.row != row_bytes && !pad_rows_instead(accesses, row_bytes, rules) &&
      array.extents.size() > 1 && !is_alike_in_each_row(found, row_bytes))
    return withdraw_padding(accesses);
  const Relayout& layout = find_fix(accesses, "padding")->layout;
  if (layout.row == row_bytes && layout.padding % width == 0) {
    replace_example(accesses, fmt::format(", as in [][{} + {}]", row_bytes / width, layout.padding / width));
  } else if (array.extents.size() > 1) {
    replace_example(accesses, "");
  }
  const Index growth = region.bytes / layout.row * layout.padding;
  if (static_cast<double>(growth) > room) withdraw_padding(accesses);
}

bool keeps_accesses_whole(const Relayout& layout, const SharedArray& array, Index element_bytes,
                          const std::vector<const AccessReport*>& accesses) {
  constexpr Index widest_vector = 16;
  if (!layout.flips.empty() && !std::has_single_bit(static_cast<std::uint64_t>(element_bytes))) return false;
  // The search keeps whole what this case accesses, but another may take a path with vectors.
  const bool has_shown_vectors = std::ranges::any_of(accesses, [&](const AccessReport* access) {
    return access->worst.request.element_bytes > element_bytes;
  });
  return layout.keeps_whole(element_bytes) &&
         (!array.has_vectors || has_shown_vectors || layout.keeps_whole(widest_vector));
}

std::optional<Candidate> layout_candidate(const Subject& subject, const MemoryRegion& region,
                                          AdviceKind kind) {
  const std::vector<const AccessReport*> accesses = subject.accesses_to(region.name);
  const Fix* const fix = find_fix(accesses, kind == AdviceKind::padding ? "padding" : "swizzle");
  const std::optional<SharedArray> array =
      fix != nullptr ? find_shared_array(subject.source, region.name, subject.launch.block) : std::nullopt;
  const Index width = array ? element_bytes_of(*array, region, subject.source) : 0;
  if (width == 0 || !keeps_accesses_whole(fix->layout, *array, width, accesses)) return std::nullopt;
  std::optional<Rewrite> rewrite = rewrite_layout(*array, fix->layout.in_runs_of(width), subject.source);
  if (!rewrite) return std::nullopt;
  Totals sum;
  // The estimate's figure is of these accesses too.
  for (const AccessReport* access : accesses) {
    if (std::ranges::count(access->fixes, fix->kind, &Fix::kind) > 0) sum.add(access->totals);
  }
  const DeviceProfile& device = subject.settings.device;
  const double wavefront_rate =
      device.clock_rate() * std::min(device.multiprocessors, static_cast<double>(subject.report.blocks));
  // Of two layouts that do equally well, a padding is the smaller edit.
  const double preference = kind == AdviceKind::padding ? 1 : 0.9;
  return Candidate{
      .kind = kind,
      .place = subject.worst_line([&](const AccessReport& each) { return each.array == region.name; }),
      .problem = fmt::format("Bank conflicts make accesses to {} take {:.3g} times their ideal wavefronts.",
                             region.name, sum.waste()),
      .change = std::move(rewrite->change),
      .edits = std::move(rewrite->edits),
      .hope =
          preference * (fix->all_before - fix->all_after) / wavefront_rate / subject.report.timing.seconds,
      .array = region.name};
}

}  // namespace

void fit_layouts(KernelReport& report, const Program& program, const KernelSource& source,
                 const Architecture& rules) {
  const double room = most_static_bytes - resource_in(report.resources, "static_shared_bytes");
  for (const int position : program.shared_regions) {
    const MemoryRegion& region = program.regions[position];
    if (is_moved_by_wmma(region.name, report, source)) withdraw_swizzle(region.name, report);
    const Accesses accesses = accesses_in(report, region.name);
    if (find_fix(accesses, "padding") == nullptr) continue;
    const std::optional<SharedArray> array = find_shared_array(source, region.name, program.block);
    if (!array) continue;
    const std::string first_words = find_fix(accesses, "padding")->advice;
    fit_padding(accesses, *array, region, room, source, rules);
    const Fix* const fitted = find_fix(accesses, "padding");
    const auto is_about_it = [&](const Advice& advice) {
      return advice.kind == AdviceKind::padding && advice.array == region.name;
    };
    if (fitted == nullptr) std::erase_if(report.advice, is_about_it);
    for (Advice& advice : report.advice) {
      if (is_about_it(advice)) advice.message = replace_all(advice.message, first_words, fitted->advice);
    }
  }
}

Candidates propose_layouts(const Subject& subject) {
  Candidates found;
  for (const int position : subject.program.shared_regions) {
    for (const AdviceKind kind : {AdviceKind::padding, AdviceKind::swizzle}) {
      if (std::optional<Candidate> candidate =
              layout_candidate(subject, subject.program.regions[position], kind))
        found.push_back(std::move(*candidate));
    }
  }
  return found;
}

}  // namespace kapbench::explain::patch
