// What the keys of sample files count from, for each kind of image, and where its names are.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "formats/code_images.h"
#include "formats/oprofile_tree/sample_path.h"

namespace stipple::oprofile {

struct TreeImage {
  // Where a key is in the code.
  struct Placement {
    CodeImage* code = nullptr;
    uint64_t base = 0;
  };

  ImageName name;
  bool is_kernel = false;
  uint64_t modified = 0;   // When the recorded file was last changed, in seconds; 0 if unknown.
  uint64_t high_half = 0;  // Of its keys.
  Placement placement;     // Found at the first frame, when the sample files have told all the above.
};

class TreeImages {
 public:
  TreeImages(std::string session, CodeImages& code);

  TreeImage& find(ImageName name, bool is_kernel);
  FrameId frame(TreeImage& image, uint64_t key, bool is_caller);

 private:
  TreeImage::Placement place(const TreeImage& image);
  TreeImage::Placement place_region(const ImageName& name);
  TreeImage::Placement place_kernel(const std::string& name, uint64_t modified);

  std::string session_;
  CodeImages& code_;
  std::map<std::string, uint64_t, std::less<>> kernel_starts_;  // By module, as --kallsyms gives them.
  std::map<std::string, CodeImage*> generated_;                 // By symbol file.
  std::map<std::tuple<std::string, std::optional<uint64_t>, std::string>, TreeImage> images_;
};

}  // namespace stipple::oprofile
