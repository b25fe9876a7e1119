#include "explain/print/kernel.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "explain/print/access.hpp"
#include "results/judge/reasons.hpp"
#include "results/judge/wording.hpp"

namespace kapbench::explain {
namespace {

using results::format_percent;

std::string with_spaces(const char* name) { return replace_all(name, "_", " "); }

/// What a copy to local memory costs, and its fix.
std::string describe(const ParameterCopy& copy) {
  constexpr double sector_bytes = 32;
  return fmt::format(
      "Every thread copies {} to local memory at {}: {} bytes each, and {} in all. The compiler does that "
      "for a parameter that is changed, indexed by a variable, or passed on by its address. Fix: if it is "
      "only read, declare it const __grid_constant__.",
      copy.parameter, copy.place.shown(), copy.bytes,
      format_bytes(static_cast<Index>(std::min(copy.sectors * sector_bytes, 0x1p62))));
}

/// The shares of the two ceilings that bound any kernel, however it is written.
struct CeilingShares {
  double memory = 0;
  double issue = 0;
};

CeilingShares ceiling_shares(const KernelReport& report, const DeviceProfile& device) {
  double bytes = 0;
  for (const auto& [name, count] : report.counters) {
    if (std::string_view(name).starts_with("memory_")) bytes += count;
  }
  const HardwareLimit* issue =
      first_where(report.timing.limits, [](const HardwareLimit& limit) { return limit.name == "issue"; });
  const auto share = [&](double seconds) { return std::min(1.0, seconds / report.timing.seconds); };
  return {share(bytes / device.memory_read_rate), issue != nullptr ? share(issue->seconds) : 0};
}

std::string occupancy_sentence(const Occupancy& occupancy) {
  using Bound = Occupancy::Bound;
  static const std::map<Bound, const char*> causes{{Bound::threads, "the most that this block size allows"},
                                                   {Bound::blocks, "bound by the most blocks that it holds"},
                                                   {Bound::registers, "bound by registers"},
                                                   {Bound::shared_memory, "bound by shared memory"},
                                                   {Bound::grid, "bound by the small grid"}};
  return fmt::format("Occupancy is {}: {:.3g} of a multiprocessor's {:.0f} warps, in up to {}, {}.",
                     format_percent(occupancy.achieved_warps / occupancy.most_warps),
                     occupancy.achieved_warps, occupancy.most_warps, counted(occupancy.blocks, "block"),
                     causes.at(occupancy.bound));
}

/// "130 us (41%)"
std::string saving_of(double seconds_after, const KernelReport& report) {
  const double saved = report.timing.seconds - seconds_after;
  return fmt::format("{} ({})", format_seconds(saved), format_percent(saved / report.timing.seconds));
}

std::string quoted_line(const SourceLine& place, const std::string& share, SourceTexts& texts) {
  std::string text = abbreviate(texts.text_of(place), 110);
  std::ranges::replace(text, '\t', ' ');
  return fmt::format("\n  {}{}  {}\n", place.shown(), share.empty() ? "" : " (" + share + ")",
                     printable(text));
}

std::string faults_text(const KernelReport& report, SourceTexts& texts) {
  std::string text;
  for (const Finding& finding : report.findings) {
    text += quoted_line(finding.place, {}, texts) +
            wrapped(fmt::format("Fault, {}: {}.", with_spaces(kind_of(finding)), finding.message), 4);
  }
  return text;
}

std::string advice_text(const KernelReport& report) {
  std::string text;
  int rank = 0;
  for (const Advice& advice : report.advice) {
    text += '\n' +
            wrapped(fmt::format("{}. {}, at {}: {}.", ++rank, capitalised(with_spaces(kind_of(advice))),
                                advice.place.shown(), gain_of(advice, report)),
                    2) +
            wrapped(advice.message, 5);
  }
  return text;
}

/// A bar for each limit that has any work, as long as the time that it would take alone.
std::string limits_text(const PredictedTime& timing) {
  constexpr int longest = 30;
  std::string text = "\n";
  for (const HardwareLimit& limit : timing.limits) {
    if (limit.seconds <= 0) continue;
    const auto length =
        static_cast<std::size_t>(std::lround(longest * limit.seconds / timing.limits[0].seconds));
    text += fmt::format("  {:<8} {:>8}{}{}\n", limit.name, format_seconds(limit.seconds),
                        length > 0 ? "  " : "", std::string(length, '#'));
  }
  return text;
}

const AccessReport* first_wasteful(const LineReport& line) {
  return first_where(line.accesses, [](const AccessReport& access) {
    return !access.cause.empty() && access.space.empty();
  });
}

/// A fix that is among the advice has been told already, and with its time.
AccessReport without_advised_fixes(AccessReport access, const KernelReport& report) {
  std::erase_if(access.fixes, [&](const Fix& fix) {
    return std::ranges::any_of(report.advice, [&](const Advice& advice) {
      return fix.kind == kind_of(advice) && advice.array == access.array;
    });
  });
  return access;
}

std::string lines_text(const KernelReport& report, SourceTexts& texts) {
  constexpr std::size_t most_lines = 12;
  constexpr double least_share = 0.05;
  std::string text;
  AccessPrinter printer(4);
  std::size_t shown = 0;
  for (const LineReport& line : report.lines) {
    if (line.accesses.empty() && line.seconds < least_share * report.timing.seconds) continue;
    if (++shown > most_lines) continue;
    text += quoted_line(line.place, share_of(line, report), texts);
    for (const AccessReport& access : line.accesses)
      text += printer.text(without_advised_fixes(access, report));
  }
  if (shown > most_lines)
    text += fmt::format("\n  --json has {} more.\n", counted(shown - most_lines, "line"));
  return text;
}

std::string worst_request_text(const KernelReport& report, const Architecture& rules) {
  for (const LineReport& line : report.lines) {
    if (const AccessReport* access = first_wasteful(line)) {
      return fmt::format("\n  The worst request of {} to {}:\n{}", line.place.shown(),
                         printable(access->array), request_text(access->worst, rules, 2));
    }
  }
  return {};
}

}  // namespace

const char* kind_of(const Finding& finding) {
  constexpr std::array names{"out_of_bounds",     "misaligned", "race",     "endless",     "uninitialized",
                             "divergent_barrier", "bad_mask",   "overflow", "wrong_output"};
  return names.at(static_cast<std::size_t>(finding.kind));
}

const char* kind_of(const Advice& advice) {
  constexpr std::array names{
      "padding",      "swizzle",         "axes",         "split",      "alignment",
      "vector_width", "loads_in_flight", "reuse",        "small_grid", "partial_warps",
      "occupancy",    "divergence",      "local_memory", "spills",     "constant_memory",
      "atomics"};
  return names.at(static_cast<std::size_t>(advice.kind));
}

const char* bound_of(const Occupancy& occupancy) {
  constexpr std::array names{"threads", "blocks", "registers", "shared_memory", "grid"};
  return names.at(static_cast<std::size_t>(occupancy.bound));
}

std::string headline_of(const KernelReport& report, const DeviceProfile& device) {
  std::string text = "Counted, but with no time.";
  if (has_time(report)) {
    const bool is_mostly_launch = report.timing.seconds < 2 * device.launch_seconds;
    text = fmt::format("About {} on an {}, {}limited by {}.", format_seconds(report.timing.seconds),
                       device.name, is_mostly_launch ? "mostly for the launch itself, and else " : "",
                       results::limit_in_words(report.timing.limits[0].name));
  }
  for (const ParameterCopy& copy : report.copies) text += " " + describe(copy);
  return text;
}

std::string utilization_of(const KernelReport& report, const DeviceProfile& device) {
  const CeilingShares shares = ceiling_shares(report, device);
  return fmt::format("It uses {} of the memory's bandwidth, and {} of the peak rate of instructions. {}",
                     format_percent(shares.memory), format_percent(shares.issue),
                     occupancy_sentence(report.occupancy));
}

std::string basis_of(const KernelReport& report) {
  std::string text = report.blocks == 1
                         ? "Counted, and searched for faults, in its one block"
                         : fmt::format("Counted, and searched for faults, in all {} blocks", report.blocks);
  if (report.blocks_run < report.blocks) {
    text = fmt::format("Counted, and searched for faults, in a sample of {} of {} blocks", report.blocks_run,
                       report.blocks);
    if (report.uncertainty >= 0.005)
      text += ", which differ, so to about " + results::format_percent(report.uncertainty);
  }
  if (!report.verified.empty()) text += ". As expected: " + join(report.verified, ", and ");
  return text + ".";
}

std::string unjudged_in(const KernelReport& report) {
  return join(
      transformed(report.unjudged, [](const std::string& part) { return "Not judged: " + part + "."; }), " ");
}

std::string gain_of(const Advice& advice, const KernelReport& report) {
  if (!advice.predicted_seconds) return "the model cannot tell the gain";
  const std::string saving = saving_of(*advice.predicted_seconds, report);
  if (!advice.was_tried) return "would save " + saving + ", by the model's estimate";
  return "saves " + saving + " when tried" + (advice.patch.empty() ? "" : "; --fix writes the patch");
}

std::string share_of(const LineReport& line, const KernelReport& report) {
  return has_time(report) ? format_percent(line.seconds / report.timing.seconds) : "";
}

std::string worst_line_of(const KernelReport& report) {
  if (!report.findings.empty()) return report.findings[0].place.shown() + ", a fault";
  if (!report.copies.empty()) return report.copies[0].place.shown() + ", a copy to local memory";
  const auto worst = std::ranges::max_element(
      report.lines, {}, [](const LineReport& line) { return most_waste_of(line.accesses); });
  const std::string waste = format_waste(report.lines.empty() ? 0 : most_waste_of(worst->accesses));
  return waste == "ideal" ? "all are ideal" : worst->place.shown() + ", " + waste;
}

std::string top_advice_of(const KernelReport& report, const DeviceProfile& device) {
  if (!has_time(report)) return {};
  if (report.advice.empty()) {
    const CeilingShares shares = ceiling_shares(report, device);
    return fmt::format("none; at {} of peak {}", format_percent(std::max(shares.memory, shares.issue)),
                       shares.memory >= shares.issue ? "bandwidth" : "issue rate");
  }
  const Advice& first = report.advice.front();
  std::string what = fmt::format("{}, line {}", with_spaces(kind_of(first)), first.place.line);
  if (!first.predicted_seconds) return what;
  return what + ", saves " + format_percent(1 - *first.predicted_seconds / report.timing.seconds);
}

std::string kernel_text(const KernelReport& report, const KernelSettings& settings, bool is_alone,
                        SourceTexts& texts) {
  std::string text;
  if (!report.findings.empty())
    text += wrapped("It has " + counted(report.findings.size(), "fault") + ".", 2);
  if (report.has_counts) text += wrapped(headline_of(report, settings.device), 2);
  if (!report.unjudged.empty()) text += wrapped(unjudged_in(report), 2);
  text += faults_text(report, texts);
  if (!report.has_counts) return text;
  if (has_time(report))
    text += advice_text(report) + limits_text(report.timing) +
            wrapped(utilization_of(report, settings.device), 2);
  text += wrapped(basis_of(report), 2) + lines_text(report, texts);
  return is_alone ? text + worst_request_text(report, settings.rules) : text;
}

}  // namespace kapbench::explain
