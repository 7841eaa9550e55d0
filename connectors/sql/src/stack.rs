//! How much stack a text can ask of the parser.
//!
//! The parser's own guard misses statements inside statements, joins that wait for their `ON`, and what is inside
//! `MATCH_RECOGNIZE` and `JSON_TABLE`. So the stack is sized for the worst, which costs no memory until it is touched.

use sqlparser::{
    dialect::Dialect as Grammar,
    keywords::Keyword,
    tokenizer::{Token, TokenWithSpan},
};

use crate::{Error, MAX_JOINS, MAX_NESTING};

const LEAST: usize = 256 * 1024;
/// The most that one keyword, operator or bracket can open. Unoptimised frames are several times larger.
const FRAMES_OF_A_TOKEN: usize = if cfg!(debug_assertions) { 128 * 1024 } else { 48 * 1024 };
/// `a + b + c + …` parses without recursion into a tree as deep as it is long, and dropping that tree does recurse.
const FRAMES_OF_A_BYTE: usize = 256;

/// Refuses what would nest without bound.
pub fn needed(sql: &str, tokens: &[TokenWithSpan], grammar: &dyn Grammar) -> Result<usize, Error> {
    let joins_nest = !grammar.supports_left_associative_joins_without_parens();
    let (mut depth, mut openers, mut joins, mut has_pattern) = (0_usize, 0_usize, 0_usize, false);
    for token in tokens.iter().map(|it| &it.token) {
        match token {
            Token::Whitespace(_) | Token::Comma | Token::Period | Token::Number(..) => {}
            Token::RParen => depth = depth.saturating_sub(1),
            Token::LParen if depth == MAX_NESTING => return Err(Error::TooDeep),
            Token::LParen => (depth, openers) = (depth + 1, openers + 1),
            Token::Pipe if has_pattern => joins += 1,
            Token::Word(word) => match word.keyword {
                Keyword::NoKeyword => {}
                Keyword::JOIN | Keyword::STRAIGHT_JOIN if joins_nest => joins += 1,
                Keyword::MATCH_RECOGNIZE => has_pattern = true,
                _ => openers += 1,
            },
            _ => openers += 1,
        }
    }
    if joins > MAX_JOINS {
        return Err(Error::TooManyJoins);
    }
    // The parser stops at so many levels, and so many brackets can come on top.
    let levels = openers.min(2 * MAX_NESTING) + joins;
    Ok(LEAST + levels * FRAMES_OF_A_TOKEN + sql.len() * FRAMES_OF_A_BYTE)
}
