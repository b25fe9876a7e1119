#include "batch/signals.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <utility>

namespace kapbench {
namespace {

struct LastWords {
  std::string message;
  std::string record;
  int descriptor = -1;
};

std::atomic<int> first_signal = 0;
std::atomic<std::int64_t> first_signal_ms = 0;

LastWords last_words;
/// Taken by the first thread that crashes, and while the words are changed.
std::atomic<bool> last_words_ready = false;
std::atomic<bool> speaking = false;
std::array<struct sigaction, NSIG> earlier_actions{};

void install(int number, void (*handler)(int), struct sigaction* earlier = nullptr) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  ::sigaction(number, &action, earlier);
}

void on_stop(int number) {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  const std::int64_t ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  if (first_signal == 0) {
    first_signal_ms = ms;
    first_signal = number;
  } else if (number == SIGINT && ms - first_signal_ms >= 1000) {
    // Not sooner, since launchers pass on a signal that the terminal has sent already.
    install(number, SIG_DFL);
    ::raise(number);
  }
}

/// Asked, since the tables come last and SIGPIPE would come only with them. A terminal that has hung up does
/// not count: it sends SIGHUP to those whom it concerns.
bool has_lost_reader(int descriptor) {
  pollfd stream{descriptor, 0, 0};
  struct stat file {};
  return ::poll(&stream, 1, 0) > 0 && ::fstat(descriptor, &file) == 0 &&
         (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode));
}

void say(int descriptor, const std::string& text) {
  if (descriptor >= 0 && ::write(descriptor, text.data(), text.size()) > 0) ::fsync(descriptor);
}

void on_crash(int number) {
  // All threads of a kernel tend to crash at once. The others must not end the process under the first.
  while (speaking.exchange(true)) ::sleep(1);
  if (last_words_ready.exchange(false)) {
    say(last_words.descriptor, last_words.record);
    say(STDERR_FILENO, last_words.message);
  }
  ::sigaction(number, &earlier_actions[static_cast<std::size_t>(number)], nullptr);
  speaking = false;
  ::raise(number);
}

}  // namespace

void catch_stop_signals() {
  for (const int number : {SIGTERM, SIGINT, SIGUSR1}) install(number, on_stop);
  struct sigaction hangup {};
  ::sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) install(SIGHUP, on_stop);
  for (const int number : {SIGXFSZ, SIGPIPE}) install(number, SIG_IGN);
}

std::string stop_signal() {
  switch (first_signal) {
    case SIGTERM:
      return "SIGTERM";
    case SIGINT:
      return "SIGINT";
    case SIGUSR1:
      return "SIGUSR1";
    case SIGHUP:
      return "SIGHUP";
    default:
      return has_lost_reader(STDOUT_FILENO) || has_lost_reader(STDERR_FILENO) ? "a closed pipe" : "";
  }
}

void catch_crashes() {
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
    install(number, on_crash, &earlier_actions.at(static_cast<std::size_t>(number)));
  }
}

void set_last_words(std::string message, std::string record, int descriptor) {
  last_words_ready = false;
  last_words = {std::move(message), std::move(record), descriptor};
  last_words_ready = true;
}

void clear_last_words() { last_words_ready = false; }

}  // namespace kapbench
