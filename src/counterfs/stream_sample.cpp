#include "counterfs/stream_sample.h"

namespace stipple::counterfs {

void StreamSample::encode(ByteWriter& out) const {
  out.varint(cpu);
  out.zigzag(pid);
  out.zigzag(tid);
  out.u64(program);
  out.varint(counter);
  out.u8(cut ? 1 : 0);
  out.varint(places.size());
  for (const Place& place : places) {
    out.u64(place.address);
    out.u64(place.cookie);
    out.u8(place.in_kernel ? 1 : 0);
  }
  Details{.ibs = ibs}.encode(out);
}

void StreamSample::decode(ByteReader in) {
  cpu = static_cast<uint32_t>(in.varint());
  pid = static_cast<int32_t>(in.zigzag());
  tid = static_cast<int32_t>(in.zigzag());
  program = in.u64();
  counter = in.varint();
  cut = in.u8() != 0;
  places.resize(in.varint());
  for (Place& place : places) place = {in.u64(), in.u64(), in.u8() != 0};
  Details details;
  details.decode(in.rest());
  ibs = details.ibs;
}

}  // namespace stipple::counterfs
