//! Having a model list a source's datasets. Names are mended, and what cannot be is refused.

use prost::Message;
use serde::Deserialize;
use serde_json::Value;
use tarn_proto::{ChatMessage, ChatRole, Dataset, DatasetAuth, DatasetAuthKind, DatasetParameter};

use super::{
    conversation::{LONGEST_REPLY, prompt},
    text::{identifier, line, prose, scalar, unless_null, visible},
};
use crate::{
    Error, Result,
    llm::{
        Model, is_package,
        reply::{self, unusable},
    },
};

pub(super) const MOST_DATASETS: usize = 200;
/// Half of what an onboarding may hold.
const LARGEST_TOGETHER: usize = 1 << 20;
const LONGEST_INSTRUCTION: usize = 16 << 10;
/// Of one dataset's parameters, secret keys or packages.
const MOST_NAMES: usize = 30;
const LONGEST_NAME: usize = 60;
const LONGEST_TITLE: usize = 120;
const LONGEST_DESCRIPTION: usize = 500;

#[derive(Debug)]
pub(super) struct Survey {
    /// A question, if there are no datasets.
    pub text: String,
    pub datasets: Vec<Dataset>,
}

#[derive(Deserialize)]
struct Answer {
    reply: Option<String>,
    datasets: Vec<Listed>,
}

/// Any field may be null or missing.
#[derive(Deserialize)]
struct Listed {
    id: Option<String>,
    title: Option<String>,
    category: Option<String>,
    description: Option<String>,
    parameters: Option<Vec<ListedParameter>>,
    auth: Option<ListedAuth>,
    instruction: Option<String>,
    packages: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct ListedParameter {
    name: String,
    description: Option<String>,
    required: Option<bool>,
    multi_valued: Option<bool>,
    default: Option<Value>,
}

#[derive(Deserialize)]
struct ListedAuth {
    kind: Option<String>,
    secret_keys: Option<Vec<String>>,
}

fn auth_of(listed: ListedAuth) -> Result<Option<DatasetAuth>, &'static str> {
    let keys = listed.secret_keys.unwrap_or_default();
    let kind = match unless_null(listed.kind)
        .map(|kind| identifier(&kind, LONGEST_NAME).to_lowercase())
        .as_deref()
    {
        None if keys.is_empty() => return Ok(None),
        Some("bearer") => DatasetAuthKind::Bearer,
        Some("api_key" | "apikey") => DatasetAuthKind::ApiKey,
        Some("basic") => DatasetAuthKind::Basic,
        Some("oauth" | "oauth2") => DatasetAuthKind::Oauth,
        _ => DatasetAuthKind::Other,
    };
    let mut secret_keys: Vec<String> =
        keys.iter().map(|key| identifier(key, LONGEST_NAME).to_uppercase()).collect();
    secret_keys.sort();
    secret_keys.dedup();
    if secret_keys.is_empty() || secret_keys.len() > MOST_NAMES || secret_keys.iter().any(String::is_empty) {
        return Err("needs auth, but does not name a few `secret_keys`");
    }
    Ok(Some(DatasetAuth { kind: kind.into(), secret_keys }))
}

/// `instruction` follows a name that is mended.
fn parameters_of(
    listed: Vec<ListedParameter>,
    instruction: &mut String,
) -> Result<Vec<DatasetParameter>, &'static str> {
    if listed.len() > MOST_NAMES {
        return Err("has too many parameters");
    }
    let mut parameters = Vec::<DatasetParameter>::new();
    for given in listed {
        let name = identifier(&given.name, LONGEST_NAME);
        if name.is_empty() || parameters.iter().any(|earlier| earlier.name == name) {
            return Err("has a parameter without a name of its own");
        }
        *instruction = instruction.replace(&placeholder(&given.name), &placeholder(&name));
        let default = given.default.as_ref().and_then(scalar).map(|text| visible(&text));
        parameters.push(DatasetParameter {
            name,
            description: line(&given.description.unwrap_or_default(), LONGEST_DESCRIPTION),
            required: given.required.unwrap_or_default(),
            multi_valued: given.multi_valued.unwrap_or_default(),
            default_value: default.filter(|text| text.len() <= LONGEST_DESCRIPTION).unwrap_or_default(),
        });
    }
    Ok(parameters)
}

/// How an instruction refers to a parameter.
pub(super) fn placeholder(name: &str) -> String {
    ["{{", name, "}}"].concat()
}

fn dataset_of(listed: Listed) -> Result<Dataset, &'static str> {
    let title = line(&listed.title.unwrap_or_default(), LONGEST_TITLE);
    let ids =
        [listed.id.as_deref().unwrap_or_default(), title.as_str()].map(|it| identifier(it, LONGEST_NAME));
    let id = ids.into_iter().find(|id| !id.is_empty()).ok_or("has no `id` in ASCII")?.to_lowercase();
    let mut instruction = visible(&listed.instruction.unwrap_or_default());
    if instruction.is_empty() || instruction.len() > LONGEST_INSTRUCTION {
        return Err("needs an `instruction` of at most 16 KiB");
    }
    let parameters = parameters_of(listed.parameters.unwrap_or_default(), &mut instruction)?;
    let category = line(&listed.category.unwrap_or_default(), LONGEST_TITLE);
    // They are only a hint to the code model, so an odd one is no reason to refuse the list.
    let packages =
        listed.packages.unwrap_or_default().into_iter().filter(|it| is_package(it)).take(MOST_NAMES);
    Ok(Dataset {
        title: if title.is_empty() { id.clone() } else { title },
        id,
        category: if category.is_empty() { "Other".to_owned() } else { category },
        description: line(&listed.description.unwrap_or_default(), LONGEST_DESCRIPTION),
        parameters,
        auth: listed.auth.map(auth_of).transpose()?.flatten(),
        instruction,
        packages: packages.collect(),
        operation: None,
    })
}

fn survey_in(answer: &str) -> Result<Survey> {
    let answer: Answer = reply::json(answer)?;
    if answer.datasets.len() > MOST_DATASETS {
        return Err(unusable(&format!("lists more than {MOST_DATASETS} datasets")));
    }
    let mut datasets = Vec::<Dataset>::new();
    for (index, listed) in answer.datasets.into_iter().enumerate() {
        let faulty = |problem: &str| unusable(&format!("has a fault: dataset {} {problem}", index + 1));
        let mut dataset = dataset_of(listed).map_err(faulty)?;
        let (stem, mut number) = (dataset.id.clone(), 1);
        while datasets.iter().any(|earlier| earlier.id == dataset.id) {
            number += 1;
            dataset.id = format!("{stem}_{number}");
        }
        // Categories stay in the order that they first come in.
        let last_alike = datasets.iter().rposition(|earlier| earlier.category == dataset.category);
        datasets.insert(last_alike.map_or(datasets.len(), |place| place + 1), dataset);
    }
    if datasets.iter().map(Message::encoded_len).sum::<usize>() > LARGEST_TOGETHER {
        return Err(unusable("lists more than 1 MiB of datasets"));
    }
    Ok(Survey { text: prose(&answer.reply.unwrap_or_default(), LONGEST_REPLY), datasets })
}

/// `auth_notes` is what the user knows of how the source takes credentials, or empty.
pub(super) async fn survey(model: &Model, messages: &[ChatMessage], auth_notes: &str) -> Result<Survey> {
    if !messages.iter().any(|it| it.role() == ChatRole::User && !it.text.trim().is_empty()) {
        return Err(Error::invalid("messages", "say first which data or source you want"));
    }
    let mut text = "List the datasets of that source.".to_owned();
    if !auth_notes.trim().is_empty() {
        text = format!(
            "{text} This is how it takes credentials, for each `instruction` to repeat:\n{auth_notes}"
        );
    }
    let mut messages = messages.to_vec();
    messages.push(ChatMessage { role: ChatRole::User.into(), text });
    model.ask_twice(prompt(include_str!("prompts/datasets.txt"), &messages), survey_in).await
}

/// Those of the source that the chat has settled on: at least one, by category.
pub(crate) async fn datasets(model: &Model, messages: &[ChatMessage]) -> Result<Vec<Dataset>> {
    let Survey { text, datasets } = survey(model, messages, "").await?;
    if datasets.is_empty() {
        let message = format!("the model listed no datasets. {}", line(&text, LONGEST_DESCRIPTION));
        return Err(Error::refused("NO_DATASETS", message.trim_end()));
    }
    Ok(datasets)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(datasets: Value) -> Result<Vec<Dataset>> {
        survey_in(&json!({"datasets": datasets}).to_string()).map(|survey| survey.datasets)
    }

    #[test]
    fn ids_are_mended_and_categories_kept_together() {
        let datasets = read(json!([
            {"id": "../Daily Prices", "category": "Prices", "instruction": "a"},
            {"title": "News", "category": null, "instruction": "b", "auth": {"kind": "none"}},
            {"id": "daily-prices", "category": "Prices", "instruction": "c", "packages": ["--pre", "lxml"]},
        ]));
        let datasets = datasets.unwrap();
        let ids: Vec<&str> = datasets.iter().map(|it| it.id.as_str()).collect();
        assert_eq!(ids, ["daily_prices", "daily_prices_2", "news"]);
        assert_eq!(datasets[1].packages, ["lxml"]);
        assert_eq!((datasets[2].category.as_str(), &datasets[2].auth), ("Other", &None));
    }

    #[test]
    fn an_instruction_follows_its_parameters_new_name() {
        let parameters = json!([{"name": "start-year", "default": 2030}]);
        let auth = json!({"kind": "API key", "secret_keys": ["shop key"]});
        let listed = json!([{"id": "a", "instruction": "from {{start-year}}", "parameters": parameters, "auth": auth}]);
        let dataset = read(listed).unwrap().remove(0);
        assert_eq!(dataset.instruction, "from {{start_year}}");
        assert_eq!(dataset.parameters[0].default_value, "2030");
        let expected =
            DatasetAuth { kind: DatasetAuthKind::ApiKey.into(), secret_keys: vec!["SHOP_KEY".into()] };
        assert_eq!(dataset.auth, Some(expected));
    }

    #[test]
    fn what_cannot_be_mended_is_named() {
        for (dataset, problem) in [
            (json!({"id": "?", "instruction": "a"}), "`id`"),
            (json!({"id": "a"}), "`instruction`"),
            (json!({"id": "a", "instruction": "a", "auth": {"kind": "bearer"}}), "`secret_keys`"),
            (
                json!({"id": "a", "instruction": "a", "parameters": [{"name": "x"}, {"name": "x!"}]}),
                "parameter",
            ),
        ] {
            let error = read(json!([dataset])).unwrap_err();
            assert!(error.reason == reply::UNUSABLE && error.message.contains(problem), "{error}");
        }
    }
}
