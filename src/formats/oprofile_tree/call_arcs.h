// OProfile keeps no stacks, only how often each address was seen directly above each other one. Where several stacks
// meet at an address and part again, which went which way is lost.
//
// What always holds: a stack is followed only as far as the counts prove it, and every sample is in exactly one stack.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace stipple::oprofile {

class CallArcs {
 public:
  using Place = uint32_t;  // Any small number.
  // `places` is innermost first. Unless `is_whole`, the stack goes on in a way that is not known.
  using Visit = std::function<void(std::span<const Place> places, uint64_t samples, bool is_whole)>;

  void add_samples(Place place, uint64_t count);
  void add_arc(Place caller, Place callee, uint64_t count);
  void for_each_stack(const Visit& visit) const;

 private:
  struct Arc {
    Place caller;
    uint64_t count;
  };
  struct Node {
    uint64_t samples = 0;
    uint64_t arrivals = 0;    // The stacks that start here or come from a callee.
    uint64_t departures = 0;  // Those that go on to a caller.
    std::vector<Arc> callers;
  };

  Node& node(Place place);
  void follow(std::vector<Place>& places, Place place, uint64_t count, const Visit& visit) const;

  std::vector<Node> nodes_;
};

}  // namespace stipple::oprofile
