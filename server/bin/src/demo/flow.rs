//! A managed table, and a flow that runs whenever that table is updated.

use std::time::Duration;

use anyhow::{Context, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use tarn_client::{
    Client, Code,
    proto::{
        AssetKind, CreateFlowRequest, Flow, PreviewTableRequest, Run, RunState, Schedule, TableSet,
        UpdateScheduleRequest, WriteMode, WriteTableRequest, names::SchemaName, schedule::Cadence,
    },
    tables::Chunk,
};

const FIRST_SALES: &str = "id,country,amount\n1,DE,120\n2,FR,80\n3,DE,45\n";
const LATER_SALES: &str = "id,country,amount\n4,NO,210\n5,FR,60\n";

pub const COMMANDS: [&str; 4] = [
    "sql 'SELECT * FROM sales VERSION AS OF 0'",
    "table history sales",
    "flow get total_sales",
    "lineage General.default.sales_by_country",
];

/// Returns what happened, for printing.
pub async fn show(client: &Client) -> anyhow::Result<String> {
    let schema = SchemaName::general(client.metalake());
    let name = |kind, name: &str| schema.asset(kind, name).to_string();
    let (sales, flow) = (name(AssetKind::Table, "sales"), name(AssetKind::Flow, "total_sales"));

    let yaml = include_str!("total_sales.yaml").into();
    let request = CreateFlowRequest {
        parent: schema.to_string(),
        flow_id: "total_sales".into(),
        flow: Some(Flow { yaml, ..Flow::default() }),
    };
    match client.flows().create_flow(request).await {
        // An earlier demo had this data directory, and its tables may have been changed since.
        Err(status) if status.code() == Code::AlreadyExists => return Ok(String::new()),
        created => created?,
    };
    write(client, &sales, WriteMode::ErrorIfExists, FIRST_SALES).await?;
    watch(client, &flow, &sales).await?;
    write(client, &sales, WriteMode::Append, LATER_SALES).await?;
    let run = tokio::time::timeout(Duration::from_secs(120), first_run(client, &flow));
    let run = run.await.context("the demo's flow did not run")??;
    ensure!(run.state() == RunState::Succeeded, "the demo's flow did not succeed: {}", run.message);

    let name = name(AssetKind::Table, "sales_by_country");
    let totals = client.tables().preview_table(PreviewTableRequest { name, ..Default::default() }).await?;
    let mut text =
        "Rows were appended to the Delta table sales. Its trigger ran the flow total_sales, which wrote sales_by_country:\n\n"
            .to_owned();
    for row in totals.into_inner().rows {
        let cells: Vec<String> = row.cells.iter().map(|cell| format!("{:>5}", cell.text())).collect();
        text.extend(cells.into_iter().chain(["\n".into()]));
    }
    Ok(text + "\n")
}

async fn write(client: &Client, table: &str, mode: WriteMode, csv: &str) -> anyhow::Result<()> {
    let request = WriteTableRequest {
        name: table.into(),
        mode: mode.into(),
        file_name: "sales.csv".into(),
        ..WriteTableRequest::default()
    };
    client.write_table(request, stream::iter([Ok(Chunk { data: csv.into(), last: true })]).boxed()).await?;
    Ok(())
}

async fn watch(client: &Client, flow: &str, table: &str) -> anyhow::Result<()> {
    let schedule = Schedule {
        name: client.schedule_name_of(flow),
        cadence: Some(Cadence::OnUpdate(TableSet { tables: vec![table.into()] })),
        ..Schedule::default()
    };
    let request = UpdateScheduleRequest { schedule: Some(schedule), update_mask: None, allow_missing: true };
    client.schedules().update_schedule(request).await?;
    Ok(())
}

async fn first_run(client: &Client, flow: &str) -> anyhow::Result<Run> {
    loop {
        if let Some(run) = client.list_runs(flow).try_next().await?.filter(|run| run.state().has_ended()) {
            return Ok(run);
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}
