// Frames for formats that place code as (image, offset) rather than through Linux's map events, and so have no use for
// the resolver's address spaces. The names come from the same places as the resolver's.
//
// An image lives as long as the table. Finding one costs a look-up by name, so readers keep the reference.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "binary/kernel_symbols.h"
#include "formats/reader.h"
#include "resolve/foreign_files.h"

namespace stipple {

struct CodeImage;

class CodeImages {
 public:
  CodeImages(const ReadOptions& options, Profile& profile);
  ~CodeImages();

  const ForeignPaths& paths() const;

  // A program or library. If `is_local`, the file at `path` on this machine is known to be the recorded one.
  CodeImage& program(const std::string& path, bool is_local = false);
  // Code with a symbol list of its own, in which an offset is looked up as `base` + offset.
  CodeImage& listed(const Module& module, KernelSymbols symbols, uint64_t base);
  // Code that nothing can name.
  CodeImage& nameless(const Module& module, Counter cause);
  // In these three an offset is a run-time address.
  CodeImage& linux_kernel();
  CodeImage& anonymous();
  CodeImage& unmapped();

  // For a caller, `offset` is where the call returns to.
  FrameId frame(CodeImage& image, uint64_t offset, bool is_caller = false);
  // The stack of `frames`, innermost first, whose names are counted once for each of `samples`.
  StackId stack(std::span<const FrameId> frames, uint64_t samples = 1);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace stipple
