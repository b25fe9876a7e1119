#include "kapbench/pattern.hpp"

namespace kapbench::patterns::peer_copy {
namespace {

class PeerCopy final : public TeamWorkload {
 public:
  explicit PeerCopy(const Setup& setup) : TeamWorkload(setup) {
    if (number("size") % word_bytes != 0) throw BadParameter("size", "size must be a multiple of 4 bytes");
    if (const int gpus = links().gpus(); std::max(from_, to_) >= gpus)
      throw Unsupported(gpus == 1 ? "there is only one GPU"
                                  : "there are only " + std::to_string(gpus) + " GPUs");
  }

  Traffic traffic() const override {
    return {.read_bytes = source_.bytes(), .footprint_bytes = source_.bytes(), .crosses_link = true};
  }

  std::map<std::string, std::string> notes() const override {
    if (links().is_direct(from_, to_)) return {};
    return {{"route", "through the host, as these GPUs have no peer access"}};
  }

  void launch() override { links().copy({target_.data(), source_.data()}, source_.bytes()); }
  Verification verify() override { return verify_equal(target_, {}, values_); }

 private:
  static Site on(int gpu) { return {gpu == 0 ? Memory::own : Memory::peer, gpu}; }

  const int from_ = small("from");
  const int to_ = small("to");
  const Hashed<Word> values_{};
  const Array<Word> source_ = array(number("size") / word_bytes, values_, on(from_));
  const Array<Word> target_ = output<Word>(source_.size(), on(to_));
};

const Registration registration(
    make<PeerCopy>,
    {.name = "peer_copy",
     .summary = "copies from one GPU to another, or within one",
     .description =
         "cudaMemcpyAsync, with peer access where the GPUs allow it. GPU 0 is the one in use, and the "
         "others follow in the runtime's order. Each byte counts once, so within one GPU the rate is half of "
         "`stream`'s copy. A sweep of `from` and `to` is printed as a matrix.",
     .parameters = {integer("from", "the GPU that has the data", 0, 0, 63),
                    integer("to", "the GPU that gets it", 1, 0, 63),
                    byte_size("size", "of the copy", 256 * mib, 4).at_most(16 * gib)}});

}  // namespace
}  // namespace kapbench::patterns::peer_copy
