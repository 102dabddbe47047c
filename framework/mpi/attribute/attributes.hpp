// Attributes: values that a program caches on a communicator, a datatype or a window, under keyvals
// that carry its copy and delete callbacks. Callbacks run outside the gate and may call MPI, so the
// caller holds a Ref to the owner, and keeps the owner's handle live until `clear` has returned.
#pragma once

#include <mpi.h>

#include <optional>

#include "mpi/base/handles.hpp"
#include "support/ref.hpp"

namespace weft {

class Keyval;

/// The attributes of one object, in the order in which they were set. `owner` is that object's
/// handle. Predefined attributes are the owner's to answer first: here, changing one is an error.
class Attributes {
 public:
  /// `kind` is communicator, datatype or window.
  explicit Attributes(HandleKind kind) : kind_(kind) {}
  Attributes(const Attributes&) = delete;
  Attributes& operator=(const Attributes&) = delete;
  /// Runs no callback.
  ~Attributes() {
    while (newest_ != nullptr) {
      remove(*newest_);
    }
  }

  void set(void* owner, int keyval, void* value);
  std::optional<void*> find(int keyval) const;
  /// As the standard's get calls: `value` is really a `void**`.
  void get(int keyval, void* value, int& found) const;
  void erase(void* owner, int keyval);

  /// Runs the copy callbacks for a duplicate. If one fails, the caller should `clear` the copy.
  void copy_to(void* owner, Attributes& copy) const;
  /// Deletes all, the last one set first. If a callback fails, that attribute and older ones stay.
  void clear(void* owner);

 private:
  struct Entry;

  Entry* locate(int keyval) const;
  void append(Keyval& keyval, void* value);
  void remove(Entry& entry);

  HandleKind kind_;
  Entry* newest_ = nullptr;
};

}  // namespace weft
