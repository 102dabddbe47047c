// Keyvals of the three kinds, and the calls that create and free them.
#include "mpi/attribute/keyval.hpp"

#include <mpi-ext.h>

#include <utility>

#include "calls/attribute.hpp"
#include "mpi/base/bad_handle.hpp"
#include "runtime/progress/gate.hpp"

namespace weft {
namespace {

constinit HandleSlots keyval_numbers{HandleKind::keyval};

template <class Handle>
class KeyvalFor : public Keyval {
 public:
  using Copy = int(Handle, int, void*, void*, void*, int*);
  using Delete = int(Handle, int, void*, void*);

  KeyvalFor(HandleKind kind, Copy* copy_function, Delete* delete_function, void* extra_state)
      : Keyval(kind), copy_(copy_function), delete_(delete_function), extra_state_(extra_state) {}

  // The predefined callbacks are not functions but numbers, the same for every kind.
  std::optional<void*> copy_value(void* owner, void* value) const override {
    if (copy_ == nullptr) {
      return std::nullopt;
    }
    if (copy_ == reinterpret_cast<Copy*>(MPI_COMM_DUP_FN)) {
      return value;
    }
    void* copied = nullptr;
    int wanted = 0;
    run("copy", copy_, static_cast<Handle>(owner), number(), extra_state_, value, &copied, &wanted);
    return wanted != 0 ? std::optional(copied) : std::nullopt;
  }

  void delete_value(void* owner, void* value) const override {
    if (delete_ != nullptr) {
      run("delete", delete_, static_cast<Handle>(owner), number(), value, extra_state_);
    }
  }

  bool deletes() const override { return delete_ != nullptr; }

 private:
  template <class Function, class... Arguments>
  void run(const char* purpose, Function* function, Arguments... arguments) const {
    const Outside outside(Pause::users_function);
    if (const int code = function(arguments...); code != MPI_SUCCESS) {
      fail(code, "the {} callback of keyval {} returned {}", purpose, number(), code);
    }
  }

  Copy* copy_;
  Delete* delete_;
  void* extra_state_;
};

/// The new keyval starts with the program's reference.
template <class Handle, class... Arguments>
int create_keyval(Arguments... arguments) {
  const Keyval* keyval = new KeyvalFor<Handle>(arguments...);
  keyval->retain();
  return keyval->number();
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_keyval(int number, HandleKind kind,
                                                          bool exists) {
  if (Keyval::predefined(number, kind)) {
    fail(MPI_ERR_KEYVAL, "keyval {} is predefined, and can only be read", number);
  }
  if (exists || Keyval::predefined(number, HandleKind::communicator) ||
      Keyval::predefined(number, HandleKind::window)) {
    fail(MPI_ERR_KEYVAL, "keyval {} is for another kind of object, not a {}", number,
         kind_name(kind));
  }
  bad_handle(HandleKind::keyval,
             reinterpret_cast<void*>(std::uintptr_t{static_cast<unsigned>(number)}));
}

void free_keyval(int& number, HandleKind kind) {
  Keyval::from(number, kind).free();
  number = MPI_KEYVAL_INVALID;
}

}  // namespace

Keyval::Keyval(HandleKind kind)
    : kind_(kind), number_(static_cast<int>(keyval_numbers.add(this))) {}

Keyval::~Keyval() {
  keyval_numbers.remove(number_);
}

bool Keyval::predefined(int number, HandleKind kind) {
  return (kind == HandleKind::communicator &&
          ((number >= MPI_TAG_UB && number <= MPI_UNIVERSE_SIZE) || number == MPIX_FT)) ||
         (kind == HandleKind::window && number >= MPI_WIN_BASE && number <= MPI_WIN_MODEL);
}

Keyval& Keyval::from(int number, HandleKind kind) {
  auto* keyval = static_cast<Keyval*>(keyval_numbers.find(static_cast<unsigned>(number)));
  if (keyval == nullptr || keyval->kind_ != kind) [[unlikely]] {
    refuse_keyval(number, kind, keyval != nullptr);
  }
  return *keyval;
}

void Keyval::free() {
  if (!std::exchange(freed_, true)) {
    release();
  }
}

void calls::comm_create_keyval(MPI_Comm_copy_attr_function* copy_function,
                               MPI_Comm_delete_attr_function* delete_function, int& keyval,
                               void* extra_state) {
  keyval = create_keyval<MPI_Comm>(HandleKind::communicator, copy_function, delete_function,
                                   extra_state);
}

void calls::type_create_keyval(MPI_Type_copy_attr_function* copy_function,
                               MPI_Type_delete_attr_function* delete_function, int& keyval,
                               void* extra_state) {
  keyval = create_keyval<MPI_Datatype>(HandleKind::datatype, copy_function, delete_function,
                                       extra_state);
}

void calls::win_create_keyval(MPI_Win_copy_attr_function* copy_function,
                              MPI_Win_delete_attr_function* delete_function, int& keyval,
                              void* extra_state) {
  keyval = create_keyval<MPI_Win>(HandleKind::window, copy_function, delete_function, extra_state);
}

void calls::comm_free_keyval(int& keyval) {
  free_keyval(keyval, HandleKind::communicator);
}

void calls::type_free_keyval(int& keyval) {
  free_keyval(keyval, HandleKind::datatype);
}

void calls::win_free_keyval(int& keyval) {
  free_keyval(keyval, HandleKind::window);
}

}  // namespace weft
