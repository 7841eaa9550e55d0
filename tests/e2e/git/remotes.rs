//! Reaching a remote: outages, replicas, credentials, and what may be one at all.

use std::{fs, os::unix::fs::PermissionsExt};

use tarn_test_support::GitServer;

use super::{Repository, git, outcomes, save, script};
use crate::{setup, start};

#[tokio::test]
async fn an_outage_warns_and_a_sync_catches_up() {
    let tarn = start().await;
    let repository = Repository::used_by(&tarn).await;
    for tap in ["changed", "deleted", "edited"] {
        save(&tarn, "create", tap, 1).await;
    }
    repository.edit("taps/edited.py", script(9));

    let away = repository.0.with_file_name("away.git");
    fs::rename(&repository.0, &away).unwrap();
    save(&tarn, "create", "added", 2).await.saying("`tarn git sync` catches up");
    save(&tarn, "update", "changed", 3).await.saying("`tarn git sync` catches up");
    for tap in ["deleted", "edited"] {
        tarn.run(&format!("tap delete {tap}")).await.exits(0).saying("`tarn git sync` catches up");
    }
    tarn.run("git sync").await.exits(1);

    fs::rename(&away, &repository.0).unwrap();
    let synced = tarn.json("git sync").await;
    assert_eq!(outcomes(&synced), ["added PUSHED", "changed PUSHED", "deleted REMOVED", "edited KEPT"]);
    let files =
        ["added", "changed", "deleted", "edited"].map(|tap| repository.file(&format!("taps/{tap}.py")));
    assert_eq!(files, [Some(script(2)), Some(script(3)), None, Some(script(9))]);
    let mut names = fs::read_dir(tarn.setup.home()).unwrap().map(|entry| entry.unwrap().file_name());
    assert!(!names.any(|name| name.to_string_lossy().starts_with("tarn-git-")));
}

#[tokio::test]
async fn racing_saves_all_reach_the_remote() {
    // Two servers with stores of their own share one branch, as replicas do.
    let (first, other) = (start().await, setup().await);
    let repository = Repository::used_by(&first).await;
    let second = other.start(&["--allow-path", first.setup.files().to_str().unwrap()]).await;
    second.cli(&["git", "set", repository.0.to_str().unwrap()]).await.exits(0);
    tokio::join!(
        save(&first, "create", "a", 1),
        save(&second, "create", "b", 1),
        save(&first, "create", "c", 1),
        save(&second, "create", "d", 1),
    );
    let files = git(&repository.0, &["ls-tree", "-r", "--name-only", "main"]);
    assert_eq!(files, "taps/a.py\ntaps/b.py\ntaps/c.py\ntaps/d.py\n");
}

#[tokio::test]
async fn a_local_remote_is_a_bare_repository_under_an_allowed_path_and_runs_no_hook() {
    let tarn = start().await;
    let (home, files) = (tarn.setup.home(), tarn.setup.files());
    git(home, &["init", "--bare", "outside.git"]);
    git(&files, &["init", "checkout"]);
    git(&files, &["init", "--bare", "borrowing.git"]);
    fs::write(files.join("borrowing.git/objects/info/alternates"), "../../../outside.git/objects\n").unwrap();
    for (remote, problem) in [
        (home.join("outside.git"), "--allow-path"),
        (files.join("checkout"), "not a bare repository"),
        (files.join("borrowing.git"), "objects of its own"),
        ("scripts.git".into(), "an absolute path"),
    ] {
        tarn.cli(&["git", "set", remote.to_str().unwrap()]).await.exits(2).saying(problem);
    }

    let repository = Repository::used_by(&tarn).await;
    tarn.run("git set --folder ../up").await.exits(2).saying("`folder` needs");
    let hook = repository.0.join("hooks/pre-receive");
    fs::create_dir_all(repository.0.join("hooks")).unwrap();
    fs::write(&hook, "#!/bin/sh\nexit 1\n").unwrap();
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    // The server's own settings would send the push elsewhere.
    let redirect = format!("[url \"{}/absent/\"]\n\tinsteadOf = /\n", files.display());
    fs::write(home.join(".gitconfig"), redirect).unwrap();
    save(&tarn, "create", "orders", 1).await;
    assert_eq!(repository.file("taps/orders.py"), Some(script(1)));
}

#[tokio::test]
async fn https_takes_a_token_that_is_never_shown_or_redirected() {
    let tarn = start().await;
    let (repository, files) = (Repository::new(&tarn), tarn.setup.files());
    let server = GitServer::start(&files, "bot", "canary-token");
    fs::write(files.join("ca.pem"), &server.ca_pem).unwrap();

    let set = format!("git set {}/scripts.git --branch review/taps --folder data/taps", server.url);
    tarn.json(&set).await;
    save(&tarn, "create", "orders", 1).await.saying("certificate");
    let saved = tarn.json("git set --remote-ca ca.pem --username bot --access-token canary-wrong").await;
    assert_eq!(saved["token"], "******");
    assert_eq!(saved["branch"], "review/taps");
    tarn.run("git sync").await.exits(1).saying("refuses the one that is set");
    let moved = format!("git set {}/moved/scripts.git", server.url);
    tarn.run(&moved).await.exits(2).saying("must be given again");

    tarn.json("secret create forge -p token=canary-token").await;
    tarn.json("git set --access-token ${secret:forge.token}").await;
    tarn.run("secret delete forge").await.exits(1).saying("the script repository uses `token`");
    assert_eq!(outcomes(&tarn.json("git sync").await), ["orders PUSHED"]);
    save(&tarn, "update", "orders", 2).await;
    assert_eq!(git(&repository.0, &["show", "review/taps:data/taps/orders.py"]), script(2));

    tarn.json(&moved).await;
    let refused = tarn.run("git sync").await.exits(1).saying("302");
    assert!(!format!("{refused:?}{}", tarn.log()).contains("canary"));
}
