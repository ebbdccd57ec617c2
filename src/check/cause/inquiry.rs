//! Looks for what in a witness makes the queries differ, by changing it until they agree.

use itertools::Itertools;
use rand::SeedableRng;

use super::{Cause, own_parts};
use crate::check::oracle::{Oracle, Verdict};
use crate::check::search::Repairer;
use crate::check::search::{Guide, Random};
use crate::data::compare::DifferenceKind;
use crate::data::line;
use crate::data::state::{Cell, ColumnId, Output, State};
use crate::data::value::Value;
use crate::sql::dialect::Dialect;
use crate::sql::query::{Atom, Clause};
use crate::sql::tokens::{self, Token, TokenKind};

/// Each test tries this many cells or rows of a witness.
const TRIES: usize = 12;

type Test = fn(&mut Inquiry<'_, '_, '_>) -> bool;

pub struct Inquiry<'s, 'a, 'g> {
    pub oracle: &'s mut Oracle<'a>,
    pub guide: &'s Guide<'g>,
    pub state: &'s State,
    pub outputs: &'s [Output; 2],
    pub kind: DifferenceKind,
}

/// The query with some of its tokens replaced.
fn respelled(dialect: Dialect, sql: &str, spell: &dyn Fn(&[Token<'_>], usize) -> Option<String>) -> String {
    let tokens = dialect.tokenize(sql);
    tokens::spliced(sql, (0..tokens.len()).filter_map(|at| Some((tokens[at].range(), spell(&tokens, at)?))))
}

impl Inquiry<'_, '_, '_> {
    /// A cause in how values are read.
    pub fn of_values(&mut self) -> Option<Cause> {
        // Where no division is whole, a factor of 1.0 only adds a decimal to the quotient.
        let is_decimal = (0..2).all(|side| self.guide.model.dialect_of(side).rounds_quotients());
        self.first_of(&[
            (if is_decimal { Cause::DecimalDivision } else { Cause::IntegerDivision }, |own| {
                own.is_integer_division()
            }),
            (Cause::LetterCase, |own| own.is_letter_case()),
        ])
    }

    /// A cause in which rows there are.
    pub fn of_rows(&mut self) -> Option<Cause> {
        self.first_of(&[
            (Cause::Null, |own| own.is_null()),
            (Cause::Boundary, |own| own.is_boundary()),
            (Cause::Order, |own| own.kind == DifferenceKind::RowOrder && own.parts_in(&[Clause::OrderBy])),
            (Cause::FanOut, |own| own.is_fan_out()),
            (Cause::Duplicate, |own| own.is_duplicate()),
            (Cause::NoPartner, |own| own.is_without_partner()),
        ])
    }

    pub fn first_of(&mut self, tests: &[(Cause, Test)]) -> Option<Cause> {
        // Results of different widths differ on every row, whatever else is true of it.
        let is_possible = self.kind != DifferenceKind::ColumnCount;
        tests.iter().find(|(_, test)| is_possible && test(self)).map(|(cause, _)| *cause)
    }

    fn parts_in(&self, clauses: &[Clause]) -> bool {
        (0..2).flat_map(|side| own_parts(self.guide.model, side)).any(|part| clauses.contains(&part.clause))
    }

    pub fn named_cells(&self) -> impl Iterator<Item = Cell> {
        self.state.cells().filter(|cell| self.guide.scope.tables[cell.table].named[cell.column])
    }

    /// The common output on a changed witness, or `Err(true)` if they still differ there and `Err(false)`
    /// if it is not valid.
    fn output_after(&mut self, change: impl FnOnce(&mut State, &mut Random)) -> Result<Output, bool> {
        let (mut changed, mut random) = (self.state.clone(), Random::seed_from_u64(0));
        change(&mut changed, &mut random);
        Repairer::new(self.guide).repair(&mut changed, &mut random);
        match self.oracle.judge(&changed) {
            Verdict::Same([output, _]) => Ok(output),
            verdict => Err(!matches!(verdict, Verdict::Rejected(_))),
        }
    }

    fn output_with(&mut self, cell: Cell, value: Option<Value>) -> Result<Output, bool> {
        let value = value.and_then(|value| self.guide.domain(cell).admit(&value)).ok_or(false)?;
        self.output_after(|state, _| state[cell] = value)
    }

    pub fn common_output(&mut self, state: &State, texts: &[String; 2]) -> Option<Output> {
        let comparison = self.oracle.problem.comparison;
        let [reference, candidate] =
            self.oracle.run_texts(state, &[(0, &texts[0]), (1, &texts[1])]).ok()?.try_into().ok()?;
        comparison.same(&reference, &candidate).then_some(reference)
    }

    /// Agreement says little if no row gets through any more.
    pub fn agree_on_some_row(&mut self, state: &State, texts: &[String; 2]) -> bool {
        self.common_output(state, texts).is_some_and(|output| {
            !output.is_empty() && Some(output) != self.common_output(&self.guide.scope.empty_state(), texts)
        })
    }

    /// Both queries with each first token spelled as the second, if that changes either.
    fn swapped(&self, swaps: &[(&str, &str)]) -> Option<[String; 2]> {
        let spell = |tokens: &[Token<'_>], at: usize| {
            let is_plain = !tokens.get(at + 1).is_some_and(|next| next.is_any(&["ALL", "FROM"]));
            swaps.iter().find(|(from, _)| is_plain && tokens[at].is(from)).map(|(_, to)| (*to).to_owned())
        };
        let originals = self.oracle.problem.texts();
        let texts = [0, 1].map(|side| respelled(self.guide.model.dialect_of(side), originals[side], &spell));
        (texts != originals).then_some(texts)
    }

    fn agree_with(&mut self, swaps: &[(&str, &str)]) -> bool {
        self.swapped(swaps).is_some_and(|texts| self.common_output(self.state, &texts).is_some())
    }

    fn is_integer_division(&mut self) -> bool {
        let (model, exact) = (self.guide.model, [("/", "* 1.0 /")]);
        let divides_apart = |side: usize| {
            own_parts(model, side)
                .into_iter()
                .any(|part| model.dialect_of(side).scan(&part.text).any(|own| own.is("/")))
        };
        // A division that both queries share may only stop the row that showed something else.
        match model.port.is_some() || (0..2).any(divides_apart) {
            true => self.agree_with(&exact),
            false => self.swapped(&exact).is_some_and(|texts| self.agree_on_some_row(self.state, &texts)),
        }
    }

    fn is_letter_case(&mut self) -> bool {
        let takes_names_for_text = self.guide.model.dialect.takes_names_for_text();
        [str::to_ascii_lowercase, str::to_ascii_uppercase].into_iter().any(|fold| {
            let mut folded = self.state.clone();
            for cell in self.state.cells() {
                self.state[cell].as_str().into_iter().for_each(|text| folded[cell] = Value::text(fold(text)));
            }
            let spell = |tokens: &[Token<'_>], at: usize| {
                let is_format = at > 1 && tokens[at - 2].is_any(&["strftime", "printf", "format"]);
                let is_text = tokens[at].kind == TokenKind::String
                    || (takes_names_for_text && tokens[at].text.starts_with('"'));
                (is_text && !is_format).then(|| fold(tokens[at].text))
            };
            let originals = self.oracle.problem.texts();
            let texts =
                [0, 1].map(|side| respelled(self.guide.model.dialect_of(side), originals[side], &spell));
            (folded != *self.state || texts != originals) && self.agree_on_some_row(&folded, &texts)
        })
    }

    fn is_boundary(&mut self) -> bool {
        let model = self.guide.model;
        let ranges =
            model.atoms.iter().filter(|atom| atom.is_range() && model.is_parting(atom)).collect_vec();
        let columns =
            |atom: &Atom| atom.slots.iter().map(|&slot| model.column_of(slot)).sorted().collect_vec();
        let has_counterpart = |atom: &&&Atom| {
            ranges.iter().any(|other| other.side != atom.side && columns(other) == columns(atom))
        };
        let compared = ranges.iter().filter(has_counterpart).map(|atom| columns(atom)).collect_vec();
        if compared.is_empty() {
            return false;
        }
        let cells = self.named_cells().filter(|cell| compared.iter().flatten().contains(&cell.column_id()));
        cells.take(TRIES).collect_vec().into_iter().any(|cell| {
            [2.0, -2.0]
                .into_iter()
                .all(|by| self.output_with(cell, line::moved(&self.state[cell], by)).is_ok())
        }) || self.agree_with(&[("<", "<="), (">", ">=")])
    }

    fn is_null(&mut self) -> bool {
        let nulls = self.named_cells().filter(|&cell| self.state[cell].is_null()).take(TRIES).collect_vec();
        nulls.into_iter().any(|cell| {
            let results = [0, 1, 5].map(|nth| self.output_with(cell, Some(self.guide.domain(cell).nth(nth))));
            results.iter().any(Result::is_ok) && !results.contains(&Err(true))
        })
    }

    /// Each row that a query joins to another table, with the column joined to and the rows that match there.
    fn partners(&self) -> Vec<(Cell, ColumnId, Vec<usize>)> {
        let model = self.guide.model;
        let joins = model.atoms.iter().filter(|atom| atom.side.is_some()).filter_map(Atom::as_equality);
        let ends =
            joins.map(|slots| slots.map(|slot| model.column_of(slot))).flat_map(|[a, b]| [(a, b), (b, a)]);
        let mut partners = Vec::new();
        for (own, other) in ends.filter(|(own, other)| own != other).unique() {
            for cell in (0..self.state.tables[own.table].len()).take(TRIES).map(|row| own.in_row(row)) {
                let twins =
                    self.guide.twins(self.state, cell).into_iter().filter(|twin| twin.column_id() == other);
                partners.push((cell, other, twins.map(|twin| twin.row).collect()));
            }
        }
        partners
    }

    /// One query is blind to a second partner, and without it the other agrees.
    fn is_fan_out(&mut self) -> bool {
        let comparison = self.oracle.problem.comparison;
        let is_possible =
            self.parts_in(&[Clause::Distinct, Clause::From, Clause::GroupBy, Clause::SetOperation])
                && !self.parts_in(&[Clause::Limit]);
        let is_inflated = |once: &Output, twice: &Output| {
            let grew = |(once, twice): (&Value, &Value)| {
                once == twice || once.as_f64().zip(twice.as_f64()).is_some()
            };
            (once.len() == twice.len() && once.values.iter().zip(&twice.values).all(grew))
                || (once.len() < twice.len() && comparison.kind(once, twice) == DifferenceKind::Duplicates)
        };
        is_possible
            && self.partners().into_iter().filter(|(.., rows)| rows.len() > 1).take(TRIES).any(
                |(_, other, rows)| {
                    let once = self.output_after(|state, _| drop(state.tables[other.table].remove(rows[1])));
                    once.is_ok_and(|once| {
                        (0..2).any(|side| {
                            comparison.whole().same(&once, &self.outputs[side])
                                && is_inflated(&once, &self.outputs[1 - side])
                        }) && !self.repeat_their_own_value(other.table, &rows, &once)
                    })
                },
            )
    }

    /// Whether two partners only count double because they are alike, and not because they share a row.
    fn repeat_their_own_value(&mut self, table: usize, rows: &[usize], once: &Output) -> bool {
        let (guide, state) = (self.guide, self.state);
        let shown = guide.shown.iter().filter(|id| id.table == table);
        shown.filter(|id| state[id.in_row(rows[0])] == state[id.in_row(rows[1])]).any(|&id| {
            let fresh = guide.domains[id].fresh(0, state.values(id));
            self.output_with(id.in_row(rows[1]), Some(fresh)).is_ok_and(|output| output != *once)
        })
    }

    fn is_duplicate(&mut self) -> bool {
        let merges = self.oracle.problem.texts().map(|sql| {
            let words = self
                .guide
                .model
                .dialect
                .scan(sql)
                .filter(|own| own.is_any(&["DISTINCT", "UNION", "ALL", "GROUP"]));
            words.map(|own| own.text.to_ascii_uppercase()).collect_vec()
        });
        if merges[0] != merges[1] && self.agree_with(&[("DISTINCT", ""), ("UNION", "UNION ALL")]) {
            return true;
        }
        if !self.parts_in(&[Clause::Distinct, Clause::GroupBy, Clause::SetOperation])
            || self.parts_in(&[Clause::Limit])
        {
            return false;
        }
        let is_repeat =
            |&cell: &Cell| self.state.values(cell.column_id()).take(cell.row).contains(&self.state[cell]);
        let repeats = self.named_cells().filter(is_repeat).take(TRIES).collect_vec();
        self.kind == DifferenceKind::Duplicates
            || repeats.into_iter().any(|cell| {
                let fresh = self.guide.domain(cell).fresh(0, self.state.values(cell.column_id()));
                let rows = self.outputs.iter().map(Output::len).max();
                self.output_with(cell, Some(fresh))
                    .is_ok_and(|output| Some(output.len()) == rows && output.len() > 1)
            })
    }

    fn is_without_partner(&mut self) -> bool {
        let (guide, state) = (self.guide, self.state);
        let is_lone =
            |(cell, _, rows): &(Cell, ColumnId, Vec<usize>)| rows.is_empty() && !state[*cell].is_null();
        self.parts_in(&[Clause::From])
            && self.partners().into_iter().filter(is_lone).take(TRIES).any(|(cell, other, _)| {
                let Some(key) = guide.domains[other].admit(&state[cell]) else { return false };
                let partnered = self.output_after(|state, random| {
                    Repairer::new(guide).push_lawful_row(state, other.table, &[(other.column, key)], random);
                });
                partnered.is_ok_and(|output| !output.is_empty())
            })
    }
}
