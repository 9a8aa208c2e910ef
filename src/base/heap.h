#pragma once

namespace stipple {

// Asks for huge pages for the first megabytes of this process's heap. The tables of a profile are read at random, a
// little at a time between the job's own work, so page faults and TLB misses would otherwise be a large part of
// Stipple's cost.
void prefer_huge_pages();

}  // namespace stipple
