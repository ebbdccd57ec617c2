//! Makes sqlparser read as SQLite does: with SQLite's tokens, keywords and precedence.

use sqlparser::ast::{self, BinaryOperator, Ident, ObjectName, UnaryOperator};
use sqlparser::dialect::Dialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token as Fed, Word};

use crate::sql::query::tree::{Binary, level};
use crate::sql::tokens::{self, Token, TokenKind, Words};

/// Words that end an expression or a table, and so are never an alias without AS.
static RESERVED: Words = Words::new(
    "ALL AND AS BETWEEN CASE COLLATE CROSS DISTINCT ELSE ESCAPE EXCEPT EXISTS FROM FULL GROUP HAVING IN \
    INNER INTERSECT IS JOIN LEFT LIMIT NATURAL NOT NULL ON OR ORDER OUTER RIGHT SELECT THEN UNION USING \
    VALUES WHEN WHERE",
);

/// Words that are keywords in one place and names in any other.
static CONTEXTUAL: Words = Words::new(
    "ASC BY CURRENT DESC END FILTER FIRST FOLLOWING GROUPS LAST NULLS OFFSET OVER PARTITION PRECEDING \
    RANGE RECURSIVE ROW ROWS UNBOUNDED WINDOW WITH",
);

pub const PATTERNS: [&str; 4] = ["LIKE", "GLOB", "REGEXP", "MATCH"];

pub fn parser(sql: &str) -> Parser<'static> {
    Parser::new(&Sqlite).with_tokens(feed(&tokens::tokenize(sql)))
}

/// Converts tokens, leaving out the hints that change a plan but no result.
fn feed(tokens: &[Token<'_>]) -> Vec<Fed> {
    let (mut fed, mut rest) = (Vec::with_capacity(tokens.len()), tokens);
    while let Some(token) = rest.first() {
        let starts =
            |words: &[&str]| words.len() <= rest.len() && rest.iter().zip(words).all(|(t, w)| t.is(w));
        let hint_length = match () {
            _ if starts(&["INDEXED", "BY"]) => 3,
            _ if starts(&["NOT", "INDEXED"]) || starts(&["NOT", "MATERIALIZED", "("]) => 2,
            _ => usize::from(starts(&["MATERIALIZED", "("])),
        };
        if hint_length == 0 {
            let is_qualified =
                fed.last() == Some(&Fed::Period) || rest.get(1).is_some_and(|next| next.is("."));
            fed.push(convert(token, is_qualified));
        }
        rest = rest.get(hint_length.max(1)..).unwrap_or_default();
    }
    fed
}

fn convert(token: &Token<'_>, is_qualified: bool) -> Fed {
    let word = |quote_style| {
        Fed::Word(Word { value: token.unquoted().into_owned(), quote_style, keyword: Keyword::NoKeyword })
    };
    match (token.kind, token.text) {
        (TokenKind::Word, _) if !is_qualified && (RESERVED.has(token.text) || CONTEXTUAL.has(token.text)) => {
            Fed::make_word(token.text, None)
        }
        (TokenKind::Word, _) => word(None),
        (TokenKind::Quoted, text) => word(Some(if text.starts_with('"') { '"' } else { '`' })),
        (TokenKind::String, _) if is_qualified => word(Some('`')),
        (TokenKind::String, _) => Fed::SingleQuotedString(token.unquoted().into_owned()),
        (TokenKind::Number, text) => Fed::Number(text.replace('_', ""), false),
        (TokenKind::Blob, text) => Fed::HexStringLiteral(text[2..text.len() - 1].to_owned()),
        (_, "(") => Fed::LParen,
        (_, ")") => Fed::RParen,
        (_, ",") => Fed::Comma,
        (_, ".") => Fed::Period,
        (_, "*") => Fed::Mul,
        (_, "==") => Fed::CustomBinaryOperator("=".to_owned()),
        (_, "!=") => Fed::CustomBinaryOperator("<>".to_owned()),
        (_, symbol) => Fed::CustomBinaryOperator(symbol.to_owned()),
    }
}

/// The text of a bare word or an operator that lies `ahead` tokens away.
fn peek<'p>(parser: &'p Parser<'_>, ahead: usize) -> &'p str {
    match &parser.peek_nth_token_ref(ahead).token {
        Fed::Word(Word { value, quote_style: None, .. }) | Fed::CustomBinaryOperator(value) => value,
        Fed::Mul => "*",
        _ => "",
    }
}

fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

fn take(parser: &mut Parser<'_>, word: &str) -> bool {
    let is_next = peek(parser, 0).eq_ignore_ascii_case(word);
    if is_next {
        parser.advance_token();
    }
    is_next
}

/// Every operator reaches the lowering under its SQLite spelling.
fn operation(left: ast::Expr, spelling: &str, right: ast::Expr) -> ast::Expr {
    let op = BinaryOperator::Custom(spelling.to_ascii_uppercase());
    ast::Expr::BinaryOp { left: Box::new(left), op, right: Box::new(right) }
}

fn unary(op: UnaryOperator, operand: ast::Expr) -> ast::Expr {
    ast::Expr::UnaryOp { op, expr: Box::new(operand) }
}

fn null() -> ast::Expr {
    ast::Expr::value(ast::Value::Null)
}

type Parsed = Result<ast::Expr, ParserError>;

fn prefixed(parser: &mut Parser<'_>, op: UnaryOperator, binding: u8) -> Parsed {
    parser.advance_token();
    Ok(unary(op, parser.parse_subexpr(binding)?))
}

/// SQLite takes any run of words for a type name, and only looks at its spelling.
fn cast(parser: &mut Parser<'_>) -> Parsed {
    parser.advance_token();
    parser.expect_token(&Fed::LParen)?;
    let operand = parser.parse_expr()?;
    parser.expect_keyword_is(Keyword::AS)?;
    let (mut name, mut depth) = (String::new(), 0);
    loop {
        let token = parser.next_token().token;
        depth += i32::from(token == Fed::LParen) - i32::from(token == Fed::RParen);
        if depth < 0 || token == Fed::EOF {
            return Ok(operation(operand, "CAST", ast::Expr::Identifier(Ident::new(name))));
        }
        let gap = if matches!(token, Fed::Word(_)) && !name.is_empty() { " " } else { "" };
        name += &format!("{gap}{token}");
    }
}

fn name_or_call(parser: &mut Parser<'_>) -> Parsed {
    let mut parts = vec![parser.parse_identifier()?];
    while parser.consume_token(&Fed::Period) {
        parts.push(parser.parse_identifier()?);
    }
    if parser.peek_token_ref().token == Fed::LParen {
        return parser.parse_function(ObjectName::from(parts));
    }
    Ok(ast::Expr::CompoundIdentifier(parts))
}

fn infix(parser: &mut Parser<'_>, left: ast::Expr, binding: u8) -> Parsed {
    let negated = take(parser, "NOT");
    let word = peek(parser, 0).to_ascii_uppercase();
    parser.advance_token();
    let positive = match word.as_str() {
        "NULL" | "NOTNULL" => return Ok(operation(left, "IS NOT", null())),
        "ISNULL" => operation(left, "IS", null()),
        "IS" => {
            let is_not = take(parser, "NOT") != parser.parse_keywords(&[Keyword::DISTINCT, Keyword::FROM]);
            operation(left, if is_not { "IS NOT" } else { "IS" }, parser.parse_subexpr(binding)?)
        }
        "COLLATE" => ast::Expr::Collate { expr: Box::new(left), collation: parser.parse_object_name(false)? },
        "IN" => parser.parse_in(left, false, false)?,
        "BETWEEN" => {
            let low = parser.parse_subexpr(level::AND)?;
            parser.expect_keyword_is(Keyword::AND)?;
            operation(left, &word, ast::Expr::Tuple(vec![low, parser.parse_subexpr(binding)?]))
        }
        _ if is_among(&word, &PATTERNS) => {
            let mut operands = vec![parser.parse_subexpr(binding)?];
            if take(parser, "ESCAPE") {
                operands.push(parser.parse_subexpr(binding)?);
            }
            operation(left, &word, ast::Expr::Tuple(operands))
        }
        _ => operation(left, &word, parser.parse_subexpr(binding)?),
    };
    Ok(if negated { unary(UnaryOperator::Not, positive) } else { positive })
}

fn can_be_alias(keyword: Keyword, parser: &Parser<'_>) -> bool {
    let opens_window_clause = keyword == Keyword::WINDOW && peek(parser, 1).eq_ignore_ascii_case("AS");
    keyword == Keyword::NoKeyword || !(opens_window_clause || RESERVED.has(&format!("{keyword:?}")))
}

#[derive(Debug)]
struct Sqlite;

impl Dialect for Sqlite {
    fn is_identifier_start(&self, character: char) -> bool {
        character.is_alphabetic() || character == '_'
    }

    fn is_identifier_part(&self, character: char) -> bool {
        character.is_alphanumeric() || character == '_'
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<Parsed> {
        let word = peek(parser, 0);
        let is_call = parser.peek_nth_token_ref(1).token == Fed::LParen;
        Some(match word {
            "-" => prefixed(parser, UnaryOperator::Minus, level::PREFIX),
            "+" => prefixed(parser, UnaryOperator::Plus, level::PREFIX),
            "~" => prefixed(parser, UnaryOperator::BitwiseNot, level::PREFIX),
            _ if is_among(word, &["NOT"]) => prefixed(parser, UnaryOperator::Not, level::NOT),
            _ if is_among(word, &["CAST"]) && is_call => cast(parser),
            _ if is_among(word, &["CASE", "EXISTS", "NULL"]) => return None,
            _ if matches!(parser.peek_token_ref().token, Fed::Word(_)) => name_or_call(parser),
            _ => return None,
        })
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        let word = peek(parser, 0);
        let tests = ["NOT", "IN", "BETWEEN", "ISNULL", "NOTNULL"];
        Some(Ok(match Binary::spelled(word) {
            Some(op) => op.level(),
            None if is_among(word, &["COLLATE"]) => level::COLLATE,
            None if is_among(word, &tests) || is_among(word, &PATTERNS) => level::EQUALITY,
            None => 0,
        }))
    }

    fn parse_infix(&self, parser: &mut Parser, left: &ast::Expr, binding: u8) -> Option<Parsed> {
        Some(infix(parser, left.clone(), binding))
    }

    fn is_column_alias(&self, keyword: &Keyword, parser: &mut Parser) -> bool {
        can_be_alias(*keyword, parser)
    }

    fn is_table_alias(&self, keyword: &Keyword, parser: &mut Parser) -> bool {
        can_be_alias(*keyword, parser)
    }

    fn supports_filter_during_aggregation(&self) -> bool {
        true
    }

    fn supports_in_empty_list(&self) -> bool {
        true
    }

    fn supports_in_table_expression(&self) -> bool {
        true
    }

    fn supports_limit_comma(&self) -> bool {
        true
    }

    fn supports_comma_join_constraint(&self) -> bool {
        true
    }

    fn supports_cross_join_constraint(&self) -> bool {
        true
    }

    fn supports_parens_around_table_factor(&self) -> bool {
        true
    }
}
