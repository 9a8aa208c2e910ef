#include "base/error.h"
#include "base/text.h"
#include "cli/compat/opreport_output.h"

namespace stipple::compat {
namespace {

std::string attribute(std::string_view text) {
  std::string result = "\"";
  for (const char c : printable(text)) {
    result +=
        std::string_view("&<>\"").find(c) == std::string_view::npos ? std::string(1, c) : fmt::format("&#{};", +c);
  }
  return result + "\"";
}

class XmlPrinter {
 public:
  XmlPrinter(const OprofileInput& input, const OpreportOptions& options, Output& output)
      : input_(input), options_(options), output_(output), list_(input, options) {}

  void print() {
    print_setup();
    std::map<std::string_view, std::map<std::string_view, std::vector<size_t>>> programs;
    for (const size_t index : list_.shown) {
      programs[list_.symbols[index].program][list_.symbols[index].image].push_back(index);
    }
    for (auto& [program, images] : programs) {
      output_.print("<binary name={}>\n", attribute(program));
      print_counts(sum_of(program, ""));
      for (const size_t index : images[program]) print_symbol(index);
      images.erase(program);
      for (const auto& [image, members] : images) {
        output_.print("<module name={}>\n", attribute(image));
        print_counts(sum_of(program, image));
        for (const size_t index : members) print_symbol(index);
        output_.write("</module>\n");
      }
      output_.write("</binary>\n");
    }
    print_symbol_table();
    if (options_.details) print_detail_table();
    output_.write("</profile>\n");
  }

 private:
  void print_setup() {
    const Origin& origin = input_.profile().origin;
    output_.print("<?xml version=\"1.0\" ?>\n<profile schemaversion=\"3.0\" cputype={} mhz={} title=\"opreport -X\">\n",
                  attribute(origin.fact("architecture")),
                  attribute(origin.fact("cpu MHz").empty() ? "0" : origin.fact("cpu MHz")));
    output_.print("<options debuginfo=\"{}\" details=\"{}\"/>\n<setup>\n", options_.lines, options_.details);
    std::string classes;
    for (size_t i = 0; i < input_.columns().size(); ++i) {
      const oprofile::Context& context = input_.columns()[i].context;
      output_.print("<eventsetup id=\"{}\" eventname={} unitmask=\"{}\" setupcount=\"{}\"/>\n", i,
                    attribute(context.event), context.unit_mask, context.period);
      classes += fmt::format("<class name=\"e{0}\" event=\"{0}\"/>\n", i);
    }
    output_.write("</setup>\n");
    if (input_.columns().size() > 1) output_.print("<classes>\n{}</classes>\n", classes);
  }

  // Of all images if `image` is empty.
  ColumnCounts sum_of(std::string_view program, std::string_view image) const {
    ColumnCounts sum;
    for (const SymbolCounts& symbol : list_.symbols) {
      if (symbol.program == program && (image.empty() || symbol.image == image)) sum += symbol.counts;
    }
    return sum;
  }

  void print_counts(const ColumnCounts& counts) {
    if (input_.columns().size() == 1) return output_.print("<count>\n{}</count>\n", counts[0]);
    for (size_t i = 0; i < input_.columns().size(); ++i) {
      if (counts[i] > 0) output_.print("<count class=\"e{}\">\n{}</count>\n", i, counts[i]);
    }
  }

  void print_call(size_t index, const ColumnCounts& counts, bool is_self) {
    const SymbolCounts& symbol = list_.symbols[index];
    const bool in_module = symbol.image != symbol.program;
    if (in_module) output_.print("<module name={}>\n", attribute(symbol.image));
    output_.print("<symbol idref=\"{}\"{}>\n", index, is_self ? " self=\"true\"" : "");
    print_counts(counts);
    output_.write(in_module ? "</symbol>\n</module>\n" : "</symbol>\n");
  }

  void print_symbol(size_t index) {
    const SymbolCounts& symbol = list_.symbols[index];
    output_.print("<symbol idref=\"{}\"", index);
    if (!symbol.details.empty()) output_.print(R"( detaillo="0" detailhi="{}")", symbol.details.size() - 1);
    output_.write(">\n");
    if (options_.calls) {
      output_.write("<callers>\n");
      for (const auto& [caller, counts] : symbol.callers) print_call(caller, counts, false);
      output_.write("</callers>\n<callees>\n");
      for (const auto& [callee, counts] : symbol.callees) print_call(callee, counts, false);
      print_call(index, symbol.counts, true);
      output_.write("</callees>\n");
    }
    print_counts(symbol.counts);
    output_.write("</symbol>\n");
  }

  static std::string place_of(const SourcePoint& point) {
    return point.file.empty() ? "" : fmt::format(" file={} line=\"{}\"", attribute(point.file), point.line);
  }

  void print_symbol_table() {
    output_.write("<symboltable>\n");
    for (size_t index = 0; index < list_.symbols.size(); ++index) {
      const SymbolCounts& symbol = list_.symbols[index];
      output_.print("<symboldata id=\"{}\" name={}{} startingaddr=\"{:08x}\"/>\n", index, attribute(symbol.name),
                    place_of(symbol.start), symbol.start.address);
    }
    output_.write("</symboltable>\n");
  }

  void print_detail_table() {
    output_.write("<detailtable>\n");
    for (const size_t index : list_.shown) {
      output_.print("<symboldetails id=\"{}\">\n", index);
      size_t number = 0;
      for (const auto& [offset, detail] : list_.symbols[index].details) {
        output_.print("<detaildata id=\"{}\" vmaoffset=\"{:08x}\"{}>\n", number++, detail.point.address,
                      place_of(detail.point));
        print_counts(detail.counts);
        output_.write("</detaildata>\n");
      }
      output_.write("</symboldetails>\n");
    }
    output_.write("</detailtable>\n");
  }

  const OprofileInput& input_;
  const OpreportOptions& options_;
  Output& output_;
  SymbolList list_;
};

}  // namespace

void print_xml(const OprofileInput& input, const OpreportOptions& options, Output& output) {
  for (const auto& [context, title] : input.columns()) {
    if (context.pid == kUnknownId && context.tid == kUnknownId && context.cpu == kUnknownCpu) continue;
    throw UsageError("--xml does not keep threads or CPUs apart; add --merge tgid,cpu");
  }
  XmlPrinter(input, options, output).print();
}

}  // namespace stipple::compat
