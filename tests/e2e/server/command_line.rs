//! What scripts rely on: exit statuses, the two output streams, variables and completions.

use std::net::TcpListener;

use tarn_test_support::{
    Output, Tarn,
    unity::{FakeUnity, Fault, Flavor},
};

use super::{LIST_METALAKES, closed_port, failed_start, post, verdict};
use crate::{setup, start};

async fn run_with(tarn: &Tarn, variables: &[(&str, &str)], line: &str) -> Output {
    let mut command = tarn.command(&line.split(' ').collect::<Vec<_>>());
    command.envs(variables.iter().copied());
    Output::of(command).await
}

#[tokio::test]
async fn a_failure_exits_with_1_and_wrong_usage_with_2_and_neither_prints_a_result() {
    let tarn = start().await;
    for (line, status, complaint) in [
        ("catalog get none", 1, "catalog none does not exist"),
        ("metalake create default", 1, "already exists"),
        ("catalog frob", 2, "frob"),
        ("catalog list -o xml", 2, "xml"),
        ("catalog create c --provider unitycatalg", 2, "unitycatalog"),
        ("catalog create c --provider unitycatalog", 2, "host"),
        ("metalake update default", 2, "nothing to change"),
        ("metalake create m -p key=${env:UNSET}", 2, "UNSET"),
        ("ingest -c missing.yaml", 2, "missing.yaml"),
    ] {
        assert_eq!(tarn.run(line).await.exits(status).saying(complaint).stdout, "", "{line}");
    }
}

#[tokio::test]
async fn a_run_exits_with_0_3_or_1_by_how_much_it_read() {
    let (tarn, unity) = (start().await, FakeUnity::start(Flavor::OpenSource).await);
    unity.seed_shop();
    let yaml = format!("runs: [{{unitycatalog: {{host: '{}', max_retries: 0}}}}]", unity.url());
    assert_eq!(tarn.ingest(&yaml, 0).await["state"], "RUN_STATE_SUCCEEDED");
    unity.intercept(|seen| (seen.param("schema_name") == "ml").then(|| Fault::denied("No.")));
    assert_eq!(tarn.ingest(&yaml, 3).await["state"], "RUN_STATE_PARTIAL");
    unity.intercept(|_| Some(Fault::unavailable()));
    assert_eq!(tarn.ingest(&yaml, 1).await["state"], "RUN_STATE_FAILED");
}

#[tokio::test]
async fn without_a_server_a_command_says_how_to_start_one() {
    let (setup, (_held, address)) = (setup().await, closed_port());
    let command = setup.bare(&["catalog", "list", "--url", &format!("http://{address}")]);
    Output::of(command).await.exits(1).saying("tarn serve").saying(&address);
}

#[tokio::test]
async fn the_server_exits_with_2_for_a_wrong_flag_and_1_for_a_port_in_use() {
    let setup = setup().await;
    for (flag, value, complaint) in [
        ("--listen", "8090", "an IP address and a port"),
        ("--log", "tarn=loud", "--log"),
        ("--admin-token", "two words", "token"),
        ("--admin-token", "", "token"),
        ("--database-url", "shop.db", "database URL"),
        ("--database-url", "postgres://127.0.0.1:1/tarn?sslmode=always", "`sslmode` must be"),
        ("--database-url", "postgres://127.0.0.1:1/tarn?sslmode=require&sslrootcert=system", "verify-full"),
    ] {
        failed_start(setup.serve(&[flag, value])).await.exits(2).saying(complaint);
    }
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    failed_start(setup.serve(&["--listen", &address])).await.exits(1).saying("cannot listen on");
}

#[tokio::test]
async fn every_flag_of_serve_and_ingest_has_a_variable() {
    let setup = setup().await;
    for command in ["serve", "ingest"] {
        let help = Output::of(setup.bare(&[command, "--help"])).await.exits(0).stdout;
        let flags: Vec<&str> = help
            .lines()
            .filter(|line| line.trim_start().starts_with('-'))
            .filter_map(|line| line.split_whitespace().find_map(|word| word.strip_prefix("--")))
            .filter(|flag| *flag != "help")
            .collect();
        assert!(flags.len() >= 8, "{help}");
        for flag in flags {
            let variable = format!("TARN_{}", flag.to_uppercase().replace('-', "_"));
            assert!(help.contains(&variable), "{variable} is not in {help}");
        }
    }
}

#[tokio::test]
async fn a_switch_follows_the_value_of_its_variable() {
    let setup = setup().await;
    for (value, expected) in [("1", "200"), ("false", "401 TOKEN_MISSING")] {
        let mut command = setup.serve(&[]);
        command.env("TARN_NO_AUTH", value);
        let tarn = setup.launch(command).await;
        assert_eq!(verdict(post(&tarn, LIST_METALAKES)).await, expected, "TARN_NO_AUTH={value}");
    }
}

#[tokio::test]
async fn client_variables_apply_unless_a_flag_overrides_them() {
    let tarn = start().await;
    tarn.run("metalake create other").await.exits(0);
    let variables = [("TARN_METALAKE", "other"), ("TARN_OUTPUT", "json")];

    let created = run_with(&tarn, &variables, "catalog create ml --type model").await.exits(0);
    assert_eq!(created.json()["name"], "metalakes/other/catalogs/ml");
    let line = "catalog create ml --type model --metalake default -o yaml";
    let created = run_with(&tarn, &variables, line).await.exits(0).stdout;
    assert!(created.contains("name: metalakes/default/catalogs/ml"), "{created}");
}

#[tokio::test]
async fn one_variable_cannot_force_every_kind_of_delete() {
    let tarn = start().await;
    tarn.run("catalog create ml --type model").await.exits(0);
    let others = [("TARN_FORCE", "true"), ("TARN_METALAKE_DELETE_FORCE", "true")];
    run_with(&tarn, &others, "catalog delete ml").await.exits(1).saying("in use");
    run_with(&tarn, &[("TARN_CATALOG_DELETE_FORCE", "true")], "catalog delete ml").await.exits(0);
}

#[tokio::test]
async fn completions_cover_commands_and_flags_in_each_shell() {
    let setup = setup().await;
    for shell in ["bash", "zsh", "fish"] {
        let script = Output::of(setup.bare(&["completions", shell])).await.exits(0).stdout;
        for word in ["metalake", "rename", "dry-run", "allow-path"] {
            assert!(script.contains(word), "{shell} does not complete {word}");
        }
    }
    Output::of(setup.bare(&["completions", "cmd"])).await.exits(2).saying("bash");
}
