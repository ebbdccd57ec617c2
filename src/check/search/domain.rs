//! The few values that are worth trying in each column.

use std::cell::RefCell;
use std::sync::Arc;

use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rand::prelude::*;
use rustc_hash::FxHashMap;

use super::hints::{self, Hints, Usage, fragments};
use super::probes::Probes;
use super::tuning::Tuning;
use crate::check::rules::Constraints;
use crate::data::calendar::Moment;
use crate::data::line;
use crate::data::schema::{Kind, Scope, Shape, Typed};
use crate::data::state::{ColumnId, State};
use crate::data::value::Value;
use crate::sql::query::{Expr, Model};

pub struct Domain {
    /// Shared by columns that a foreign key or a comparison ties together.
    pub class: usize,
    /// Ordinary values, the plainest first. Never empty.
    pub plain: Vec<Value>,
    /// Values at and around what the queries ask for.
    pub hinted: Vec<Value>,
    /// Zero, empty text, the edges of the rules, the source's own values.
    rare: Vec<Value>,
    /// Values that do not suit the column's type, but are like some that the source holds there.
    odd: Vec<Value>,
    kind: Kind,
    typed: Option<Arc<Typed>>,
    /// The kind that its values are meant as, such as dates in a TEXT column.
    pub meant: Kind,
    pub nullable: bool,
    /// More values that the rules allow, for a column whose plain ones cannot be counted on.
    reserve: Vec<Value>,
    rule: Option<ColumnRule>,
}

/// What the user's JSON Schema says of one column, with the answers so far.
struct ColumnRule {
    constraints: Arc<Constraints>,
    table: String,
    column: String,
    answers: RefCell<FxHashMap<Value, bool>>,
}

impl ColumnRule {
    fn allows(&self, value: &Value) -> bool {
        let ask = |value: &Value| self.constraints.allows(&self.table, &self.column, value);
        *self.answers.borrow_mut().entry(value.clone()).or_insert_with_key(ask)
    }
}

impl Domain {
    fn fit(&self, value: &Value) -> Option<Value> {
        self.typed.as_ref().map_or_else(|| self.kind.fit(value), |typed| typed.shape.fit(value))
    }

    /// The `nth` plainest value of what it is meant as, whether or not the column takes it.
    fn plain_of_kind(&self, nth: usize) -> Value {
        let own = self.typed.as_ref().filter(|_| self.meant == Kind::Other);
        own.map_or_else(|| self.meant.plain(nth), |typed| typed.shape.plain(nth))
    }

    /// The value as the column would hold it, if it may.
    pub fn admit(&self, value: &Value) -> Option<Value> {
        let fitted = match self.fit(value) {
            Some(Value::Null) if !self.nullable => None,
            None => self.odd.contains(value).then(|| value.clone()),
            fitted => fitted,
        };
        fitted.filter(|value| self.rule.as_ref().is_none_or(|rule| rule.allows(value)))
    }

    /// For a value that was not drawn from this domain: whether it suits the type, or is like some of the source's.
    pub fn could_hold(&self, value: &Value) -> bool {
        match value {
            Value::Null => self.nullable,
            _ => self.fit(value).is_some() || self.odd.iter().any(|odd| is_alike(odd, value)),
        }
    }

    /// The lowest and the highest value that it is known to take, and those at the edges of its CHECKs.
    pub fn edges(&self) -> Vec<Value> {
        // Ends that cancel in a sum would leave only rounding noise.
        let far = [i16::MIN.into(), i32::MAX].map(|number| self.admit(&Value::Integer(number.into())));
        let far =
            far.into_iter().flatten().filter(|_| self.meant.is_numeric() && self.meant != Kind::Boolean);
        let known = self.plain.iter().chain(&self.hinted).chain(&self.rare).cloned();
        let ends =
            known.chain(far.filter(|_| self.hinted.is_empty())).minmax_by(Value::sql_cmp).into_option();
        let ends = ends.into_iter().flat_map(<[Value; 2]>::from);
        ends.chain(self.hinted.iter().chain(&self.rare).cloned()).unique().collect()
    }

    /// Draws from few values, so that rows often tie, repeat and join.
    pub fn pick(&self, random: &mut impl Rng) -> Value {
        let pool = match random.random_range(0..100) {
            ..Tuning::NULL_ROLL if self.nullable => return Value::Null,
            Tuning::NULL_ROLL..Tuning::RARE_ROLL => &self.rare,
            Tuning::RARE_ROLL..Tuning::HINTED_ROLL => &self.hinted,
            _ => &self.plain[..self.plain.len().min(Tuning::COMMON_VALUES)],
        };
        pool.choose(random).unwrap_or(&self.plain[0]).clone()
    }

    /// The `nth` plainest value, from 0.
    pub fn nth(&self, nth: usize) -> Value {
        let last = self.plain.len() - 1;
        let beyond = || match self.admit(&self.plain_of_kind(last)).as_ref() == Some(&self.plain[last]) {
            true => self.admit(&self.plain_of_kind(nth)),
            false => self.admit(&line::successor(&self.plain[last], (nth - last) as i64)?),
        };
        let reserved = || self.reserve.get(nth - self.plain.len()).cloned();
        self.plain
            .get(nth)
            .cloned()
            .or_else(beyond)
            .or_else(reserved)
            .unwrap_or_else(|| self.plain[last].clone())
    }

    /// The first value from the `start`th on that is not `taken`, unless the column has too few.
    pub fn fresh<'v>(&self, start: usize, taken: impl Iterator<Item = &'v Value> + Clone) -> Value {
        let mut candidates = (start..=start + taken.clone().count()).map(|nth| self.nth(nth));
        candidates.find(|value| !taken.clone().contains(value)).unwrap_or_else(|| self.nth(start))
    }

    /// One of the values that a hint could be in this column.
    pub fn reading(&self, hint: &Value, random: &mut impl Rng) -> Option<Value> {
        if !self.meant.is_dated() {
            return self.admit(&fragments::filled(hint));
        }
        readings(self.meant, hint).iter().filter_map(|value| self.admit(value)).choose(random)
    }
}

fn readings(meant: Kind, hint: &Value) -> Vec<Value> {
    let mut values = if meant.is_dated() { fragments::as_dates(hint) } else { Vec::new() };
    values.push(fragments::filled(hint));
    values
}

fn rare_values(kind: Kind) -> Vec<Value> {
    let texts = |texts: &[&str]| texts.iter().map(Value::text).collect();
    let numbers = |numbers: &[f64]| numbers.iter().copied().map(Value::number).collect();
    match kind {
        Kind::Boolean => numbers(&[0.0, 1.0, 0.0, 1.0, 2.0]),
        Kind::Integer => numbers(&[0.0, 0.0, -1.0, 7.0, 10.0, 100.0]),
        Kind::Real | Kind::Number => numbers(&[0.0, 0.0, -1.0, 10.0, 1.75, 0.25, 2.123_456_7]),
        Kind::Text | Kind::Label => {
            texts(&["", "A", "B", "a ", " a", "é", "ab", "0", "1", "2", "10", "1.75"])
        }
        Kind::Date | Kind::DateTime => texts(&[
            "1999-12-31",
            "2000-02-29",
            "2000-12-31",
            "2001-01-01",
            "2012-12-31",
            "2000-03-31",
            "2000-08-15",
            "1990-06-15",
            "2090-06-15",
            "2000-01-01 00:00:00",
            "2000-01-01 12:30:45",
        ]),
        Kind::Time => texts(&["12:30:45", "23:59:59"]),
        Kind::Other => Vec::new(),
        Kind::Blob => vec![Value::Blob([].into())],
        Kind::Any => [numbers(&[0.0, -1.0, 1.75]), texts(&["a", "b", ""])].concat(),
    }
}

/// What is known about one class of columns.
#[derive(Clone, Default)]
struct Evidence {
    kinds: Vec<Kind>,
    usages: Vec<Usage>,
    hints: Vec<Value>,
}

impl Evidence {
    fn meant(&self, kind: Kind, samples: &[Value]) -> Kind {
        let all_samples = |test: fn(&Value) -> bool| !samples.is_empty() && samples.iter().all(test);
        let is_dated = || {
            self.kinds.iter().any(|kind| kind.is_dated())
                || self.usages.contains(&Usage::Date)
                || all_samples(|sample| sample.as_str().and_then(Moment::parse).is_some())
        };
        match kind {
            Kind::Text | Kind::Label | Kind::Any if self.kinds.iter().any(|kind| kind.is_numeric()) => {
                Kind::Integer
            }
            Kind::Text | Kind::Label | Kind::Any if is_dated() => Kind::DateTime,
            Kind::Text | Kind::Label if self.usages.contains(&Usage::Number) => Kind::Integer,
            Kind::Text if all_samples(|sample| sample.to_number().is_some()) => Kind::Integer,
            Kind::Any | Kind::Blob if self.kinds.contains(&Kind::Text) => Kind::Text,
            _ => kind,
        }
    }
}

/// What the domains are made from.
pub struct Sources<'a> {
    pub scope: &'a Scope,
    pub model: &'a Model,
    pub probes: &'a Probes<'a>,
    /// For each of the model's atoms.
    pub atom_hints: &'a [Hints],
    /// Some of the supplied rows.
    pub samples: &'a State,
    /// Whether none of their values may be used. They then only vouch for values of the rules that do not suit a type.
    pub are_samples_private: bool,
    pub constraints: Option<&'a Arc<Constraints>>,
}

pub struct Domains {
    by_table: Vec<Vec<Domain>>,
    by_class: Vec<Vec<ColumnId>>,
}

impl std::ops::Index<ColumnId> for Domains {
    type Output = Domain;

    fn index(&self, id: ColumnId) -> &Domain {
        &self.by_table[id.table][id.column]
    }
}

impl Domains {
    pub fn new(sources: &Sources<'_>) -> Self {
        let Sources { scope, model, .. } = *sources;
        let ids: Vec<ColumnId> = scope.column_ids().collect();
        let classes = classes(scope, model, &ids);
        let class_of = |id: ColumnId| classes[ids.partition_point(|&other| other < id)];
        let mut evidence = vec![Evidence::default(); ids.len()];
        ids.iter().for_each(|&id| evidence[class_of(id)].kinds.push(scope.column(id).kind));
        let value_hints: Vec<Hints> =
            model.values.iter().map(|expr| Hints::of(expr, sources.probes)).collect();
        for hints in sources.atom_hints.iter().chain(&value_hints) {
            for (slot, value) in &hints.values {
                evidence[class_of(model.column_of(*slot))].hints.push(value.clone());
            }
            for &(slot, usage) in &hints.usages {
                evidence[class_of(model.column_of(slot))].usages.push(usage);
            }
        }
        let strays: Vec<Value> = model.stray_literals.iter().flat_map(hints::of_stray_literal).collect();
        evidence.iter_mut().for_each(|evidence| evidence.hints.extend(strays.iter().cloned()));
        let mut domains: Vec<Vec<Domain>> = scope.tables.iter().map(|_| Vec::new()).collect();
        let mut by_class = vec![Vec::new(); ids.len()];
        for &id in &ids {
            by_class[class_of(id)].push(id);
            domains[id.table].push(sources.domain(id, class_of(id), &evidence[class_of(id)]));
        }
        Self { by_table: domains, by_class }
    }

    pub fn members(&self, class: usize) -> &[ColumnId] {
        &self.by_class[class]
    }
}

fn classes(scope: &Scope, model: &Model, ids: &[ColumnId]) -> Vec<usize> {
    let mut classes = UnionFind::new(ids.len());
    let mut tie = |a: ColumnId, b: ColumnId| {
        let [a, b] = [a, b].map(|id| ids.partition_point(|&other| other < id));
        classes.union(a, b);
    };
    for link in &scope.links {
        for &(from, to) in &link.pairs {
            tie(ColumnId { table: link.child, column: from }, ColumnId { table: link.parent, column: to });
        }
    }
    for atom in &model.atoms {
        if let Some((_, Expr::Cell(left), Expr::Cell(right))) = atom.expr.as_comparison() {
            tie(model.column_of(*left), model.column_of(*right));
        }
    }
    classes.into_labeling()
}

impl Sources<'_> {
    /// Whether the CHECKs and assertions that concern only this column allow the value.
    fn allows(&self, id: ColumnId, value: &Value) -> bool {
        let mut own = self
            .model
            .laws
            .iter()
            .filter(|law| matches!(law.slots[..], [slot] if self.model.column_of(slot) == id));
        own.all(|law| self.probes.holds(&law.breach, &|_| value) != Some(true))
    }

    fn domain(&self, id: ColumnId, class: usize, evidence: &Evidence) -> Domain {
        let column = self.scope.column(id);
        let table = &self.scope.tables[id.table].table.name;
        let suggested =
            self.constraints.map_or(&[][..], |constraints| constraints.suggestions(table, &column.name));
        let (kind, known) = (column.kind, self.samples.values(id).filter(|value| !value.is_null()).unique());
        let samples: Vec<Value> = known.clone().filter(|_| !self.are_samples_private).cloned().collect();
        let meant = evidence.meant(kind, &samples);
        let mut hints: Vec<Value> =
            evidence.hints.iter().unique().flat_map(|hint| readings(meant, hint)).collect();
        hints.extend(
            column
                .shape()
                .iter()
                .flat_map(|shape| hints.iter().flat_map(|hint| shape.neighbours(hint)))
                .collect_vec(),
        );
        let unfit: Vec<&Value> = known.filter(|sample| column.fit(sample).is_none()).collect();
        let is_like_unfit =
            |hint: &&Value| column.typed.is_none() && unfit.iter().any(|sample| is_alike(sample, hint));
        let odd = samples.iter().filter(|sample| unfit.contains(sample));
        let odd = odd.chain(hints.iter().chain(suggested).filter(is_like_unfit)).cloned().collect();
        let rule = self.constraints.map(|constraints| ColumnRule {
            constraints: constraints.clone(),
            table: table.clone(),
            column: column.name.clone(),
            answers: RefCell::default(),
        });
        let nullable = column.nullable
            && self.allows(id, &Value::Null)
            && rule.iter().all(|rule| rule.allows(&Value::Null));
        let (plain, hinted, rare, reserve) = Default::default();
        let typed = column.typed.clone();
        let mut domain =
            Domain { class, plain, hinted, rare, odd, kind, typed, meant, nullable, reserve, rule };
        let usable = |values: &mut dyn Iterator<Item = Value>| {
            values
                .filter_map(|value| domain.admit(&value))
                .filter(|value| self.allows(id, value))
                .collect_vec()
        };
        let hinted =
            usable(&mut hints.into_iter().unique().take(Tuning::HINT_TRIALS / self.model.laws.len().max(1)));
        let mut rare = rare_values(meant);
        rare.extend(if meant == kind { Vec::new() } else { rare_values(kind) });
        rare.extend(column.shape().map(Shape::rare).unwrap_or_default());
        let rare = usable(
            &mut suggested
                .iter()
                .cloned()
                .chain(rare)
                .chain(samples.into_iter().take(Tuning::OWN_VALUES))
                .chain(domain.odd.first().cloned()),
        );
        let plain_count = if meant == Kind::Boolean { 2 } else { Tuning::PLAIN_VALUES };
        let mut plain = match evidence.usages.contains(&Usage::Structured) && meant != Kind::Other {
            true => Vec::new(),
            false => usable(&mut (0..plain_count).map(|nth| domain.plain_of_kind(nth))),
        };
        let mut reserve = Vec::new();
        if plain.len() < 2 {
            let stand_ins =
                usable(&mut suggested.iter().cloned()).into_iter().chain(hinted.iter().chain(&rare).cloned());
            plain = plain.into_iter().chain(stand_ins).unique().collect();
            reserve = plain.split_off(plain.len().min(Tuning::PLAIN_VALUES));
        }
        if plain.is_empty() {
            plain.push(column.shape().map_or_else(|| kind.plain(0), |shape| shape.plain(0)));
        }
        (domain.plain, domain.hinted, domain.rare, domain.reserve) = (plain, hinted, rare, reserve);
        domain
    }
}

/// Whether a value has the form of one of the source's: empty text does not vouch for words, nor words for dates.
fn is_alike(sample: &Value, value: &Value) -> bool {
    let form = |value: &Value| {
        let opening = value
            .as_str()
            .map(|text| (text.is_empty(), text.starts_with(|first: char| first.is_ascii_digit())));
        (std::mem::discriminant(value), opening)
    };
    form(sample) == form(value) && !value.as_str().is_some_and(crate::data::calendar::is_impossible_date)
}
