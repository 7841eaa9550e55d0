//! The chat that settles on one source.

use serde::Deserialize;
use serde_json::json;
use tarn_proto::{ChatMessage, ChatRole};

use super::text::{line, prose, unless_null};
use crate::{
    Error, Result,
    llm::{
        Message, Model,
        reply::{self, unusable},
    },
};

pub(super) const LONGEST_REPLY: usize = 8000;
const LONGEST_SOURCE: usize = 200;

#[derive(Debug, PartialEq)]
pub(crate) struct Reply {
    pub text: String,
    /// Set once the chat has settled on one.
    pub source: Option<String>,
}

#[derive(Deserialize)]
struct Answer {
    reply: String,
    source: Option<String>,
}

/// Some servers take only turns that alternate and start with the user's, so others are joined or left out.
pub(super) fn prompt(task: &str, messages: &[ChatMessage]) -> Vec<Message> {
    let start = messages.iter().position(|it| it.role() == ChatRole::User).unwrap_or(messages.len());
    let turns = messages[start..].chunk_by(|left, right| left.role == right.role).map(|turn| {
        let text = turn.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join("\n\n");
        match turn[0].role() {
            // In the form that is asked for, since a model imitates its earlier turns.
            ChatRole::Assistant => Message::assistant(json!({"reply": text}).to_string()),
            _ => Message::user(text),
        }
    });
    std::iter::once(Message::system(task)).chain(turns).collect()
}

fn reply_in(answer: &str) -> Result<Reply> {
    // A small model just talks, which is a turn like any other.
    let answer: Answer = if answer.contains('{') {
        reply::json(answer)?
    } else {
        Answer { reply: answer.to_owned(), source: None }
    };
    let text = prose(&answer.reply, LONGEST_REPLY);
    if text.is_empty() {
        return Err(unusable("has an empty `reply`"));
    }
    Ok(Reply { text, source: unless_null(answer.source.map(|source| line(&source, LONGEST_SOURCE))) })
}

/// Answers the last of `messages`, which is the user's.
pub(crate) async fn chat(model: &Model, messages: &[ChatMessage]) -> Result<Reply> {
    if !messages.last().is_some_and(|last| last.role() == ChatRole::User && !last.text.trim().is_empty()) {
        return Err(Error::invalid("messages", "the last message must be the user's, and have some text"));
    }
    model.ask_twice(prompt(include_str!("prompts/chat.txt"), messages), reply_in).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_named_source_counts() {
        let source = |answer: &str| reply_in(answer).unwrap().source;
        assert_eq!(source(r#"{"reply": "Good.", "source": " Open\nWeather "}"#).unwrap(), "Open Weather");
        for answer in [r#"{"reply": "Which?"}"#, r#"{"reply": "Which?", "source": "None"}"#, "Which?"] {
            assert_eq!(reply_in(answer).unwrap(), Reply { text: "Which?".into(), source: None });
        }
    }

    #[test]
    fn broken_json_is_not_shown_as_talk() {
        for answer in [r#"{"reply": "Whi"#, r#"{"reply": "\u001b"}"#, r#"{"reply": 1}"#] {
            assert_eq!(reply_in(answer).unwrap_err().reason, reply::UNUSABLE, "{answer}");
        }
    }
}
