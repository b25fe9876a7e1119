#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/text.hpp"
#include "explain/patch/edits/candidate.hpp"
#include "explain/patch/edits/shared_array.hpp"

namespace kapbench::explain::patch {
namespace {

constexpr Index widest_access = 16;

/// "Pair", of "ns::Pair const*". Empty for a template, whose other instances may have other sizes.
std::string pointee_in(std::string type) {
  if (type.find('<') != std::string::npos) return {};
  type = replace_all(replace_all(type.substr(0, type.find('*')), " const", ""), " volatile", "");
  return type.substr(type.find_last_of(": ") + 1);
}

/// Null unless there is one, and it is no member of another structure, whose layout would change.
const Node* find_structure(const KernelSource& source, const std::string& name) {
  std::set<const Node*> found;
  std::set<std::string> aliases{name};
  for (const Node* each : source.names(name)) {
    const Node& parent = *each->parent;
    const Node* const type = parent.is("type_definition") ? parent.child("type") : &parent;
    if (type->is("struct_specifier") && type->child("body") != nullptr) found.insert(type);
    const Node* const alias = each->enclosing("type_definition");
    if (alias != nullptr && declared_name(*alias) != nullptr) aliases.insert(declared_name(*alias)->text());
    if (each->enclosing("alias_declaration") != nullptr) return nullptr;
  }
  for (const std::string& alias : aliases) {
    for (const Node* each : source.names(alias)) {
      const Node* const member = each->enclosing("field_declaration");
      const bool is_held = member != nullptr && member->child_of_type("pointer_declarator") == nullptr &&
                           member->child_of_type("function_declarator") == nullptr;
      if (is_held || each->enclosing("base_class_clause") != nullptr) return nullptr;
    }
  }
  return found.size() == 1 && !(*found.begin())->has_error ? *found.begin() : nullptr;
}

std::optional<TextEdit> align_structure(const Node& structure, Index bytes) {
  if (structure.child_of_type("attribute_specifier") != nullptr) return std::nullopt;
  if (const Node* const present = structure.child_of_type("alignas_qualifier"))
    return replacing(*present->parts()[0], std::to_string(bytes));
  return after(*structure.children[0], fmt::format(" alignas({})", bytes));
}

/// Whether each thread takes all of an element, in accesses narrower than `bytes`.
bool is_taken_whole(const AccessReport& access, const std::vector<const AccessReport*>& all,
                    Index element_bytes, Index bytes, double warps) {
  double taken = 0;
  for (const AccessReport* each : all) {
    if (each->operation == access.operation)
      taken += each->totals.requests * each->worst.request.element_bytes;
  }
  return access.worst.request.element_bytes < bytes && access.totals.excess() > 0 &&
         taken > 0.6 * warps * static_cast<double>(element_bytes);
}

std::optional<Candidate> structure_candidate(const Subject& subject, std::size_t parameter) {
  const std::vector<kernel::Pointer>& pointers = subject.launch.arguments[parameter].pointers;
  if (pointers.size() != 1) return std::nullopt;
  const kernel::Buffer& buffer = subject.launch.buffers[pointers[0].buffer];
  const Index size = buffer.element().bytes;
  // An alignment that divides the size leaves the size as it is.
  const Index bytes = std::gcd(size, widest_access);
  const std::vector<const AccessReport*> accesses = subject.accesses_to(buffer.name());
  const double warps = std::min(static_cast<double>(subject.report.blocks * subject.program.warps()),
                                static_cast<double>(buffer.count()) / warp_size);
  const bool could_widen = std::ranges::any_of(accesses, [&](const AccessReport* access) {
    return is_taken_whole(*access, accesses, size, bytes, warps);
  });
  const std::string name = pointee_in(subject.source.type_of_parameter(parameter));
  const Node* const structure = could_widen ? find_structure(subject.source, name) : nullptr;
  const std::optional<TextEdit> edit =
      structure != nullptr ? align_structure(*structure, bytes) : std::nullopt;
  if (!edit) return std::nullopt;
  return Candidate{
      .kind = AdviceKind::alignment,
      .place = subject.worst_line([&](const AccessReport& each) { return each.array == buffer.name(); }),
      .problem = fmt::format("Each {} of {} is moved in pieces, as its alignment is less than {} bytes.",
                             name, buffer.name(), bytes),
      .change =
          fmt::format("Align {0} with alignas({1}), which keeps its size; its arrays must then start at a "
                      "multiple of {1} bytes, as those of cudaMalloc do.",
                      name, bytes),
      .edits = {*edit},
      .hope = 1,
      .array = buffer.name()};
}

/// The assembler joins neighbouring accesses only where it knows that they are aligned.
std::optional<Candidate> shared_candidate(const Subject& subject, const MemoryRegion& region) {
  if (region.address % widest_access == 0 || region.bytes < 4 * widest_access) return std::nullopt;
  const std::optional<SharedArray> array =
      find_shared_array(subject.source, region.name, subject.launch.block);
  if (!array || !array->declaration().all("alignas_qualifier").empty()) return std::nullopt;
  return Candidate{
      .kind = AdviceKind::alignment,
      .place = subject.worst_line([&](const AccessReport& each) { return each.array == region.name; }),
      .problem = fmt::format("{} starts {} past a multiple of 16, so its neighbouring reads are not joined.",
                             region.name, counted(region.address % widest_access, "byte")),
      .change = fmt::format("Align it: declare {} with __align__(16).", region.name),
      .edits = {before(*array->declaration().child("type"), "__align__(16) ")},
      .hope = std::max(subject.share_of("banks"), subject.share_of("L1")) / 2,
      .array = region.name};
}

}  // namespace

Candidates propose_alignments(const Subject& subject) {
  Candidates found;
  const auto add = [&](std::optional<Candidate> candidate) {
    if (!candidate) return;
    const auto same = std::ranges::find(found, candidate->edits, &Candidate::edits);
    same != found.end() ? same->other_arrays.push_back(candidate->array)
                        : found.push_back(std::move(*candidate));
  };
  for (std::size_t at = 0; at < subject.launch.arguments.size(); ++at) add(structure_candidate(subject, at));
  for (const int position : subject.program.shared_regions)
    add(shared_candidate(subject, subject.program.regions[position]));
  return found;
}

}  // namespace kapbench::explain::patch
