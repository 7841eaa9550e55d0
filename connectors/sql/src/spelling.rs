//! Spark's other ways to spell a name, rewritten as plain names before the parser sees them.

use sqlparser::{
    dialect::Dialect as Grammar,
    keywords::Keyword,
    parser::Parser,
    tokenizer::{Token, TokenWithSpan, Word},
};

/// Turns `IDENTIFIER('s.t')` and `s.t@v3` into `s.t`.
pub fn plain_names(tokens: Vec<TokenWithSpan>, grammar: &dyn Grammar) -> Vec<TokenWithSpan> {
    let mut plain: Vec<TokenWithSpan> = Vec::with_capacity(tokens.len());
    for mut next in tokens {
        // Some grammars take `@` for a letter.
        if let Token::Word(Word { value, quote_style: None, .. }) = &mut next.token
            && let Some(at) = value.rfind('@').filter(|at| is_version(&value[at + 1..]))
        {
            value.truncate(at);
            if at == 0 {
                continue;
            }
        }
        if let [.., name, sign] = &plain[..]
            && matches!((&name.token, &sign.token), (Token::Word(_), Token::AtSign))
            && is_version(&next.token.to_string())
        {
            plain.pop();
        } else if next.token == Token::RParen
            && let Some((start, name)) = open_identifier(&plain, grammar)
        {
            plain.truncate(start);
            plain.extend(name.into_iter().map(|token| TokenWithSpan::new(token, next.span)));
        } else {
            plain.push(next);
        }
    }
    plain
}

/// Delta's `v3`, or a time as `yyyyMMddHHmmssSSS`.
fn is_version(text: &str) -> bool {
    let digits = text.strip_prefix(['v', 'V']).or((text.len() == 17).then_some(text));
    digits.is_some_and(|digits| !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit()))
}

/// If the tokens end in `IDENTIFIER('name'`: where that starts, and the name's tokens.
fn open_identifier(tokens: &[TokenWithSpan], grammar: &dyn Grammar) -> Option<(usize, Vec<Token>)> {
    let all = tokens.iter().map(|it| &it.token).enumerate();
    let mut back = all.rev().filter(|(_, token)| !matches!(token, Token::Whitespace(_)));
    let (Token::SingleQuotedString(text) | Token::DoubleQuotedString(text)) = back.next()?.1 else {
        return None;
    };
    let ((_, Token::LParen), (start, Token::Word(function))) = (back.next()?, back.next()?) else {
        return None;
    };
    if function.quote_style.is_some() || !function.value.eq_ignore_ascii_case("identifier") {
        return None;
    }
    let parts = Parser::new(grammar).try_with_sql(text).ok()?.parse_multipart_identifier().ok()?;
    let quoted = |value| Token::Word(Word { value, quote_style: Some('`'), keyword: Keyword::NoKeyword });
    Some((start, parts.into_iter().flat_map(|part| [Token::Period, quoted(part.value)]).skip(1).collect()))
}
