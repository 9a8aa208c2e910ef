#include "script_run.h"

#include "probes/engine.h"
#include "probes/replay.h"

namespace stipple::test {

ScriptRun run_script(const std::string& text, const LoadedProfile& recording, const std::vector<std::string>& arguments,
                     bool framed) {
  const probes::Program program =
      probes::compile(std::array{probes::Script{"t.d", text}}, arguments, {.quiet = !framed});
  ScriptRun run;
  probes::Surroundings surroundings{[&](std::string_view out) { run.out += out; },
                                    [&](std::string_view warning) { (run.warnings += warning) += '\n'; }};
  probes::Engine engine(program, recording.profile, surroundings);
  probes::Schedule schedule(program, engine);
  probes::Replay replay(program, recording.profile, schedule, surroundings, false);
  try {
    for (const Sample& sample : recording.samples) replay.add(sample);
  } catch (const probes::Replay::Exited&) {  // NOLINT(bugprone-empty-catch): the script wants no more samples.
  }
  replay.finish();
  run.status = engine.finish();
  return run;
}

std::string printed_by(const std::string& statements) {
  std::string out = run_script("BEGIN { " + statements + " }").out;
  if (out.ends_with('\n')) out.pop_back();
  return out;
}

std::string refusal_of(const std::string& text, const LoadedProfile& recording) {
  try {
    run_script(text, recording);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace stipple::test
