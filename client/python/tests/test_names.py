import pytest

from tarn_client import errors, names

IN_M = names.Names("m")


@pytest.mark.parametrize("part", ["a.b", "a b+c", "a/b", "100%", "`", "a``b`", "Größe", "..", "~"])
def test_awkward_parts_survive_both_spellings(part):
    assert names.split(names.join(part, "x", part)) == [part, "x", part]
    assert names.last_part(IN_M.asset([part, part, part])) == part


def test_only_parts_that_need_backticks_get_them():
    assert names.join("shop-1", "größe_2", "a.b", "x`y") == "shop-1.größe_2.`a.b`.`x``y`"


def test_a_dot_inside_a_level_differs_from_a_dot_between_levels():
    assert IN_M.schema("c.`a.b`") == "metalakes/m/catalogs/c/schemas/a%2Eb"
    assert IN_M.schema("c.a.b") == "metalakes/m/catalogs/c/schemas/a.b"


def test_short_names_are_in_the_general_catalog():
    assert IN_M.asset("f", "flow") == "metalakes/m/catalogs/General/schemas/default/flows/f"
    assert IN_M.asset("s.t") == "metalakes/m/catalogs/General/schemas/s/tables/t"


def test_a_resource_name_stays_as_it_is():
    name = "metalakes/other/catalogs/c/schemas/s/views/v"
    assert IN_M.asset(name) == name


@pytest.mark.parametrize(
    "name", ["", "a..b", "a.", ".a", "`a", "`a`b", "a`b`", "``", [], ["c", ""]]
)
def test_malformed_names_are_refused(name):
    with pytest.raises(errors.InvalidArgumentError, match="not a valid name"):
        IN_M.asset(name)


def test_a_schema_needs_its_catalog_and_an_asset_a_known_kind():
    with pytest.raises(ValueError, match=r"CATALOG\.SCHEMA"):
        IN_M.schema("main")
    with pytest.raises(ValueError, match="kind must be one of table, view"):
        IN_M.asset("a.b.c", "tables")
