//! Following taps, and what becomes of a file that someone has edited.

use std::{fs, os::unix::fs::symlink};

use super::{Repository, git, outcomes, save, script, script_of};
use crate::start;

#[tokio::test]
async fn files_follow_their_taps_and_other_files_are_left_alone() {
    let tarn = start().await;
    save(&tarn, "create", "earlier", 1).await;
    tarn.run("git sync").await.exits(1).saying("tarn git set");
    let repository = Repository::used_by(&tarn).await;
    assert_eq!(outcomes(&tarn.json("git sync --dry-run").await), ["earlier PUSHED"]);
    assert_eq!(repository.file("taps/earlier.py"), None);
    tarn.json("git sync").await;
    assert_eq!(repository.file("taps/earlier.py"), Some(script(1)));

    repository.edit("taps/helper.py", "# no tap's\n");
    save(&tarn, "create", "orders", 2).await;
    assert!(!save(&tarn, "update", "orders", 3).await.stderr.contains("warning"));
    assert_eq!(repository.file("taps/orders.py"), Some(script(3)));
    let last = git(&repository.0, &["log", "-1", "--format=%cn: %s", "main"]);
    assert_eq!(last, "Tarn: Update the script of tap orders\n");

    let commits = git(&repository.0, &["rev-list", "main"]);
    assert_eq!(outcomes(&tarn.json("git sync").await), ["earlier UNCHANGED", "orders UNCHANGED"]);
    assert_eq!(git(&repository.0, &["rev-list", "main"]), commits);

    tarn.json("tap delete orders").await;
    tarn.json("git unset").await;
    tarn.json("tap delete earlier").await;
    assert_eq!(
        git(&repository.0, &["ls-tree", "-r", "--name-only", "main"]),
        "taps/earlier.py\ntaps/helper.py\n"
    );
}

#[tokio::test]
async fn an_edit_is_taken_in_by_a_sync_and_never_overwritten() {
    let tarn = start().await;
    let repository = Repository::used_by(&tarn).await;
    save(&tarn, "create", "orders", 1).await;

    repository.edit("taps/orders.py", format!("\u{feff}{}", script(1).replace('\n', "\r\n")));
    assert_eq!(outcomes(&tarn.json("git sync").await), ["orders UNCHANGED"]);

    repository.edit("taps/orders.py", script(2));
    assert_eq!(outcomes(&tarn.json("git sync --dry-run").await), ["orders TAKEN"]);
    assert_eq!(script_of(&tarn, "orders").await, script(1));
    tarn.json("git sync").await;
    assert_eq!(script_of(&tarn, "orders").await, script(2));
    save(&tarn, "update", "orders", 3).await;
    assert_eq!(repository.file("taps/orders.py"), Some(script(3)));

    // Going back to an earlier script of Tarn's is an edit too.
    repository.edit("taps/orders.py", script(1));
    save(&tarn, "update", "orders", 4).await.saying("taps/orders.py was edited");
    assert_eq!(outcomes(&tarn.run("git sync -o json").await.exits(3).json()), ["orders CONFLICT"]);
    assert_eq!(
        (script_of(&tarn, "orders").await, repository.file("taps/orders.py")),
        (script(4), Some(script(1)))
    );
    tarn.run("git sync --take absent").await.exits(2).saying("no tap absent");
    assert_eq!(outcomes(&tarn.json("git sync --take orders").await), ["orders TAKEN"]);
    assert_eq!(script_of(&tarn, "orders").await, script(1));

    repository.edit("taps/orders.py", script(5));
    tarn.run("tap delete orders").await.exits(0).saying("taps/orders.py was edited");
    assert!(outcomes(&tarn.json("git sync").await).is_empty());
    save(&tarn, "create", "orders", 6).await.saying("not overwritten");
    assert_eq!(repository.file("taps/orders.py"), Some(script(5)));
    repository.change(|clone| fs::remove_file(clone.join("taps/orders.py")).unwrap());
    assert_eq!(outcomes(&tarn.json("git sync").await), ["orders PUSHED"]);
}

#[tokio::test]
async fn a_file_that_is_no_script_is_neither_taken_nor_replaced() {
    let tarn = start().await;
    let repository = Repository::used_by(&tarn).await;
    let taps = ["binary", "empty", "large", "link"];
    for tap in taps {
        save(&tarn, "create", tap, 1).await;
    }
    repository.change(|clone| {
        fs::write(clone.join("taps/binary.py"), [0xff_u8, 0xfe]).unwrap();
        fs::write(clone.join("taps/empty.py"), "").unwrap();
        fs::write(clone.join("taps/large.py"), "#".repeat((1 << 20) + 1)).unwrap();
        fs::remove_file(clone.join("taps/link.py")).unwrap();
        symlink("large.py", clone.join("taps/link.py")).unwrap();
        fs::write(clone.join("notes"), "not a folder\n").unwrap();
    });
    let commits = git(&repository.0, &["rev-list", "main"]);
    let synced = tarn.run("git sync -o json").await.exits(3).json();
    assert_eq!(outcomes(&synced), taps.map(|tap| format!("{tap} REFUSED")));
    assert_eq!(script_of(&tarn, "link").await, script(1));

    tarn.json("git set --folder notes/taps").await;
    tarn.run("git sync").await.exits(1).saying("notes is not a folder");
    assert_eq!(git(&repository.0, &["rev-list", "main"]), commits);
}

#[tokio::test]
async fn taking_an_edit_in_needs_ownership_and_write_script() {
    let tarn = start().await;
    let (repository, ann) = (Repository::used_by(&tarn).await, tarn.user("ann").await);
    save(&tarn, "create", "hidden", 1).await;
    for line in ["git get", "git sync", "git unset", "git set --branch other"] {
        ann.run(line).await.exits(1).saying("ann lacks");
    }
    ann.grant("CREATE_TAP,WRITE_SCRIPT", "metalake").await;
    ann.json("tap create own --script hidden.py").await;
    assert_eq!(git(&repository.0, &["log", "-1", "--format=%an", "main"]), "ann\n");
    repository.edit("taps/own.py", script(2));
    repository.edit("taps/hidden.py", script(2));

    ann.revoke("WRITE_SCRIPT", "metalake").await;
    let refused = ann.run("git sync -o json").await.exits(3);
    assert_eq!(outcomes(&refused.json()), ["own REFUSED"]);
    assert!(refused.stdout.contains("WRITE_SCRIPT"), "{refused:?}");
    assert_eq!(script_of(&tarn, "own").await, script(1));

    ann.grant("WRITE_SCRIPT", "metalake").await;
    assert_eq!(outcomes(&ann.json("git sync").await), ["own TAKEN"]);
    assert_eq!((script_of(&tarn, "own").await, script_of(&tarn, "hidden").await), (script(2), script(1)));
}

#[tokio::test]
async fn a_restore_over_an_edit_is_refused_and_so_is_its_dry_run() {
    let tarn = start().await;
    let repository = Repository::used_by(&tarn).await;
    save(&tarn, "create", "orders", 1).await;
    tarn.json("label set tap:orders sales").await;
    tarn.json("label export sales").await;
    repository.edit("taps/orders.py", script(2));
    tarn.json("tap delete orders").await;
    for line in ["label restore sales.zip --dry-run", "label restore sales.zip"] {
        tarn.run(line).await.exits(1).saying("make them agree, or remove them: taps/orders.py");
    }

    repository.edit("taps/orders.py", script(1));
    tarn.run("label restore sales.zip --dry-run").await.exits(0);
    tarn.run("tap get orders").await.exits(1).saying("does not exist");
}
