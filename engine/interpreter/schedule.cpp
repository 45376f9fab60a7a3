#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "engine/base/error.h"
#include "engine/graph/postorder.h"
#include "engine/interpreter/plan.h"

namespace graft {
namespace {

class Scheduler {
 public:
  explicit Scheduler(Plan& plan) : plan_(plan), producer_(plan.last_use.size()) {
    for (uint32_t i = 0; i < plan.steps.size(); ++i) {
      std::fill(producer_.begin() + plan.steps[i].first_output,
                producer_.begin() + plan.steps[i].end_of_slots(), i);
    }
  }

  void schedule(uint64_t order_seed) {
    plan_.frames.emplace_back();
    enters_.emplace_back();
    for (uint32_t i = 0; i < plan_.steps.size(); ++i) assign_frame(i);
    for (const PlanStep& step : plan_.steps) check_frames(step);
    for (uint32_t frame = 1; frame < plan_.frames.size(); ++frame) add_frame_step(frame);
    order_steps(order_seed);
    find_last_uses();
  }

 private:
  using Kind = PlanStep::Kind;

  const PlanStep& producer(Slot slot) const { return plan_.steps[producer_[slot]]; }

  /// The frame in which the slot can be read.
  uint32_t frame_of(Slot slot) const {
    const PlanStep& step = producer(slot);
    return step.kind == Kind::exit ? plan_.frames[step.frame].parent : step.frame;
  }

  void assign_frame(uint32_t index) {
    PlanStep& step = plan_.steps[index];
    for (const Slot slot : plan_.all_reads(step)) {
      if (producer_[slot] < index) step.frame = std::max(step.frame, frame_of(slot));
    }
    if (step.kind == Kind::enter) {
      const auto key = std::pair(step.frame, plan_.node(step).attr("frame_name").text());
      const auto [entry, is_new] = frames_by_name_.try_emplace(key, plan_.frames.size());
      if (is_new) {
        plan_.frames.push_back({.parent = step.frame});
        enters_.emplace_back();
      }
      step.frame = entry->second;
      enters_[step.frame].push_back(index);
    } else if (step.kind == Kind::exit || step.kind == Kind::next_iteration) {
      if (step.frame == 0)
        fail("node '{}' ({}) is in no loop", plan_.node(step).name, plan_.node(step).op->name);
      PlanFrame& frame = plan_.frames[step.frame];
      (step.kind == Kind::exit ? frame.exits : frame.next_iterations).push_back(index);
    }
  }

  void check_frames(const PlanStep& step) const {
    const uint32_t expected = step.kind == Kind::enter ? plan_.frames[step.frame].parent : step.frame;
    for (const Slot slot : plan_.all_reads(step)) {
      if (frame_of(slot) != expected) {
        fail("node '{}' has inputs from different loop frames, among them '{}'", plan_.node(step).name,
             plan_.node(producer(slot)).name);
      }
    }
  }

  void add_frame_step(uint32_t frame) {
    std::vector<Slot> reads;
    for (const uint32_t enter : enters_[frame]) {
      const std::span<const Slot> own = plan_.all_reads(plan_.steps[enter]);
      reads.insert(reads.end(), own.begin(), own.end());
    }
    plan_.frames[frame].step = static_cast<uint32_t>(plan_.steps.size());
    plan_.steps.push_back({.kind = Kind::frame,
                           .id = plan_.steps[enters_[frame].front()].id,
                           .frame = plan_.frames[frame].parent,
                           .index = frame,
                           .first_read = static_cast<uint32_t>(plan_.reads.size()),
                           .input_count = static_cast<uint32_t>(reads.size())});
    plan_.reads.insert(plan_.reads.end(), reads.begin(), reads.end());
  }

  void order_steps(uint64_t order_seed) {
    const auto add_needs = [&](uint32_t index, std::vector<uint32_t>& needs) {
      if (plan_.steps[index].kind == Kind::enter) return;
      for (const Slot slot : plan_.all_reads(plan_.steps[index])) {
        const PlanStep& source = producer(slot);
        if (source.kind == Kind::next_iteration) continue;
        needs.push_back(source.kind == Kind::exit ? plan_.frames[source.frame].step : producer_[slot]);
      }
    };
    const auto finish = [&](uint32_t index) {
      const PlanStep& step = plan_.steps[index];
      if (step.kind != Kind::next_iteration) plan_.frames[step.frame].order.push_back(index);
    };
    Postorder postorder;
    std::vector<uint32_t> roots(plan_.steps.size());
    std::iota(roots.begin(), roots.end(), 0);
    if (order_seed != 0) {
      // Effects come first, or one with few nodes before it would hardly ever overtake one with many behind
      // it.
      std::ranges::shuffle(roots, std::mt19937_64(order_seed));
      std::ranges::stable_partition(
          roots, [&](uint32_t i) { return plan_.node(plan_.steps[i]).op->effect >= Effect::read; });
    }
    for (const uint32_t i : roots) {
      if (plan_.frames.size() == 1 && order_seed == 0) {
        finish(i);
      } else if (const auto on_cycle = postorder.walk(i, add_needs, finish)) {
        unsupported("a loop needs its own result as an input, through node '{}'",
                    plan_.node(plan_.steps[*on_cycle]).name);
      }
    }
    for (PlanFrame& frame : plan_.frames) {
      frame.order.insert(frame.order.end(), frame.next_iterations.begin(), frame.next_iterations.end());
    }
  }

  void find_last_uses() {
    for (Slot slot = 0; slot < producer_.size(); ++slot) {
      if (producer(slot).kind != Kind::exit) plan_.last_use[slot] = producer_[slot];
    }
    for (const PlanFrame& frame : plan_.frames) {
      for (const uint32_t index : frame.order) {
        if (plan_.steps[index].kind == Kind::enter) continue;
        for (const Slot slot : plan_.all_reads(plan_.steps[index])) plan_.last_use[slot] = index;
      }
    }
    for (Slot slot = 0; slot < producer_.size(); ++slot) {
      if (producer(slot).kind == Kind::next_iteration) plan_.last_use[slot] = no_index;
    }
    for (Slot& slot : plan_.fetched) {
      if (frame_of(slot) == 0) {
        plan_.last_use[slot] = no_index;
      } else {
        slot = no_index;
      }
    }
  }

  Plan& plan_;
  std::vector<uint32_t> producer_;
  /// By frame.
  std::vector<std::vector<uint32_t>> enters_;
  std::map<std::pair<uint32_t, std::string>, uint32_t> frames_by_name_;
};

}  // namespace

void schedule(Plan& plan, uint64_t order_seed) { Scheduler(plan).schedule(order_seed); }

}  // namespace graft
