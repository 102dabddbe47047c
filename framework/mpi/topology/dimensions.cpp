// MPI_Dims_create: the factors of a number of ranks that make the most even grid.
#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>
#include <weft/error.hpp>

#include "calls/topology.hpp"

namespace weft {
namespace {

/// Finds falling factors with the least difference between the first and the last; of several such,
/// the one whose last factors are largest.
class EvenFactors {
 public:
  EvenFactors(int number, int count) : count_(count) {
    for (int divisor = 1; divisor <= number / divisor; ++divisor) {
      if (number % divisor == 0) {
        divisors_.push_back(divisor);
        divisors_.push_back(number / divisor);
      }
    }
    std::sort(divisors_.begin(), divisors_.end());
    divisors_.erase(std::unique(divisors_.begin(), divisors_.end()), divisors_.end());
    int rest = number;
    for (const int divisor : divisors_) {
      for (; divisor > 1 && rest % divisor == 0; rest /= divisor) {
        primes_.push_back(divisor);
      }
    }
    search(number);
  }

  int operator[](std::size_t index) const { return index < best_.size() ? best_[index] : 1; }

 private:
  bool ends_higher() const {
    return trial_.size() != best_.size()
               ? trial_.size() > best_.size()
               : std::lexicographical_compare(best_.rbegin(), best_.rend(), trial_.rbegin(),
                                              trial_.rend());
  }

  /// Extends `trial_` with factors above 1 whose product is `rest`.
  void search(int rest) {
    const int left = count_ - static_cast<int>(trial_.size());
    if (rest == 1) {
      const int spread = trial_.empty() ? 0 : trial_.front() - (left > 0 ? 1 : trial_.back());
      if (spread < best_spread_ || (spread == best_spread_ && ends_higher())) {
        best_spread_ = spread;
        best_ = trial_;
      }
      return;
    }
    // The next factor is at least the mean of those left, and the last one is at most that. The
    // margin covers rounding.
    constexpr double margin = 1e-3;
    const double mean = std::pow(rest, 1.0 / left);
    const int largest_prime = *std::find_if(primes_.rbegin(), primes_.rend(),
                                            [&](int prime) { return rest % prime == 0; });
    const int least = std::max(largest_prime, static_cast<int>(std::ceil(mean - margin)));
    const int most = trial_.empty() ? rest : trial_.back();
    for (auto next = std::lower_bound(divisors_.begin(), divisors_.end(), least);
         next != divisors_.end() && *next <= most; ++next) {
      if ((trial_.empty() ? *next : trial_.front()) - static_cast<int>(mean + margin) >
          best_spread_) {
        break;
      }
      if (rest % *next == 0) {
        trial_.push_back(*next);
        search(rest / *next);
        trial_.pop_back();
      }
    }
  }

  int count_;
  std::vector<int> divisors_;
  std::vector<int> primes_;
  std::vector<int> trial_;
  std::vector<int> best_;
  int best_spread_ = std::numeric_limits<int>::max();
};

}  // namespace

void calls::dims_create(int ranks, int axes, int* extents) {
  if (ranks <= 0) {
    fail(MPI_ERR_ARG, "the number of ranks is {}, but must be positive", ranks);
  }
  if (axes < 0) {
    fail(MPI_ERR_DIMS, "the number of dimensions is negative ({})", axes);
  }
  const std::span<int> all(extents, axes);
  int rest = ranks;
  int open = 0;
  for (const int extent : all) {
    if (extent < 0) {
      fail(MPI_ERR_DIMS, "a dimension is negative ({})", extent);
    }
    if (extent == 0) {
      ++open;
    } else if (rest % extent == 0) {
      rest /= extent;
    } else {
      fail(MPI_ERR_DIMS, "{} ranks are no multiple of the product of the given dimensions", ranks);
    }
  }
  if (open == 0 && rest != 1) {
    fail(MPI_ERR_DIMS, "the dimensions are all given and hold {} ranks, not {}", ranks / rest,
         ranks);
  }
  const EvenFactors factors(rest, open);
  std::size_t next = 0;
  for (int& extent : all) {
    if (extent == 0) {
      extent = factors[next++];
    }
  }
}

}  // namespace weft
