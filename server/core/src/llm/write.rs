//! Having a model write a rule, a transform or a tap's script. It is shown names and types, never rows.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use tarn_proto::{Column, MASK};

use super::{
    Message, Model,
    reply::{self, unusable},
};
use crate::{Error, Result, text::end_of};

const LONGEST_INSTRUCTION: usize = 64 << 10;
/// The end of a failure says the most.
const FAILURE_BYTES: usize = 8 << 10;
const LARGEST_SCRIPT: usize = 1 << 20;
const MOST_PACKAGES: usize = 100;
const LONGEST_PACKAGE: usize = 200;

static FETCH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^def +fetch *\(").expect("the pattern is valid"));

/// A name, with perhaps extras and versions. That leaves no way to write an option, a path or a URL.
static PACKAGE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^[A-Za-z0-9][A-Za-z0-9._-]*(\[[A-Za-z0-9._,-]+\])?([=~!<>]=?[A-Za-z0-9.*+!_-]+,?)*$";
    Regex::new(pattern).expect("the pattern is valid")
});

#[derive(Debug, Deserialize)]
pub(crate) struct WrittenTap {
    pub script: String,
    #[serde(default)]
    pub packages: Vec<String>,
}

pub(crate) fn is_package(text: &str) -> bool {
    text.len() <= LONGEST_PACKAGE && PACKAGE.is_match(text)
}

fn describe_fields(fields: &[Column]) -> String {
    if fields.is_empty() {
        return "The columns are not declared. Use the names that the instruction gives.".to_owned();
    }
    let line = |field: &Column| {
        let kind = field.r#type.as_ref().map_or("", |it| it.kind().as_str_name());
        let kind =
            if field.data_type.is_empty() { kind.trim_start_matches("TYPE_KIND_") } else { &field.data_type };
        let remark = if field.comment.is_empty() { "" } else { " -- " };
        format!("\"{}\" {kind}{remark}{}", field.name.replace('"', "\"\""), field.comment)
    };
    format!("Columns:\n{}", fields.iter().map(line).collect::<Vec<_>>().join("\n"))
}

fn listed(names: &[String]) -> String {
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}

fn without_where(condition: &str) -> &str {
    match condition.split_once(char::is_whitespace) {
        Some((first, rest)) if first.eq_ignore_ascii_case("where") => rest.trim_start(),
        _ => condition,
    }
}

/// Those of the script's `# packages:` line. A comma between versions parts no packages.
fn packages_of(script: &str) -> Vec<String> {
    let line = script.lines().find_map(|line| line.strip_prefix("# packages:")).unwrap_or_default();
    let words = line.split_whitespace().map(|word| word.trim_matches(','));
    let words = words.flat_map(|word| {
        if word.contains(['[', '<', '>', '=']) { vec![word] } else { word.split(',').collect() }
    });
    words.filter(|word| !word.is_empty() && !word.eq_ignore_ascii_case("none")).map(str::to_owned).collect()
}

fn tap_in(answer: &str) -> Result<WrittenTap> {
    let script = reply::blocks(answer).into_iter().find(|block| FETCH.is_match(block));
    let written = match script {
        Some(script) => Some(WrittenTap { packages: packages_of(&script), script }),
        // An endpoint can be set to answer in JSON alone.
        None => reply::json::<WrittenTap>(answer).ok().filter(|written| FETCH.is_match(&written.script)),
    };
    let written = written.ok_or_else(|| unusable("holds no script that defines fetch()"))?;
    if written.script.len() > LARGEST_SCRIPT {
        Err(unusable("holds a script of more than 1 MiB"))
    } else if written.script.contains(reply::is_invisible) {
        // They could hide code from whoever reads it before it runs.
        Err(unusable("holds a script with control characters"))
    } else if written.packages.len() > MOST_PACKAGES || !written.packages.iter().all(|it| is_package(it)) {
        Err(unusable("lists packages that are not just names and versions"))
    } else {
        Ok(written)
    }
}

/// In each of these, `failed` is the last attempt and its error.
impl Model {
    /// A condition on one row, which has not been checked.
    pub async fn write_rule(
        &self,
        instruction: &str,
        fields: &[Column],
        failed: Option<(&str, &str)>,
    ) -> Result<String> {
        let task = include_str!("prompts/rule.txt");
        let sql = reply::sql(&self.write(task, &describe_fields(fields), instruction, failed).await?)?;
        self.check_unmasked(instruction, &sql)?;
        Ok(without_where(&sql).to_owned())
    }

    /// A query of `records`, which has not been checked.
    pub async fn write_transform(
        &self,
        instruction: &str,
        fields: &[Column],
        failed: Option<(&str, &str)>,
    ) -> Result<String> {
        let task = include_str!("prompts/transform.txt");
        let sql = reply::sql(&self.write(task, &describe_fields(fields), instruction, failed).await?)?;
        self.check_unmasked(instruction, &sql)?;
        Ok(sql)
    }

    /// A script that defines `fetch()`, and has not been run.
    pub async fn write_tap(
        &self,
        instruction: &str,
        secret_keys: &[String],
        parameters: &[String],
        failed: Option<(&str, &str)>,
    ) -> Result<WrittenTap> {
        let facts =
            format!("Keys of the secret: {}\nParameters: {}", listed(secret_keys), listed(parameters));
        let written =
            tap_in(&self.write(include_str!("prompts/tap.txt"), &facts, instruction, failed).await?)?;
        self.check_unmasked(instruction, &written.script)?;
        Ok(written)
    }

    async fn write(
        &self,
        task: &str,
        facts: &str,
        instruction: &str,
        failed: Option<(&str, &str)>,
    ) -> Result<String> {
        if instruction.trim().is_empty() || instruction.len() > LONGEST_INSTRUCTION {
            return Err(Error::invalid("instruction", "an instruction is required, of at most 64 KiB"));
        }
        let request = format!("{facts}\n\nInstruction: {instruction}");
        let mut messages = vec![Message::system(task), Message::user(request)];
        if let Some((attempt, failure)) = failed {
            // Masked before it is cut, so that no secret is left half in.
            let failure = self.mask(failure);
            let end = end_of(&failure, FAILURE_BYTES);
            messages.push(Message::assistant(format!("```\n{attempt}\n```")));
            messages
                .push(Message::user(format!("That failed:\n{end}\n\nCorrect it, and answer in full again.")));
        }
        self.ask(&messages).await
    }

    /// Code that took the mask for a value would run, and be wrong.
    fn check_unmasked(&self, instruction: &str, code: &str) -> Result<()> {
        if code.contains(MASK) && self.mask(instruction) != instruction {
            let problem =
                "the instruction holds the value of a secret, which no model is shown; leave it out";
            return Err(Error::invalid("instruction", problem));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCRIPT: &str = "def fetch():\n    yield {'a': 1}\n";

    #[test]
    fn the_script_is_the_block_that_defines_fetch() {
        let script = format!("# packages: requests,lxml, polars>=1,<2\n{SCRIPT}");
        let written = tap_in(&format!("```sh\npip install x\n```\nThen:\n```python\n{script}```")).unwrap();
        assert_eq!(written.script, script);
        assert_eq!(written.packages, ["requests", "lxml", "polars>=1,<2"]);
        assert_eq!(tap_in(&serde_json::json!({"script": SCRIPT}).to_string()).unwrap().script, SCRIPT);
    }

    #[test]
    fn what_is_no_script_or_no_package_is_refused() {
        for start in ["# packages: --pre x\n", "# packages: ./local\n", "# \u{1b}[2K\n"] {
            assert_eq!(tap_in(&format!("{start}{SCRIPT}")).unwrap_err().reason, reply::UNUSABLE, "{start}");
        }
        assert!(tap_in("I would fetch() it.").is_err());
    }

    #[test]
    fn a_leading_where_is_dropped() {
        assert_eq!(without_where("WHERE\n a > 0"), "a > 0");
        assert_eq!(without_where("whereabouts > 0"), "whereabouts > 0");
    }
}
