//! The values that are worth trying for each parameter, by where it stands and what the engine takes there.

use itertools::Itertools;

use super::marked::Marked;
use super::neighbours::{MOST_VALUES, Neighbours, PLAIN};
use crate::check::options::Options;
use crate::check::samples::Samples;
use crate::check::search::Guide;
use crate::check::{Case, setup, writes};
use crate::data::schema::{Kind, Shape, Typed};
use crate::data::value::Value;
use crate::sql::parameters::{Bound, Mark, Stands};
use crate::sql::query::Model;
use crate::sql::tokens;
use crate::sql::writes::{Guidance, Shadow};
use crate::support::error::Result;

/// A parameter whose value is searched.
pub struct Unknown {
    pub name: String,
    /// The plainest first, without NULL. Never empty.
    pub values: Vec<Value>,
    /// How many before it start with the same value.
    pub rank: usize,
    /// Whether the two statements use it in different ways, so that its values are the likeliest to matter.
    pub is_suspect: bool,
    pub takes_null: bool,
    pub expects_null: bool,
}

/// What stands for a parameter while its neighbours are looked for.
fn token_for(name: &str) -> Value {
    Value::text(format!("isitright parameter {name}"))
}

fn numbers(numbers: &[i64]) -> Vec<Value> {
    numbers.iter().copied().map(Value::Integer).collect()
}

fn plain_values(plain: impl Fn(usize) -> Value) -> Vec<Value> {
    (0..PLAIN).map(plain).collect()
}

fn array_of(values: &[Value]) -> Value {
    let quoted = |own: &Value| {
        format!("\"{}\"", own.to_text().unwrap_or_default().replace('\\', "\\\\").replace('"', "\\\""))
    };
    Value::text(format!("{{{}}}", values.iter().map(quoted).join(",")))
}

/// The values as they stand in that place.
fn shaped(values: Vec<Value>, marks: &[&Mark]) -> Vec<Value> {
    let is_array = |own: &&Mark| {
        own.stands == Stands::AsArray
            || own
                .cast
                .iter()
                .chain(own.typed.as_ref().map(|typed| &typed.sql))
                .any(|name| name.ends_with("[]"))
    };
    // Those of a column of arrays are arrays already.
    if marks.iter().any(is_array) && !values[0].as_str().is_some_and(|own| own.starts_with('{')) {
        let first = &values[..values.len().min(1)];
        vec![
            array_of(&values[..values.len().min(2)]),
            array_of(first),
            array_of(&[]),
            array_of(&[first, first].concat()),
        ]
    } else if let Some(any) =
        marks.iter().find_map(|own| if let Stands::AsPattern(any) = own.stands { Some(any) } else { None })
    {
        let patterns = |text: &str| {
            [format!("{text}{any}"), text.to_owned(), format!("{any}{text}{any}")].map(Value::text)
        };
        let patterns = values.iter().filter_map(Value::as_str).take(2).flat_map(patterns).collect_vec();
        if patterns.is_empty() { values } else { patterns }
    } else {
        values
    }
}

impl Marked<'_> {
    pub fn bound(&self, unknowns: &[Unknown], choice: &[Value]) -> [Bound; 2] {
        self.with(|mark| {
            unknowns.iter().position(|own| own.name == mark.name).map_or(Value::Null, |at| choice[at].clone())
        })
    }

    /// With NULL, which suits any type, wherever `value_of` has none.
    fn untyped(&self, value_of: impl Fn(&Mark) -> Option<Value>) -> [String; 2] {
        let idle = |mark: &Mark| if is_count(mark) { Value::Integer(1) } else { Value::Null };
        self.with(|mark| value_of(mark).unwrap_or_else(|| idle(mark))).map(|own| own.sql)
    }

    pub fn unknowns(&self, options: &Options) -> Result<Vec<Unknown>> {
        let names =
            (0..2).flat_map(|side| self.open_marks(side)).map(|mark| &mark.name).unique().collect_vec();
        let (mut found, mut constants) = (vec![Vec::new(); names.len()], Vec::new());
        let idle = Case { queries: self.untyped(|_| None), ..self.case.clone() };
        if let Ok(problem) = setup::problem_of_statements(self.source, &idle, options)? {
            let (model, samples) = (problem.model(), Samples::read(&problem)?);
            let guide = Guide::new(&problem, &model, &samples);
            let texts = self.untyped(|mark| (!is_count(mark)).then(|| token_for(&mark.name)));
            let texts = [0, 1].map(|side| {
                let sql = problem.dialect_of(side).statements(&texts[side]).next().map_or("", |own| own.text);
                let shadow = problem
                    .writes
                    .as_ref()
                    .and_then(|_| Shadow::of(&**self.source, sql, Guidance::Types).ok());
                shadow.map_or_else(|| sql.to_owned(), |own| own.sql)
            });
            let port = problem.pairing.as_ref().map(|pairing| (problem.dialect_of(1), &pairing.scope));
            let tokened = Model::new(
                problem.dialect(),
                &problem.scope,
                texts.each_ref().map(String::as_str),
                &[],
                port,
            );
            let tokens = names.iter().map(|name| token_for(name)).collect_vec();
            let neighbours =
                Neighbours { source: self.source, model: &tokened, guide: &guide, tokens: &tokens };
            found = tokens.iter().map(|token| neighbours.values_near(token)).collect();
            constants = model.sizes.iter().map(|&size| Value::Integer(size as i64)).collect();
        }

        let mut unknowns: Vec<Unknown> = Vec::new();
        for (name, found) in names.into_iter().zip(found) {
            let marks =
                (0..2).flat_map(|side| self.open_marks(side)).filter(|mark| mark.name == *name).collect_vec();
            let takes_null = !marks.iter().any(|mark| is_count(mark) && !mark.is_optional);
            let values = match marks.iter().find(|mark| is_count(mark)).map(|mark| mark.stands) {
                Some(Stands::AsLimit) => [numbers(&[2, 1, 3, 0]), constants.clone()].concat(),
                Some(_) => numbers(&[0, 1, 2]),
                None => self.accepted(name, &marks, found),
            };
            let values = values.into_iter().unique().take(MOST_VALUES).collect_vec();
            let rank = unknowns
                .iter()
                .filter(|own| takes_null && own.takes_null && own.values[0] == values[0])
                .count();
            let expects_null =
                takes_null && self.marks[0].iter().any(|mark| mark.name == *name && mark.is_optional);
            unknowns.push(Unknown {
                name: name.clone(),
                values,
                rank,
                is_suspect: self.is_used_otherwise(name),
                takes_null,
                expects_null,
            });
        }
        Ok(unknowns)
    }

    /// The first list of values whose plainest the engine takes there: `found`, or else those of one type after another.
    fn accepted(&self, name: &str, marks: &[&Mark], found: Vec<Value>) -> Vec<Value> {
        let cast =
            marks.iter().find_map(|mark| mark.cast.as_deref()).unwrap_or_default().trim_end_matches("[]");
        let kinds = [Kind::Text, Kind::Date, Kind::Time].map(|kind| plain_values(|nth| kind.plain(nth)));
        let [texts, dates, times] = kinds;
        let truths = ["true", "false"].map(Value::text).to_vec();
        let [spans, uuids, documents] =
            [Shape::Interval, Shape::Uuid, Shape::Json].map(|shape| plain_values(|nth| shape.plain(nth)));
        let of_shape = |shape: &Shape| {
            let element = if let Shape::Array(element) = shape { element } else { shape };
            let plain = plain_values(|nth| element.plain(nth));
            if *element == Shape::Boolean { truths.clone() } else { plain }
        };
        let by_type = marks.iter().find_map(|mark| mark.typed.as_ref()).map(|own| of_shape(&own.shape));
        // A text that is cast later must suit that type too.
        let asked = (!cast.is_empty()).then(|| format!("SELECT $1::{}", tokens::quote(cast)));
        let cast_to = asked.and_then(|sql| self.source.parameter_types(&sql).pop());
        let by_cast = match Kind::of(cast) {
            _ if let Some(Typed { shape: shape @ Shape::Enum(_), .. }) = &cast_to => {
                [of_shape(shape), found.clone()].concat()
            }
            _ if cast == "interval" => spans.clone(),
            _ if cast.starts_with("json") => documents.clone(),
            Kind::Boolean => truths.clone(),
            _ if !found.is_empty() => Vec::new(),
            Kind::Text => texts.clone(),
            Kind::Date | Kind::DateTime => dates.clone(),
            _ => Vec::new(),
        };
        let small = numbers(&[1, 2, 3, 0, -1]);
        let by_type =
            by_type.filter(|own| own.iter().all(|value| value.as_f64().is_none())).unwrap_or_default();
        let lists =
            [by_cast, found, by_type, small.clone(), texts, truths, dates, spans, uuids, documents, times];
        let lists =
            lists.into_iter().filter(|own| !own.is_empty()).map(|own| shaped(own, marks)).collect_vec();
        let is_taken = |values: &&Vec<Value>| {
            let texts = self.untyped(|mark| (mark.name == name).then(|| values[0].clone()));
            (0..2).all(|side| writes::is_taken(self.source.of_side(side), &texts[side]))
        };
        lists.iter().find(is_taken).or(lists.first()).cloned().unwrap_or(small)
    }
}

fn is_count(mark: &Mark) -> bool {
    matches!(mark.stands, Stands::AsLimit | Stands::AsOffset)
}
