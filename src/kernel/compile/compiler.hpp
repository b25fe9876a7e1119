#pragma once

// From a source file to a kernel that a device can load.
//
// Requests are submitted first and compiled together. Reading the headers is most of a compilation, so one
// run of the compiler serves all kernels of one source, set of macros and target, and different sources are
// compiled side by side. The user's file is compiled as it is, inside a wrapper (wrapper.hpp) that names each
// kernel and has the compiler write down its signature. If one kernel has an error, the batch is halved until
// that kernel is alone (build.hpp).
//
// A compilation is known by its content, and never by its name. What is made goes into a cache on the disk
// (cache.hpp), under a key that covers the compiler, the request and the text of the user's files. It is
// found again only while every file that the compiler has read is unchanged. A `Compiler` keeps no results
// between batches, so a process may edit a file, submit the same request again, and get the new code.

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "kernel/compile/request.hpp"
#include "kernel/compile/toolchain.hpp"

namespace kapbench::kernel {

class Compiler;
class Disassembler;
class PtxReader;
struct CompileJob;

/// A request that has been submitted. Once it is finished, its result never changes.
class Compilation {
 public:
  Compilation(Compiler& compiler, std::shared_ptr<CompileJob> job)
      : compiler_(&compiler), job_(std::move(job)) {}

  /// Has its compiler finish first, if need be. Throws CompileError, or BadParameter if the compiler, the
  /// file or its kernel is missing.
  std::shared_ptr<const CompiledKernel> kernel() const;

 private:
  Compiler* compiler_;
  std::shared_ptr<CompileJob> job_;
};

/// One thread uses it at a time, and it outlives its unfinished compilations.
class Compiler {
 public:
  Compiler();
  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;

  /// Only notes the request. Its files are read when it is finished.
  Compilation submit(const CompileRequest& request);
  /// Compiles all that was submitted and is not in the cache. `while_waiting` gets the number of compilations
  /// a few times a second. What it throws ends them, and no child process outlives the call.
  void finish(const std::function<void(std::size_t)>& while_waiting = {});
  std::shared_ptr<const CompiledKernel> compile(const CompileRequest& request) {
    return submit(request).kernel();
  }

  /// Whether there is a compiler for the product, and a cache to compile into.
  bool can_make(Product product);
  /// Looks for it once. Throws NoCompiler.
  const Toolchain& toolchain_for(Target target);

  /// The user's files that the preprocessor reads for any of the sources, which have one language. The answer
  /// is the same on every machine that has a compiler. A source that cannot be preprocessed adds nothing.
  std::set<std::filesystem::path> list_own_files(const std::set<Source>& sources);

 private:
  std::map<CompileRequest, std::shared_ptr<CompileJob>> pending_;
  std::map<Target, Toolchain> toolchains_;
  std::map<Product, bool> can_make_;
  std::shared_ptr<PtxReader> ptx_reader_;
  std::shared_ptr<Disassembler> disassembler_;
};

/// A kernel of PTX text, without any compiler. It can be explained; a device needs PTX that was assembled,
/// and only the assembler tells the registers. `file` names the text in messages, and `name` may be empty if
/// there is one kernel. Throws as Compilation::kernel does.
std::shared_ptr<const CompiledKernel> kernel_from_ptx(std::string_view text, const std::string& file,
                                                      const std::string& name = {});

}  // namespace kapbench::kernel
