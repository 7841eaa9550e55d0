// Command gendocs writes the reference into a folder, from the provider's declarations and the example.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"tarn/terraform/internal/provider"
)

const notice = "<!-- Written by `go run ./internal/cmd/gendocs docs`. Do not edit. -->\n"

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage, in client/terraform: gendocs FOLDER")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(folder string) error {
	files, err := filepath.Glob("../../examples/terraform/*.tf")
	var example []byte
	for _, file := range files {
		text, readErr := os.ReadFile(file)
		example, err = append(example, text...), errors.Join(err, readErr)
	}
	if err != nil {
		return err
	}
	pages, err := provider.Reference(string(example))
	for name, page := range pages {
		path := filepath.Join(folder, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(notice+page), 0o644))
	}
	return err
}
