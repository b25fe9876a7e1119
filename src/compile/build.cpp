#include "compile/build.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <regex>

#include "compile/invocation.hpp"
#include "compile/ptx_kernels.hpp"
#include "compile/record.hpp"
#include "compile/wrapper.hpp"
#include "core/files.hpp"
#include "kernel/sources.hpp"
#include "measure/workload.hpp"

namespace kapbench::compile {
namespace {

namespace fs = std::filesystem;

void write_text(const fs::path& path, const std::string& text) {
  replace_file(path, [&](std::ostream& out) { out << text; });
}

/// One run of the compiler, in a new folder of the cache, which goes again unless a kernel is kept there.
class Attempt {
 public:
  Attempt(const Request& request, const Cache& cache, const std::atomic<bool>& is_cancelled)
      : cache_(cache), folder_(cache.new_folder()), compiler_(request, folder_, is_cancelled) {}
  ~Attempt() {
    std::error_code ignored;
    fs::remove_all(is_kept_ ? compiler_.scratch() : folder_, ignored);
  }
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;

  Declarations scan(std::span<const Request* const> requests) {
    const kernel::Source& source = requests[0]->source;
    write_text(compiler_.wrapper(), source_text(requests));
    std::set<fs::path> own = kernel::own_files(source);
    own.insert(fs::weakly_canonical(compiler_.wrapper()));
    const auto whole_path = [&](const std::string& file) {
      return fs::weakly_canonical(source.folder / file);
    };
    Declarations declared = find_declarations(
        compiler_.preprocess(), [&](const std::string& file) { return own.contains(whole_path(file)); });
    std::set<std::string> files;
    for (const std::string& file : declared.files) {
      if (!file.starts_with('<') && file != compiler_.wrapper()) files.insert(source.folder / file);
    }
    declared.files = std::move(files);
    return declared;
  }

  std::vector<Json> compile(std::span<const Request* const> requests, std::span<const Export> exports,
                            const Declarations& declared) {
    write_text(compiler_.wrapper(), source_text(requests, declared.members) + exports_text(exports));
    std::map<std::string, std::string> symbols;
    if (requests[0]->target.product == Product::cubin) {
      write_text(folder_ / ptx_file, take_exports_from_ptx(compiler_.to_ptx(), symbols));
      assembler_report_ = compiler_.assemble(folder_ / ptx_file);
    } else {
      compiler_.to_library(compiler_.wrapper());
    }
    cache_.keep_inputs(folder_, declared.files);
    const std::string code = read_file(folder_ / code_file);
    std::vector<Json> records;
    for (const Export& each : exports) records.push_back(record_of(each, records.size(), code, symbols));
    return records;
  }

  /// A PTX file, or a library of kapbench's own.
  void compile_as_it_is(const Request& request) {
    if (request.target.product == Product::library) {
      compiler_.to_library(request.source.file);
    } else {
      assemble_foreign(std::string(without_byte_order_mark(read_file(request.source.file))));
    }
    cache_.keep_inputs(folder_, {});
  }

  /// A compiler such as Triton's declares the newest version that it knows, whatever it uses of it. Under the
  /// assembler's own version, an instruction that really is too new is still refused, by its name.
  void assemble_foreign(const std::string& text) {
    const auto assemble = [&](const std::string& each) {
      write_text(folder_ / ptx_file, each);
      assembler_report_ = compiler_.assemble(folder_ / ptx_file);
    };
    try {
      assemble(text);
    } catch (const CompileError& error) {
      std::cmatch known;
      if (!std::regex_search(error.what(), known, std::regex(R"(Unsupported \.version .* is '([\d.]+)')")))
        throw;
      assemble(std::regex_replace(text, std::regex(R"(\.version[ \t]+[\d.]+)"), ".version " + known.str(1)));
    }
  }

  void keep(Wanted& wanted, Json record) {
    record["compiler"] = compiler_.name();
    record["resources"] = resources_in(assembler_report_, record.value("symbol", ""));
    wanted.outcome = from_record(record, wanted.request->target.product, folder_);
    cache_.keep(wanted.key, folder_, std::move(record));
    is_kept_ = true;
  }

 private:
  static std::string without_byte_order_mark(std::string text) {
    return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
  }

  static Json record_of(const Export& exported, std::size_t number, const std::string& code,
                        const std::map<std::string, std::string>& symbols) {
    const auto symbol_of = [&](const std::string& name) {
      return symbols.contains(name) ? symbols.at(name) : name;
    };
    const std::string mark = signature_mark(number);
    const std::size_t start = code.find(mark + "{");
    if (start == std::string::npos)
      throw CompileError("the compiler's output lacks the kernel's signature; try without its flags");
    Json record = Json::parse(code.c_str() + start + mark.size());
    record["symbol"] = symbol_of(fmt::format("kapbench_kernel_{}", number));
    record["defined_at"] = exported.function->defined_at;
    Json& parameters = record["parameters"];
    Json& variables = record["variables"];
    for (Json* list : {&parameters, &variables}) list->erase(list->size() - 1);
    // Kokkos's execution space has no place in the signature, and a pack has one name for many.
    const std::vector<std::string>& names = exported.function->parameters;
    const std::size_t skipped = exported.request->target.product == Product::kokkos ? 1 : 0;
    for (std::size_t at = 0; names.size() == parameters.size() + skipped && at < parameters.size(); ++at)
      parameters[at]["name"] = names[at + skipped];
    for (std::size_t at = 0; at < variables.size(); ++at) {
      variables[at]["name"] = exported.variables[at].substr(exported.variables[at].rfind(':') + 1);
      variables[at]["symbol"] = symbol_of(fmt::format("kapbench_variable_{}_{}", number, at));
    }
    return record;
  }

  const Cache& cache_;
  fs::path folder_;
  Invocation compiler_;
  std::string assembler_report_;
  bool is_kept_ = false;
};

class Builder {
 public:
  Builder(const Cache& cache, const std::atomic<bool>& is_cancelled)
      : cache_(cache), is_cancelled_(is_cancelled) {}

  void build_as_it_is(std::span<Wanted> wanted) const {
    const Request& first = *wanted[0].request;
    Attempt attempt(first, cache_, is_cancelled_);
    attempt.compile_as_it_is(first);
    if (first.target.product == Product::library) return attempt.keep(wanted[0], Json::object());
    const ptx::Module module = read_ptx_file(first.source.file);
    for (Wanted& each : wanted) {
      try {
        attempt.keep(each, record_of_ptx_kernel(module, *each.request));
      } catch (const BadParameter&) {
        each.outcome = std::current_exception();
      }
    }
  }

  void build_with_wrapper(std::span<Wanted> wanted) {
    for (const Wanted& each : wanted) requests_.push_back(each.request);
    declared_ = Attempt(*requests_[0], cache_, is_cancelled_).scan(requests_);
    std::vector<Wanted*> found;
    for (Wanted& each : wanted) {
      try {
        exports_.push_back(find_export(*each.request, declared_));
        found.push_back(&each);
      } catch (const BadParameter&) {
        each.outcome = std::current_exception();
      }
    }
    // Without a kernel, the cause may be an error that hides it.
    if (found.empty()) compile({}, {});
    if (!found.empty()) compile_or_halve(found, exports_, true);
  }

 private:
  void compile(std::span<Wanted* const> wanted, std::span<const Export> exports) const {
    Attempt attempt(*requests_[0], cache_, is_cancelled_);
    std::vector<Json> records = attempt.compile(requests_, exports, declared_);
    for (std::size_t at = 0; at < wanted.size(); ++at) attempt.keep(*wanted[at], std::move(records[at]));
  }

  /// A template may be at fault with only some of its arguments.
  void compile_or_halve(std::span<Wanted* const> wanted, std::span<const Export> exports,
                        bool is_first) const {
    try {
      compile(wanted, exports);
    } catch (const CompileError&) {
      if (wanted.size() == 1) {
        wanted[0]->outcome = std::current_exception();
        return;
      }
      if (is_first) compile({}, {});  // which throws if the file itself is at fault
      const std::size_t half = wanted.size() / 2;
      compile_or_halve(wanted.first(half), exports.first(half), false);
      compile_or_halve(wanted.subspan(half), exports.subspan(half), false);
    }
  }

  const Cache& cache_;
  const std::atomic<bool>& is_cancelled_;
  std::vector<const Request*> requests_;
  Declarations declared_;
  std::vector<Export> exports_;
};

}  // namespace

void build(std::span<Wanted> wanted, const Cache& cache, const std::atomic<bool>& is_cancelled) {
  const Request& first = *wanted[0].request;
  try {
    Builder builder(cache, is_cancelled);
    const bool needs_no_wrapper =
        first.source.language == kernel::Language::ptx || first.target.product == Product::library;
    needs_no_wrapper ? builder.build_as_it_is(wanted) : builder.build_with_wrapper(wanted);
  } catch (const std::exception&) {
    for (Wanted& each : wanted) {
      if (each.outcome.index() == 0) each.outcome = std::current_exception();
    }
  }
}

}  // namespace kapbench::compile
