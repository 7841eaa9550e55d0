//! `tarn-worker confine`, which watches over one script from outside its sandbox.

use std::{
    convert::Infallible,
    fs::File,
    io::{self, BufReader},
    path::PathBuf,
    sync::mpsc::{self, Receiver, Sender},
    thread,
    time::{Duration, Instant},
};

use clap::Args;
use rustix::{
    io::Errno,
    process::{self, Pid, Signal, WaitOptions, WaitStatus},
};

use super::{
    plan::{MOST_PROCESSES, Outcome, Plan, Report, confine_command},
    restrict, usage,
};
use crate::error::Result;

const TICK: Duration = Duration::from_millis(100);
const TICKS_PER_DISK_CHECK: u64 = 10;
/// A process that waits for a dead disk cannot be killed.
const KILLING_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Args, Debug)]
pub struct Confine {
    plan: PathBuf,
    /// Become the script, and not its keeper
    #[arg(long)]
    inside: bool,
}

enum Event {
    ScriptEnded(WaitStatus),
    AllEnded,
    WorkerLetGo,
}

impl Confine {
    /// Call it before any thread has started.
    pub fn run(self) -> Result<Infallible> {
        let file = File::open(&self.plan)?;
        let plan: Plan = serde_json::from_reader(BufReader::new(&file)).map_err(io::Error::from)?;
        let mut report = Report::open(&self.plan)?;
        if self.inside {
            report.note(&restrict::become_script(&plan))?;
            std::process::exit(1);
        }
        // Away from the terminal, and from a signal that is sent to the worker's group.
        process::setsid().map_err(io::Error::from)?;
        let outcome = self.keep(&plan, file).unwrap_or_else(|error| Outcome::NotStarted(error.to_string()));
        // The job's folder may be gone by now.
        _ = report.note(&outcome);
        // Where there is no /proc to find them in, this is what ends the script's processes.
        _ = process::kill_current_process_group(Signal::KILL);
        std::process::exit(1)
    }

    fn keep(&self, plan: &Plan, lifeline: File) -> io::Result<Outcome> {
        // So that a process that leaves the group and its parent is still found.
        #[cfg(target_os = "linux")]
        process::set_child_subreaper(Some(process::getpid()))?;
        let script = Pid::from_child(&confine_command(&self.plan)?.arg("--inside").spawn()?);

        let (sender, events) = mpsc::channel();
        let reaped = sender.clone();
        thread::Builder::new().spawn(move || reap(script, &reaped))?;
        thread::Builder::new().spawn(move || {
            _ = lifeline.lock();
            _ = sender.send(Event::WorkerLetGo);
        })?;

        let outcome = watch(plan, &events);
        if !matches!(outcome, Outcome::Exited(_) | Outcome::Signalled(_)) {
            _ = process::kill_process(script, Signal::KILL);
        }
        kill_descendants(&events);
        // A write that the limit cut short looks like an error of the script's own, or like none.
        let has_ended_itself = matches!(outcome, Outcome::Exited(_) | Outcome::Signalled(_));
        Ok(if has_ended_itself && has_written_too_much(plan) { Outcome::TooMuchOutput } else { outcome })
    }
}

fn reap(script: Pid, events: &Sender<Event>) {
    loop {
        match process::wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == script => _ = events.send(Event::ScriptEnded(status)),
            Ok(_) | Err(Errno::INTR) => {}
            Err(_) => break,
        }
    }
    _ = events.send(Event::AllEnded);
}

fn has_written_too_much(plan: &Plan) -> bool {
    usage::holds_more_than(&plan.writable, plan.limits.output_bytes())
}

fn watch(plan: &Plan, events: &Receiver<Event>) -> Outcome {
    let (start, mut ticks) = (Instant::now(), 0_u64);
    loop {
        match events.recv_timeout(TICK) {
            Ok(Event::ScriptEnded(status)) => {
                let signalled = Outcome::Signalled(status.terminating_signal().unwrap_or_default());
                return status.exit_status().map_or(signalled, Outcome::Exited);
            }
            Ok(Event::AllEnded | Event::WorkerLetGo) => return Outcome::Abandoned,
            Err(_) => ticks += 1,
        }
        let processes = usage::descendants();
        if start.elapsed().as_secs() >= u64::from(plan.limits.seconds) {
            return Outcome::OutOfTime;
        } else if processes.len() > MOST_PROCESSES {
            return Outcome::TooManyProcesses;
        } else if usage::use_more_memory_than(&processes, plan.limits.memory_bytes()) {
            return Outcome::OutOfMemory;
        } else if ticks.is_multiple_of(TICKS_PER_DISK_CHECK) && has_written_too_much(plan) {
            return Outcome::TooMuchOutput;
        }
    }
}

/// Again and again, since they may be starting others.
fn kill_descendants(events: &Receiver<Event>) {
    let start = Instant::now();
    while start.elapsed() < KILLING_PATIENCE {
        for pid in usage::descendants().into_iter().filter_map(Pid::from_raw) {
            _ = process::kill_process(pid, Signal::KILL);
        }
        if let Ok(Event::AllEnded) | Err(mpsc::RecvTimeoutError::Disconnected) =
            events.recv_timeout(TICK / 10)
        {
            return;
        }
    }
}
