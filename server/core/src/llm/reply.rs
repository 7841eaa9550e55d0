//! Taking what was asked for out of an answer, which models wrap in fences and remarks.

use serde::de::DeserializeOwned;

use crate::{Code, Error, Result};

/// The reason of an answer that arrived and is of no use. Asking again may help.
pub(crate) const UNUSABLE: &str = "MODEL_REPLY_UNUSABLE";

const FENCE: &str = "```";
/// Remarks may hold brackets too. Each try can read the whole answer.
const MOST_JSON_STARTS: usize = 8;

pub(crate) fn unusable(problem: &str) -> Error {
    Error::new(Code::Unavailable, UNUSABLE, format!("the model's answer {problem}"))
}

/// Whether it could hide or reorder text on a terminal.
pub(crate) fn is_invisible(letter: char) -> bool {
    (letter.is_control() && !matches!(letter, '\n' | '\t'))
        || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub(super) fn without_reasoning(answer: &str) -> Result<&str> {
    let answer = match answer.trim_start().strip_prefix("<think>") {
        Some(rest) => rest.split_once("</think>").map_or("", |(_, answer)| answer),
        None => answer,
    };
    Some(answer.trim()).filter(|answer| !answer.is_empty()).ok_or_else(|| unusable("is empty"))
}

/// What each fence holds, or else the whole answer. Lines end in `\n`.
pub(super) fn blocks(answer: &str) -> Vec<String> {
    let (mut blocks, mut open) = (Vec::new(), None::<String>);
    for line in answer.lines() {
        // An indented fence inside a block is a docstring's.
        match open.take() {
            Some(block) if line.trim_end() == FENCE => blocks.push(block),
            Some(block) => open = Some(block + line + "\n"),
            None if line.starts_with(FENCE) && line.matches(FENCE).count() == 1 => open = Some(String::new()),
            None => {}
        }
    }
    blocks.extend(open);
    if blocks.is_empty() {
        blocks.push(answer.lines().flat_map(|line| [line, "\n"]).collect());
    }
    blocks
}

/// The SQL in an answer. Whether it is valid is for the pipeline's own check to say.
pub(super) fn sql(answer: &str) -> Result<String> {
    let blocks = blocks(answer);
    let text = blocks.first().map_or("", |block| block.trim());
    let quoted = text.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
    let text =
        quoted.map(|inner| inner.trim_matches('`')).filter(|inner| !inner.contains('`')).unwrap_or(text);
    let text = text.trim_end_matches(';').trim();
    Some(text.to_owned()).filter(|text| !text.is_empty()).ok_or_else(|| unusable("holds no SQL"))
}

pub(crate) fn json<T: DeserializeOwned>(answer: &str) -> Result<T> {
    let mut first_error = None;
    for block in blocks(answer) {
        let mut rest = block.as_str();
        for _ in 0..MOST_JSON_STARTS {
            let Some(start) = rest.find(['{', '[']) else { break };
            let mut values =
                serde_json::Deserializer::from_str(&rest[start..]).into_iter::<serde_json::Value>();
            // A value of the wrong shape is passed over whole, so that no part of it is taken for the answer.
            let (parsed, length) = match values.next() {
                Some(Ok(value)) => (serde_json::from_value::<T>(value), values.byte_offset()),
                Some(Err(error)) if error.is_eof() => (Err(error), rest.len() - start),
                Some(Err(error)) => (Err(error), 1),
                None => break,
            };
            match parsed {
                Ok(value) => return Ok(value),
                Err(error) => first_error = first_error.or(Some(error)),
            }
            rest = &rest[start + length..];
        }
    }
    let cause = first_error.map(|error| format!(": {error}")).unwrap_or_default();
    Err(unusable(&format!("is not the JSON that was asked for{cause}")))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn sql_is_found_however_it_is_wrapped() {
        for answer in
            ["a > 0", "a > 0;", "`a > 0`", "```a > 0```", "Sure:\r\n```sql\r\na > 0;\r\n```\r\nDone."]
        {
            assert_eq!(sql(answer).unwrap(), "a > 0", "{answer}");
        }
        assert_eq!(sql("`a` > `b`").unwrap(), "`a` > `b`");
        assert_eq!(sql("```sql\n```").unwrap_err().reason, UNUSABLE);
    }

    #[test]
    fn json_is_found_among_remarks_but_not_inside_other_json() {
        type Counts = BTreeMap<String, u32>;
        for answer in [r#"{"a": 1}"#, r#"See [1] or {this}: {"a": 1}. Bye."#, "```json\n{\"a\": 1}\n```"] {
            assert_eq!(json::<Counts>(answer).unwrap()["a"], 1, "{answer}");
        }
        for answer in ["no", r#"{"b": {"a": 1}}"#, r#"{"b": {"a": 1}"#] {
            assert_eq!(json::<Counts>(answer).unwrap_err().reason, UNUSABLE, "{answer}");
        }
    }

    #[test]
    fn reasoning_is_left_out() {
        assert_eq!(without_reasoning("<think>a < 0?</think>\na > 0").unwrap(), "a > 0");
        assert!(without_reasoning("<think>a < 0?").is_err());
    }
}
