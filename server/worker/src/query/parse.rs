//! From text to a syntax tree in which each name has one spelling.

use std::{collections::HashMap, ops::ControlFlow};

use deltalake::datafusion::sql::sqlparser::{
    ast::{Expr, Ident, ObjectName, Query, Statement, TableAlias, TableFactor, VisitMut, VisitorMut},
    dialect::GenericDialect,
    keywords::Keyword,
    parser::{Parser, ParserError},
    tokenizer::{Location, Token, TokenWithSpan, Tokenizer},
};

use super::{
    catalog::{parts_of, versioned_name},
    limits::{self, MAX_NESTING},
    spelling::Spelling,
};
use crate::error::{Error, Result};

pub struct Parsed {
    pub query: Box<Query>,
    pub is_explain: bool,
}

pub fn parse(text: &str, spelling: &mut Spelling) -> Result<Parsed> {
    let (mut tokens, versions) = take_versions(tokenize(text)?);
    spelling.respell(&mut tokens);
    let mut statements = parser_of(tokens).parse_statements().map_err(unreadable)?;
    let (statement, is_explain) = match statements.pop().filter(|_| statements.is_empty()) {
        Some(Statement::Explain { statement, analyze: false, .. }) => (Some(*statement), true),
        other => (other, false),
    };
    let Some(Statement::Query(mut query)) = statement else {
        return Err(Error::invalid("only one query that reads can be run"));
    };

    let mut tables = Tables { versions };
    if let ControlFlow::Break(error) = VisitMut::visit(&mut *query, &mut tables) {
        return Err(error);
    }
    if !tables.versions.is_empty() {
        return Err(Error::invalid("VERSION AS OF goes right after a table's name, ahead of its alias"));
    }
    Ok(Parsed { query, is_explain })
}

/// One expression, with nothing after it but semicolons.
pub fn parse_expression(text: &str, spelling: &mut Spelling) -> Result<Expr> {
    let mut tokens = tokenize(text)?;
    spelling.respell(&mut tokens);
    let mut parser = parser_of(tokens);
    let expression = parser.parse_expr().map_err(unreadable)?;
    while parser.consume_token(&Token::SemiColon) {}
    match parser.peek_token().token {
        Token::EOF => Ok(expression),
        rest => {
            Err(Error::invalid(format!("it must be one condition, such as amount > 0, but {rest} follows")))
        }
    }
}

fn tokenize(text: &str) -> Result<Vec<TokenWithSpan>> {
    let tokens = Tokenizer::new(&GenericDialect {}, text).tokenize_with_location();
    let tokens = tokens.map_err(|error| unreadable(error.into()))?;
    limits::check_tokens(&tokens)?;
    Ok(tokens)
}

fn parser_of(tokens: Vec<TokenWithSpan>) -> Parser<'static> {
    Parser::new(&GenericDialect {}).with_recursion_limit(MAX_NESTING).with_tokens_with_locations(tokens)
}

fn unreadable(error: ParserError) -> Error {
    Error::invalid(match error {
        ParserError::RecursionLimitExceeded => format!("the query nests deeper than {MAX_NESTING}"),
        ParserError::ParserError(problem) | ParserError::TokenizerError(problem) => problem,
    })
}

/// Takes out each `VERSION AS OF 3`, which the grammar lacks, and notes where the word before it starts.
fn take_versions(tokens: Vec<TokenWithSpan>) -> (Vec<TokenWithSpan>, HashMap<Location, i64>) {
    let (mut kept, mut versions) = (Vec::<TokenWithSpan>::with_capacity(tokens.len()), HashMap::new());
    for next in tokens {
        if let Token::Number(digits, _) = &next.token
            && let Some(name) = word_before_version(&kept)
            && let Ok(version) = digits.parse::<i64>()
        {
            versions.insert(kept[name].span.start, version);
            kept.truncate(name + 1);
        } else {
            kept.push(next);
        }
    }
    (kept, versions)
}

fn word_before_version(tokens: &[TokenWithSpan]) -> Option<usize> {
    let all = tokens.iter().map(|it| &it.token).enumerate();
    let mut back = all.rev().filter(|(_, token)| !matches!(token, Token::Whitespace(_)));
    for keyword in [Keyword::OF, Keyword::AS, Keyword::VERSION] {
        back.next().filter(|(_, token)| matches!(token, Token::Word(word) if word.keyword == keyword))?;
    }
    back.next().map(|(at, _)| at)
}

/// Gives each version of a table a name of its own.
struct Tables {
    versions: HashMap<Location, i64>,
}

impl VisitorMut for Tables {
    type Break = Error;

    fn pre_visit_table_factor(&mut self, factor: &mut TableFactor) -> ControlFlow<Error> {
        // DataFusion would pass over these, and read every row.
        if matches!(
            factor,
            TableFactor::Table { sample: Some(_), .. } | TableFactor::Derived { sample: Some(_), .. }
        ) {
            return ControlFlow::Break(Error::invalid(
                "TABLESAMPLE is not supported; use WHERE random() < 0.1",
            ));
        }
        let TableFactor::Table { name, alias, args: None, partitions, .. } = factor else {
            return ControlFlow::Continue(());
        };
        if !partitions.is_empty() {
            return ControlFlow::Break(Error::invalid("PARTITION is not supported; use WHERE"));
        }
        if let Some(last) = name.0.last().and_then(|part| part.as_ident()).cloned()
            && let Some(version) = self.versions.remove(&last.span.start)
        {
            *name = ObjectName::from(vec![Ident::with_quote('"', versioned_name(&parts_of(name), version))]);
            alias.get_or_insert(TableAlias { explicit: true, name: last, columns: Vec::new(), at: None });
        }
        ControlFlow::Continue(())
    }
}
