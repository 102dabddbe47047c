// Whether an access is gathered, and who carries it out.
#include "access.hpp"

#include <weft/plugin.hpp>

#include "aggregation.hpp"
#include "independent.hpp"

namespace weft::posix {
namespace {

/// An atomic access that needs a turn waits for messages, which the worker cannot.
bool overlaps(const File& file, const weft_io_access& access, std::int64_t size) {
  return file.settings.overlap != 0 && size >= file.settings.overlap &&
         (access.atomic == 0 || !file.mailbox.turns);
}

Worker::Needs needs_of(const weft_io_access& access) {
  return access.stream != nullptr ? Worker::Needs::services : Worker::Needs::system;
}

/// Returns false if the process can start no thread.
template <class Work>
bool give_to_worker(File& file, Worker::Needs needs, weft_completion* completion, Work work) {
  const weft_status status = guarded([&] {
    if (!file.worker) {
      file.worker = std::make_unique<Worker>();
    }
    file.worker->add(work, needs, completion);
  });
  if (status != WEFT_OK) {
    or_fatal([] {
      host->report->trace(
          "io", 1,
          fmt::format("posix has no thread for nonblocking access: {}", host->report->reason())
              .c_str());
    });
  }
  return status == WEFT_OK;
}

void write_as_caller(File& file, const weft_io_access& access, Aggregation* aggregation) {
  Caller caller;
  aggregation != nullptr ? aggregation->run(caller)
                         : write_alone(file, access, Settings(file.settings), caller);
}

}  // namespace

std::int64_t read_now(File& file, const weft_io_access& access) {
  Caller caller;
  return read_alone(file, access, Settings(file.settings), caller);
}

void write_now(File& file, const weft_io_access& access) {
  write_as_caller(file, access, Aggregation::agree(file, access).get());
}

weft_status start_reading(File& file, const weft_io_access& access, std::int64_t* moved,
                          weft_completion* completion) {
  const auto read = [&file, &access, moved, settings = file.settings](Carrier& carrier) {
    *moved = read_alone(file, access, settings, carrier);
  };
  return overlaps(file, access, size_of(access)) &&
                 give_to_worker(file, needs_of(access), completion, read)
             ? WEFT_PENDING
             : WEFT_DECLINED;
}

weft_status start_writing(File& file, const weft_io_access& access, weft_completion* completion) {
  const std::shared_ptr<Aggregation> aggregation = Aggregation::agree(file, access);
  const auto write = [&file, &access, aggregation, settings = file.settings](Carrier& carrier) {
    aggregation ? aggregation->run(carrier) : write_alone(file, access, settings, carrier);
  };
  // If one rank did its part of a gathered write at once, it would wait for all the others' parts.
  if (overlaps(file, access, aggregation ? aggregation->largest_share() : size_of(access)) &&
      give_to_worker(file, aggregation ? Worker::Needs::services : needs_of(access), completion,
                     write)) {
    return WEFT_PENDING;
  }
  if (access.collective == 0) {
    return WEFT_DECLINED;
  }
  write_as_caller(file, access, aggregation.get());
  return WEFT_OK;
}

}  // namespace weft::posix
