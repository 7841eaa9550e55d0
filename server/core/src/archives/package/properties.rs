use proptest::{
    collection::{btree_map, vec},
    prelude::*,
    sample::Index,
};

use super::{Files, MANIFEST, enclosed, pack, unpack};

fn files() -> impl Strategy<Value = Files> {
    let scripts = btree_map("(taps/)?[a-cAé客 ]{1,4}\\.py", vec(any::<u8>(), 0..40), 0..3);
    scripts.prop_map(|mut files: Files| {
        files.insert(MANIFEST.to_owned(), b"{}".to_vec());
        files
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn files_come_back_also_from_inside_a_folder(files in files(), top in "|a/|a b/c/|\\./|a\\\\") {
        let moved: Files = files.iter().map(|(path, bytes)| (format!("{top}{path}"), bytes.clone())).collect();
        assert_eq!(unpack(&pack(&moved).unwrap()).unwrap(), files);
    }

    #[test]
    fn damage_is_refused_or_changes_no_files_bytes(files in files(), place in any::<Index>(), flip in 1..=255_u8) {
        let mut packed = pack(&files).unwrap();
        let place = place.index(packed.len());
        assert!(unpack(&packed[..place]).is_err());
        packed[place] ^= flip;
        // No checksum covers the paths.
        for bytes in unpack(&packed).unwrap_or_default().values() {
            assert!(files.values().any(|own| own == bytes));
        }
    }

    #[test]
    fn no_path_leads_outside(path in "(a|C:|\\.|\\.\\.|/|\\\\|\\x00|.){0,6}") {
        if let Ok(inside) = enclosed(&path) {
            assert!(!inside.starts_with('/') && !inside.contains(['\\', '\0']));
            assert!(inside.split('/').all(|part| part != ".." && part != "."));
        }
    }
}
