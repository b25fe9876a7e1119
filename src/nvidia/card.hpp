#pragma once

#include <optional>

#include "measure/device_facts.hpp"

namespace kapbench::nvidia {

/// What the driver and its management library tell of a GPU. What is empty, they do not tell.
class Card {
 public:
  explicit Card(int gpu);
  ~Card();
  Card(const Card&) = delete;
  Card& operator=(const Card&) = delete;

  DeviceFacts facts() const;
  /// By heat or power.
  std::optional<bool> throttled() const;
  Readings readings() const;
  /// With this one.
  std::optional<int> processes() const;

 private:
  std::string uuid() const;

  int gpu_;
  int device_ = 0;
  std::string bus_;
  void* card_ = nullptr;
  void* partition_ = nullptr;  ///< with MIG
};

}  // namespace kapbench::nvidia
