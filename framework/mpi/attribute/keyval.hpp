// Keyvals: the keys of attributes, with the callbacks that copy and delete their values.
#pragma once

#include <optional>

#include "mpi/base/handles.hpp"
#include "p2p/message/recycler.hpp"
#include "support/ref.hpp"

namespace weft {

/// Its number stays valid while any attribute uses it, even after the program has freed it.
class Keyval : public Counted, public Recycled {
 public:
  explicit Keyval(HandleKind kind);
  ~Keyval() override;

  /// Fails unless `number` is a keyval that the program made for this kind of object.
  static Keyval& from(int number, HandleKind kind);
  /// Whether `number` is one of the standard's keys for this kind of object.
  static bool predefined(int number, HandleKind kind);

  int number() const { return number_; }
  /// Drops the program's reference. Delete callbacks often free their key, so a repeat is harmless.
  void free();

  /// These run a callback outside the gate, and throw if it fails. The caller holds a Ref.
  /// The value for a duplicate of `owner`, if it is to have one.
  virtual std::optional<void*> copy_value(void* owner, void* value) const = 0;
  virtual void delete_value(void* owner, void* value) const = 0;
  /// Whether `delete_value` does anything.
  virtual bool deletes() const = 0;

 private:
  HandleKind kind_;
  int number_;
  bool freed_ = false;
};

}  // namespace weft
