package names

import (
	"slices"
	"testing"
)

func TestDottedNamesRoundTrip(t *testing.T) {
	for dotted, parts := range map[string][]string{
		"shop.sales.orders":   {"shop", "sales", "orders"},
		"`eu.lake`.größe 2/3": {"eu.lake", "größe 2/3"},
		"`a``b`.````":         {"a`b", "`"},
	} {
		if split, err := Split(dotted); err != nil || !slices.Equal(split, parts) {
			t.Errorf("%s gave %q, %v", dotted, split, err)
		}
		if joined := Join(parts); joined != dotted {
			t.Errorf("%q gave %s", parts, joined)
		}
		if levels := UnescapeLevels(EscapeLevels(parts)); !slices.Equal(levels, parts) {
			t.Errorf("%q came back as %q", parts, levels)
		}
	}
}

func TestBrokenDottedNamesAreRefused(t *testing.T) {
	for _, dotted := range []string{"", ".", "a.", "a..b", "`a", "a`b`", "`a`b", "``"} {
		if parts, err := Split(dotted); err == nil {
			t.Errorf("%q gave %q", dotted, parts)
		}
	}
}

func TestANestedSchemaHasDotsInItsID(t *testing.T) {
	id := Object(Metalake("m"), []string{"c", "a", "b.c", "ü"}, "tables")
	if id != "metalakes/m/catalogs/c/schemas/a.b%2Ec/tables/%C3%BC" {
		t.Error(id)
	}
}
