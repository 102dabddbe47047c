// The calls that open, size, describe and close files, and that set their views and pointers.
#include <algorithm>
#include <bit>
#include <weft/agreement.hpp>

#include "calls/datatype.hpp"
#include "calls/file.hpp"
#include "mpi/base/text.hpp"
#include "mpi/collective/internal.hpp"
#include "mpi/communicator/collectively.hpp"
#include "mpi/file/file.hpp"

namespace weft {
namespace {

/// Collective. Fails everywhere unless every rank passes the same value.
void require_same(Communicator& communicator, Count value, const char* name) {
  const std::vector<Count> all = gather_unless_alike(&communicator, value);
  const auto other =
      std::find_if(all.begin(), all.end(), [&](Count each) { return each != all[0]; });
  if (other != all.end()) {
    fail(MPI_ERR_NOT_SAME, "argument '{}' is {} on rank 0, but {} on rank {}", name, all[0], *other,
         other - all.begin());
  }
}

void check_mode(int mode) {
  constexpr unsigned accesses = MPI_MODE_RDONLY | MPI_MODE_RDWR | MPI_MODE_WRONLY;
  constexpr unsigned others = MPI_MODE_APPEND | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE |
                              MPI_MODE_EXCL | MPI_MODE_SEQUENTIAL | MPI_MODE_UNIQUE_OPEN;
  if ((mode & ~(accesses | others)) != 0 || !std::has_single_bit(mode & accesses)) {
    fail(MPI_ERR_AMODE,
         "argument 'amode' is {:#x}, but needs exactly one of MPI_MODE_RDONLY, MPI_MODE_RDWR and "
         "MPI_MODE_WRONLY, and only bits that are file modes",
         mode);
  }
  if ((mode & MPI_MODE_RDONLY) != 0 && (mode & (MPI_MODE_CREATE | MPI_MODE_EXCL)) != 0) {
    fail(MPI_ERR_AMODE, "MPI_MODE_RDONLY cannot go with MPI_MODE_CREATE or MPI_MODE_EXCL");
  }
  if ((mode & MPI_MODE_RDWR) != 0 && (mode & MPI_MODE_SEQUENTIAL) != 0) {
    fail(MPI_ERR_AMODE, "MPI_MODE_RDWR cannot go with MPI_MODE_SEQUENTIAL");
  }
}

template <auto entry>
void change_size(File& file, Count size) {
  const Concerning concerning(file, Concern::all_ranks);
  file.require_writable();
  file.require_random_access();
  file.pending.await_io();
  require_same(file.communicator(), size, "size");
  if (size < 0) {
    fail(MPI_ERR_ARG, "argument 'size' is {}, but may not be negative", size);
  }
  fail_together(&file.communicator(), [&] {
    if (file.communicator().rank() == 0) {
      file.call<entry>(size);
    }
  });
}

/// Stands in reports for a file that is being opened.
class FileToOpen final : public Owner {
 public:
  FileToOpen(const char* path, const Communicator& communicator)
      : path_(path), communicator_(communicator) {}

  ObjectRecord record() const override { return record_of_file(path_, communicator_); }

 private:
  const char* path_;
  const Communicator& communicator_;
};

Count own_position(const File& file) {
  file.pending.await_own_pointer();
  return file.pointer.offset();
}

Count end_of_view(const File& file) {
  const Count size = file.size();
  return file.view->end_of(size);
}

Count seek_target(const File& file, Count offset, int whence,
                  const std::function<Count()>& current) {
  if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR && whence != MPI_SEEK_END) {
    fail(MPI_ERR_ARG, "argument 'whence' is {}, which is no MPI_SEEK_ constant", whence);
  }
  const Count base = whence == MPI_SEEK_SET   ? 0
                     : whence == MPI_SEEK_CUR ? current()
                                              : end_of_view(file);
  Count target = 0;
  if (__builtin_add_overflow(base, offset, &target) || target < 0) {
    fail(MPI_ERR_ARG, "moving by {} from {} would leave the view", offset, base);
  }
  return target;
}

/// A predefined type is handed out as it is, and any other as a new one for the program to free.
MPI_Datatype copy_for_program(Datatype& type) {
  if (type.predefined != nullptr) {
    return publish(&type);
  }
  MPI_Datatype copy = MPI_DATATYPE_NULL;
  calls::type_dup(type, copy);
  return copy;
}

}  // namespace

namespace calls {

void file_open(Communicator& comm, const char* filename, int amode, const Info* info,
               MPI_File& fh) {
  fh = MPI_FILE_NULL;
  comm.require_intra();
  const FileToOpen file(filename, comm);
  const Concerning concerning(file, Concern::all_ranks);
  Hints hints(info);
  const Ref<Communicator> own = duplicate_for_components(comm);
  fh = collectively(comm, *own, [&] {
    require_same(*own, amode, "amode");
    check_mode(amode);
    return publish(make_ref<File>(own, filename, amode, hints));
  });
}

void file_close(MPI_File& fh) {
  File& file = File::from(fh);
  fh = MPI_FILE_NULL;
  file.close();
}

void file_delete(const char* filename, const Info* info) {
  Hints hints(info);
  remove_with_io(filename, hints);
}

void file_set_size(File& fh, Count size) {
  change_size<&weft_io::set_size>(fh, size);
}

void file_preallocate(File& fh, Count size) {
  change_size<&weft_io::reserve>(fh, size);
}

void file_get_size(File& fh, Count& size) {
  const Concerning concerning(fh, Concern::own_work);
  size = fh.size();
}

void file_sync(File& fh) {
  const Concerning concerning(fh, Concern::own_work);
  fh.pending.await_io();
  if (!fh.has_mode(MPI_MODE_RDONLY)) {
    fh.call<&weft_io::sync>();
  }
}

void file_get_group(File& fh, MPI_Group& group) {
  group = publish(&fh.communicator().group());
}

void file_get_amode(File& fh, int& amode) {
  amode = fh.mode;
}

void file_set_info(File& fh, const Info* info) {
  const Concerning concerning(fh, Concern::all_ranks);
  fh.set_hints(info);
}

void file_get_info(File& fh, MPI_Info& info_used) {
  const Ref<Info> info = Info::copy_of(&fh.hints());
  info->set("filename", fh.path.substr(0, MPI_MAX_INFO_VAL - 1));
  info->set("mpi_memory_alloc_kinds", "mpi,system");
  info_used = publish(info);
}

void file_set_atomicity(File& fh, int flag) {
  const Concerning concerning(fh, Concern::all_ranks);
  fh.pending.await_io();
  require_same(fh.communicator(), flag != 0 ? 1 : 0, "flag");
  fh.atomic = flag != 0;
}

void file_get_atomicity(File& fh, int& flag) {
  flag = fh.atomic ? 1 : 0;
}

void file_set_view(File& fh, Count disp, Datatype& etype, Datatype& filetype, const char* datarep,
                   const Info* info) {
  const Concerning concerning(fh, Concern::all_ranks);
  const Ref<Info> hints = Info::copy_of(info);
  const Ref<Datatype> held_etype(&etype);
  const Ref<Datatype> held_filetype(&filetype);
  const Count shared_offset = fh.has_mode(MPI_MODE_SEQUENTIAL) ? fh.shared_pointer.settled() : 0;
  Ref<View> view;
  fail_together(&fh.communicator(), [&] {
    if (fh.has_mode(MPI_MODE_SEQUENTIAL) != (disp == MPI_DISPLACEMENT_CURRENT)) {
      fail(MPI_ERR_ARG,
           "argument 'disp' must be MPI_DISPLACEMENT_CURRENT for a sequential file, and may not be "
           "negative for another");
    }
    const Count displacement =
        disp == MPI_DISPLACEMENT_CURRENT ? fh.view->byte_offset(shared_offset) : disp;
    view = make_ref<View>(displacement, etype, filetype, Representation::named(datarep),
                          fh.has_mode(MPI_MODE_RDONLY) ? View::Use::reading : View::Use::writing,
                          fh.stage_limit());
  });
  fh.view = view;
  fh.pointer.move_to(0);
  fh.shared_pointer.rewind();
  fh.set_hints(hints.get());
}

void file_get_view(File& fh, Count& disp, MPI_Datatype& etype, MPI_Datatype& filetype,
                   char* datarep) {
  disp = fh.view->displacement();
  etype = copy_for_program(fh.view->etype());
  filetype = copy_for_program(fh.view->filetype());
  copy_text(fh.view->representation().name, datarep, MPI_MAX_DATAREP_STRING);
}

void file_get_type_extent(File& fh, Datatype& datatype, Count& extent) {
  const Representation& representation = fh.view->representation();
  extent = representation.is_native() ? datatype.extent : representation.image_of(datatype)->extent;
}

void file_get_byte_offset(File& fh, Count offset, Count& disp) {
  disp = fh.view->byte_offset(offset);
}

void file_seek(File& fh, Count offset, int whence) {
  const Concerning concerning(fh, Concern::own_work);
  fh.require_random_access();
  fh.pointer.move_to(seek_target(fh, offset, whence, [&] { return own_position(fh); }));
}

void file_get_position(File& fh, Count& offset) {
  const Concerning concerning(fh, Concern::own_work);
  fh.require_random_access();
  offset = own_position(fh);
}

void file_seek_shared(File& fh, Count offset, int whence) {
  const Concerning concerning(fh, Concern::all_ranks);
  fh.require_random_access();
  fh.shared_pointer.move_to([&] {
    return seek_target(fh, offset, whence, [&] { return fh.shared_pointer.advance(0); });
  });
}

void file_get_position_shared(File& fh, Count& offset) {
  const Concerning concerning(fh, Concern::own_work);
  offset = fh.shared_pointer.advance(0);
}

}  // namespace calls
}  // namespace weft
