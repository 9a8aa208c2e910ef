#include "formats/html/page.h"

#include <absl/strings/escaping.h>
#include <zlib.h>

#include "base/error.h"
#include "embedded/web_assets.h"

namespace stipple::html {
namespace {

std::string base64(std::string_view bytes) { return absl::Base64Escape({bytes.data(), bytes.size()}); }

std::vector<uint8_t> deflated(Bytes bytes) {
  uLongf size = compressBound(bytes.size());
  std::vector<uint8_t> packed(size);
  if (const int status = compress2(packed.data(), &size, bytes.data(), bytes.size(), Z_BEST_SPEED); status != Z_OK) {
    throw Error("cannot compress the page: {}", zError(status));
  }
  packed.resize(size);
  return packed;
}

std::string_view asset(std::string_view path) { return web_assets(path).value_or(""); }

// An import map lets the modules stay modules inside one file, with no bundler.
void write_modules(Output& output) {
  std::string_view divider;
  output.write(R"(<script type="importmap">{"imports":{)");
  for (const std::string_view path : web_assets_paths) {
    if (!path.ends_with(".js")) continue;
    output.print(R"({}"stipple/{}":"data:text/javascript;base64,{}")", divider, path, base64(asset(path)));
    divider = ",\n";
  }
  output.write("}}</script>\n<script type=\"module\">import \"stipple/main.js\";</script>\n");
}

}  // namespace

void write_page(std::span<const ByteWriter> profiles, Output& output) {
  const std::string_view page = asset("index.html");
  const size_t head_end = page.find("</head>");
  const size_t body_end = page.find("</body>");
  output.print("{}<style>\n{}</style>\n", page.substr(0, head_end), asset("style.css"));
  write_modules(output);
  output.write(page.substr(head_end, body_end - head_end));
  for (const ByteWriter& profile : profiles) {
    output.print("<script type=\"text/plain\" class=\"profile\">{}</script>\n",
                 base64(as_text(deflated(profile.view()))));
  }
  output.write(page.substr(body_end));
}

}  // namespace stipple::html
