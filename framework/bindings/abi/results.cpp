// The constants among the values of predefined attributes, a datatype's contents and detached
// buffers.
#include <map>
#include <mutex>

#include "abi/special.hpp"

namespace weft::abi {
namespace {

/// The program is given the address of such a value, and may keep it.
template <class Domain>
void point_at_converted(int*& value) {
  static auto* const converted = new std::map<const int*, int>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  value = &((*converted)[value] = out<Domain>(*value));
}

template <class Domain>
void convert_each(int* values, int count) {
  std::transform(values, values + count, values, out<Domain>);
}

}  // namespace

void convert_attribute(int keyval, void* value, const int* found) {
  int*& pointer = *static_cast<int**>(value);
  switch (*found != 0 ? keyval : MPI_KEYVAL_INVALID) {
    case MPI_HOST:
    case MPI_IO:
      return point_at_converted<domain::Rank>(pointer);
    case MPI_LASTUSEDCODE:
      return point_at_converted<domain::Code>(pointer);
    case MPI_WIN_CREATE_FLAVOR:
      return point_at_converted<domain::Flavor>(pointer);
    case MPI_WIN_MODEL:
      return point_at_converted<domain::Model>(pointer);
    default:
      return;
  }
}

void convert_contents(MPI_Datatype type, int* integers) {
  MPI_Count count = 0;
  MPI_Count other = 0;
  int combiner = MPI_COMBINER_NAMED;
  PMPI_Type_get_envelope_c(type, &count, &other, &other, &other, &combiner);
  // Both lists end with the order. A darray's has its distributions, dargs and psizes before that.
  if (combiner == MPI_COMBINER_SUBARRAY || combiner == MPI_COMBINER_DARRAY) {
    convert_each<domain::Order>(&integers[count - 1], 1);
  }
  if (combiner == MPI_COMBINER_DARRAY) {
    const int dimensions = integers[2];
    convert_each<domain::Distribution>(&integers[count - 1 - 3 * dimensions], dimensions);
    convert_each<domain::Darg>(&integers[count - 1 - 2 * dimensions], dimensions);
  }
}

void convert_detached(void* buffer_address) {
  void*& buffer = *static_cast<void**>(buffer_address);
  if (buffer == buffer_in<void*>(MPI_BUFFER_AUTOMATIC)) {
    buffer = MPI_BUFFER_AUTOMATIC;
  }
}

}  // namespace weft::abi
