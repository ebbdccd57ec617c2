//! Pairs the rows of two results. With a tolerance, sorting both and walking them together is not enough:
//! noise in one column can swap rows that differ in the next.

use std::cmp::Ordering;
use std::collections::{HashMap, VecDeque};
use std::ops::ControlFlow;

use itertools::Itertools;

use super::Comparison;
use crate::data::state::Output;
use crate::data::value::Value;

fn by_columns(columns: impl IntoIterator<Item = usize>, a: &[Value], b: &[Value]) -> Ordering {
    columns.into_iter().map(|at| a[at].sql_cmp(&b[at])).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

/// The same rows in one fixed order.
pub fn sorted(output: &Output) -> Output {
    Output::from_rows(output.width, output.rows().sorted_by(|a, b| by_columns(0..output.width, a, b)))
}

pub fn distinct(output: &Output) -> Output {
    Output::from_rows(
        output.width,
        sorted(output).rows().dedup_by(|a, b| by_columns(0..output.width, a, b).is_eq()),
    )
}

/// Whether every row has a partner, given as many rows on each side.
pub fn is_complete(policy: &Comparison, a: &Output, b: &Output) -> bool {
    a.len() > 1 && Matching::new(policy, a, b).pair_up(|_| ControlFlow::Break(())).is_continue()
}

/// For each side, the rows that a largest pairing leaves alone.
pub fn unmatched(policy: &Comparison, a: &Output, b: &Output) -> [Vec<bool>; 2] {
    let mut matching = Matching::new(policy, a, b);
    let (mut left, mut right) = (vec![false; a.len()], vec![false; b.len()]);
    let _ = matching.pair_up(|lone| {
        left[lone] = true;
        ControlFlow::Continue(())
    });
    matching.right.iter().zip(&matching.partners).for_each(|(&row, partner)| right[row] = partner.is_none());
    [left, right]
}

struct Matching<'a> {
    policy: &'a Comparison,
    a: &'a Output,
    b: &'a Output,
    /// The columns with no real in them, then the others.
    columns: Vec<usize>,
    exact_columns: usize,
    /// The rows of `b`, sorted by `columns`.
    right: Vec<usize>,
    /// For each place in `right`, its row of `a`.
    partners: Vec<Option<usize>>,
}

impl<'a> Matching<'a> {
    fn new(policy: &'a Comparison, a: &'a Output, b: &'a Output) -> Self {
        let is_exact = |&at: &usize| !a.rows().chain(b.rows()).any(|row| matches!(row[at], Value::Real(_)));
        let (mut columns, inexact): (Vec<usize>, Vec<usize>) = (0..a.width).partition(is_exact);
        let exact_columns = columns.len();
        columns.extend(inexact);
        let right = rows_in_order(b, &columns);
        Self { policy, a, b, columns, exact_columns, partners: vec![None; right.len()], right }
    }

    /// Calls `lone` with each row of `a` that can get no partner.
    fn pair_up(&mut self, mut lone: impl FnMut(usize) -> ControlFlow<()>) -> ControlFlow<()> {
        let (mut place, mut left_over) = (0, Vec::new());
        for row in rows_in_order(self.a, &self.columns) {
            let is_behind = |place: usize| {
                by_columns(self.columns.iter().copied(), self.at(place), self.a.row(row)).is_lt()
            };
            while place < self.right.len() && !self.fits(row, place) && is_behind(place) {
                place += 1;
            }
            if place < self.right.len() && self.fits(row, place) {
                self.partners[place] = Some(row);
                place += 1;
            } else {
                left_over.push(row);
            }
        }
        let is_exact = self.exact_columns == self.columns.len();
        left_over.into_iter().try_for_each(|row| {
            if !is_exact && self.reassign(row) { ControlFlow::Continue(()) } else { lone(row) }
        })
    }

    fn at(&self, place: usize) -> &[Value] {
        self.b.row(self.right[place])
    }

    fn fits(&self, row: usize, place: usize) -> bool {
        self.policy.same_values(self.a.row(row), self.at(place))
    }

    /// The places that agree with a row in every exact column and nearly so in the next.
    fn neighbourhood(&self, row: usize) -> std::ops::Range<usize> {
        let (row, first_inexact) = (self.a.row(row), self.columns[self.exact_columns]);
        let edge = |sign: f64| match row[first_inexact].as_f64() {
            Some(number) if number.is_finite() => {
                Value::Real(number + sign * 2.0 * self.policy.slack(number.abs()))
            }
            _ => row[first_inexact].clone(),
        };
        let against = |other: usize, edge: &Value| {
            let other = self.b.row(other);
            by_columns(self.columns[..self.exact_columns].iter().copied(), other, row)
                .then(other[first_inexact].sql_cmp(edge))
        };
        let (low, high) = (edge(-1.0), edge(1.0));
        self.right.partition_point(|&other| against(other, &low).is_lt())
            ..self.right.partition_point(|&other| against(other, &high).is_le())
    }

    /// Finds `lone` a partner by moving other rows along, breadth first.
    fn reassign(&mut self, lone: usize) -> bool {
        // For each place reached: the row that would take it, and the place which that row would give up.
        let mut claims: HashMap<usize, (usize, Option<usize>)> = HashMap::new();
        let mut queue = VecDeque::from([(lone, None)]);
        while let Some((row, held)) = queue.pop_front() {
            for place in self.neighbourhood(row) {
                if claims.contains_key(&place) || !self.fits(row, place) {
                    continue;
                }
                claims.insert(place, (row, held));
                if let Some(holder) = self.partners[place] {
                    queue.push_back((holder, Some(place)));
                    continue;
                }
                for place in std::iter::successors(Some(place), |place| claims[place].1) {
                    self.partners[place] = Some(claims[&place].0);
                }
                return true;
            }
        }
        false
    }
}

fn rows_in_order(output: &Output, columns: &[usize]) -> Vec<usize> {
    (0..output.len())
        .sorted_by(|&a, &b| by_columns(columns.iter().copied(), output.row(a), output.row(b)))
        .collect()
}
