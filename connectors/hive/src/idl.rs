//! Field numbers and constants from `hive_metastore.thrift`. Later releases only add to them.

/// `PrincipalType.USER`.
pub const USER_PRINCIPAL: i32 = 1;
/// `FunctionType.JAVA`.
pub const JAVA_FUNCTION: i32 = 1;
/// `ClientCapability.INSERT_ONLY_TABLES`.
pub const INSERT_ONLY_TABLES: i32 = 2;
/// The type of `TApplicationException` for a method that the server lacks.
pub const UNKNOWN_METHOD: i32 = 1;

pub mod database {
    pub const NAME: i16 = 1;
    pub const DESCRIPTION: i16 = 2;
    pub const LOCATION: i16 = 3;
    pub const PARAMETERS: i16 = 4;
    pub const OWNER: i16 = 6;
    pub const OWNER_TYPE: i16 = 7;
    pub const CREATE_TIME: i16 = 9;
}

pub mod table {
    pub const NAME: i16 = 1;
    pub const DATABASE: i16 = 2;
    pub const OWNER: i16 = 3;
    pub const CREATE_TIME: i16 = 4;
    pub const STORAGE: i16 = 7;
    pub const PARTITION_KEYS: i16 = 8;
    pub const PARAMETERS: i16 = 9;
    pub const ORIGINAL_TEXT: i16 = 10;
    pub const EXPANDED_TEXT: i16 = 11;
    pub const TYPE: i16 = 12;
    pub const ID: i16 = 25;
}

/// `StorageDescriptor`.
pub mod storage {
    pub const COLUMNS: i16 = 1;
    pub const LOCATION: i16 = 2;
    pub const INPUT_FORMAT: i16 = 3;
    pub const OUTPUT_FORMAT: i16 = 4;
    pub const BUCKET_COUNT: i16 = 6;
    pub const SERDE: i16 = 7;
    pub const BUCKET_COLUMNS: i16 = 8;
    pub const SORT_COLUMNS: i16 = 9;
    pub const PARAMETERS: i16 = 10;
}

pub mod serde_info {
    pub const NAME: i16 = 1;
    pub const LIBRARY: i16 = 2;
    pub const PARAMETERS: i16 = 3;
}

/// `FieldSchema`: a column.
pub mod field {
    pub const NAME: i16 = 1;
    pub const TYPE: i16 = 2;
    pub const COMMENT: i16 = 3;
}

/// A column by which buckets are sorted.
pub mod order {
    pub const COLUMN: i16 = 1;
}

pub mod partition {
    pub const VALUES: i16 = 1;
    pub const STORAGE: i16 = 6;
    pub const PARAMETERS: i16 = 7;
}

pub mod function {
    pub const NAME: i16 = 1;
    pub const DATABASE: i16 = 2;
    pub const CLASS: i16 = 3;
    pub const OWNER: i16 = 4;
    pub const OWNER_TYPE: i16 = 5;
    pub const CREATE_TIME: i16 = 6;
    pub const TYPE: i16 = 7;
    pub const RESOURCES: i16 = 8;
}

/// `ResourceUri`.
pub mod resource {
    pub const URI: i16 = 2;
}

/// `SQLPrimaryKey`: one column of a key.
pub mod primary_key {
    pub const DATABASE: i16 = 1;
    pub const TABLE: i16 = 2;
    pub const COLUMN: i16 = 3;
    pub const POSITION: i16 = 4;
}

/// `SQLForeignKey`: one column of a key.
pub mod foreign_key {
    pub const PARENT_DATABASE: i16 = 1;
    pub const PARENT_TABLE: i16 = 2;
    pub const PARENT_COLUMN: i16 = 3;
    pub const DATABASE: i16 = 4;
    pub const TABLE: i16 = 5;
    pub const COLUMN: i16 = 6;
    pub const POSITION: i16 = 7;
    pub const NAME: i16 = 10;
}

pub mod foreign_keys_request {
    pub const DATABASE: i16 = 3;
    pub const TABLE: i16 = 4;
}

/// Only `TApplicationException` has a type.
pub mod exception {
    pub const MESSAGE: i16 = 1;
    pub const TYPE: i16 = 2;
}
