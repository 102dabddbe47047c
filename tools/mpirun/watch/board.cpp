// Making a board and reading it. A rank with a stray pointer may have written anything there.
#include "watch/board.hpp"

#include <cxxabi.h>
#include <sys/mman.h>

#include <cstring>
#include <memory>
#include <weft/error.hpp>

#include "command/command.hpp"

namespace weft::mpirun {
namespace {

std::string with_plain_names(std::string text) {
  for (std::size_t at = 0; (at = text.find(" _Z", at)) != std::string::npos; ++at) {
    const std::size_t length = text.find(' ', at + 1) - at - 1;
    const std::unique_ptr<char, decltype(&std::free)> name(
        abi::__cxa_demangle(text.substr(at + 1, length).c_str(), nullptr, nullptr, nullptr),
        std::free);
    if (name) {
      text.replace(at + 1, length, name.get());
    }
  }
  return text;
}

}  // namespace

Board::Board(long ranks)
    : file_(memfd_create(BoardAddress{.lender = lender_.address()}.label().c_str(), MFD_CLOEXEC)) {
  const std::size_t size = board_size(ranks);
  void* memory = file_ && ftruncate(file_.get(), static_cast<off_t>(size)) == 0
                     ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0)
                     : MAP_FAILED;
  if (memory == MAP_FAILED) {
    give_up(failed, "cannot make {} bytes of shared memory: {}; check 'ulimit -a'", size,
            system_reason());
  }
  notices_ = {static_cast<Notice*>(memory), static_cast<std::size_t>(ranks)};
}

Board::~Board() {
  munmap(notices_.data(), board_size(notices_.size()));
}

std::string Board::address() const {
  return BoardAddress{getpid(), file_.get(), lender_.address()}.text();
}

void Board::answer_request() {
  if (!lend(lender_, file_.get())) {
    lender_ = {};
  }
}

std::string Board::crash(int rank) const {
  const auto& text = notices_[rank].crash;
  return with_plain_names({text.data(), strnlen(text.data(), text.size())});
}

}  // namespace weft::mpirun
