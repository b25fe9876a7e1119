#include "harness/originals.hpp"

#include <algorithm>
#include <numeric>

#include "core/parallel.hpp"

namespace kapbench {
namespace {

void send_first(Index elements, KernelDevice& device, const kernel::Array& array, char* to) {
  const Index width = array.element().bytes;
  const Index block_length = std::min(elements, divide_up(16 * mib, width));
  const Index piece_length = divide_up(64 * kib, width);
  const auto block = std::make_unique_for_overwrite<std::byte[]>(block_length * width);
  for (Index first = 0; first < elements; first += block_length) {
    const Index count = std::min(block_length, elements - first);
    in_parallel(divide_up(count, piece_length), [&](Index piece) {
      const Index start = piece * piece_length;
      array.fill(first + start, std::min(piece_length, count - start), &block[start * width]);
    });
    device.copy_from_host(to + first * width, block.get(), count * width);
  }
}

/// What repeats is copied on the device, which is far quicker than working it out.
void generate_on(KernelDevice& device, const kernel::Array& array, void* memory) {
  constexpr Index widest_access = 16;
  char* const to = static_cast<char*>(memory);
  const Index width = array.element().bytes;
  const Index sent = std::min(array.bytes(), std::lcm(array.period() * width, widest_access));
  send_first(sent / width, device, array, to);
  for (Index done = sent; done < array.bytes(); done *= 2)
    device.copy(to + done, to, std::min(done, array.bytes() - done));
}

}  // namespace

Original::~Original() {
  if (copy_ == nullptr) return;
  device_.release(copy_, bytes_);
  room_ += bytes_;
}

void Original::put(const kernel::Array& array, void* to) {
  if (copy_ != nullptr) return device_.copy(to, copy_, bytes_);
  bytes_ = array.bytes();
  if (bytes_ <= room_) {
    // The threads of a CPU are then the first to touch the array's pages, which places them.
    void* const copy = device_.allocate(bytes_);
    try {
      generate_on(device_, array, copy);
    } catch (...) {
      device_.release(copy, bytes_);
      throw;
    }
    copy_ = copy;
    room_ -= bytes_;
    device_.copy(to, copy_, bytes_);
  } else {
    generate_on(device_, array, to);
  }
  fingerprint_ = device_.fingerprint(to, bytes_);
}

std::shared_ptr<Original> Originals::of(const kernel::Array& array, KernelDevice& device) {
  std::weak_ptr<Original>& known = by_key_[array.key()];
  std::shared_ptr<Original> original = known.lock();
  if (!original) known = original = std::make_shared<Original>(device, room_);
  return original;
}

void Originals::leave_room_for(Index bytes) {
  if (bytes <= available_bytes_) room_ = std::min(room_, (available_bytes_ - bytes) / 2);
}

}  // namespace kapbench
