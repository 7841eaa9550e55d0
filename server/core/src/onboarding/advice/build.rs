//! Building one dataset's tap: generate, test, repair, and save disabled.

use tarn_connector::secrets::{Redactor, looks_secret};
use tarn_proto::{BuildStatus, BuiltTap, Dataset, Tap, TapTest, tap_parameter::Value};

use super::{survey::placeholder, text::prose};
use crate::{
    Caller, Core, Error, Result,
    llm::{Role, reply::UNUSABLE},
    onboarding::openapi,
    taps::Draft,
};

const MOST_REPAIRS: u32 = 3;
const LONGEST_MESSAGE: usize = 2000;

/// A script that was written, and its test if it got one.
struct Attempt {
    tap: Tap,
    test: Option<TapTest>,
}

/// What is known when the attempts end, however they do.
#[derive(Default)]
struct Progress {
    last: Option<Attempt>,
    repairs: u32,
}

struct Builder<'a> {
    core: &'a Core,
    caller: &'a Caller,
    metalake: &'a str,
    dataset: &'a Dataset,
    draft: &'a Draft,
    on_status: &'a (dyn Fn(BuildStatus) + Send + Sync),
}

/// The instruction, with how each parameter arrives. It holds none of their values.
fn brief(dataset: &Dataset, tap: &Tap) -> String {
    let mut lines = vec![dataset.instruction.clone()];
    for parameter in &dataset.parameters {
        let name = &parameter.name;
        let form = match tap.parameters.get(name).and_then(|given| given.value.as_ref()) {
            Some(Value::List(_) | Value::Column(_)) => {
                "It is a JSON array of texts. Fetch the records for each."
            }
            _ if parameter.multi_valued => {
                "It is one text, or a JSON array of texts. Fetch the records for each."
            }
            _ => "It is one text.",
        };
        let unset = match (parameter.default_value.as_str(), parameter.required) {
            ("", true) => String::new(),
            ("", false) => " It may be unset.".to_owned(),
            (default, _) => format!(" If it is unset, use {default}"),
        };
        let (mark, meaning) = (placeholder(name), &parameter.description);
        lines.push(format!("{mark} is the variable TARN_TAP_PARAM_{name} ({meaning}). {form}{unset}"));
    }
    if lines.iter().any(|line| line.to_ascii_uppercase().contains("{{TODAY}}")) {
        lines.push(
            "{{TODAY}} is the day of the run in UTC, as YYYY-MM-DD. Work it out in the script.".to_owned(),
        );
    }
    if !dataset.packages.is_empty() {
        lines.push(format!("Packages that may help: {}", dataset.packages.join(" ")));
    }
    lines.join("\n")
}

/// The metalake's secrets are masked in every prompt, but it does not know these until the tap is saved.
fn redactor_of_parameters(tap: &Tap) -> Redactor {
    Redactor::of(tap.parameters.iter().filter_map(|(key, given)| match &given.value {
        Some(Value::Text(text)) if looks_secret(key) => Some(text.as_str()),
        _ => None,
    }))
}

/// Those that were declared, with their versions, and then any others that the script names.
fn merged_packages(declared: &[String], written: Vec<String>) -> Vec<String> {
    let name = |package: &str| {
        let name = package.split(['[', '=', '~', '!', '<', '>', ' ']).next().unwrap_or_default();
        name.to_lowercase().replace(['_', '.'], "-")
    };
    let others = written.into_iter().filter(|package| !declared.iter().any(|it| name(it) == name(package)));
    declared.iter().cloned().chain(others).collect()
}

/// It says nothing of the tap, so the whole build is to stop or be resumed.
pub(super) fn is_servers_own(error: &Error) -> bool {
    error.is_of_server() || matches!(error.reason, "SERVER_STOPPING" | "WRONG_MASTER_KEY")
}

impl Builder<'_> {
    /// `failed` is the last script, and what became of it.
    async fn write_script(&self, failed: Option<&(String, String)>) -> Result<Tap> {
        let tap = &self.draft.tap;
        if self.dataset.operation.is_some() {
            return Ok(Tap { script: openapi::script(self.dataset)?, ..tap.clone() });
        }
        // Anew each time, so that it masks the secrets that there are now.
        let model = self.core.model(self.caller, self.metalake, Role::Code).await?;
        let (instruction, parameters) =
            (brief(self.dataset, tap), Vec::from_iter(tap.parameters.keys().cloned()));
        let failed = failed.map(|(script, failure)| (script.as_str(), failure.as_str()));
        let written = model.write_tap(&instruction, &self.draft.secret_keys, &parameters, failed).await?;
        Ok(Tap {
            script: written.script,
            packages: merged_packages(&tap.packages, written.packages),
            ..tap.clone()
        })
    }

    /// Succeeds if the last attempt has passed its test. An answer without a script uses up a repair too.
    async fn make_attempts(&self, progress: &mut Progress) -> Result<()> {
        // A document's script would come out the same again.
        let most_repairs = if self.dataset.operation.is_some() { 0 } else { MOST_REPAIRS };
        let redactor = redactor_of_parameters(&self.draft.tap);
        let mut failed: Option<(String, String)> = None;
        loop {
            (self.on_status)(if progress.repairs == 0 {
                BuildStatus::Generating
            } else {
                BuildStatus::Repairing
            });
            let written = self.write_script(failed.as_ref()).await;
            let error = match written {
                Ok(tap) => {
                    (self.on_status)(BuildStatus::Testing);
                    let attempt = progress.last.insert(Attempt { tap, test: None });
                    let test = self.core.try_draft(self.draft, &attempt.tap).await?;
                    let test = attempt.test.insert(test);
                    if test.passed {
                        return Ok(());
                    }
                    let failure = redactor.mask_known(&format!("{}\n{}", test.log, test.message));
                    failed = Some((attempt.tap.script.clone(), failure));
                    Error::refused("TEST_FAILED", redactor.mask_known(&test.message))
                }
                Err(error) if error.reason == UNUSABLE => {
                    // A script and its failure, if there has been one, are still what is to be mended.
                    failed = failed.or_else(|| Some((String::new(), error.message.clone())));
                    error
                }
                Err(error) => return Err(error),
            };
            if progress.repairs == most_repairs {
                return Err(error);
            }
            progress.repairs += 1;
        }
    }
}

impl Core {
    /// Creates or replaces the tap `name`, unless `draft` is refused. `metalake` and `name` are own names, and
    /// `on_status` hears of each status but the final one.
    ///
    /// Only the last script is saved, so this can be dropped or repeated at any point. One that has failed is
    /// saved for mending by hand, unless it would replace one that works. An error is the server's own: any
    /// other failure is a status.
    pub(crate) async fn build_tap(
        &self,
        caller: &Caller,
        metalake: &str,
        name: &str,
        dataset: &Dataset,
        draft: Tap,
        on_status: impl Fn(BuildStatus) + Send + Sync,
    ) -> Result<BuiltTap> {
        let mut progress = Progress::default();
        let (asking, own_names) = (caller.clone(), (metalake.to_owned(), name.to_owned()));
        let draft = self.read(move |db| {
            let draft = db.draft_tap(&asking, &own_names.0, &own_names.1, draft)?;
            db.core.require_worker().map(|()| draft)
        });
        let outcome = match draft.await {
            Ok(draft) => {
                let builder =
                    Builder { core: self, caller, metalake, dataset, draft: &draft, on_status: &on_status };
                let tried = Box::pin(builder.make_attempts(&mut progress)).await;
                Box::pin(self.save_attempt(draft, progress.last.take(), tried)).await
            }
            Err(error) => Err(error),
        };
        let (dataset, repairs) = (dataset.id.clone(), progress.repairs);
        let built = BuiltTap { dataset, tap: name.to_owned(), repairs, ..BuiltTap::default() };
        match outcome {
            Ok(TapTest { record_count, columns, .. }) => {
                Ok(BuiltTap { status: BuildStatus::Built.into(), record_count, columns, ..built })
            }
            Err(error) if is_servers_own(&error) => Err(error),
            Err(error) => {
                let message = prose(&error.message, LONGEST_MESSAGE);
                Ok(BuiltTap { status: BuildStatus::Failed.into(), message, ..built })
            }
        }
    }

    /// Gives the test that it passed, or else hands the failure in `tried` on.
    async fn save_attempt(&self, draft: Draft, last: Option<Attempt>, tried: Result<()>) -> Result<TapTest> {
        if let Err(error) = &tried {
            if is_servers_own(error) || error.reason == "TAP_CHANGED" {
                return Err(error.clone());
            }
            if draft.replaces_working {
                return Err(Error {
                    message: format!("{error}; the tap is left as it was"),
                    ..error.clone()
                });
            }
        }
        let Some(Attempt { tap, test }) = last else { return tried.map(|()| TapTest::default()) };
        for warning in self.save_draft(draft, tap, test.clone()).await? {
            tracing::warn!(warning = warning.as_str(), "a built tap is not in the script repository");
        }
        tried.map(|()| test.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_declared_version_wins() {
        let written = vec!["python_dateutil".to_owned(), "lxml".to_owned()];
        assert_eq!(
            merged_packages(&["Python-Dateutil==2.9".to_owned()], written),
            ["Python-Dateutil==2.9", "lxml"]
        );
    }
}
