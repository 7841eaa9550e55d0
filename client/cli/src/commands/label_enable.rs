//! `tarn label order` and `tarn label enable`.

use clap::Subcommand;
use tarn_client::Client;
use tarn_proto::{EnableLabelRequest, EnableOrder, TapReadiness, schedule::Cadence};

use crate::{
    Failure, Format,
    config::cadence,
    failure::{Result, ignore_closed_output},
    follow,
    output::{
        print,
        text::{printable, table, word, yes_no},
    },
};

const HEADER: [&str; 7] = ["LEVEL", "TAP", "ENABLED", "TEST", "LANDING", "READS", "WAITS FOR"];

#[derive(Subcommand)]
pub enum Verb {
    /// Sort a label's taps into levels, with those that read no other tap first
    Order { name: String },
    /// Test, enable and run a label's taps in order, and follow that
    Enable {
        name: String,
        /// How long to wait for one tap's data, such as 90s or 2h [default: 30m]
        #[arg(long, value_name = "TIME", value_parser = length)]
        wait: Option<prost_types::Duration>,
        /// Also run the taps that are already enabled and have landed data
        #[arg(long)]
        rerun: bool,
        /// Return as soon as the job is queued
        #[arg(long)]
        detach: bool,
    },
}

fn length(text: &str) -> Result<prost_types::Duration, &'static str> {
    match cadence::interval(text) {
        Ok(Cadence::Interval(length)) => Ok(length),
        _ => Err("expected a length of time, such as 90s, 30m or 1h30m"),
    }
}

fn row(level: &str, tap: &TapReadiness) -> Vec<String> {
    let test = match tap.test_passed {
        Some(true) => "passed",
        Some(false) => "failed",
        None => "untested",
    };
    vec![
        level.to_owned(),
        tap.tap.clone(),
        yes_no(tap.enabled),
        test.to_owned(),
        word(tap.landing()),
        tap.upstream.join(", "),
        tap.waits_for.join(", "),
    ]
}

fn show(order: &EnableOrder, format: Format) -> Result {
    if format != Format::Table {
        return format.message(order);
    }
    let mut rows = Vec::new();
    for (level, number) in order.levels.iter().zip(1_u32..) {
        rows.extend(level.taps.iter().map(|tap| row(&number.to_string(), tap)));
    }
    rows.extend(order.unordered.iter().map(|tap| row("none", tap)));
    print(table(&HEADER, rows))
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    match verb {
        Verb::Order { name } => {
            let order = client.enable_order(&name).await?;
            ignore_closed_output(show(&order, format))?;
            if order.cycles.is_empty() {
                return Ok(());
            }
            let cycles: Vec<String> =
                order.cycles.iter().map(|cycle| printable(&cycle.taps.join(", "))).collect();
            Err(Failure::Partial(format!(
                "these taps depend on each other in a cycle: {}",
                cycles.join("; ")
            )))
        }
        Verb::Enable { name, wait, rerun, detach } => {
            let request = EnableLabelRequest { name: client.label_name(&name), landing_timeout: wait, rerun };
            let run = client.enablings().enable_label(request).await;
            let run = run.map_err(|status| follow::refusal(client.metalake(), status))?.into_inner();
            follow::attend(client, &run, detach, format).await
        }
    }
}
