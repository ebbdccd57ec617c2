//! Why a query is not translated.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Translated<T> = Result<T, Refusal>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It cannot be read.
    Syntax,
    /// It breaks its own language's rules.
    Invalid,
    /// It may be right, but has no counterpart here.
    Unsupported,
}

/// One operator of the outermost pipe.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Operator {
    /// Counted from 1, which is the FROM.
    pub number: usize,
    /// The start of its text.
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Refusal {
    pub fault: Fault,
    pub message: String,
    /// The first operator that is wrong.
    pub operator: Option<Operator>,
}

impl Refusal {
    pub fn new(fault: Fault, message: impl ToString) -> Self {
        Self { fault, message: message.to_string(), operator: None }
    }

    pub fn at(self, operator: &Operator) -> Self {
        Self { operator: Some(operator.clone()), ..self }
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(Operator { number, text }) = &self.operator {
            write!(out, "operator {number} ({text}): ")?;
        }
        out.write_str(&self.message)
    }
}

pub fn invalid<T>(message: impl ToString) -> Translated<T> {
    Err(Refusal::new(Fault::Invalid, message))
}

pub fn unsupported<T>(construct: impl std::fmt::Display) -> Translated<T> {
    Err(Refusal::new(Fault::Unsupported, format!("{construct} cannot be translated")))
}
