// Passing leases and permits up and down the tree.
#include "lock_tree.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <weft/plugin.hpp>

namespace weft::osc_rdma {
namespace {

constexpr int most_children = 4;

/// The ranks from `top` to `end` are a subtree. Each child of `top` gets this many of them.
int share_of_a_child(int top, int end) {
  return (end - top - 2) / most_children + 1;
}

/// Rank 0 is its own parent, and trades one right for the other.
LockWord reply_of_the_root(LockWord word) {
  switch (word) {
    case LockWord::want_lease:
      return LockWord::sweep;
    case LockWord::busy:
      return LockWord::close;
    case LockWord::permit_back:
      return LockWord::lease;
    case LockWord::want_permit:
      return LockWord::recall;
    default:
      return LockWord::permit;
  }
}

}  // namespace

LockTree::LockTree(int self, int ranks, LockQueue& own_lock, Send send)
    : own_lock_(own_lock), send_(std::move(send)), lease_(self == 0 ? Lease::held : Lease::none) {
  int end = ranks;
  for (int top = 0; top != self;) {
    const int share = share_of_a_child(top, end);
    parent_ = top;
    top = self - (self - top - 1) % share;
    end = top + std::min(share, end - top);
  }
  for (int child = self + 1; child < end;) {
    children_.push_back({child});
    child += std::min(share_of_a_child(self, end), end - child);
  }
}

void LockTree::ask_for_lease() {
  if (lease_ == Lease::none) {
    tell_parent(LockWord::want_lease);
    lease_ = Lease::wanted;
  }
}

void LockTree::ask_for_permit() {
  if (permit_ == Permit::none) {
    tell_parent(LockWord::want_permit);
    permit_ = Permit::wanted;
  }
}

void LockTree::enter() {
  caller_ = Caller::waiting;
  advance();
}

void LockTree::leave() {
  caller_ = Caller::outside;
  advance();
}

void LockTree::receive(int source, LockWord word) {
  const auto child = std::ranges::find(children_, source, &Child::rank);
  if (child == children_.end()) {
    obey(word);
  } else if (word == LockWord::want_lease) {
    child->wants_lease = true;
  } else if (word == LockWord::lease_back) {
    child->has_lease = false;
  } else if (word == LockWord::want_permit) {
    child->wants_permit = true;
  } else {
    child->has_permit = word == LockWord::busy;
    child->owes_answer = false;
  }
  advance();
}

void LockTree::advance() {
  while (advance_lease() || advance_permit()) {
  }
}

bool LockTree::any_child(bool Child::*flag) const {
  return std::ranges::any_of(children_, flag);
}

void LockTree::tell_parent(LockWord word) {
  if (parent_ >= 0) {
    send_(parent_, word);
  } else {
    or_fatal([&] { obey(reply_of_the_root(word)); });
  }
}

/// A right is handed on before it can be asked back, so neither side starves.
void LockTree::obey(LockWord word) {
  switch (word) {
    case LockWord::lease:
      lease_ = Lease::held;
      return grant_leases();
    case LockWord::recall:
      lease_ = Lease::recalled;
      for (const Child& child : children_) {
        if (child.has_lease) {
          send_(child.rank, word);
        }
      }
      return;
    case LockWord::permit:
      permit_ = Permit::held;
      passed_ = 0;
      own_lock_.release_for_all();
      return grant_permits();
    case LockWord::sweep:
      permit_ = Permit::sweeping;
      for (Child& child : children_) {
        if (child.has_permit) {
          child.owes_answer = true;
          send_(child.rank, word);
        }
      }
      return;
    default:
      permit_ = Permit::closing;
      return own_lock_.request_for_all();
  }
}

void LockTree::grant_leases() {
  if (caller_ == Caller::waiting) {
    caller_ = Caller::inside;
  }
  for (Child& child : children_) {
    if (std::exchange(child.wants_lease, false)) {
      child.has_lease = true;
      send_(child.rank, LockWord::lease);
    }
  }
}

/// Until the closing has come to them, writers may need further locks to get rid of those that it
/// waits for.
void LockTree::grant_permits() {
  for (Child& child : std::span(children_).subspan(passed_)) {
    if (std::exchange(child.wants_permit, false)) {
      child.has_permit = true;
      send_(child.rank, LockWord::permit);
    }
  }
}

void LockTree::give_permit_back() {
  permit_ = Permit::none;
  tell_parent(LockWord::permit_back);
}

bool LockTree::advance_lease() {
  if (lease_ == Lease::held) {
    grant_leases();
  } else if (lease_ == Lease::none &&
             (caller_ == Caller::waiting || any_child(&Child::wants_lease))) {
    ask_for_lease();
    return true;
  } else if (lease_ == Lease::recalled && caller_ != Caller::inside &&
             !any_child(&Child::has_lease)) {
    lease_ = Lease::none;
    tell_parent(LockWord::lease_back);
    return true;
  }
  return false;
}

bool LockTree::advance_permit() {
  if (permit_ >= Permit::held) {
    grant_permits();
    return (permit_ == Permit::sweeping && finish_sweep()) ||
           (permit_ == Permit::closing && continue_closing());
  }
  if (permit_ == Permit::none && (own_lock_.has_writer() || any_child(&Child::wants_permit))) {
    ask_for_permit();
    return true;
  }
  return false;
}

/// What a sweep takes back can be had again at once, so it holds nothing out of order.
bool LockTree::finish_sweep() {
  if (any_child(&Child::owes_answer)) {
    return false;
  }
  if (own_lock_.has_writer() || any_child(&Child::has_permit)) {
    permit_ = Permit::held;
    tell_parent(LockWord::busy);
  } else {
    own_lock_.request_for_all();
    give_permit_back();
  }
  return true;
}

bool LockTree::continue_closing() {
  if (!own_lock_.is_held_for_all()) {
    return false;
  }
  for (; passed_ < children_.size(); ++passed_) {
    if (Child& child = children_[passed_]; child.has_permit) {
      if (!std::exchange(child.owes_answer, true)) {
        send_(child.rank, LockWord::close);
      }
      return false;
    }
  }
  give_permit_back();
  return true;
}

}  // namespace weft::osc_rdma
