// usage: drain_only COMMAND...
// The floor of a recording's cost: it opens the same events and rings as `record`, and throws away what they bring.
#include "bare_rings.h"
#include "program.h"

int main(int count, char** words) {
  return stipple::run_program(count, words, {.least = 1}, [](const stipple::Arguments& command) {
    stipple::BareRings(command).drain([](const auto& /*written*/) {});
  });
}
