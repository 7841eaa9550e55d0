package provider

import (
	"fmt"
	"regexp"
)

// Reference gives the pages of the reference by path. Each quotes the first block of its kind in `example`.
func Reference(example string) (map[string]string, error) {
	pages := map[string]string{}
	index := "# The `tarn` provider\n\n[Installing and using it](../../../docs/terraform.md) is described apart.\n\n" +
		"## Settings\n\n" + settings.Markdown()
	add := func(folder, block, name, doc, body string) error {
		name = typePrefix + name
		quoted := regexp.MustCompile(fmt.Sprintf(`(?ms)^%s "%s" .*?^}\n`, block, name)).FindString(example)
		if quoted == "" {
			return fmt.Errorf("the example has no %s %q", block, name)
		}
		path := folder + "/" + name[len(typePrefix):] + ".md"
		pages[path] = fmt.Sprintf("# `%s` (%s)\n\n%s\n\n```hcl\n%s```\n\n%s", name, block, doc, quoted, body)
		index += fmt.Sprintf("- [`%s`](%s)\n", name, path)
		return nil
	}

	index += "\n## Resources\n\n"
	for _, kind := range resourceKinds {
		body := fmt.Sprintf("%s\n## Import\n\n```sh\nterraform import %s%s.example '%s'\n```\n", kind.shape().Markdown(), typePrefix, kind.name, kind.id)
		if err := add("resources", "resource", kind.name, kind.doc, body); err != nil {
			return nil, err
		}
	}
	index += "\n## Data sources\n\n"
	for _, kind := range dataKinds {
		if err := add("data-sources", "data", kind.name, kind.doc, kind.shape().Markdown()); err != nil {
			return nil, err
		}
	}
	pages["index.md"] = index
	return pages, nil
}
