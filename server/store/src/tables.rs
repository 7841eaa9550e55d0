//! The tables, as diesel sees them. `migrations/` explains each.

diesel::table! {
    meta (key) {
        key -> Text,
        value -> Text,
    }
}

diesel::table! {
    counters (name) {
        name -> Text,
        value -> BigInt,
    }
}

diesel::table! {
    resources (id) {
        id -> BigInt,
        metalake_id -> BigInt,
        kind -> Text,
        name -> Text,
        version -> BigInt,
        body -> Binary,
        status -> Nullable<Binary>,
    }
}

diesel::table! {
    objects (id) {
        id -> BigInt,
        metalake_id -> BigInt,
        catalog_id -> BigInt,
        parent_id -> BigInt,
        family -> Integer,
        kind -> Integer,
        name -> Text,
        name_key -> Text,
        case_key -> Text,
        native_id -> Text,
        state -> Integer,
        created_here -> Bool,
        fingerprint -> BigInt,
        last_column_id -> BigInt,
        warning -> Text,
        observe_time -> BigInt,
        native_key -> BigInt,
        location_key -> BigInt,
    }
}

diesel::table! {
    definitions (object_id) {
        object_id -> BigInt,
        body -> Binary,
    }
}

diesel::table! {
    claims (object_id, ingestion_id) {
        object_id -> BigInt,
        ingestion_id -> BigInt,
        marks -> Binary,
        stamp -> BigInt,
        missed_by_run -> Nullable<BigInt>,
        held_by_run -> Nullable<BigInt>,
        seen_by_run -> Nullable<BigInt>,
        seen_time -> Nullable<BigInt>,
    }
}

diesel::table! {
    confirmations (parent_id, ingestion_id, kind) {
        parent_id -> BigInt,
        ingestion_id -> BigInt,
        kind -> Integer,
        run_id -> BigInt,
        confirm_time -> BigInt,
    }
}

diesel::table! {
    edges (owner_id, ordinal) {
        owner_id -> BigInt,
        ordinal -> Integer,
        metalake_id -> BigInt,
        target_id -> BigInt,
        edge_type -> Integer,
        evidence -> Integer,
        reference -> Binary,
    }
}

diesel::table! {
    changes (sequence) {
        sequence -> BigInt,
        metalake_id -> BigInt,
        change_time -> BigInt,
        change_type -> Integer,
        kind -> Text,
        object_id -> BigInt,
        full_name -> Text,
        actor -> Text,
        run_id -> Nullable<BigInt>,
        previous -> Nullable<Binary>,
        previous_full_name -> Text,
    }
}

diesel::table! {
    runs (id) {
        id -> BigInt,
        metalake_id -> BigInt,
        item_id -> BigInt,
        active_item_id -> Nullable<BigInt>,
        fence -> BigInt,
        lease_expiry -> BigInt,
        cancel_requested -> Bool,
        body -> Binary,
        end_time -> Nullable<BigInt>,
        last_object_id -> Nullable<BigInt>,
    }
}

diesel::table! {
    run_scopes (run_id, ordinal) {
        run_id -> BigInt,
        ordinal -> BigInt,
        has_problem -> Bool,
        body -> Binary,
    }
}

diesel::table! {
    catalog_locks (metalake_id, name) {
        metalake_id -> BigInt,
        name -> Text,
        run_id -> BigInt,
    }
}

diesel::table! {
    shelf (catalog_id, folder, name) {
        catalog_id -> BigInt,
        folder -> Text,
        name -> Text,
        value -> Binary,
    }
}

diesel::allow_tables_to_appear_in_same_query!(objects, claims, changes, resources, runs, run_scopes, shelf);
