// The calls on an existing datatype: commit and free, size and bounds, name and attributes, and the
// counts in a status.
#include "calls/datatype.hpp"
#include "mpi/base/status.hpp"
#include "mpi/base/text.hpp"
#include "mpi/datatype/datatype.hpp"

namespace weft::calls {

void type_commit(MPI_Datatype& datatype) {
  Datatype::from(datatype).commit();
}

void type_free(MPI_Datatype& datatype) {
  Datatype& type = Datatype::from(datatype);
  if (type.predefined != nullptr) {
    fail(MPI_ERR_TYPE, "{} is predefined and cannot be freed", type.label());
  }
  const Ref<Datatype> alive(&type);
  if (has_one_handle(type)) {
    type.attributes.clear(datatype);
  }
  // A delete callback may have freed the handle, so it is looked up again.
  withdraw(Datatype::from(datatype));
  datatype = MPI_DATATYPE_NULL;
}

void type_size(Datatype& datatype, Count& size) {
  size = datatype.size;
}

void type_get_extent(Datatype& datatype, Count& lb, Count& extent) {
  lb = datatype.lower_bound();
  extent = datatype.extent;
}

void type_get_true_extent(Datatype& datatype, Count& true_lb, Count& true_extent) {
  true_lb = datatype.true_lower_bound;
  true_extent = datatype.true_extent;
}

void get_address(const void* location, Count& address) {
  address = reinterpret_cast<std::intptr_t>(location);
}

void type_set_name(Datatype& datatype, const char* type_name) {
  datatype.name = object_name(type_name);
}

void type_get_name(MPI_Datatype datatype, char* type_name, int& resultlen) {
  const std::string name =
      datatype == MPI_DATATYPE_NULL ? "MPI_DATATYPE_NULL" : Datatype::from(datatype).name;
  resultlen = copy_text(name, type_name, MPI_MAX_OBJECT_NAME);
}

void type_set_attr(Datatype& datatype, int type_keyval, void* attribute_val) {
  const Publication owner(&datatype);
  datatype.attributes.set(owner.handle(), type_keyval, attribute_val);
}

void type_get_attr(Datatype& datatype, int type_keyval, void* attribute_val, int& flag) {
  datatype.attributes.get(type_keyval, attribute_val, flag);
}

void type_delete_attr(Datatype& datatype, int type_keyval) {
  const Publication owner(&datatype);
  datatype.attributes.erase(owner.handle(), type_keyval);
}

void get_count(const MPI_Status* status, Datatype& datatype, Count& count) {
  const Count bytes = status_bytes(*status);
  if (datatype.size == 0) {
    count = bytes == 0 ? 0 : MPI_UNDEFINED;
  } else {
    count = bytes % datatype.size == 0 ? bytes / datatype.size : MPI_UNDEFINED;
  }
}

void get_elements(const MPI_Status* status, Datatype& datatype, Count& count) {
  const Count elements = datatype.basic_count_in(status_bytes(*status));
  count = elements >= 0 ? elements : MPI_UNDEFINED;
}

void status_set_elements(MPI_Status* status, Datatype& datatype, Count count) {
  const Count bytes = datatype.bytes_in(count);
  if (bytes < 0) {
    fail(MPI_ERR_COUNT, "count is {}, but {} has no elements", count, datatype.label());
  }
  set_status_private(*status, bytes, status_cancelled(*status));
}

}  // namespace weft::calls
