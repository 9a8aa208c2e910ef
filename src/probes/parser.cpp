// The top level of a script: directives, declarations and clauses. Each is checked as soon as it is read.
#include <algorithm>

#include "base/text.h"
#include "probes/checker.h"
#include "probes/expression_parser.h"
#include "probes/program.h"

namespace stipple::probes {
namespace {

class ScriptParser {
 public:
  ScriptParser(Lexer lexer, Program& program, Checker& checker) : lexer_(lexer), program_(program), checker_(checker) {}

  void parse() {
    while (lexer_.upcoming() != '\0') {
      if (lexer_.upcoming() == '#') {
        directive();
      } else if (lexer_.upcoming() == ';') {
        lexer_.next();
      } else if (!declaration()) {
        clause();
      }
    }
  }

 private:
  void directive() {
    const Position position = lexer_.position();
    std::string_view line = lexer_.take_line().substr(1);
    line = line.substr(0, std::min(line.find("/*"), line.find("//")));
    const std::string_view name = take_word(line);
    if (name != "pragma") throw ScriptError(position, "#{} is not supported: there is no preprocessor", name);
    if (take_word(line) != "D") return;
    const std::string_view kind = take_word(line);
    if (kind != "option") throw ScriptError(position, "#pragma D {} is not supported", kind);
    try {
      program_.options.set(line);
    } catch (const UsageError& error) {
      throw ScriptError(position, "{}", error.what());
    }
  }

  Type type() {
    const auto found = parse_type(lexer_);
    if (!found) throw ScriptError(lexer_.peek().position, "the type {} is not supported", lexer_.peek().description());
    return *found;
  }

  Token name() {
    Token token = lexer_.next();
    if (token.kind == Token::Kind::kName) return token;
    throw ScriptError(token.position, "expected a name, not {}", token.description());
  }

  // Returns false if what comes is no declaration.
  bool declaration() {
    Lexer ahead = lexer_;
    const std::string word = Lexer(lexer_).take_description();
    if (word.empty() || word.find_first_of(":-") != std::string::npos) return false;
    for (const char* unsupported : {"typedef", "struct", "union", "enum", "translator", "provider", "extern"}) {
      if (word == unsupported) throw ScriptError(lexer_.position(), "'{}' is not supported", word);
    }
    if (lexer_.accept("inline")) {
      const Type declared = type();
      const Token constant = name();
      lexer_.expect("=");
      checker_.define(constant.text, declared, parse_expression(lexer_));
    } else if (lexer_.accept("self") || lexer_.accept("this")) {
      variables(word == "self" ? Storage::kThread : Storage::kClause, word + "->");
    } else if (parse_type(ahead)) {
      variables(Storage::kGlobal, "");
    } else {
      return false;
    }
    lexer_.expect(";");
    return true;
  }

  void variables(Storage storage, const std::string& prefix) {
    // As in C, "self x;" declares an int.
    Lexer ahead = lexer_;
    ahead.next();
    const Type declared = !prefix.empty() && ahead.upcoming() == ';' ? kIntType : type();
    do {
      const Token token = name();
      Variable variable{prefix + token.text, storage, declared, {}, true, true, token.position};
      if (lexer_.accept("[")) {
        do {
          variable.keys.push_back(type());
        } while (lexer_.accept(","));
        lexer_.expect("]");
      }
      checker_.declare(std::move(variable));
    } while (lexer_.accept(","));
  }

  void add_probes(Clause& clause) {
    lexer_.upcoming();
    const Position position = lexer_.position();
    const std::string description = lexer_.take_description();
    if (description.empty()) throw ScriptError(position, "expected a probe, not {}", lexer_.peek().description());
    try {
      for (const size_t probe : match_probes(description, position, program_.probes)) {
        if (std::ranges::count(clause.probes, probe) == 0) clause.probes.push_back(probe);
      }
    } catch (const ScriptError&) {
      if (!program_.options.allow_unmatched) throw;
    }
  }

  void clause() {
    Clause clause{.body = {.operation = Operation::kBlock}};
    do {
      add_probes(clause);
    } while (lexer_.accept(","));
    if (lexer_.accept("/")) {
      clause.predicate = parse_expression(lexer_);
      lexer_.expect("/");
    }
    if (lexer_.upcoming() != '\0') clause.body = parse_block(lexer_);
    program_.matches.back() += clause.probes.size();
    checker_.add(std::move(clause));
  }

  Lexer lexer_;
  Program& program_;
  Checker& checker_;
};

}  // namespace

Program compile(std::span<const Script> scripts, std::span<const std::string> arguments, const Options& options) {
  Program program;
  program.options = options;
  MacroArguments macros{arguments};
  Checker checker(program);
  for (const Script& script : scripts) {
    program.matches.push_back(0);
    const Lexer lexer(script.text, program.script_names.emplace_back(script.name), macros, program.options);
    ScriptParser(lexer, program, checker).parse();
  }
  checker.finish();
  if (macros.highest_used < arguments.size()) {
    throw UsageError("the argument '{}' is left over, as the script has no ${}", arguments[macros.highest_used],
                     macros.highest_used + 1);
  }
  return program;
}

}  // namespace stipple::probes
