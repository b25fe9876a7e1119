#include "kernel/launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/text.hpp"
#include "core/typed_text.hpp"
#include "experiment/kernel_pattern.hpp"
#include "kernel/scalar.hpp"
#include "measure/workload.hpp"

namespace kapbench::kernel {
namespace {

using Kind = Type::Kind;

/// A parameter, or a member of one that is a structure.
struct Slot {
  std::string name;  ///< "n", "A.width"
  const Type& type;
  Index offset;
};

class Matcher {
 public:
  Matcher(const KernelCase& asked, const Signature& signature)
      : asked_(asked), signature_(signature), launch_{asked.grid, asked.block, asked.shared_bytes} {}

  Launch match() && {
    const std::vector<Field>& parameters = signature_.parameters;
    if (!asked_.args.empty() && asked_.args.size() != parameters.size()) {
      throw BadParameter(
          "args", fmt::format("it gives {}, and the kernel takes {}", asked_.args.size(), parameters.size()));
    }
    for (std::size_t at = 0; at < parameters.size(); ++at) {
      const Field& parameter = parameters[at];
      const bool is_view = parameter.type.kind == Kind::view;
      launch_.arguments.push_back({std::vector<std::byte>(is_view ? sizeof(void*) : parameter.type.bytes)});
      const Slot slot{parameter.name.empty() ? std::to_string(at + 1) : parameter.name, parameter.type, 0};
      if (!asked_.args.empty()) {
        give(slot, asked_.args[at]);
      } else if (parameter.name.empty() || (signature_.is_ptx && !is_given(slot.name))) {
        throw BadParameter("args", fmt::format("parameter {} of the kernel has no name to go by; list all {} "
                                               "in order, as in args: [out, in, n]",
                                               at + 1, parameters.size()));
      } else {
        give_by_name(slot);
      }
    }
    for (const Field& variable : signature_.variables) give_variable(variable);
    return std::move(launch_);
  }

 private:
  bool is_given(const std::string& name) const {
    return asked_.find_array(name) != nullptr || asked_.vars.contains(name);
  }

  /// Names the array or var that was most likely meant.
  [[noreturn]] void refuse_missing(const Slot& slot, const std::string& name) const {
    const bool wants_array = slot.type.kind != Kind::scalar;
    if (asked_.texts.contains(name) && !wants_array) throw BadParameter(name, asked_.texts.at(name));
    std::vector<std::string> names;
    for (const ArraySettings& array : asked_.arrays) {
      if (wants_array) names.push_back(array.name);
    }
    for (const auto& var : asked_.vars) {
      if (!wants_array && !var.first.starts_with("grid") && !var.first.starts_with("block"))
        names.push_back(var.first);
    }
    std::erase_if(names, [&](const std::string& other) {
      return std::ranges::count(signature_.parameters, other, &Field::name) > 0;
    });
    const std::string advice = names.empty() ? "" : typed::suggest(name, names);
    throw BadParameter(
        asked_.args.empty() ? "kernel" : "args",
        fmt::format("parameter {} needs {} {} under {}{}", typed::quote(slot.name),
                    wants_array ? "the array" : "the var", typed::quote(name),
                    wants_array ? "arrays" : "vars", advice.starts_with("did") ? "; " + advice : ""));
  }

  /// A member `width` of a parameter `A` takes `A_width`, or else `width`.
  void give_by_name(const Slot& slot) {
    if (slot.type.kind == Kind::structure) {
      for (const Slot& member : members_of(slot)) give_by_name(member);
      return;
    }
    std::string whole = slot.name;
    std::erase(whole, ']');
    std::ranges::replace_if(
        whole, [](char letter) { return letter == '.' || letter == '['; }, '_');
    const std::string last = slot.name.substr(slot.name.rfind('.') + 1);
    const std::string& name = is_given(whole) || !is_given(last) ? whole : last;
    if (!is_given(name)) refuse_missing(slot, name);
    give(slot, name);
  }

  static std::vector<Slot> members_of(const Slot& slot) {
    if (slot.type.fields.empty() && slot.type.bytes > 1)
      throw BadParameter("kernel", fmt::format("parameter {} has no public members to give values to",
                                               typed::quote(slot.name)));
    std::vector<Slot> members;
    for (const Field& field : slot.type.fields) {
      if (field.type.kind == Kind::view)
        throw BadParameter("kernel", "a View must be a parameter of its own, and no member");
      for (Index at = 0; at < field.count; ++at) {
        members.push_back({slot.name + "." + field.name + (field.count > 1 ? fmt::format("[{}]", at) : ""),
                           field.type, slot.offset + field.offset + at * field.type.bytes});
      }
    }
    return members;
  }

  void give(const Slot& slot, const std::string& text) {
    const ArraySettings* array = asked_.find_array(text);
    const bool may_be_address = signature_.is_ptx && slot.type.bytes == sizeof(void*);
    if (slot.type.kind == Kind::structure) return give_members(slot, text);
    if (array != nullptr && (slot.type.kind != Kind::scalar || may_be_address))
      return give_array(slot, *array);
    if (array != nullptr)
      array_fault(*array,
                  fmt::format("parameter {} is a number, so it belongs under vars", typed::quote(slot.name)));
    if (slot.type.kind == Kind::scalar) return give_number(slot, text);
    if (slot.type.kind == Kind::view || (text != "nullptr" && text != "NULL" && text != "0"))
      refuse_missing(slot, text);
  }

  [[noreturn]] static void array_fault(const ArraySettings& array, const std::string& cause) {
    throw BadParameter("arrays." + array.name, cause);
  }

  void give_members(const Slot& slot, const std::string& text) {
    const std::vector<Slot> members = members_of(slot);
    const bool has_braces = text.starts_with('{') && text.ends_with('}');
    const std::vector<std::string> parts =
        has_braces ? split_outside_brackets(text.substr(1, text.size() - 2)) : std::vector{text};
    if (parts.size() != members.size()) {
      throw BadParameter(
          "args",
          fmt::format("parameter {} is a structure of {} members; give them in quotes, as in \"{{a, b}}\"",
                      typed::quote(slot.name), members.size()));
    }
    for (std::size_t at = 0; at < parts.size(); ++at) give(members[at], parts[at]);
  }

  void give_number(const Slot& slot, const std::string& text) {
    const std::string blamed = asked_.args.empty() ? text : "args";
    Column value;
    try {
      value = std::visit([](auto number) { return Column(std::vector{number}); },
                         Formula(text, asked_.vars).value());
    } catch (const FormulaError& error) {
      throw BadParameter(blamed, error.what());
    }
    Scalar scalar = slot.type.scalar;
    const double wanted = as_reals(value)[0];
    // PTX may give a number's width alone, and calls an int unsigned.
    if (signature_.is_ptx && !is_real(scalar) && value.index() == 1 && slot.type.bytes >= 4)
      scalar = slot.type.bytes == 4 ? Scalar::f32 : Scalar::f64;
    std::byte* const place = launch_.arguments.back().bytes.data() + slot.offset;
    store(value, scalar, place, 0);
    const double got = as_reals(load(scalar, place, 1, 0))[0];
    const bool has_wrapped = signature_.is_ptx && got == wanted + std::exp2(8 * slot.type.bytes);
    if (!is_real(scalar) && !has_wrapped &&
        (got != wanted || (scalar == Scalar::u64 && wanted < 0 && !signature_.is_ptx))) {
      throw BadParameter(blamed, fmt::format("{} does not fit parameter {}, whose type is {}", wanted,
                                             typed::quote(slot.name), name_of(scalar)));
    }
  }

  void give_array(const Slot& slot, const ArraySettings& settings) {
    const Array array(settings, slot.type.element.get(), asked_.vars, slot.type.is_column_major);
    const std::vector<Index>& extents = slot.type.extents;
    if (extents.size() > 1 && extents.size() != array.shape().size())
      array.refuse(
          fmt::format("its View has rank {}, so it needs a shape of that many extents", extents.size()));
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      const Index given = extents.size() == 1 ? array.count() : array.shape()[axis];
      if (extents[axis] != 0 && extents[axis] != given)
        array.refuse(fmt::format("its View has a fixed extent of {}, not {}", extents[axis], given));
    }
    const auto same = std::ranges::find(launch_.arrays, settings.name,
                                        [](const UsedArray& used) { return used.array.name(); });
    if (same != launch_.arrays.end() && same->array.key() != array.key())
      array.refuse("the kernel takes it as two types");
    launch_.arguments.back().pointers.push_back(
        {slot.offset, static_cast<std::size_t>(same - launch_.arrays.begin())});
    if (same == launch_.arrays.end()) launch_.arrays.push_back({array});
  }

  /// A parameter of the same name hides it.
  void give_variable(const Field& variable) {
    if (std::ranges::count(signature_.parameters, variable.name, &Field::name) > 0) return;
    const ArraySettings* given = asked_.find_array(variable.name);
    ArraySettings settings =
        given != nullptr ? *given : ArraySettings{.name = variable.name, .values = variable.name};
    const bool is_typed = !signature_.is_ptx;
    const Index room = variable.count * variable.type.bytes;
    if (settings.shape.empty() && settings.file.empty() && is_typed) settings.shape = {variable.count};
    const Array array(settings, is_typed ? &variable.type : nullptr, asked_.vars);
    if (array.bytes() > room)
      array.refuse(
          fmt::format("it takes {} bytes, and the variable of that name has {}", array.bytes(), room));
    launch_.arrays.push_back({array, true});
  }

  const KernelCase& asked_;
  const Signature& signature_;
  Launch launch_;
};

}  // namespace

std::vector<std::byte> Argument::bytes_with(std::span<void* const> addresses) const {
  std::vector<std::byte> filled = bytes;
  for (const auto& [offset, array] : pointers)
    std::memcpy(filled.data() + offset, &addresses[array], sizeof(void*));
  return filled;
}

Launch match_arguments(const KernelCase& asked, const Signature& signature) {
  return Matcher(asked, signature).match();
}

}  // namespace kapbench::kernel
