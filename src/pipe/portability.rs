//! Where a pipe leans on SQLite's meaning, so that GoogleSQL would refuse it or return other rows.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::schema::Kind;
use crate::data::value::Value;
use crate::sql::query::tree::{Binary, Call, Expr, Op, level};
use crate::sql::tokens::Words;

/// The functions that GoogleSQL has too, or that stand for one of its own.
static SHARED: Words = Words::new(
    "ABS ACOS ACOSH ANY_VALUE ASIN ASINH ATAN ATAN2 ATANH AVG CEIL CEILING CHARACTER_LENGTH CHAR_LENGTH COALESCE COS \
    COSH COUNT COUNTIF CUME_DIST DENSE_RANK DIV ENDS_WITH EXP EXTRACT FIRST_VALUE FLOOR GREATEST IF IFNULL INSTR LAG \
    LAST_VALUE LEAD LEAST LEFT LENGTH LN LOG10 LOGICAL_AND LOGICAL_OR LOWER LTRIM MAX MIN MOD NTH_VALUE NTILE NULLIF \
    PERCENT_RANK POW POWER RANK REPLACE RIGHT ROUND ROW_NUMBER RTRIM SAFE_DIVIDE SIGN SIN SINH SQRT STARTS_WITH \
    STRING_AGG STRPOS SUBSTR SUBSTRING SUM TAN TANH TRIM TRUNC UNICODE UPPER",
);

/// One way in which a pipe is not portable to GoogleSQL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Unportable {
    /// Its kind, such as `integer_division`.
    pub tag: String,
    /// What GoogleSQL does instead.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// An integer, or perhaps a real.
    Number,
    Real,
    Text,
    Boolean,
    Unknown,
}

impl Type {
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Integer | Kind::Number | Kind::Boolean => Self::Number,
            Kind::Real => Self::Real,
            Kind::Text | Kind::Label => Self::Text,
            _ => Self::Unknown,
        }
    }

    fn is_numeric(self) -> bool {
        matches!(self, Self::Number | Self::Real)
    }

    fn suits(self, other: Self) -> bool {
        self == other
            || self == Self::Unknown
            || other == Self::Unknown
            || (self.is_numeric() && other.is_numeric())
    }
}

#[derive(Default)]
pub struct Portability(pub BTreeSet<Unportable>);

impl Portability {
    pub fn note(&mut self, tag: &str, reason: impl Into<String>) {
        self.0.insert(Unportable { tag: tag.to_owned(), reason: reason.into() });
    }

    /// Notes each of `found` that GoogleSQL would not take for `wanted`.
    pub fn require(&mut self, wanted: Type, found: impl IntoIterator<Item = Type>) {
        for found in found.into_iter().filter(|found| !found.suits(wanted)) {
            match found == Type::Boolean || wanted == Type::Boolean {
                true => self
                    .note("boolean_as_number", "GoogleSQL does not convert between truth values and others"),
                false => self.note("mixed_types", "GoogleSQL does not convert between text and numbers"),
            }
        }
    }

    /// The type of values that stand in one another's place.
    pub fn common(&mut self, types: impl IntoIterator<Item = Type> + Clone) -> Type {
        let first = types.clone().into_iter().find(|&found| found != Type::Unknown).unwrap_or(Type::Unknown);
        self.require(first, types.clone());
        if first == Type::Real && types.into_iter().any(|found| found == Type::Number) {
            Type::Number
        } else {
            first
        }
    }

    /// The type of a node, still spelled as in GoogleSQL, whose children have `types`.
    pub fn type_of(&mut self, expr: &Expr, types: &[Type]) -> Type {
        match expr {
            Expr::Literal(Value::Integer(_)) => Type::Number,
            Expr::Literal(Value::Real(_)) => Type::Real,
            Expr::Literal(Value::Text(_)) => Type::Text,
            Expr::Keyword(word) if !word.starts_with("CURRENT") => Type::Boolean,
            Expr::Apply(op, operands) => self.type_of_operation(op, operands, types),
            Expr::Call(call) => self.type_of_call(call, types),
            _ => Type::Unknown,
        }
    }

    fn tested(&mut self, wanted: Type, types: &[Type]) -> Type {
        self.require(wanted, types.iter().copied());
        Type::Boolean
    }

    fn type_of_operation(&mut self, op: &Op, operands: &[Expr], types: &[Type]) -> Type {
        let is_ordering =
            matches!(op, Op::Binary(op) if op.level() == level::INEQUALITY) || *op == Op::Between;
        if is_ordering && operands.iter().any(|side| matches!(side, Expr::Apply(Op::Row, _))) {
            self.note("row_order", "GoogleSQL does not order row values");
        }
        match op {
            Op::Not | Op::Binary(Binary::And | Binary::Or) => self.tested(Type::Boolean, types),
            Op::Between | Op::InList => self.tested(types[0], types),
            Op::Binary(op) if matches!(op.level(), level::EQUALITY | level::INEQUALITY) => {
                self.tested(types[0], types)
            }
            Op::Pattern(_) => {
                let is_caseless = |text: &str| {
                    !text.contains(|character: char| character.is_ascii_alphabetic() || character == '\\')
                };
                if !matches!(&operands[1], Expr::Literal(pattern) if pattern.as_str().is_some_and(is_caseless))
                {
                    self.note(
                        "like",
                        "GoogleSQL's LIKE heeds letter case, and takes a backslash for an escape",
                    );
                }
                self.tested(Type::Text, types)
            }
            Op::Binary(Binary::Concat) => {
                self.require(Type::Text, types.iter().copied());
                Type::Text
            }
            Op::Binary(_) | Op::Prefix(_) => {
                self.require(Type::Number, types.iter().copied());
                let result = if types.contains(&Type::Real) { Type::Real } else { Type::Number };
                if *op == Op::Binary(Binary::Divide) {
                    self.note_division(&operands[1]);
                    if result != Type::Real {
                        self.note(
                            "integer_division",
                            "GoogleSQL keeps the fraction when it divides integers",
                        );
                    }
                }
                result
            }
            Op::Cast(name) => self.type_of_cast(name, types[0]),
            Op::Collate(_) => {
                self.note("collation", "GoogleSQL's collations are not SQLite's");
                types[0]
            }
            Op::Case { has_subject } => {
                let (subject, rest) = types.split_at(usize::from(*has_subject));
                let tests = rest.chunks_exact(2).map(|branch| branch[0]);
                self.require(subject.first().copied().unwrap_or(Type::Boolean), tests);
                self.common(rest.chunks(2).map(|branch| branch[branch.len() - 1]))
            }
            _ => Type::Unknown,
        }
    }

    fn note_division(&mut self, divisor: &Expr) {
        let is_safe = match divisor {
            Expr::Literal(value) => value.as_f64() != Some(0.0),
            Expr::Call(call) => call.name == "nullif",
            _ => false,
        };
        if !is_safe {
            self.note("division_by_zero", "GoogleSQL fails on a division by zero, where SQLite gives NULL");
        }
    }

    fn type_of_cast(&mut self, name: &str, from: Type) -> Type {
        let to = match name {
            "STRING" => Type::Text,
            "FLOAT64" | "FLOAT" | "DOUBLE" => Type::Real,
            "BYTES" | "DATE" | "TIME" | "DATETIME" | "TIMESTAMP" => Type::Unknown,
            _ => Type::Number,
        };
        if name.contains("INT") && from != Type::Boolean {
            self.note("cast", "GoogleSQL rounds when it casts to an integer, where SQLite truncates");
        }
        if to.is_numeric() && matches!(from, Type::Text | Type::Unknown) {
            self.note(
                "cast",
                "GoogleSQL fails on casting text that is no number, where SQLite reads its leading digits",
            );
        }
        to
    }

    fn type_of_call(&mut self, call: &Call, types: &[Type]) -> Type {
        if !SHARED.has(&call.name) {
            let name = call.name.to_ascii_uppercase();
            self.note("sqlite_function", format!("GoogleSQL has no {name}, or one with another meaning"));
        }
        if call.over.iter().flat_map(|over| &over.frame).any(|frame| frame.units == "GROUPS") {
            self.note("groups_frame", "GoogleSQL has no GROUPS frame");
        }
        let types = &types[..call.arguments.len()];
        let first = types.first().copied().unwrap_or(Type::Unknown);
        let (wanted, result) = match call.name.as_str() {
            "coalesce" | "ifnull" | "nullif" | "least" | "greatest" => {
                return self.common(types.iter().copied());
            }
            "if" if !types.is_empty() => (Type::Boolean, self.common(types[1..].iter().copied())),
            "min" | "max" | "any_value" | "lag" | "lead" | "first_value" | "last_value" | "nth_value" => {
                return first;
            }
            "count" | "rank" | "dense_rank" | "row_number" | "ntile" | "extract" => return Type::Number,
            "countif" => (Type::Boolean, Type::Number),
            "sum" | "abs" => (Type::Number, if first == Type::Real { first } else { Type::Number }),
            "avg" | "total" | "round" | "sqrt" | "pow" | "power" | "safe_divide" => {
                (Type::Number, Type::Real)
            }
            "mod" if types.len() == 2 => {
                self.note_division(&call.arguments[1]);
                (Type::Number, Type::Number)
            }
            "length" | "instr" => (Type::Text, Type::Number),
            "lower" | "upper" | "substr" | "substring" | "replace" | "trim" | "ltrim" | "rtrim"
            | "string_agg" => (Type::Text, Type::Text),
            "julianday" => return Type::Real,
            "strftime" => return Type::Text,
            _ => return Type::Unknown,
        };
        self.require(wanted, [first]);
        result
    }
}
