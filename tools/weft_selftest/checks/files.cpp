// What io components promise. What they write is compared with a model by plain reads, and what
// they read was written plainly.
#include <algorithm>
#include <filesystem>
#include <fstream>

#include "checks/catalog.hpp"
#include "checks/checks.hpp"
#include "checks/open_file.hpp"

namespace weft::selftest {
namespace {

enum class Way { alone, together, alone_later, together_later };

constexpr std::array all_ways{Way::alone, Way::together, Way::alone_later, Way::together_later};

const char* name_of(Way way) {
  constexpr std::array names{"an independent", "a collective", "a nonblocking",
                             "a nonblocking collective"};
  return names[static_cast<int>(way)];
}

void write_bytes(const File& file, Way way, MPI_Offset offset, const Bytes& bytes) {
  const auto size = static_cast<int>(bytes.size());
  MPI_Request request = MPI_REQUEST_NULL;
  if (way == Way::alone || way == Way::together) {
    (way == Way::alone ? MPI_File_write_at : MPI_File_write_at_all)(
        file.handle, offset, bytes.data(), size, MPI_BYTE, MPI_STATUS_IGNORE);
  } else {
    (way == Way::alone_later ? MPI_File_iwrite_at : MPI_File_iwrite_at_all)(
        file.handle, offset, bytes.data(), size, MPI_BYTE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

/// Returns as many bytes as the status counts.
Bytes read_bytes(const File& file, Way way, MPI_Offset offset, int size) {
  Bytes bytes(size + 1);
  MPI_Status status;
  MPI_Request request = MPI_REQUEST_NULL;
  if (way == Way::alone || way == Way::together) {
    (way == Way::alone ? MPI_File_read_at : MPI_File_read_at_all)(file.handle, offset, bytes.data(),
                                                                  size, MPI_BYTE, &status);
  } else {
    (way == Way::alone_later ? MPI_File_iread_at : MPI_File_iread_at_all)(
        file.handle, offset, bytes.data(), size, MPI_BYTE, &request);
    MPI_Wait(&request, &status);
  }
  require(bytes.back() == 0, "{} read of {} bytes went beyond its buffer", name_of(way), size);
  MPI_Get_count(&status, MPI_BYTE, &size);
  bytes.resize(size);
  return bytes;
}

Bytes part_of(const Bytes& bytes, MPI_Offset offset, MPI_Offset size) {
  return {bytes.begin() + offset, bytes.begin() + offset + size};
}

/// Each rank has a block, and five bytes lie before each block.
void access_blocks(Way way, int size) {
  const auto start_of = [&](MPI_Offset owner) { return owner * (size + 5) + 5; };
  Bytes model = pattern(start_of(ranks), 0);
  File file(model);
  require(read_bytes(file, way, start_of(rank), size) == part_of(model, start_of(rank), size),
          "{} read of {} bytes is wrong", name_of(way), size);
  require(read_bytes(file, way, std::ssize(model) - 3, size + 3) ==
                  part_of(model, std::ssize(model) - 3, 3) &&
              read_bytes(file, way, std::ssize(model) + 9, size).empty(),
          "{} read that passes the end of the file is wrong", name_of(way));
  write_bytes(file, way, start_of(rank), pattern(size, 1 + rank));
  file.settle();
  require(read_bytes(file, way, start_of(right()), size) == pattern(size, 1 + right()),
          "another rank does not see {} write of {} bytes after a sync", name_of(way), size);
  for (int owner = 0; owner < ranks; ++owner) {
    std::ranges::copy(pattern(size, 1 + owner), model.begin() + start_of(owner));
  }
  require(file.close() == model, "{} write of {} bytes is wrong", name_of(way), size);
}

/// Sees `length` bytes in every `stride`, from `start` on.
void set_view(const File& file, MPI_Offset start, int length, MPI_Aint stride, MPI_Info hints) {
  MPI_Datatype piece = committed_vector(1, length, length, MPI_BYTE);
  MPI_Datatype tile = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(piece, 0, stride, &tile);
  MPI_Type_commit(&tile);
  MPI_File_set_view(file.handle, start, MPI_BYTE, tile, "native", hints);
  MPI_Type_free(&tile);
  MPI_Type_free(&piece);
}

/// The ranks' pieces take turns, with a byte between two turns that nobody sees. The access starts
/// and ends within a piece.
void access_interleaved(Way way, int pieces, int length, MPI_Info hints = MPI_INFO_NULL) {
  const int stride = ranks * length + 1;
  const int size = pieces * length - 2;
  const auto offset_of = [&](int owner, int position) {
    return 3 + owner * length + position / length * stride + position % length;
  };
  Bytes model = pattern(3 + pieces * stride, 0);
  File file(model, MPI_MODE_RDWR, hints);
  set_view(file, offset_of(rank, 0), length, stride, hints);
  Bytes seen(size);
  for (int index = 0; index < size; ++index) {
    seen[index] = model[offset_of(rank, 1 + index)];
  }
  require(read_bytes(file, way, 1, size) == seen, "{} read of pieces of {} bytes is wrong",
          name_of(way), length);
  file.settle();
  write_bytes(file, way, 1, pattern(size, 1 + rank));
  for (int owner = 0; owner < ranks; ++owner) {
    const Bytes written = pattern(size, 1 + owner);
    for (int index = 0; index < size; ++index) {
      model[offset_of(owner, 1 + index)] = written[index];
    }
  }
  require(file.close() == model, "{} write of pieces of {} bytes is wrong", name_of(way), length);
}

/// An io that allows streams gets this buffer as one, which the end of the file cuts in the read.
void access_long_strided_buffer() {
  constexpr int size = 1'200'000;
  constexpr int piece = 100;
  const Bytes model = pattern(std::size_t{size} * ranks, 0);
  Bytes spread(2UL * size);
  for (int index = 0; index < size; ++index) {
    spread[index / piece * 2 * piece + index % piece] = model[std::size_t{size} * rank + index];
  }
  MPI_Datatype type = committed_vector(size / piece, piece, 2 * piece, MPI_BYTE);
  File file(Bytes{});
  MPI_File_write_at_all_begin(file.handle, MPI_Offset{size} * rank, spread.data(), 1, type);
  MPI_File_write_at_all_end(file.handle, spread.data(), MPI_STATUS_IGNORE);
  file.settle();
  Bytes back(spread.size());
  MPI_File_read_at(file.handle, MPI_Offset{size} * rank, back.data(), 1, type, MPI_STATUS_IGNORE);
  require(back == spread, "a read into a long strided buffer is wrong");
  MPI_Status status;
  int found = 0;
  MPI_File_read_at(file.handle, std::ssize(model) - 7, back.data(), 1, type, &status);
  MPI_Get_count(&status, MPI_BYTE, &found);
  require(found == 7, "a strided read finds {} bytes before the end of the file, not 7", found);
  MPI_Type_free(&type);
  require(file.close() == model, "a write from a long strided buffer is wrong");
}

/// Such an io gets this view with no list of its pieces.
void read_through_long_view() {
  constexpr int pieces = 300'000;
  constexpr int size = 1000;
  const Bytes model = pattern(2UL * pieces, 0);
  File file(model);
  MPI_Datatype type = committed_vector(pieces, 1, 2, MPI_BYTE);
  MPI_File_set_view(file.handle, 0, MPI_BYTE, type, "native", MPI_INFO_NULL);
  MPI_Type_free(&type);
  Bytes seen(size);
  for (std::size_t index = 0; index < size; ++index) {
    seen[index] = model[2 * (pieces - size + index)];
  }
  require(read_bytes(file, Way::alone, pieces - size, size) == seen,
          "a read through a view of {} pieces is wrong", pieces);
  file.close();
}

/// All ranks write the same pieces, each with a byte of its own.
void overwrite_atomically() {
  constexpr int size = 200 * 50;
  File file(Bytes(2UL * size));
  set_view(file, 0, 50, 100, MPI_INFO_NULL);
  MPI_File_set_atomicity(file.handle, 1);
  for (int round = 0; round < 20; ++round) {
    write_bytes(file, Way::alone, 0, Bytes(size, 1 + rank % 255));
    const Bytes seen = read_bytes(file, Way::alone, 0, size);
    require(std::ssize(seen) == size && seen == Bytes(size, seen[0]),
            "a read in atomic mode saw parts of two writes");
  }
  file.close();
}

void require_size(const File& file, MPI_Offset wanted, const char* after) {
  MPI_Offset size = -1;
  MPI_File_get_size(file.handle, &size);
  require(size == wanted, "a file has {} bytes after {}, and not {}", size, after, wanted);
  MPI_Barrier(MPI_COMM_WORLD);
}

/// Each rank has a block, and rank 0's lies across `mark`. `aim` sets the view, and returns the
/// position there of the offset that it is given.
void access_far(Way way, MPI_Offset mark, MPI_Offset (*aim)(const File&, MPI_Offset)) {
  constexpr int size = 1000;
  const MPI_Offset start = mark - size / 2;
  const MPI_Offset end = start + MPI_Offset{size} * ranks;
  const MPI_Offset own = MPI_Offset{size} * rank;
  const Bytes before = pattern(end - start, 0);
  const Bytes after = pattern(end - start, 1);
  if (rank == 0) {
    std::ofstream(File::path(), std::ios::binary)
        .seekp(start)
        .write(reinterpret_cast<const char*>(before.data()), std::ssize(before));
  }
  File file;
  require_size(file, end, "opening");
  const MPI_Offset position = aim(file, start + own);
  require(read_bytes(file, way, position, size) == part_of(before, own, size),
          "{} read at offset {} is wrong", name_of(way), start + own);
  write_bytes(file, way, position, part_of(after, own, size));
  MPI_File_close(&file.handle);
  MPI_Barrier(MPI_COMM_WORLD);
  Bytes found(size);
  std::ifstream(File::path(), std::ios::binary)
      .seekg(start + own)
      .read(reinterpret_cast<char*>(found.data()), size);
  require(found == part_of(after, own, size), "{} write at offset {} is wrong", name_of(way),
          start + own);
  MPI_Barrier(MPI_COMM_WORLD);
}

MPI_Offset by_position(const File& /*file*/, MPI_Offset offset) {
  return offset;
}

MPI_Offset by_displacement(const File& file, MPI_Offset offset) {
  MPI_File_set_view(file.handle, offset, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
  return 0;
}

/// The second tile starts there.
MPI_Offset by_extent(const File& file, MPI_Offset offset) {
  constexpr int length = 2000;
  set_view(file, 0, length, offset, MPI_INFO_NULL);
  return length;
}

void require_existence(bool wanted, const char* after) {
  MPI_Barrier(MPI_COMM_WORLD);
  require(std::filesystem::exists(File::path()) == wanted, "a file {} after {}",
          wanted ? "is missing" : "is still there", after);
  MPI_Barrier(MPI_COMM_WORLD);
}

}  // namespace

void check_file_access() {
  for (const Way way : all_ways) {
    for (const int size : {1, 4097, 1'500'000}) {
      access_blocks(way, size);
    }
  }
}

void check_file_views() {
  for (const Way way : all_ways) {
    access_interleaved(way, 1000, 7);
    access_interleaved(way, 3, 70'001);
  }
  overwrite_atomically();
  access_long_strided_buffer();
  read_through_long_view();
}

/// The reads end in the opposite order to their start, and a blocking write comes between.
void check_file_requests() {
  constexpr int blocks = 40;
  constexpr int size = 30'000;
  const Bytes model = pattern(std::size_t{size} * (blocks + 1) * ranks, 0);
  const auto start_of = [](int block) { return MPI_Offset{size} * (block * ranks + rank); };
  File file(Bytes{});
  std::vector<MPI_Request> requests(blocks);
  for (int block = 0; block < blocks; ++block) {
    MPI_File_iwrite_at(file.handle, start_of(block), &model[start_of(block)], size, MPI_BYTE,
                       &requests[block]);
  }
  write_bytes(file, Way::alone, start_of(blocks), part_of(model, start_of(blocks), size));
  MPI_Waitall(blocks, requests.data(), MPI_STATUSES_IGNORE);
  file.settle();
  std::vector<Bytes> got(blocks, Bytes(size));
  for (int block = 0; block < blocks; ++block) {
    MPI_File_iread_at(file.handle, start_of(block), got[block].data(), size, MPI_BYTE,
                      &requests[block]);
  }
  for (int block = blocks - 1; block >= 0; --block) {
    MPI_Wait(&requests[block], MPI_STATUS_IGNORE);
    require(got[block] == part_of(model, start_of(block), size),
            "one of {} reads that were under way together is wrong", blocks);
  }
  require(file.close() == model, "one of {} writes that were under way together is wrong", blocks);
}

/// Whichever hints the io reports, it must keep them when given again, and ignore nonsense.
void check_file_hints() {
  File file({}, MPI_MODE_RDWR, Hints(Hints::Pairs{{"weft_selftest", "1"}}).handle);
  const Hints::Pairs taken = Hints(MPI_File_get_info, file.handle).pairs();
  require(!taken.contains("weft_selftest"), "a hint that nobody knows is reported as in use");
  MPI_File_set_info(file.handle, Hints(taken).handle);
  MPI_File_set_info(file.handle, Hints(Hints::Pairs()).handle);
  require(Hints(MPI_File_get_info, file.handle).pairs() == taken,
          "a file's hints change when it is given them again, or none");
  file.close();
  for (const char* nonsense : {"nonsense", "-1", "0", "99999999999999999999"}) {
    Hints::Pairs spoiled = taken;
    for (auto& [key, value] : spoiled) {
      value = key.starts_with("mpi_") ? value : nonsense;
    }
    access_interleaved(Way::together, 100, 7, Hints(spoiled).handle);
  }
}

void check_file_sizes() {
  Bytes model = pattern(1000, 0);
  File file(model);
  require_size(file, 1000, "opening");
  MPI_File_set_size(file.handle, 600);
  require_size(file, 600, "shrinking");
  MPI_File_preallocate(file.handle, 100);
  require_size(file, 600, "reserving less");
  MPI_File_preallocate(file.handle, 70'000);
  require_size(file, 70'000, "reserving more");
  MPI_File_set_size(file.handle, 80'000);
  require_size(file, 80'000, "growing");
  write_bytes(file, Way::together, 90'000, Bytes(rank == 1 ? 10 : 0));
  file.settle();
  require_size(file, 90'010, "a write past its end");
  const Bytes content = file.close();
  require(content.size() == 90'010 && part_of(content, 0, 600) == part_of(model, 0, 600),
          "a file lost its content when its size changed");
}

/// Reserving much would fill the disk, so that is not checked.
void check_large_file() {
  constexpr MPI_Offset four_gib = MPI_Offset{1} << 32U;
  for (const Way way : all_ways) {
    access_far(way, four_gib / 2, by_position);
    for (const auto aim : {by_position, by_displacement, by_extent}) {
      access_far(way, four_gib, aim);
    }
  }
  File file;
  MPI_File_set_size(file.handle, largest_file);
  require_size(file, largest_file, "growing");
  MPI_File_set_size(file.handle, four_gib + 10);
  require_size(file, four_gib + 10, "shrinking");
  MPI_File_preallocate(file.handle, 100);
  require_size(file, four_gib + 10, "reserving less");
  MPI_File_close(&file.handle);
}

void check_file_names() {
  const std::string path = File::path();
  MPI_File file = MPI_FILE_NULL;
  const auto open = [&](int mode) {
    return MPI_File_open(MPI_COMM_WORLD, path.c_str(), mode, MPI_INFO_NULL, &file);
  };
  const auto remove = [&](int wanted_class) {
    if (rank == 0) {
      require_error(MPI_File_delete(path.c_str(), MPI_INFO_NULL), wanted_class, "deleting a file");
    }
    require_existence(false, "it was deleted");
  };
  constexpr int exclusively = MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL;
  File({}, MPI_MODE_RDONLY).close();
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
  require_error(open(exclusively), MPI_ERR_FILE_EXISTS, "creating a file that exists");
  remove(MPI_SUCCESS);
  remove(MPI_ERR_NO_SUCH_FILE);
  require_error(open(MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE, "opening a missing file");
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  open(exclusively);
  MPI_File_close(&file);
  require_existence(true, "it was created");
  open(MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE);
  MPI_File_close(&file);
  require_existence(false, "it was to be deleted on closing");
}

}  // namespace weft::selftest
