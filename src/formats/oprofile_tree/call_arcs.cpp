#include "formats/oprofile_tree/call_arcs.h"

namespace stipple::oprofile {
namespace {

// The kernel's chains are far shorter, so only damaged counts lead this deep.
constexpr size_t kDeepestStack = 1024;

}  // namespace

CallArcs::Node& CallArcs::node(Place place) {
  if (place >= nodes_.size()) nodes_.resize(place + 1);
  return nodes_[place];
}

void CallArcs::add_samples(Place place, uint64_t count) {
  node(place).samples += count;
  node(place).arrivals += count;
}

void CallArcs::add_arc(Place caller, Place callee, uint64_t count) {
  if (count == 0) return;
  node(caller).arrivals += count;
  node(callee).departures += count;
  node(callee).callers.push_back({caller, count});
}

void CallArcs::for_each_stack(const Visit& visit) const {
  std::vector<Place> places;
  for (Place place = 0; place < nodes_.size(); ++place) {
    if (nodes_[place].samples > 0) follow(places, place, nodes_[place].samples, visit);
  }
}

void CallArcs::follow(std::vector<Place>& places, Place place, uint64_t count, const Visit& visit) const {
  const Node& here = nodes_[place];
  const bool adds_up = here.departures <= here.arrivals && places.size() < kDeepestStack;
  places.push_back(place);
  if (adds_up && count == here.arrivals) {
    // No other stack passes here, so all the arcs are this one's.
    for (const Arc& arc : here.callers) follow(places, arc.caller, arc.count, visit);
    if (count > here.departures) visit(places, count - here.departures, true);
  } else if (adds_up && here.callers.size() == 1 && here.departures == here.arrivals) {
    // Every stack that passes here goes the same way.
    follow(places, here.callers.front().caller, count, visit);
  } else {
    visit(places, count, here.callers.empty());
  }
  places.pop_back();
}

}  // namespace stipple::oprofile
