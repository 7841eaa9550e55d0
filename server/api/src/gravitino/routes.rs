//! Every route, under what it is about.

use axum::{Router, routing::MethodFilter};
use tarn_core::Core;

use super::{
    METALAKES, add, assets, at::Subject, catalogs, filesets, functions, metalakes, models, owners,
    partitions, policies, principals, roles, schemas, tables, tags, topics, version, views,
};

const API: &str = "/api";
const METALAKE: &str = "/api/metalakes/{metalake}";
const CATALOG: &str = "/api/metalakes/{metalake}/catalogs/{catalog}";
const SCHEMA: &str = "/api/metalakes/{metalake}/catalogs/{catalog}/schemas/{schema}";
const OBJECT: &str = "/api/metalakes/{metalake}/objects/{type}/{object}";

macro_rules! routes {
    ($($subject:ident { $($method:ident $start:ident $rest:literal => $handler:expr;)+ })+) => {
        pub fn all() -> Router<Core> {
            let mut router = Router::new();
            $($(
                let (method, path) = (MethodFilter::$method, [$start, $rest].concat());
                router = add(router, method, &path, Subject::$subject, |at| Box::pin($handler(at)));
            )+)+
            router
        }
    };
}

routes! {
    Metalake {
        GET API "/version" => version;
        GET METALAKES "" => metalakes::list;
        POST METALAKES "" => metalakes::create;
        GET METALAKE "" => metalakes::get;
        PUT METALAKE "" => metalakes::alter;
        PATCH METALAKE "" => metalakes::set_in_use;
        DELETE METALAKE "" => metalakes::delete;
    }
    Catalog {
        GET METALAKE "/catalogs" => catalogs::list;
        POST METALAKE "/catalogs" => catalogs::create;
        POST METALAKE "/catalogs/testConnection" => catalogs::test_new;
        POST CATALOG "/testConnection" => catalogs::test_saved;
        GET CATALOG "" => catalogs::get;
        PUT CATALOG "" => catalogs::alter;
        PATCH CATALOG "" => catalogs::set_in_use;
        DELETE CATALOG "" => catalogs::delete;
    }
    Schema {
        GET CATALOG "/schemas" => schemas::list;
        POST CATALOG "/schemas" => schemas::create;
        GET SCHEMA "" => schemas::get;
        PUT SCHEMA "" => schemas::alter;
        DELETE SCHEMA "" => schemas::delete;
    }
    Table {
        GET SCHEMA "/tables" => assets::list;
        POST SCHEMA "/tables" => tables::create;
        GET SCHEMA "/tables/{name}" => tables::get;
        PUT SCHEMA "/tables/{name}" => tables::alter;
        DELETE SCHEMA "/tables/{name}" => tables::delete;
    }
    Partition {
        GET SCHEMA "/tables/{name}/partitions" => partitions::list;
        GET SCHEMA "/tables/{name}/partitions/{partition}" => partitions::get;
    }
    View {
        GET SCHEMA "/views" => assets::list;
        POST SCHEMA "/views" => views::create;
        GET SCHEMA "/views/{name}" => views::get;
        PUT SCHEMA "/views/{name}" => views::alter;
        DELETE SCHEMA "/views/{name}" => assets::delete;
    }
    Fileset {
        GET SCHEMA "/filesets" => assets::list;
        POST SCHEMA "/filesets" => filesets::create;
        GET SCHEMA "/filesets/{name}" => filesets::get;
        PUT SCHEMA "/filesets/{name}" => filesets::alter;
        DELETE SCHEMA "/filesets/{name}" => assets::delete;
        GET SCHEMA "/filesets/{name}/files" => filesets::files;
        GET SCHEMA "/filesets/{name}/location" => filesets::location;
    }
    Topic {
        GET SCHEMA "/topics" => assets::list;
        POST SCHEMA "/topics" => topics::create;
        GET SCHEMA "/topics/{name}" => topics::get;
        PUT SCHEMA "/topics/{name}" => topics::alter;
        DELETE SCHEMA "/topics/{name}" => assets::delete;
    }
    Function {
        GET SCHEMA "/functions" => functions::list;
        POST SCHEMA "/functions" => functions::create;
        GET SCHEMA "/functions/{name}" => functions::get;
        PUT SCHEMA "/functions/{name}" => functions::alter;
        DELETE SCHEMA "/functions/{name}" => assets::delete;
    }
    Model {
        GET SCHEMA "/models" => assets::list;
        POST SCHEMA "/models" => models::create;
        GET SCHEMA "/models/{name}" => models::get;
        PUT SCHEMA "/models/{name}" => models::alter;
        DELETE SCHEMA "/models/{name}" => assets::delete;
    }
    ModelVersion {
        GET SCHEMA "/models/{name}/versions" => models::list_versions;
        POST SCHEMA "/models/{name}/versions" => models::link_version;
        GET SCHEMA "/models/{name}/versions/{version}" => models::get_version;
        PUT SCHEMA "/models/{name}/versions/{version}" => models::alter_version;
        DELETE SCHEMA "/models/{name}/versions/{version}" => models::delete_version;
        GET SCHEMA "/models/{name}/versions/{version}/uri" => models::uri;
        GET SCHEMA "/models/{name}/aliases/{alias}" => models::get_version;
        PUT SCHEMA "/models/{name}/aliases/{alias}" => models::alter_version;
        DELETE SCHEMA "/models/{name}/aliases/{alias}" => models::delete_version;
        GET SCHEMA "/models/{name}/aliases/{alias}/uri" => models::uri;
    }
    Tag {
        GET METALAKE "/tags" => tags::list;
        POST METALAKE "/tags" => tags::create;
        GET METALAKE "/tags/{name}" => tags::get;
        PUT METALAKE "/tags/{name}" => tags::alter;
        DELETE METALAKE "/tags/{name}" => tags::delete;
        GET METALAKE "/tags/{name}/objects" => tags::objects;
    }
    Policy {
        GET METALAKE "/policies" => policies::list;
        POST METALAKE "/policies" => policies::create;
        GET METALAKE "/policies/{name}" => policies::get;
        PUT METALAKE "/policies/{name}" => policies::alter;
        PATCH METALAKE "/policies/{name}" => policies::set_enabled;
        DELETE METALAKE "/policies/{name}" => policies::delete;
        GET METALAKE "/policies/{name}/objects" => policies::objects;
    }
    MetadataObject {
        GET OBJECT "/tags" => tags::list_on_object;
        POST OBJECT "/tags" => tags::associate;
        GET OBJECT "/tags/{name}" => tags::get_on_object;
        GET OBJECT "/policies" => policies::list_on_object;
        POST OBJECT "/policies" => policies::associate;
        GET OBJECT "/policies/{name}" => policies::get_on_object;
        GET OBJECT "/roles" => roles::list_on_object;
        GET METALAKE "/owners/{type}/{object}" => owners::get;
        PUT METALAKE "/owners/{type}/{object}" => owners::set;
    }
    User {
        GET METALAKE "/users" => principals::list;
        POST METALAKE "/users" => principals::create;
        GET METALAKE "/users/{name}" => principals::get;
        DELETE METALAKE "/users/{name}" => principals::delete;
        PUT METALAKE "/permissions/users/{name}/grant" => principals::grant;
        PUT METALAKE "/permissions/users/{name}/revoke" => principals::revoke;
    }
    Group {
        GET METALAKE "/groups" => principals::list;
        POST METALAKE "/groups" => principals::create;
        GET METALAKE "/groups/{name}" => principals::get;
        DELETE METALAKE "/groups/{name}" => principals::delete;
        PUT METALAKE "/permissions/groups/{name}/grant" => principals::grant;
        PUT METALAKE "/permissions/groups/{name}/revoke" => principals::revoke;
    }
    Role {
        GET METALAKE "/roles" => roles::list;
        POST METALAKE "/roles" => roles::create;
        GET METALAKE "/roles/{name}" => roles::get;
        DELETE METALAKE "/roles/{name}" => roles::delete;
        PUT METALAKE "/permissions/roles/{name}" => roles::replace;
        PUT METALAKE "/permissions/roles/{name}/{type}/{object}/grant" => roles::grant;
        PUT METALAKE "/permissions/roles/{name}/{type}/{object}/revoke" => roles::revoke;
    }
}
