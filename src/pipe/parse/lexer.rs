//! GoogleSQL's tokens. Its quotes, escapes and comments are not SQLite's.

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Word,
    /// In backticks.
    Name(String),
    Text(String),
    Bytes(Vec<u8>),
    Number,
    Symbol,
    /// What is wrong with the rest of the text.
    Broken(&'static str),
    End,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    /// Whether this is the keyword or symbol `word`. Quoted text never is.
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }
}

const SYMBOLS: [&str; 11] = ["|>", "||", "<=", ">=", "<>", "!=", "==", "<<", ">>", "=>", "->"];

/// Always ends in [`Kind::End`].
pub fn tokenize(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    while start < text.len() {
        let (kind, length) =
            next(&text[start..]).unwrap_or_else(|cause| (Some(Kind::Broken(cause)), text.len() - start));
        tokens.extend(kind.map(|kind| Token { kind, text: &text[start..start + length], start }));
        start += length;
    }
    tokens.push(Token { kind: Kind::End, text: "", start });
    tokens
}

type Lexed<T> = Result<T, &'static str>;

/// The kind and length of the token that opens `rest`; blanks and comments have no kind.
fn next(rest: &str) -> Lexed<(Option<Kind>, usize)> {
    let bytes = rest.as_bytes();
    let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let word = bytes.iter().take_while(|&&byte| is_in_word(byte)).count();
    let is_prefix = ["", "r", "b", "rb", "br"].iter().any(|prefix| rest[..word].eq_ignore_ascii_case(prefix));
    let first = rest.chars().next().unwrap_or(' ');
    Ok(match bytes {
        _ if first.is_whitespace() || first == '\u{feff}' => (None, first.len_utf8()),
        [b'#', ..] | [b'-', b'-', ..] => (None, rest.find(['\n', '\r']).unwrap_or(rest.len())),
        [b'/', b'*', ..] => (None, 4 + rest[2..].find("*/").ok_or("a comment is never closed")?),
        [b'`', ..] => quoted(rest, 0)?,
        _ if is_prefix && matches!(bytes.get(word), Some(b'\'' | b'"')) => quoted(rest, word)?,
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let is_hex = matches!(bytes, [b'0', b'x' | b'X', ..]);
            let goes_on = |at: usize| match bytes[at] {
                b'+' | b'-' => !is_hex && matches!(bytes[at - 1], b'e' | b'E'),
                byte => is_in_word(byte) || byte == b'.',
            };
            (Some(Kind::Number), (1..bytes.len()).find(|&at| !goes_on(at)).unwrap_or(bytes.len()))
        }
        _ if word > 0 => (Some(Kind::Word), word),
        _ if first.is_alphabetic() => return Err("a name with letters outside ASCII needs backticks"),
        _ => (
            Some(Kind::Symbol),
            if SYMBOLS.iter().any(|symbol| rest.starts_with(symbol)) { 2 } else { first.len_utf8() },
        ),
    })
}

/// A string, bytes or a name, whose quote comes after `prefix` letters.
fn quoted(rest: &str, prefix: usize) -> Lexed<(Option<Kind>, usize)> {
    let (is_raw, is_bytes) = (rest[..prefix].contains(['r', 'R']), rest[..prefix].contains(['b', 'B']));
    let mark = &rest[prefix..=prefix];
    let is_triple = mark != "`" && rest[prefix..].starts_with(&mark.repeat(3));
    let mark = if is_triple { &rest[prefix..prefix + 3] } else { mark };
    let (mut inside, mut content) = (&rest[prefix + mark.len()..], Vec::new());
    while !inside.starts_with(mark) {
        let mut characters = inside.chars();
        let length = match characters.next().filter(|&character| is_triple || character != '\n') {
            None => return Err("a quote is not closed on its line"),
            Some('\\') if !is_raw => {
                inside = &inside[1 + unescape(&inside[1..], is_bytes, &mut content)?..];
                continue;
            }
            Some('\\') => 1 + characters.next().map_or(0, char::len_utf8),
            Some(character) => character.len_utf8(),
        };
        content.extend(inside[..length].bytes());
        inside = &inside[length..];
    }
    if inside[mark.len()..].starts_with(mark) {
        return Err("a quote inside quotes takes a backslash, and is not doubled");
    }
    let text = |content| String::from_utf8(content).map_err(|_| "an escape makes text that is not UTF-8");
    let kind = match mark {
        "`" if content.is_empty() => return Err("a name is empty"),
        "`" => Kind::Name(text(content)?),
        _ if is_bytes => Kind::Bytes(content),
        _ => Kind::Text(text(content)?),
    };
    Ok((Some(kind), rest.len() - inside.len() + mark.len()))
}

/// Appends what follows a backslash, and returns how much of `rest` that took.
fn unescape(rest: &str, is_bytes: bool, content: &mut Vec<u8>) -> Lexed<usize> {
    const UNKNOWN: &str =
        "a backslash starts an escape that GoogleSQL does not have; write \\\\ for a backslash";
    let letter = *rest.as_bytes().first().ok_or(UNKNOWN)?;
    if let Some(at) = b"abfnrtv\\?\"'`".iter().position(|&known| known == letter) {
        content.push(b"\x07\x08\x0c\n\r\t\x0b\\?\"'`"[at]);
        return Ok(1);
    }
    let (digits, radix) = match letter {
        b'0'..=b'3' => (0..3, 8),
        b'x' | b'X' => (1..3, 16),
        b'u' if !is_bytes => (1..5, 16),
        b'U' if !is_bytes => (1..9, 16),
        _ => return Err(UNKNOWN),
    };
    let written = rest.get(digits.clone()).filter(|written| !written.starts_with('+'));
    let code = written.and_then(|written| u32::from_str_radix(written, radix).ok()).ok_or(UNKNOWN)?;
    match is_bytes {
        true => content.push(code as u8),
        false => content.extend(char::from_u32(code).ok_or(UNKNOWN)?.to_string().bytes()),
    }
    Ok(digits.end)
}
