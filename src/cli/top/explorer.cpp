#include "cli/top/explorer.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "ui/terminal.h"

namespace stipple::top {
namespace {

using Kind = View::Kind;

constexpr size_t kRowsAbove = 3;
constexpr size_t kRowsBelow = 2;
constexpr double kHotPercent = 5;
constexpr double kWarmPercent = 0.5;
constexpr int kEraseLine = 'U' - '@';
constexpr auto kGroupings = std::to_array({Key::kFunction, Key::kModule, Key::kProcess, Key::kThread, Key::kCgroup});

constexpr std::string_view kHelp = R"(Up Down j k  Move; also PageUp, PageDown, Home or g, End or G
Enter Right  The callers of a function, or the functions of another row
Esc Left     Back
c, d         The function's callers, its callees
a            Its source and assembly
t            The whole call tree
s            Sort by self time, total time or name
b            One row for each function, module, process, thread or cgroup
/            Only the rows with this text in their names
e            The next event
v            The verdict: how far the samples can be trusted
q            Quit
)";

}  // namespace

Explorer::Explorer(Screen& screen, const Profile& profile, View first, Annotator::Options options,
                   std::string more_keys)
    : screen_(screen), profile_(profile), pages_(profile, std::move(options)), more_keys_(std::move(more_keys)) {
  if (first.kind != Kind::kTable) places_.emplace_back();
  places_.push_back({std::move(first)});
}

void Explorer::show(Snapshot snapshot, std::string state) {
  const auto has_samples = [](const std::vector<TallyRow>& rows) { return !rows.empty(); };
  const auto first = std::ranges::find_if(snapshot.rows, has_samples);
  if (first != snapshot.rows.end() && std::ranges::none_of(snapshot_.rows, has_samples)) {
    event_ = static_cast<EventId>(first - snapshot.rows.begin());
  }
  snapshot_ = std::move(snapshot);
  state_ = std::move(state);
  page_.reset();
}

void Explorer::tell(std::string_view message) { message_ = printable(message); }

void Explorer::ask(std::string question, std::string text, std::function<void(const std::string&)> accept) {
  prompt_ = {std::move(question), std::move(text), std::move(accept)};
}

size_t Explorer::rows() const {
  return std::max(screen_.height(), kRowsAbove + kRowsBelow + 1) - kRowsAbove - kRowsBelow;
}

const Line* Explorer::selected() const { return page_->lines.empty() ? nullptr : &page_->lines[places_.back().cursor]; }

void Explorer::lay_out() {
  if (page_) return;
  Place& here = place();
  try {
    page_ = here.view.kind == Kind::kHelp
                ? Page{.subject = "Keys", .lines = plain_lines(std::string(kHelp) + more_keys_)}
                : pages_.lay_out(here.view, snapshot_, event_, screen_.width());
  } catch (const Error& error) {
    page_ = {.lines = plain_lines(wrap("", printable(error.what()), screen_.width()))};
  }
  const std::vector<Line>& lines = page_->lines;
  if (here.view.kind == Kind::kAnnotation && !here.followed && !lines.empty()) {
    const auto hottest = std::ranges::max_element(lines, {}, &Line::percent);
    here.followed = hottest->identity;
  }
  const auto followed = std::ranges::find_if(lines, [&](const Line& line) { return line.identity == here.followed; });
  here.cursor =
      followed != lines.end() ? followed - lines.begin() : std::min(here.cursor, std::max<size_t>(lines.size(), 1) - 1);
}

std::string Explorer::last_line() const {
  if (prompt_) return fmt::format("{}: {}_", prompt_->question, printable(prompt_->text));
  return !message_.empty() ? message_ : "? keys  Enter open  Esc back  a annotate  / filter  s sort  b group  q quit";
}

void Explorer::draw() {
  lay_out();
  Place& here = place();
  const std::vector<Line>& lines = page_->lines;
  here.first_shown = std::min({here.first_shown, here.cursor, lines.size() - std::min(lines.size(), rows())});
  if (here.cursor >= here.first_shown + rows()) here.first_shown = here.cursor + 1 - rows();

  screen_.blank();
  const std::string_view target = profile_.origin.fact("target");
  screen_.put(0,
              fmt::format("{} | verdict: {}{}{}", state_, grade_name(snapshot_.verdict.grade),
                          target.empty() ? "" : " | ", printable(target)),
              Style::kBar);
  screen_.put(1, page_->subject + (page_->samples.empty() ? "" : " | ") + page_->samples);
  screen_.put(2, page_->columns, Style::kTitle);
  if (lines.empty()) screen_.put(kRowsAbove, here.view.filter.empty() ? "No samples." : "No row matches.");
  for (size_t i = here.first_shown; i < std::min(lines.size(), here.first_shown + rows()); ++i) {
    const double percent = lines[i].percent;
    const Style style = percent >= kHotPercent ? Style::kHot : percent >= kWarmPercent ? Style::kWarm : Style::kPlain;
    screen_.put(kRowsAbove + i - here.first_shown, lines[i].text, i == here.cursor ? Style::kBar : style);
  }
  if (const Line* line = selected()) {
    screen_.put(kRowsAbove + rows(), fmt::format("{}/{}  {}", here.cursor + 1, lines.size(), line->name));
  }
  screen_.put(kRowsAbove + rows() + 1, last_line(), Style::kBar);
  screen_.show();
}

bool Explorer::press(int key) {
  if (key == kNoKey) return true;
  if (key == kResized) page_.reset();
  quit_ = quit_ || key == kLeave || (key == 'q' && !prompt_);
  if (key == kResized || quit_) return true;
  message_.clear();
  if (prompt_) {
    edit(key);
    return true;
  }
  lay_out();
  if (move_cursor(key)) return true;
  if (!rearrange(key) && !navigate(key)) return false;
  page_.reset();
  return true;
}

void Explorer::edit(int key) {
  std::string& text = prompt_->text;
  if (key == kBackspace) {
    while (!text.empty() && (text.back() & 0xc0) == 0x80) text.pop_back();  // The rest of a character in UTF-8.
    if (!text.empty()) text.pop_back();
  } else if (key == kEraseLine || key == kEscape) {
    text.clear();
  } else if (key >= ' ' && key < kNoKey) {
    text += static_cast<char>(key);
  }
  if (!prompt_->accept) {
    place().view.filter = text;
    place() = {place().view};
    page_.reset();
  }
  if (key != kEnter && key != kEscape) return;
  const Prompt finished = *std::exchange(prompt_, std::nullopt);
  try {
    if (finished.accept && !finished.text.empty()) finished.accept(finished.text);
  } catch (const std::runtime_error& error) {
    tell(error.what());
  }
}

bool Explorer::move_cursor(int key) {
  size_t& cursor = place().cursor;
  if (key == kUp || key == 'k' || key == kPageUp) {
    cursor -= std::min(cursor, key == kPageUp ? rows() : 1);
  } else if (key == kDown || key == 'j' || key == kPageDown) {
    cursor += key == kPageDown ? rows() : 1;
  } else if (key == kHome || key == 'g' || key == kEnd || key == 'G') {
    cursor = key == kHome || key == 'g' ? 0 : SIZE_MAX;
  } else {
    return false;
  }
  cursor = std::min(cursor, std::max<size_t>(page_->lines.size(), 1) - 1);
  // At the head of a table it stays with whatever is heaviest.
  const bool follows = selected() != nullptr && (cursor > 0 || place().view.kind != Kind::kTable);
  place().followed = follows ? std::optional(selected()->identity) : std::nullopt;
  return true;
}

bool Explorer::rearrange(int key) {
  View& view = place().view;
  if (key == 'e') {
    if (profile_.events().size() < 2) tell("There is only one event.");
    event_ = EventId{index_of(event_) + 1 < profile_.events().size() ? index_of(event_) + 1 : 0};
    return true;
  }
  if (key != 's' && key != 'b' && key != '/') return false;
  if (view.kind != Kind::kTable) {
    tell("That key is for tables; Esc goes back to one.");
    return true;
  }
  if (key == 's') {
    view.order = view.order == View::Order::kSelf    ? View::Order::kTotal
                 : view.order == View::Order::kTotal ? View::Order::kName
                                                     : View::Order::kSelf;
  } else if (key == 'b') {
    const size_t next = std::ranges::find(kGroupings, view.keys.front()) - kGroupings.begin() + 1;
    view.keys = {kGroupings[next < kGroupings.size() ? next : 0]};
    view.filter.clear();
  } else {
    ask("Filter", view.filter, nullptr);
  }
  place() = {view};
  return true;
}

void Explorer::open(Kind kind, std::optional<FunctionId> function) {
  View view{.kind = kind, .narrowings = place().view.narrowings};
  if (function) {
    view.root = profile_[*function].name;
    view.function = *function;
  }
  const View& old = place().view;
  if (kind == Kind::kTable || kind != old.kind || view.root != old.root) places_.push_back({std::move(view)});
}

bool Explorer::navigate(int key) {
  const View view = place().view;
  const std::optional<FlatRow> row = selected() != nullptr ? selected()->row : std::nullopt;
  std::optional<FunctionId> function;
  if (row && has_key(view.keys, Key::kFunction)) function = row->function;
  if (view.kind == Kind::kAnnotation) function = view.function;
  const bool enters = key == kEnter || key == kRight;
  if (key == kEscape || key == kLeft || key == kBackspace) {
    if (!view.filter.empty()) {
      place().view.filter.clear();
    } else if (places_.size() > 1) {
      places_.pop_back();
    }
  } else if (key == '?' || key == 'h' || key == 'v' || key == 't') {
    open(key == 'v' ? Kind::kVerdict : key == 't' ? Kind::kCallees : Kind::kHelp, std::nullopt);
  } else if (enters && row && !has_key(view.keys, Key::kFunction)) {
    open(Kind::kTable, std::nullopt);
    place().view.narrowings.push_back({view.keys, *row});
  } else if (!enters && key != 'c' && key != 'd' && key != 'a') {
    return false;
  } else if (!function) {
    tell("Choose a function first.");
  } else {
    const bool down = key == 'd' || (enters && view.kind == Kind::kCallees);
    open(key == 'a' ? Kind::kAnnotation : down ? Kind::kCallees : Kind::kCallers, function);
  }
  return true;
}

}  // namespace stipple::top
