package acceptance

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// canary is in every secret, and must be in no output.
const canary = "CANARY-7f3"

const requirement = `terraform {
  required_providers {
    tarn = { source = "terraform.local/tarn/tarn" }
  }
}
`

// workspace is a folder with a configuration and its state.
type workspace struct {
	t      *testing.T
	folder string
	env    map[string]string
}

// changes are a plan's actions by address, which are `create`, `update`, `replace` or `delete`.
type changes map[string]string

func all(action string, addresses ...string) changes {
	planned := changes{}
	for _, address := range addresses {
		planned[address] = action
	}
	return planned
}

func (c changes) and(action string, addresses ...string) changes {
	maps.Copy(c, all(action, addresses...))
	return c
}

func emptyWorkspace(t *testing.T) *workspace {
	return &workspace{t, t.TempDir(), map[string]string{
		"HOME": home, "TARN_URL": serverURL, "TARN_TOKEN": adminToken, "CHECKPOINT_DISABLE": "1", "TF_INPUT": "0",
		"TF_CLI_ARGS": "-no-color",
	}}
}

func newWorkspace(t *testing.T, config string, variables object) *workspace {
	t.Helper()
	w := emptyWorkspace(t)
	w.write("versions.tf", requirement)
	w.write("main.tf", config)
	w.set(variables)
	w.run("init")
	return w
}

func fixture(t *testing.T, name string) string {
	t.Helper()
	config, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return string(config)
}

func (w *workspace) write(name, text string) {
	must(w.t, os.WriteFile(filepath.Join(w.folder, name), []byte(text), 0o644))
}

func (w *workspace) set(variables object) {
	for name, value := range variables {
		w.env["TF_VAR_"+name] = fmt.Sprint(value)
	}
}

func (w *workspace) try(arguments ...string) (string, error) {
	w.t.Helper()
	command := exec.Command(os.Getenv("TOFU_BINARY"), arguments...)
	command.Dir = w.folder
	for name, value := range w.env {
		command.Env = append(command.Env, name+"="+value)
	}
	output, err := command.CombinedOutput()
	if strings.Contains(string(output), canary) {
		w.t.Errorf("tofu %v showed a secret:\n%s", arguments, output)
	}
	return string(output), err
}

func (w *workspace) run(arguments ...string) string {
	w.t.Helper()
	output, err := w.try(arguments...)
	if err != nil {
		w.t.Fatalf("tofu %v: %v\n%s", arguments, err, output)
	}
	return output
}

// fails runs a command that must fail, and say all of these things.
func (w *workspace) fails(command string, phrases ...string) {
	w.t.Helper()
	output, err := w.try(strings.Fields(command)...)
	if err == nil {
		w.t.Fatalf("tofu %s succeeded:\n%s", command, output)
	}
	expectPhrases(w.t, output, phrases...)
}

func expectPhrases(t *testing.T, output string, phrases ...string) {
	t.Helper()
	unwrapped := strings.Join(strings.Fields(output), " ")
	for _, phrase := range phrases {
		if !strings.Contains(unwrapped, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, output)
		}
	}
}

// plans checks that a plan has exactly these changes, and saves it.
func (w *workspace) plans(wanted changes) (output string) {
	w.t.Helper()
	output = w.run("plan", "-out=plan")
	planned := changes{}
	for line := range strings.Lines(output) {
		heading, isHeading := strings.CutPrefix(strings.TrimSpace(line), "# tarn_")
		address, phrase, _ := strings.Cut(heading, " ")
		if isHeading && phrase != "will be imported" && phrase != "has changed" && phrase != "has been deleted" {
			planned["tarn_"+address] = map[string]string{
				"will be created": "create", "will be updated in-place": "update", "will be destroyed": "delete",
				"must be replaced": "replace", "is tainted, so it must be replaced": "replace",
			}[phrase]
		}
	}
	if !maps.Equal(planned, wanted) {
		w.t.Fatalf("planned %v\nnot     %v\n%s", planned, wanted, output)
	}
	return output
}

func (w *workspace) plansNothing() {
	w.t.Helper()
	w.run("plan", "-detailed-exitcode")
}

// applies checks a plan, applies it, and checks that the next is empty.
func (w *workspace) applies(wanted changes) {
	w.t.Helper()
	w.plans(wanted)
	w.run("apply", "plan")
	w.plansNothing()
}

func (w *workspace) apply() string { w.t.Helper(); return w.run("apply", "-auto-approve") }
func (w *workspace) destroy()      { w.t.Helper(); w.run("destroy", "-auto-approve") }

func (w *workspace) stateFile() string {
	text, err := os.ReadFile(filepath.Join(w.folder, "terraform.tfstate"))
	must(w.t, err)
	return string(text)
}

// state gives the attributes of each resource and data source by address, and each output as `output.NAME`.
func (w *workspace) state() map[string]object {
	var file struct {
		Outputs   map[string]object
		Resources []struct {
			Mode, Type, Name string
			Instances        []struct{ Attributes object }
		}
	}
	must(w.t, json.Unmarshal([]byte(w.stateFile()), &file))
	state := map[string]object{}
	for _, resource := range file.Resources {
		address := resource.Type + "." + resource.Name
		if resource.Mode == "data" {
			address = "data." + address
		}
		state[address] = resource.Instances[0].Attributes
	}
	for name, output := range file.Outputs {
		state["output."+name] = output
	}
	return state
}

// ids gives each resource's id by address.
func (w *workspace) ids() map[string]string {
	ids := map[string]string{}
	for address, attributes := range w.state() {
		if strings.HasPrefix(address, "tarn_") {
			ids[address] = at(attributes, "id")
		}
	}
	return ids
}

// importing gives a workspace without a state, which imports all that this one has.
func (w *workspace) importing(config string) *workspace {
	w.t.Helper()
	for address, id := range w.ids() {
		config += fmt.Sprintf("\nimport {\n  to = %s\n  id = %q\n}\n", address, id)
	}
	other := newWorkspace(w.t, config, nil)
	other.env = maps.Clone(w.env)
	return other
}
