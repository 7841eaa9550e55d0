"""Drives all that Tarn holds itself with Gravitino's own Python client, in a new metalake.

Usage: gravitino_client.py URL ADMINISTRATOR_TOKEN FOLDER

FOLDER is on this machine, under one of the server's --allow-path roots, and has no link in it.
"""

import sys
from pathlib import Path

from gravitino import (
    Catalog,
    Fileset,
    FilesetChange,
    GravitinoClient,
    MetalakeChange,
    NameIdentifier,
    SchemaChange,
    gvfs,
)
from gravitino.api.authorization.owner import Owner
from gravitino.api.authorization.privileges import Privileges
from gravitino.api.authorization.securable_objects import SecurableObjects
from gravitino.api.catalog_change import CatalogChange
from gravitino.api.metadata_object import MetadataObject
from gravitino.api.metadata_objects import MetadataObjects
from gravitino.api.model_change import ModelChange
from gravitino.api.model_version_change import ModelVersionChange
from gravitino.api.tag.tag_change import TagChange
from gravitino.exceptions import base as errors
from gravitino.namespace import Namespace
from gravitino_checks import administrator, expect, in_new_metalake, new_name, raises


def check_metalakes(url: str, token: str) -> None:
    with raises(errors.RESTException, "not valid"):
        administrator(url, "wrong")
    admin, first, second = administrator(url, token), new_name(), new_name()
    created = admin.create_metalake(first, "First", {"a": "1"})
    expect(created.audit_info().creator(), "admin")
    with raises(errors.MetalakeAlreadyExistsException, first):
        admin.create_metalake(first, "", {})
    altered = admin.alter_metalake(
        first,
        MetalakeChange.rename(second),
        MetalakeChange.update_comment("Second"),
        MetalakeChange.remove_property("a"),
    )
    expect((altered.comment(), altered.properties()), ("Second", {"in-use": "true"}))
    expect([it.name() for it in admin.list_metalakes()].count(second), 1)
    with raises(errors.NoSuchMetalakeException):
        admin.load_metalake(first)
    with raises(errors.MetalakeInUseException):
        admin.drop_metalake(second)
    admin.disable_metalake(second)
    with raises(errors.MetalakeNotInUseException):
        admin.alter_metalake(second, MetalakeChange.set_property("a", "2"))
    expect([admin.drop_metalake(second) for _ in range(2)], [True, False])


def check_catalogs_and_schemas(client: GravitinoClient, folder: Path) -> None:
    client.create_catalog("first", Catalog.Type.FILESET, "hadoop", "First", {})
    with raises(errors.CatalogAlreadyExistsException):
        client.create_catalog("first", Catalog.Type.MODEL, "model", "", {})
    with raises(errors.NoSuchCatalogException, "100%s`"):
        client.load_catalog("100%s")
    catalog = client.alter_catalog(
        "first", CatalogChange.rename("second"), CatalogChange.set_property("a", "1")
    )
    expect(catalog.properties(), {"a": "1", "in-use": "true"})
    expect(client.list_catalogs(), ["second"])
    expect([it.type() for it in client.list_catalogs_info()], [Catalog.Type.FILESET])
    client.test_connection("second")
    with raises(errors.NoSuchCatalogException):
        client.test_connection("first")

    schemas = catalog.as_schemas()
    schemas.create_schema("raw data", "Raw", {"location": str(folder)})
    with raises(errors.SchemaAlreadyExistsException):
        schemas.create_schema("raw data", "", {})
    altered = schemas.alter_schema("raw data", SchemaChange.set_property("a", "1"))
    expect((altered.comment(), altered.properties()["a"]), ("Raw", "1"))
    expect(schemas.list_schemas(), ["raw data"])
    expect([schemas.schema_exists(name) for name in ("raw data", "other")], [True, False])

    with raises(errors.CatalogInUseException):
        client.drop_catalog("second")
    client.disable_catalog("second")
    with raises(errors.CatalogNotInUseException):
        schemas.load_schema("raw data")
    client.enable_catalog("second")
    expect([schemas.drop_schema("raw data", False) for _ in range(2)], [True, False])
    expect([client.drop_catalog("second", force=True) for _ in range(2)], [True, False])
    with raises(errors.NoSuchCatalogException):
        schemas.list_schemas()


def check_filesets(client: GravitinoClient, url: str, token: str, folder: Path) -> None:
    properties = {"location": f"file:{folder}"}
    catalog = client.create_catalog("files", Catalog.Type.FILESET, "fileset", "Files", properties)
    catalog.as_schemas().create_schema("raw", "", {})
    filesets, logs = catalog.as_fileset_catalog(), NameIdentifier.of("raw", "logs")
    created = filesets.create_fileset(logs, "Logs", Fileset.Type.MANAGED, None, {})
    expect(created.storage_location(), f"file:{folder}/raw/logs")
    expect(filesets.get_file_location(logs, "/a.txt"), f"file:{folder}/raw/logs/a.txt")
    with raises(errors.NoSuchLocationNameException):
        filesets.get_file_location(logs, "/a.txt", "other")
    with raises(errors.NoSuchSchemaException):
        filesets.list_filesets(Namespace.of("other"))
    with raises(errors.NonEmptySchemaException):
        catalog.as_schemas().drop_schema("raw", False)

    options = {"auth_type": "basic", "basic_username": "anyone", "basic_password": token}
    files = gvfs.GravitinoVirtualFileSystem(url, client.get_metalake().name(), options)
    with files.open("fileset/files/raw/logs/a.txt", "wb") as file:
        file.write(b"abc")
    expect((folder / "raw/logs/a.txt").read_bytes(), b"abc")
    expect(files.ls("fileset/files/raw/logs", detail=False), ["fileset/files/raw/logs/a.txt"])

    changes = FilesetChange.rename("old"), FilesetChange.remove_comment()
    expect(filesets.alter_fileset(logs, *changes).comment(), None)
    with raises(errors.NoSuchFilesetException):
        filesets.load_fileset(logs)
    [old] = filesets.list_filesets(Namespace.of("raw"))
    expect([filesets.drop_fileset(old) for _ in range(2)], [True, False])
    expect((folder / "raw/logs").exists(), False)


def check_models(client: GravitinoClient) -> None:
    catalog = client.create_catalog("ml", Catalog.Type.MODEL, None, "Models", {})
    catalog.as_schemas().create_schema("risk", "", {})
    models, churn = catalog.as_model_catalog(), NameIdentifier.of("risk", "churn")
    expect(models.register_model(churn, "Churn", {}).latest_version(), 0)
    with raises(errors.ModelAlreadyExistsException):
        models.register_model(churn, "", {})
    models.link_model_version(churn, "s3://models/a", ["old"], "First", {"a": "1"})
    models.link_model_version(churn, "s3://models/b", ["new"], "Second", {})
    with raises(errors.ModelVersionAliasesAlreadyExistException):
        models.link_model_version(churn, "s3://models/c", ["new"], "", {})
    expect(models.list_model_versions(churn), [0, 1])
    expect([it.comment() for it in models.list_model_version_infos(churn)], ["First", "Second"])
    expect(models.get_model_version(churn, 0).uri(), "s3://models/a")
    expect(models.get_model_version_uri_by_alias(churn, "new"), "s3://models/b")

    altered = models.alter_model_version(
        churn,
        0,
        ModelVersionChange.update_uri("s3://models/z"),
        ModelVersionChange.update_aliases(["first"], ["old"]),
        ModelVersionChange.remove_property("a"),
    )
    expect((altered.uri(), altered.properties()), ("s3://models/z", {}))
    expect(models.delete_model_version_by_alias(churn, "first"), True)
    with raises(errors.NoSuchModelVersionException):
        models.get_model_version(churn, 0)
    expect(models.alter_model(churn, ModelChange.rename("loss")).latest_version(), 2)
    with raises(errors.NoSuchModelException):
        models.list_model_versions(churn)
    expect([it.name() for it in models.list_models(Namespace.of("risk"))], ["loss"])


def check_tags(client: GravitinoClient) -> None:
    client.create_tag("gold", "Trusted", {"a": "1"})
    client.create_tag("pii", "Personal", {})
    with raises(errors.TagAlreadyExistsException):
        client.create_tag("pii", "", {})
    catalog = client.load_catalog("ml")
    model = catalog.as_model_catalog().get_model(NameIdentifier.of("risk", "loss"))
    expect(catalog.associate_tags(["gold"], []), ["gold"])
    expect(model.associate_tags(["pii"], []), ["pii"])
    with raises(errors.TagAlreadyAssociatedException):
        model.associate_tags(["pii"], [])
    inherited = {tag.name(): tag.inherited() for tag in model.list_tags_info()}
    expect(inherited, {"gold": True, "pii": False})
    expect(model.get_tag("gold").properties(), {"a": "1"})
    with raises(errors.NoSuchTagException):
        catalog.get_tag("pii")

    renamed = client.alter_tag("pii", TagChange.rename("private"))
    [tagged] = renamed.associated_objects().objects()
    expect((tagged.type(), tagged.full_name()), (MetadataObject.Type.MODEL, "ml.risk.loss"))
    expect([client.delete_tag("private") for _ in range(2)], [True, False])
    expect([tag.comment() for tag in client.list_tags_info()], ["Trusted"])


def check_access(client: GravitinoClient) -> None:
    client.add_user("ann")
    client.add_group("staff")
    with raises(errors.UserAlreadyExistsException):
        client.add_user("ann")
    with raises(errors.NoSuchGroupException):
        client.get_group("other")

    catalog = SecurableObjects.of_catalog("ml", [Privileges.allow("USE_CATALOG")])
    role = client.create_role("readers", {"team": "bi"}, [catalog])
    expect(role.properties(), {"team": "bi"})
    with raises(errors.RoleAlreadyExistsException):
        client.create_role("readers")
    with raises(errors.IllegalMetadataObjectException):
        client.create_role("lost", {}, [SecurableObjects.of_catalog("other", catalog.privileges())])
    denial = [Privileges.deny("USE_MODEL")]
    [held] = client.grant_privileges_to_role("readers", catalog, denial).securable_objects()
    expect(
        [it.simple_string() for it in held.privileges()], ["ALLOW use catalog", "DENY use model"]
    )
    [held] = client.revoke_privileges_from_role("readers", catalog, denial).securable_objects()
    expect((held.full_name(), len(held.privileges())), ("ml", 1))
    with raises(errors.IllegalPrivilegeException):
        client.grant_privileges_to_role("readers", catalog, [Privileges.allow("CREATE_CATALOG")])

    expect(client.grant_roles_to_user(["readers"], "ann").roles(), ["readers"])
    expect(client.grant_roles_to_group(["readers"], "staff").roles(), ["readers"])
    expect(client.revoke_roles_from_group(["readers"], "staff").roles(), [])
    expect([(it.name(), it.roles()) for it in client.list_users()], [("ann", ["readers"])])
    with raises(errors.IllegalRoleException):
        client.grant_roles_to_user(["other"], "ann")
    with raises(errors.NoSuchUserException):
        client.grant_roles_to_user(["readers"], "other")

    schema = MetadataObjects.of(["ml", "risk"], MetadataObject.Type.SCHEMA)
    expect(client.get_owner(schema), None)
    client.set_owner(schema, "staff", Owner.Type.GROUP)
    owner = client.get_owner(schema)
    expect((owner.name(), owner.type()), ("staff", Owner.Type.GROUP))
    with raises(errors.NoSuchMetadataObjectException):
        client.get_owner(MetadataObjects.of(["other"], MetadataObject.Type.CATALOG))

    expect([client.remove_user("ann") for _ in range(2)], [True, False])
    expect([client.delete_role("readers") for _ in range(2)], [True, False])
    with raises(errors.NoSuchRoleException):
        client.get_role("readers")


def main() -> None:
    url, token, root = sys.argv[1:]
    folder = Path(root) / new_name()
    check_metalakes(url, token)
    with in_new_metalake(url, token) as client:
        check_catalogs_and_schemas(client, folder)
        check_filesets(client, url, token, folder)
        check_models(client)
        check_tags(client)
        check_access(client)


if __name__ == "__main__":
    main()
