//! Chains such as `a OR b OR …`. The parser reads them in a loop, so its own guard does not see that each link
//! is inside the next, and whatever walks the tree needs a frame for every one.

use std::ops::ControlFlow;

use sqlparser::{
    ast::{Expr, Statement, TableFactor, Visit, Visitor},
    keywords::Keyword,
    tokenizer::{Token, TokenWithSpan},
};

use crate::{Error, MAX_CHAIN, MAX_NESTING};

/// For the links that no visitor is told of: `UNION` and its kin, and `int[][]…`.
pub fn check_tokens(tokens: &[TokenWithSpan]) -> Result<(), Error> {
    let (mut links, mut previous) = (0_usize, &Token::EOF);
    for token in tokens.iter().map(|it| &it.token).filter(|it| !matches!(it, Token::Whitespace(_))) {
        links += usize::from(match token {
            Token::Word(word) => {
                matches!(word.keyword, Keyword::UNION | Keyword::EXCEPT | Keyword::INTERSECT | Keyword::MINUS)
            }
            Token::LBracket => *previous == Token::RBracket,
            _ => false,
        });
        previous = token;
    }
    if links > MAX_CHAIN { Err(Error::TooLongChain) } else { Ok(()) }
}

pub fn check_tree(sql: &str, statements: &[Statement]) -> Result<(), Error> {
    if sql.len() <= MAX_CHAIN && sql.matches("::").count() <= MAX_NESTING {
        return Ok(());
    }
    let walk = statements.iter().try_for_each(|statement| statement.visit(&mut Depth(0)));
    walk.break_value().map_or(Ok(()), Err)
}

struct Depth(usize);

impl Depth {
    fn descend(&mut self) -> ControlFlow<Error> {
        self.0 += 1;
        if self.0 > MAX_CHAIN { ControlFlow::Break(Error::TooLongChain) } else { ControlFlow::Continue(()) }
    }

    fn ascend(&mut self) -> ControlFlow<Error> {
        self.0 -= 1;
        ControlFlow::Continue(())
    }
}

impl Visitor for Depth {
    type Break = Error;

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<Error> {
        let operands = std::iter::successors(operand_of_cast(expr), |&operand| operand_of_cast(operand));
        if operands.take(MAX_NESTING + 1).count() > MAX_NESTING {
            return ControlFlow::Break(Error::TooDeep);
        }
        self.descend()
    }

    fn post_visit_expr(&mut self, _: &Expr) -> ControlFlow<Error> {
        self.ascend()
    }

    fn pre_visit_table_factor(&mut self, _: &TableFactor) -> ControlFlow<Error> {
        self.descend()
    }

    fn post_visit_table_factor(&mut self, _: &TableFactor) -> ControlFlow<Error> {
        self.ascend()
    }
}

fn operand_of_cast(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Cast { expr: operand, .. } => Some(&**operand),
        _ => None,
    }
}
