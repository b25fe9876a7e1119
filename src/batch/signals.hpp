#pragma once

#include <string>

namespace kapbench {

/// From now on SIGTERM, SIGINT, SIGUSR1 and SIGHUP only ask the run to stop; under nohup SIGHUP stays
/// ignored. SIGINT again, a second or more later, ends the process. A file-size limit or a closed pipe
/// becomes an error of the write, like a full disk.
void catch_stop_signals();

/// The name of the signal that asked, "a closed pipe" if standard output or error has lost its reader, or
/// empty.
std::string stop_signal();

/// From now on a crash, such as SIGSEGV or an abort, first leaves the last words that are set.
void catch_crashes();

/// `message` goes to standard error, and `record` to the descriptor unless that is negative.
void set_last_words(std::string message, std::string record, int descriptor);
void clear_last_words();

}  // namespace kapbench
