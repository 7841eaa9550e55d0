//! `VERSION AS OF 3`, which DataFusion's grammar lacks, taken out before the parser sees it.

use std::collections::HashMap;

use sqlparser::{
    keywords::Keyword,
    parser::ParserError,
    tokenizer::{Location, Token, TokenWithSpan},
};

/// Each by where the last part of its table's name starts.
pub type Versions = HashMap<Location, i64>;

pub fn take(tokens: Vec<TokenWithSpan>, versions: &mut Versions) -> Result<Vec<TokenWithSpan>, ParserError> {
    let mut kept: Vec<TokenWithSpan> = Vec::with_capacity(tokens.len());
    for next in tokens {
        let is_blank = matches!(next.token, Token::Whitespace(_));
        let Some(name) = (!is_blank).then(|| versioned_name(&kept)).flatten() else {
            kept.push(next);
            continue;
        };
        let version = next.token.to_string().parse().ok();
        if version.is_none_or(|version| versions.insert(kept[name].span.start, version).is_some()) {
            let problem = format!("Expected: one version's number, found: {next}{}", next.span.start);
            return Err(ParserError::ParserError(problem));
        }
        kept.truncate(name + 1);
    }
    Ok(kept)
}

/// If the tokens end in `name VERSION AS OF`: where the name is.
fn versioned_name(tokens: &[TokenWithSpan]) -> Option<usize> {
    let all = tokens.iter().map(|it| &it.token).enumerate();
    let mut back = all.rev().filter(|(_, token)| !matches!(token, Token::Whitespace(_)));
    for keyword in [Keyword::OF, Keyword::AS, Keyword::VERSION] {
        back.next().filter(|(_, token)| matches!(token, Token::Word(word) if word.keyword == keyword))?;
    }
    back.next().map(|(at, _)| at)
}
