//! `kill -9` at random moments. A kill counts only if it is shown to have cut its operation short.

mod discovery;
mod restoring;
mod starting;
mod write_lock;
mod writes;

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    time::Duration,
};

use fastrand::Rng;
use tarn_test_support::Setup;
use tokio::{task::spawn_blocking, time::sleep};

use self::write_lock::WriteLock;
use super::{dice, summarize};

/// The kills of one test.
struct Kills {
    during: &'static str,
    dice: Rng,
    /// A kill comes up to this long into the operation. It grows with each hit and halves with each
    /// miss, so it settles a little above the operation's length on any machine and build.
    reach: Duration,
    wanted: usize,
    hits: usize,
    misses: usize,
}

impl Kills {
    fn new(during: &'static str, wanted: usize, first_reach_millis: u64) -> Self {
        let reach = Duration::from_millis(first_reach_millis);
        Self { during, dice: dice(during), reach, wanted, hits: 0, misses: 0 }
    }

    fn are_enough(&self) -> bool {
        self.hits >= self.wanted
    }

    async fn wait(&mut self) {
        let delay = self.reach.mul_f64(self.dice.f64());
        // The timer would round it up.
        if delay >= Duration::from_millis(1) {
            sleep(delay).await;
        }
    }

    /// Waits for a random moment after the process has begun to write, and says whether it still does.
    async fn aim(&mut self, lock: &WriteLock, pid: u32) -> bool {
        lock.until_held(pid).await;
        self.wait().await;
        lock.is_held(pid).await
    }

    /// Starts a command that prints a line once its work is done, and kills it. Says whether it was writing.
    async fn interrupt(&mut self, setup: &Setup, mut command: Command) -> bool {
        let lock = WriteLock::of(setup).await;
        let mut process =
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (pid, stdout) = (process.id(), BufReader::new(process.stdout.take().unwrap()));
        let has_printed = spawn_blocking(move || stdout.lines().next().is_some());
        let (was_writing, has_failed) = tokio::select! {
            was_writing = self.aim(&lock, pid) => (was_writing, false),
            has_printed = has_printed => (false, !has_printed.unwrap()),
        };
        _ = process.kill();
        let output = process.wait_with_output().unwrap();
        assert!(!has_failed, "it failed by itself: {}", String::from_utf8_lossy(&output.stderr));
        was_writing
    }

    fn count(&mut self, was_midway: bool) {
        self.hits += usize::from(was_midway);
        self.misses += usize::from(!was_midway);
        self.reach = self.reach.mul_f64(if was_midway { 1.25 } else { 0.5 });
        let Self { during, wanted, hits, misses, .. } = *self;
        assert!(misses <= 2 * wanted + 20, "{misses} kills missed {during}, and only {hits} hit");
    }

    fn summarize(&self, setup: &Setup, result: &str) {
        let how_often = format!("{} mid-operation, {} more", self.hits, self.misses);
        summarize(setup, &format!("kill -9 during {}", self.during), &how_often, result);
    }
}
