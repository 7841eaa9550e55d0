//! Giving up all that a script must not have, and becoming it.

use std::{convert::Infallible, io, os::unix::process::CommandExt, process::Command};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::plan::{Outcome, Plan};

/// Returns only if it fails.
pub fn become_script(plan: &Plan) -> Outcome {
    let Err(outcome) = try_to_become(plan);
    outcome
}

fn not_started(error: impl std::error::Error) -> Outcome {
    Outcome::NotStarted(error.to_string())
}

fn try_to_become(plan: &Plan) -> Result<Infallible, Outcome> {
    let Some((program, arguments)) = plan.command.split_first() else {
        return Err(Outcome::NotStarted("there is no command".into()));
    };
    lower(Resource::Core, 0).map_err(not_started)?;
    // One more, so that a file that was cut short is past the limit.
    lower(Resource::Fsize, plan.limits.output_bytes().saturating_add(1)).map_err(not_started)?;
    confine(plan)?;
    Err(not_started(Command::new(program).args(arguments).current_dir(&plan.home).exec()))
}

fn lower(resource: Resource, limit: u64) -> io::Result<()> {
    let limit = Some(getrlimit(resource).maximum.map_or(limit, |maximum| maximum.min(limit)));
    Ok(setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
}

#[cfg(target_os = "linux")]
fn confine(plan: &Plan) -> Result<(), Outcome> {
    use landlock::{
        ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
        RulesetError, Scope, path_beneath_rules,
    };
    use rustix::process::{Signal, set_parent_process_death_signal};

    /// Before this, any file could be truncated.
    const OLDEST: ABI = ABI::V3;
    const NEWEST: ABI = ABI::V9;

    set_parent_process_death_signal(Some(Signal::KILL)).map_err(not_started)?;
    // If the machine runs out of memory between two of the keeper's checks, the script goes first.
    _ = std::fs::write("/proc/self/oom_score_adj", "1000");

    let level = if plan.may_be_unconfined { CompatLevel::BestEffort } else { CompatLevel::HardRequirement };
    let ruleset = Ruleset::default().set_compatibility(level).handle_access(AccessFs::from_all(OLDEST));
    let ruleset = ruleset.map_err(|_| Outcome::CannotConfine)?;
    let restrict = || -> Result<(), RulesetError> {
        let devices = AccessFs::MakeBlock | AccessFs::MakeChar | AccessFs::IoctlDev;
        ruleset
            .set_compatibility(CompatLevel::BestEffort)
            .handle_access(AccessFs::from_all(NEWEST))?
            .scope(Scope::from_all(NEWEST))?
            .create()?
            .add_rules(path_beneath_rules(super::paths::readable(plan), AccessFs::from_read(NEWEST)))?
            .add_rules(path_beneath_rules(&plan.writable, AccessFs::from_all(NEWEST) & !devices))?
            .add_rules(path_beneath_rules(["/dev/null"], AccessFs::ReadFile | AccessFs::WriteFile))?
            .restrict_self()?;
        Ok(())
    };
    restrict().map_err(not_started)
}

#[cfg(not(target_os = "linux"))]
fn confine(plan: &Plan) -> Result<(), Outcome> {
    if plan.may_be_unconfined { Ok(()) } else { Err(Outcome::CannotConfine) }
}
