#include "capture/short_transfer.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include <algorithm>
#include <climits>
#include <vector>

#include "capture/process_memory.h"

namespace stipple {
namespace {

// /dev/zero, /dev/full, /dev/random and /dev/urandom.
bool is_endless(int32_t tid, uint64_t descriptor) {
  const std::array endless{makedev(1, 5), makedev(1, 7), makedev(1, 8), makedev(1, 9)};
  struct stat status {};
  return stat(fmt::format("/proc/{}/fd/{}", tid, static_cast<int>(descriptor)).c_str(), &status) == 0 &&
         S_ISCHR(status.st_mode) && std::ranges::count(endless, status.st_rdev) != 0;
}

// What cannot be read stays 0.
template <class Item>
std::vector<Item> load(int32_t tid, uint64_t address, size_t count) {
  std::vector<Item> items(count);
  read_process_memory(tid, address, {reinterpret_cast<uint8_t*>(items.data()), count * sizeof(Item)});
  return items;
}

uint64_t size_of_parts(int32_t tid, uint64_t address, uint64_t count) {
  uint64_t size = 0;
  for (const iovec& part : load<iovec>(tid, address, std::min<uint64_t>(count, IOV_MAX))) size += part.iov_len;
  return size;
}

uint64_t size_of_message(int32_t tid, uint64_t address) {
  const msghdr message = load<msghdr>(tid, address, 1).front();
  return size_of_parts(tid, reinterpret_cast<uint64_t>(message.msg_iov), message.msg_iovlen);
}

// How many bytes the caller may expect; 0 if any number.
uint64_t expected_size(int32_t tid, uint64_t call, const std::array<uint64_t, 5>& arguments) {
  switch (call) {
    case SYS_getrandom:
      return arguments[1];
    case SYS_read:
    case SYS_pread64:
      return is_endless(tid, arguments[0]) ? arguments[2] : 0;
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
      return is_endless(tid, arguments[0]) ? size_of_parts(tid, arguments[1], arguments[2]) : 0;
    case SYS_write:
    case SYS_sendto:
      return arguments[2];
    case SYS_writev:
    case SYS_pwritev2:
    case SYS_vmsplice:
      return size_of_parts(tid, arguments[1], arguments[2]);
    case SYS_sendmsg:
      return size_of_message(tid, arguments[1]);
    case SYS_recvfrom:
      return (arguments[3] & MSG_WAITALL) != 0 ? arguments[2] : 0;
    case SYS_recvmsg:
      return (arguments[2] & MSG_WAITALL) != 0 ? size_of_message(tid, arguments[1]) : 0;
    case SYS_sendfile:
      return arguments[3];
    case SYS_copy_file_range:
      return arguments[4];
    default:
      return 0;
  }
}

}  // namespace

Transfer judge_transfer(int32_t tid, uint64_t call, const std::array<uint64_t, 5>& arguments, uint64_t result) {
  // The kernel moves no more than this at once, so whoever asks for more has a loop.
  constexpr uint64_t kLargestTransfer = 0x7ffff000;
  if (static_cast<int64_t>(result) <= 0) return Transfer::kWhole;
  const uint64_t expected = expected_size(tid, call, arguments);
  if (result >= expected || expected > kLargestTransfer) return Transfer::kWhole;
  constexpr std::array<uint64_t, 6> kOfEndlessBytes{SYS_getrandom, SYS_read,   SYS_pread64,
                                                    SYS_readv,     SYS_preadv, SYS_preadv2};
  return std::ranges::count(kOfEndlessBytes, call) != 0 ? Transfer::kRepeatable : Transfer::kShort;
}

}  // namespace stipple
