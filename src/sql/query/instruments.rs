//! The names of the functions that copies of a query call, to break its ties and to watch its predicates.

/// `f()` is a last sort key: the next rank of a script, or a random one once that runs out. A server tells
/// its places apart as `f(n)`.
pub const TIEBREAK: &str = "isitright_tiebreak";
/// `f(x, rank, is_max, folds)` is a blob that sorts as `x` does, with the lowest rank winning a tie, and NULL losing.
pub const RANKED: &str = "isitright_ranked";
/// `f(x)` is `x`, with a real's last bits rounded away so that rounding noise ties.
pub const BLUR: &str = "isitright_blur";
/// `f(n, truth)` or `f(n, truth, left, right)` is `truth`, recorded for predicate `n`.
pub const SEEN: &str = "isitright_seen";
