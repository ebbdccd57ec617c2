//! SQLite's binary operators, and how tightly each binds.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Or,
    And,
    Equal,
    NotEqual,
    Is,
    IsNot,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    BitAnd,
    BitOr,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Concat,
    Json,
    JsonText,
}

/// How tightly SQLite's operators bind.
pub mod level {
    pub const OR: u8 = 10;
    pub const AND: u8 = 20;
    pub const NOT: u8 = 30;
    pub const EQUALITY: u8 = 40;
    pub const INEQUALITY: u8 = 50;
    pub const BITWISE: u8 = 60;
    pub const SUM: u8 = 70;
    pub const PRODUCT: u8 = 80;
    pub const CONCAT: u8 = 90;
    pub const COLLATE: u8 = 100;
    pub const PREFIX: u8 = 110;
    pub const ATOM: u8 = 120;
}

const OPERATORS: [(Binary, &str, u8); 22] = [
    (Binary::Or, "OR", level::OR),
    (Binary::And, "AND", level::AND),
    (Binary::Equal, "=", level::EQUALITY),
    (Binary::NotEqual, "<>", level::EQUALITY),
    (Binary::Is, "IS", level::EQUALITY),
    (Binary::IsNot, "IS NOT", level::EQUALITY),
    (Binary::Less, "<", level::INEQUALITY),
    (Binary::LessOrEqual, "<=", level::INEQUALITY),
    (Binary::Greater, ">", level::INEQUALITY),
    (Binary::GreaterOrEqual, ">=", level::INEQUALITY),
    (Binary::BitAnd, "&", level::BITWISE),
    (Binary::BitOr, "|", level::BITWISE),
    (Binary::ShiftLeft, "<<", level::BITWISE),
    (Binary::ShiftRight, ">>", level::BITWISE),
    (Binary::Add, "+", level::SUM),
    (Binary::Subtract, "-", level::SUM),
    (Binary::Multiply, "*", level::PRODUCT),
    (Binary::Divide, "/", level::PRODUCT),
    (Binary::Remainder, "%", level::PRODUCT),
    (Binary::Concat, "||", level::CONCAT),
    (Binary::Json, "->", level::CONCAT),
    (Binary::JsonText, "->>", level::CONCAT),
];

impl Binary {
    pub fn spelled(symbol: &str) -> Option<Self> {
        OPERATORS.iter().find(|(_, spelling, _)| spelling.eq_ignore_ascii_case(symbol)).map(|entry| entry.0)
    }

    pub fn symbol(self) -> &'static str {
        OPERATORS[self as usize].1
    }

    pub fn level(self) -> u8 {
        OPERATORS[self as usize].2
    }

    pub fn is_comparison(self) -> bool {
        matches!(self.level(), level::EQUALITY | level::INEQUALITY)
    }
}
