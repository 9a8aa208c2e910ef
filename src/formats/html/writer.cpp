#include "formats/html/writer.h"

#include "formats/html/page.h"
#include "formats/html/page_data.h"

namespace stipple {
namespace {

class HtmlExporter final : public Exporter {
 public:
  HtmlExporter(const Profile& profile, const ExportOptions& options, Output& output)
      : data_(profile, options), output_(output) {}

  void add(const Sample& sample) override { data_.add(sample); }

  std::vector<std::string> finish() override {
    const ByteWriter profile = data_.finish({.recorded = data_.samples()});
    html::write_page({&profile, 1}, output_);
    return {};
  }

 private:
  html::PageData data_;
  Output& output_;
};

}  // namespace

const Writer html_writer{"html", Writer::make<HtmlExporter>};

}  // namespace stipple
