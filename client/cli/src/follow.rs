//! Following a run to its end, and saying how it went.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tarn_client::{Client, Code, Status};
use tarn_proto::{NodeState, Run, RunState, Scope, StartRunRequest, names, run::Detail};

use crate::{
    Failure, Format,
    failure::{Result, ignore_closed_output},
    output::{
        note, print,
        runs::{PROBLEMS_SHOWN, built_taps, flow_of, landed_taps, summary, typed_name},
        text::{printable, word},
    },
};

/// A command line that acts on the run, ready to paste.
pub fn command_for(client: &Client, verb: &str, run: &Run) -> String {
    let id = names::last_part(&run.name);
    match client.metalake() {
        "default" => format!("`tarn run {verb} {id}`"),
        metalake => format!("`tarn run {verb} {id} --metalake {metalake}`"),
    }
}

/// Why a run was not queued. If another is in the way, the command that follows it is ready to paste.
pub fn refusal(metalake: &str, status: Status) -> Failure {
    Failure::Server(in_metalake(metalake, status.into()))
}

fn in_metalake(metalake: &str, mut error: tarn_client::Error) -> tarn_client::Error {
    if error.reason == "RUN_ACTIVE" && metalake != "default" && error.message.ends_with('`') {
        error.message.insert_str(error.message.len() - 1, &format!(" --metalake {metalake}"));
    }
    error
}

pub async fn start(client: &Client, request: StartRunRequest) -> Result<Run> {
    let item = request.item.clone();
    let status = match client.runs().start_run(request).await {
        Ok(reply) => return Ok(reply.into_inner()),
        Err(status) => status,
    };
    // Runs are listed newest first, so the first is the one in the way.
    if status.code() == Code::AlreadyExists
        && let Ok(Some(run)) = client.list_runs(&item).try_next().await
    {
        return Err(Failure::Failed(format!(
            "{} is already running. Follow that run with {}, or stop it with {}",
            typed_name(&item),
            command_for(client, "follow", &run),
            command_for(client, "cancel", &run),
        )));
    }
    Err(refusal(client.metalake(), status))
}

/// Follows a run that was just queued or, with `detach`, only shows it.
pub async fn attend(client: &Client, run: &Run, detach: bool, format: Format) -> Result {
    if !detach {
        return to_verdict(client, run, format).await;
    }
    format.one(run)?;
    note(format!("Follow it with {}.", command_for(client, "follow", run)));
    Ok(())
}

/// Follows and reports the run, and fails unless it succeeded. Ctrl-C leaves it going.
pub async fn to_verdict(client: &Client, run: &Run, format: Format) -> Result {
    tokio::select! {
        ended = to_report(client, run, format) => verdict(&ended?),
        Ok(()) = tokio::signal::ctrl_c() => Err(Failure::Failed(format!(
            "interrupted, but the run goes on. Follow it with {}, or stop it with {}",
            command_for(client, "follow", run),
            command_for(client, "cancel", run),
        ))),
    }
}

/// Follows the run and prints how it ended.
pub async fn to_report(client: &Client, run: &Run, format: Format) -> Result<Run> {
    let ended = with_progress(client, run).await.inspect_err(|failure| {
        if matches!(failure, Failure::Server(error) if error.unreachable || error.code == Code::Unavailable) {
            note(format!("The run may still be going: see {}.", command_for(client, "follow", run)));
        }
    })?;
    ignore_closed_output(report(client, &ended, format).await)?;
    Ok(ended)
}

pub async fn report(client: &Client, run: &Run, format: Format) -> Result {
    if format != Format::Table {
        return format.message(run);
    }
    let mut problems: Vec<Scope> =
        client.list_run_scopes(&run.name, true).take(PROBLEMS_SHOWN + 1).try_collect().await?;
    let has_more = problems.len() > PROBLEMS_SHOWN;
    problems.truncate(PROBLEMS_SHOWN);
    let title = format!("Run {} of {}", names::last_part(&run.name), typed_name(&run.item));
    print(summary(&title, run, &problems))?;
    if has_more {
        print(format!(
            "  There are more: {} lists them all.",
            command_for(client, "scopes --problems", run)
        ))?;
    }
    Ok(())
}

pub fn verdict(run: &Run) -> Result {
    let cause = if run.message.is_empty() { String::new() } else { format!(": {}", run.message) };
    match run.state() {
        RunState::Succeeded => Ok(()),
        RunState::Partial if run.counts.unwrap_or_default().held > 0 => {
            Err(Failure::Partial("some removals are held".into()))
        }
        RunState::Partial if matches!(run.detail, Some(Detail::Enabling(_))) => {
            Err(Failure::Partial(format!("not every tap has landed its data{cause}")))
        }
        RunState::Partial if matches!(run.detail, Some(Detail::Onboarding(_))) => {
            Err(Failure::Partial(format!("not every tap could be built{cause}")))
        }
        RunState::Partial => Err(Failure::Partial(format!("not everything could be read{cause}"))),
        RunState::Cancelled => Err(Failure::failed("the run was cancelled")),
        _ => Err(Failure::Failed(format!("the run failed{cause}"))),
    }
}

async fn with_progress(client: &Client, run: &Run) -> Result<Run> {
    let spinner = spinner();
    let mut updates = client.follow_run(&run.name);
    let mut latest = run.clone();
    while let Some(update) = updates.try_next().await? {
        spinner.set_message(progress(&update));
        latest = update;
    }
    Ok(latest)
}

/// It draws on standard error, only if that is a terminal, and clears itself when dropped.
fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_spinner());
    let spinner = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}

fn progress(run: &Run) -> String {
    if let Some(flow) = flow_of(run) {
        let running = flow.nodes.iter().find(|node| node.state() == NodeState::Running);
        let doing = printable(running.map_or(&run.message, |node| &node.id));
        let (done, total) = (flow.completed_nodes, flow.total_nodes);
        return format!("{}: {done} of {total} nodes  {doing}", word(run.state()));
    }
    if let Some(detail) = &run.detail {
        let taps = match detail {
            Detail::Enabling(enabling) => landed_taps(enabling),
            Detail::Onboarding(build) => built_taps(build),
            _ => String::new(),
        };
        return format!("{}  {taps}  {}", word(run.state()), printable(&run.message));
    }
    let counts = run.counts.unwrap_or_default();
    format!(
        "{}: {} found, {} stored, {} filtered, {} failed  {}",
        word(run.state()),
        counts.found,
        counts.stored,
        counts.filtered,
        counts.failed,
        printable(&run.message),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_run_in_the_way_is_followed_in_its_own_metalake() {
        let error = || tarn_client::Error {
            code: Code::AlreadyExists,
            reason: "RUN_ACTIVE".into(),
            message: "follow it with `tarn run follow 7`".into(),
            violations: Vec::new(),
            unreachable: false,
        };
        assert_eq!(in_metalake("two", error()).message, "follow it with `tarn run follow 7 --metalake two`");
        assert_eq!(in_metalake("default", error()).message, error().message);
    }
}
