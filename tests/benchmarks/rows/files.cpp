// Rows that write and read a file in the working folder.
#include "buffers.hpp"

namespace bench {
namespace {

constexpr const char* file_name = "benchmark.dat";

MPI_File open_file(int mode) {
  MPI_File file = MPI_FILE_NULL;
  require(MPI_File_open(MPI_COMM_WORLD, file_name, mode, MPI_INFO_NULL, &file) == MPI_SUCCESS,
          "opening a file");
  return file;
}

/// A file in which the ranks take turns, with `piece` bytes a turn and `bytes` each in all.
class SharedFile {
 public:
  SharedFile(int piece, int bytes)
      : piece_(words_in(piece)), count_(words_in(bytes)), out_(words_of(rank(), count_)) {
    MPI_Datatype turns = MPI_DATATYPE_NULL;
    MPI_Type_vector(count_ / piece_, piece_, piece_ * ranks(), MPI_LONG, &turns);
    MPI_Type_commit(&turns);
    MPI_File_set_view(file_, MPI_Offset{piece} * rank(), MPI_LONG, turns, "native", MPI_INFO_NULL);
    MPI_Type_free(&turns);
  }
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile() { MPI_File_close(&file_); }

  void write_alone() {
    MPI_File_write_at(file_, 0, out_.data(), count_, MPI_LONG, MPI_STATUS_IGNORE);
  }
  void write_all() {
    MPI_File_write_at_all(file_, 0, out_.data(), count_, MPI_LONG, MPI_STATUS_IGNORE);
  }
  void read_all() {
    MPI_File_read_at_all(file_, 0, in_.data(), count_, MPI_LONG, MPI_STATUS_IGNORE);
  }

  void check_what_was_read() const { require(in_ == out_, "the data read"); }

  /// Reads the file without a view. Collective.
  void check_what_was_written() {
    MPI_File_set_view(file_, 0, MPI_LONG, MPI_LONG, "native", MPI_INFO_NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    const int size = ranks();
    const int me = rank();
    Words whole(count_ * size);
    MPI_File_read_at(file_, 0, whole.data(), whole.size(), MPI_LONG, MPI_STATUS_IGNORE);
    for (int start = 0; start < count_; start += piece_) {
      require(std::equal(&out_[start], &out_[start] + piece_, &whole[start * size + me * piece_]),
              "the data written");
    }
  }

 private:
  MPI_File file_ = open_file(MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE);
  int piece_;
  int count_;
  Words out_;
  Words in_ = Words(count_);
};

void write_file_alone(Row& row, int bytes) {
  SharedFile file(256, bytes);
  row.measure(1, [&] { file.write_alone(); });
  file.check_what_was_written();
}

void write_file_together(Row& row, int piece, int bytes) {
  SharedFile file(piece, bytes);
  row.measure(1, [&] { file.write_all(); });
  file.check_what_was_written();
}

void read_file_together(Row& row, int bytes) {
  SharedFile file(256, bytes);
  file.write_all();
  row.measure(1, [&] { file.read_all(); });
  file.check_what_was_read();
}

void open_and_close(Row& row) {
  const auto visit = [](int mode) {
    MPI_File file = open_file(mode);
    require(MPI_File_close(&file) == MPI_SUCCESS, "closing a file");
  };
  row.measure(1, [&] { visit(MPI_MODE_CREATE | MPI_MODE_RDWR); });
  visit(MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE);
}

}  // namespace

void add_file_rows() {
  const char* turns = "each rank has every other 256 B piece";
  Series{"files", "file_write_alone", turns, write_file_alone}.at(4 * mib);
  Series{"files", "file_write_all", turns,
         [](Row& row, int bytes) { write_file_together(row, 256, bytes); }}
      .at(4 * mib);
  Series{"files", "file_read_all", turns, read_file_together}.at(4 * mib);
  add_row("files/file_open_close", usual_bar, "of a file that exists", open_and_close);
  add_row("crowded_files/file_write_words_256KiB", usual_bar, "4 ranks take turns, 8 B a turn",
          [](Row& row) { write_file_together(row, 8, 256 * kib); });
  add_row("crowded_files/file_write_block_16MiB", usual_bar, "4 ranks write one piece each",
          [](Row& row) { write_file_together(row, 16 * mib, 16 * mib); });
}

}  // namespace bench
