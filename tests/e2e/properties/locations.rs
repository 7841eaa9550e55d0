//! Where files are.

use proptest::prelude::*;
use tarn_connector::cloud::location::Location;

const LOCATION: &str = "(/|file:/|file:///|s3://lake|S3A://lake/|gs://lake/|abfss://box@acme\\.dfs/|hdfs://|)(a|b|/|/|\\.|\\\\|%2E|@|:|é|.){0,8}";

proptest! {
    #[test]
    fn a_location_never_climbs_and_is_written_as_the_same_place(text in LOCATION) {
        if let Ok(location) = Location::parse(&text) {
            assert!(location.prefix().split(['/', '\\']).all(|folder| folder != ".."));
            assert_eq!(Location::parse(&location.to_string()).unwrap(), location);
        }
    }

    #[test]
    fn each_name_has_its_own_folder_one_level_down(
        parent in "/data|s3://lake|gs://lake/a",
        names in prop::array::uniform2("(a|\\.|/|\\\\|%|%2F|\\x00|.){1,3}"),
    ) {
        let parent = Location::parse(&parent).unwrap();
        let keys = names.each_ref().map(|name| parent.child(name).unwrap().key());
        let below = keys[0].strip_prefix(parent.key().as_str()).unwrap();
        assert_eq!(below.matches('/').count(), 1, "{below}");
        assert_eq!(keys[0] == keys[1], names[0] == names[1]);
    }
}
