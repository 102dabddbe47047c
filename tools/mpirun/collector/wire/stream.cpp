// Each message follows its length.
#include "collector/wire/stream.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace weft::mpirun {

void MessageStream::send(std::span<const std::byte> message) {
  const std::uint64_t size = message.size();
  for (const std::span<const std::byte> part : {{std::as_bytes(std::span(&size, 1))}, message}) {
    output_.insert(output_.end(), part.begin(), part.end());
  }
  write_some();
}

pollfd MessageStream::awaited() const {
  return {socket_.get(), static_cast<short>(has_output() ? POLLIN | POLLOUT : POLLIN), 0};
}

/// An error shows when reading too, after what the other end had sent.
void MessageStream::write_some() {
  if (!socket_ || !has_output()) {
    return;
  }
  const ssize_t count = ::send(socket_.get(), output_.data() + written_, output_.size() - written_,
                               MSG_DONTWAIT | MSG_NOSIGNAL);
  written_ += std::max<ssize_t>(count, 0);
  if (written_ == output_.size()) {
    output_ = Bytes();
    written_ = 0;
  }
}

bool MessageStream::advance(const Reader& reader) {
  write_some();
  std::array<std::byte, 1 << 16> block;
  const ssize_t count = recv(socket_.get(), block.data(), block.size(), MSG_DONTWAIT);
  if (count <= 0) {
    return count < 0 && (errno == EAGAIN || errno == EINTR);
  }
  try {
    input_.insert(input_.end(), block.begin(), block.begin() + count);
    std::span<const std::byte> rest = input_;
    for (std::uint64_t size = 0; rest.size() >= sizeof size;
         rest = rest.subspan(sizeof size + size)) {
      std::memcpy(&size, rest.data(), sizeof size);
      if (rest.size() - sizeof size < size) {
        break;
      }
      reader(rest.subspan(sizeof size, size));
    }
    if (rest.size() != input_.size()) {
      input_ = Bytes(rest.begin(), rest.end());
    }
  } catch (const std::exception&) {
    return false;
  }
  return true;
}

}  // namespace weft::mpirun
