// What other libraries compute by default. docs/conventions.md cites the source of each fact.
#pragma once

#include <nttforge/problem.hpp>

#include "generator/math/prime_field.hpp"

namespace nttforge {

/// `problem` with every optional member set, except the roots and, given moduli, the field.
Problem with_defaults(Problem problem);

/// The root of order 2^log_order that `problem` gets when it names none.
Integer default_root(const Problem& problem, const PrimeField& field, unsigned log_order);

}  // namespace nttforge
