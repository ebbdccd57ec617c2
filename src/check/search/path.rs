//! One way through a query's joins and filters: the rows that it takes, and what each predicate should come to.

use rand::prelude::*;
use smallvec::SmallVec;

use super::Random;
use super::guide::Guide;
use super::solve::{Priority, Want};
use super::tuning::Tuning;
use crate::sql::query::Formula;

#[derive(Clone, Copy)]
pub struct Wish {
    pub atom: usize,
    pub want: Want,
    pub priority: Priority,
}

/// Most paths have no more rows or predicates than this, and then need no allocation.
const USUAL_LENGTH: usize = 16;

#[derive(Default)]
pub struct Path {
    pub instances: SmallVec<[usize; USUAL_LENGTH]>,
    pub wishes: SmallVec<[Wish; USUAL_LENGTH]>,
}

/// How a part of a formula is followed.
#[derive(Clone, Copy)]
struct Step<'r> {
    holds: bool,
    priority: Priority,
    /// Whether it only has to stay out of the way, so that it need not be a near miss.
    is_aside: bool,
    /// The rest of the way to the predicate that must decide, if that lies in this part.
    route: Option<&'r [usize]>,
}

impl Step<'_> {
    /// The same for one of the formula's parts.
    fn into_part(self, at: usize) -> Self {
        let route =
            self.route.and_then(<[usize]>::split_last).filter(|(next, _)| **next == at).map(|(_, rest)| rest);
        Self { route, ..self }
    }

    fn holding(self, holds: bool) -> Self {
        Self { holds, ..self }
    }

    fn optional(self) -> Self {
        Self { priority: Priority::Optional, ..self }
    }
}

impl Path {
    /// Through one of a query's goals, and there through `decider` if it is given.
    pub fn through(guide: &Guide<'_>, side: usize, decider: Option<usize>, random: &mut Random) -> Self {
        let goals = &guide.model.goals[side];
        let mut path = Self::default();
        let routed =
            decider.and_then(|atom| goals.iter().find_map(|goal| Some((goal, Some(goal.route_to(atom)?)))));
        if let Some((goal, route)) = routed.or_else(|| Some((goals.choose(random)?, None))) {
            let step =
                Step { holds: true, priority: Priority::Needed, is_aside: false, route: route.as_deref() };
            path.follow(goal, step, random);
        }
        path.instances.truncate(Tuning::INSTANCE_LIMIT);
        path.wishes.retain(|wish| guide.atoms[wish.atom].is_solvable);
        path
    }

    fn follow(&mut self, formula: &Formula, step: Step<'_>, random: &mut Random) {
        let (inward, is_routed) = (step.into_part(0), step.route.is_some());
        match formula {
            Formula::Row(instance) => self.instances.push(*instance),
            Formula::Atom(atom) => {
                self.wishes.push(Wish { atom: *atom, want: Want::of(step.holds), priority: step.priority })
            }
            Formula::Not(inner) => self.follow(inner, inward.holding(!step.holds), random),
            Formula::All(parts) | Formula::Any(parts) if step.holds == matches!(formula, Formula::All(_)) => {
                parts.iter().enumerate().for_each(|(at, part)| self.follow(part, step.into_part(at), random))
            }
            Formula::All(parts) | Formula::Any(parts) => self.let_one_decide(parts, step, random),
            Formula::Exists(inner) if step.holds || is_routed || random.random_bool(Tuning::NEAR_MISS) => {
                let holds = step.holds || random.random_bool(Tuning::STRAY_MATCH);
                self.follow(inner, Step { holds, is_aside: false, ..inward }, random);
            }
            Formula::Given(needs, test) => {
                needs
                    .iter()
                    .enumerate()
                    .for_each(|(at, need)| self.follow(need, step.into_part(at).holding(true), random));
                self.follow(test, step.into_part(needs.len()), random);
            }
            Formula::Either(inner) if is_routed => self.follow(inner, inward.holding(true), random),
            Formula::Either(inner) if random.random_bool(Tuning::OPTIONAL_PART) => self.follow(
                inner,
                inward.optional().holding(random.random_bool(Tuning::OPTIONAL_PART_HOLDS)),
                random,
            ),
            Formula::Exists(_) | Formula::Either(_) => {}
        }
    }

    /// For an AND that fails or an OR that holds. The other parts mostly stay out of the way.
    fn let_one_decide(&mut self, parts: &[Formula], step: Step<'_>, random: &mut Random) {
        let can_decide = |&at: &usize| !matches!(parts[at], Formula::Row(_) | Formula::Either(_));
        let routed = step.route.and_then(<[usize]>::last).copied();
        let decisive =
            routed.filter(can_decide).or_else(|| (0..parts.len()).filter(can_decide).choose(random));
        for (at, part) in parts.iter().enumerate() {
            let own = step.into_part(at);
            match part {
                _ if Some(at) == decisive => self.follow(part, own, random),
                Formula::Atom(_) if step.is_aside => {}
                _ if routed.is_none() && random.random_bool(Tuning::SECOND_DECIDER) => {
                    self.follow(part, own.optional(), random)
                }
                // The rest of an AND makes the near miss. Another branch of an OR mostly fails by itself.
                _ if !step.holds && !step.is_aside => self.follow(part, own.holding(true), random),
                _ => {
                    self.follow(part, Step { is_aside: true, ..own.optional().holding(!step.holds) }, random)
                }
            }
        }
    }

    /// Leaves a row out, or turns one predicate.
    pub fn deviate(&mut self, guide: &Guide<'_>, random: &mut Random) {
        if self.instances.len() > 1 && random.random_bool(Tuning::MISSING_ROW) {
            self.instances.remove(random.random_range(0..self.instances.len()));
            return;
        }
        let weight =
            |wish: &Wish| if guide.atoms[wish.atom].is_parting { Tuning::PARTING_DEVIATION } else { 1 };
        if let Ok(wish) = self.wishes.choose_weighted_mut(random, weight) {
            wish.turn(guide, random);
        }
    }
}

impl Wish {
    /// Asks for the opposite, for a NULL or for the boundary instead.
    pub fn turn(&mut self, guide: &Guide<'_>, random: &mut Random) {
        let predicate = &guide.model.atoms[self.atom];
        let is_range = predicate.is_range() && predicate.expr.as_comparison().is_some();
        self.priority = self.priority.max(Priority::Needed);
        self.want = match random.random_range(0..10) {
            roll if roll < Tuning::NULL_TENTHS => Want::Null,
            roll if is_range && roll < Tuning::NULL_TENTHS + Tuning::EDGE_TENTHS => Want::Edge,
            _ => Want::of(self.want != Want::True),
        };
    }
}
