// The thread that answers a monitor's questions, whatever the program is doing. It sleeps until it
// is asked, and ticks only while the program polls.
#pragma once

namespace weft {

/// Both do nothing if there is no board. A rank that can have no thread answers no questions.
void start_answering();
void stop_answering();

}  // namespace weft
