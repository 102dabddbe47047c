// Queries, ranks, opens and closes components, and keeps the reason for each one that is out.
#include "mca/framework.hpp"

#include <climits>
#include <map>
#include <utility>
#include <weft/plugin.hpp>

#include "mca/answers.hpp"
#include "mca/components/descriptor.hpp"
#include "mca/components/selection.hpp"
#include "mca/components/stray_exception.hpp"
#include "mca/report.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

struct Choice {
  std::vector<Candidate> candidates;
  Names refusals;
  bool short_of_supply = false;
};

struct Choices {
  std::map<std::string, Choice, std::less<>> by_framework;
  std::vector<Candidate*> opened;
  std::vector<ComponentWarning> warnings;
};

Choices& choices() {
  static Immortal<Choices> all;
  return *all;
}

void tell_choice(std::string_view framework, const std::string& text) {
  if (explaining()) {
    explain(fmt::format("{}: {}", framework, text));
  } else {
    trace(framework, 1, text);
  }
}

void refuse(Choice& choice, std::string_view framework, const std::string& name,
            std::string_view reason) {
  choice.refusals.push_back(fmt::format("{}: {}", name, reason));
  tell_choice(framework, fmt::format("{} is out: {}", name, reason));
}

/// The job goes on without the component, perhaps more slowly, so the user must hear of it.
void warn_of_loss(std::string_view framework, const std::string& name, std::string_view reason) {
  choices().warnings.push_back(
      {fmt::format("{} {}", framework, name),
       fmt::format("going on without {0} {1}, since {2}; '--mca {0} ^{1}' leaves it out quietly",
                   framework, name, reason)});
}

/// For any answer of `query` or `open` but WEFT_OK.
void pass_over(Choice& choice, const weft_component& component, const char* entry,
               weft_status status, std::string_view outcome) {
  const bool declined = status == WEFT_DECLINED;
  const std::string reason = fmt::format(
      "{}: {}", outcome, declined ? last_reason() : reason_for(status, component, entry));
  refuse(choice, component.framework, component.name, reason);
  choice.short_of_supply = true;
  if (!declined) {
    warn_of_loss(component.framework, component.name, reason);
  }
}

/// Calls `query` or `open`, with no reason left over that a silent component might be blamed for.
template <class Entry, class... Arguments>
weft_status call_with_host(const char* name, Entry entry, Arguments... arguments) {
  record_reason(WEFT_OK, nullptr);
  return guarded(
      [&] { return naming_exceptions(name, [&] { return entry(host, arguments...); }); });
}

void close_component(const weft_component& component) {
  try {
    naming_exceptions("close", component.close);
  } catch (const Error& error) {
    warn(fmt::format("{} {} did not close: {}", component.framework, component.name, error.what()));
  }
}

/// Adds the component to `willing`, unless it declines.
void consider(const Component& component, std::vector<Candidate>& willing, Choice& choice) {
  if (component.loaded != &component.copies.front()) {
    choices().warnings.push_back(
        {component.copies.front().path,
         fmt::format("using {}, because {}", component.loaded->path, component.failure())});
  }
  const std::string parameter = fmt::format("{}_{}_priority", component.framework, component.name);
  auto priority = static_cast<int>(process_registry().at(parameter).value.number);
  const weft_component& descriptor = component.descriptor;
  const weft_status status =
      descriptor.query == nullptr ? WEFT_OK : call_with_host("query", descriptor.query, &priority);
  if (status == WEFT_OK) {
    willing.push_back({component.name, priority, &descriptor});
  } else {
    pass_over(choice, descriptor, "query", status,
              status == WEFT_DECLINED ? "it declined" : "its query failed");
  }
}

/// Ties stay in order of name, so that every rank has the same order.
void sort_by_priority(std::vector<Candidate>& candidates) {
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const Candidate& a, const Candidate& b) { return a.priority > b.priority; });
}

/// The priority falls with the place, since two peers choose their btl by the numbers.
void put_last(Candidate candidate, std::vector<Candidate>& candidates) {
  if (!candidates.empty() && candidate.priority >= candidates.back().priority) {
    candidate.priority = std::max(candidates.back().priority, INT_MIN + 1) - 1;
  }
  candidates.push_back(std::move(candidate));
}

Choice choose(std::string_view framework) {
  Choice choice;
  std::vector<Candidate> last_resorts;
  for (const auto& [component, standing, reason] :
       apply_component_list(process_registry(), framework)) {
    switch (standing) {
      case Verdict::Standing::allowed:
        consider(*component, choice.candidates, choice);
        break;
      case Verdict::Standing::last_resort:
        tell_choice(framework, fmt::format("{} is a last resort: {}", component->name, reason));
        consider(*component, last_resorts, choice);
        break;
      case Verdict::Standing::broken:
        warn_of_loss(framework, component->name, reason);
        choice.short_of_supply = true;
        [[fallthrough]];
      case Verdict::Standing::refused:
        refuse(choice, framework, component->name, reason);
    }
  }
  sort_by_priority(choice.candidates);
  sort_by_priority(last_resorts);
  for (Candidate& candidate : last_resorts) {
    put_last(std::move(candidate), choice.candidates);
  }
  Names order;
  for (const Candidate& candidate : choice.candidates) {
    order.push_back(fmt::format("{} (priority {})", candidate.name, candidate.priority));
  }
  tell_choice(framework, order.empty() ? "no candidates" : "candidates: " + joined(order));
  return choice;
}

Choice& choice_for(std::string_view framework) {
  auto& made = choices().by_framework;
  const auto found = made.find(framework);
  return (found != made.end() ? found : made.emplace(framework, choose(framework)).first)->second;
}

/// Gives a component its own tags, if it asks for them.
weft_status give_tags(const weft_component& taker) {
  if (taker.first_tag == nullptr) {
    return WEFT_OK;
  }
  const std::string parameter = fmt::format("{}_{}_tag_range", taker.framework, taker.name);
  const auto range = static_cast<int>(process_registry().at(parameter).value.number);
  const int first = INT_MIN + range * WEFT_OWN_TAGS;
  for (const Candidate* other : choices().opened) {
    const weft_component& holder = *other->descriptor;
    if (holder.first_tag != nullptr && *holder.first_tag == first) {
      const std::string reason =
          fmt::format("{} {} has its range of tags, {}; set {} to another, up to {}",
                      holder.framework, holder.name, range, parameter, tag_ranges - 1);
      return record_reason(WEFT_ERR_OTHER, reason.c_str());
    }
  }
  *taker.first_tag = first;
  return WEFT_OK;
}

}  // namespace

std::span<Candidate> candidates(std::string_view framework) {
  return choice_for(framework).candidates;
}

bool has_candidates(std::string_view framework) {
  return choices().by_framework.contains(framework);
}

bool open_quietly(Candidate& candidate) {
  if (candidate.state == Candidate::State::closed) {
    const weft_component& component = *candidate.descriptor;
    weft_status status = give_tags(component);
    if (status == WEFT_OK) {
      status = call_with_host("open", component.open);
    }
    if (status == WEFT_OK) {
      candidate.state = Candidate::State::open;
      choices().opened.push_back(&candidate);
      trace(component.framework, 1, "opened " + candidate.name);
    } else {
      candidate.state = Candidate::State::refused;
      pass_over(choice_for(component.framework), component, "open", status, "it did not open");
    }
  }
  return candidate.state == Candidate::State::open;
}

std::vector<ComponentWarning> take_warnings() {
  return std::exchange(choices().warnings, {});
}

std::string refusals(std::string_view framework) {
  const Choice& choice = choice_for(framework);
  if (!choice.refusals.empty()) {
    return joined(choice.refusals, "; ");
  }
  return fmt::format("no {}{} component is installed in {}",
                     choice.candidates.empty() ? "" : "other ", framework,
                     joined(process_registry().search_path(), " or "));
}

std::uint64_t supply_of(std::string_view framework) {
  std::string supply = process_registry().at(framework).value.text;
  for (const Component& component : process_registry().components()) {
    supply += component.framework == framework ? " " + component.name : "";
  }
  return std::hash<std::string>()(supply);
}

bool falls_short_of_supply(std::string_view framework) {
  return choice_for(framework).short_of_supply;
}

bool any_component_closes() {
  return std::ranges::any_of(choices().opened, [](const Candidate* opened) {
    return opened->descriptor->close != nullptr;
  });
}

void close_components() {
  std::vector<Candidate*>& opened = choices().opened;
  while (!opened.empty()) {
    Candidate* last = opened.back();
    opened.pop_back();
    if (last->descriptor->close != nullptr) {
      close_component(*last->descriptor);
    }
    last->state = Candidate::State::closed;
  }
}

}  // namespace weft
