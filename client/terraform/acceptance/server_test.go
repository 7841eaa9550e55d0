// Package acceptance drives a real `tofu` against a real server. The `check` script sets what it needs.
package acceptance

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const adminToken = "acceptance-administrator"

var (
	// home holds the installed provider, and the files that the server may read.
	home      string
	serverURL string
)

func TestMain(m *testing.M) {
	if err := runAll(m); err != nil {
		log.Fatal(err)
	}
}

func runAll(m *testing.M) (err error) {
	for _, name := range []string{"TARN_BINARY", "TOFU_BINARY"} {
		if !filepath.IsAbs(os.Getenv(name)) {
			return fmt.Errorf("%s must be a program's absolute path; client/terraform/check sets it", name)
		}
	}
	if home, err = os.MkdirTemp("", "tarn-terraform-"); err != nil {
		return err
	}
	defer os.RemoveAll(home)
	if output, err := exec.Command("../install", filepath.Join(home, ".terraform.d/plugins")).CombinedOutput(); err != nil {
		return fmt.Errorf("install: %w\n%s", err, output)
	}
	files := filepath.Join(home, "files")
	if err := os.Mkdir(files, 0o755); err != nil {
		return err
	}
	var stop func()
	if serverURL, stop, err = startServer(filepath.Join(home, "data"), "--allow-path", files); err != nil {
		return err
	}
	defer stop()
	m.Run()
	return nil
}

// start gives a program's first line, which says that it is ready.
func start(command *exec.Cmd) (line string, stop func(), err error) {
	var problems bytes.Buffer
	command.Stderr = &problems
	// serve.py stops when its input closes.
	if _, err := command.StdinPipe(); err != nil {
		return "", nil, err
	}
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return "", nil, err
	}
	stop = func() {
		command.Process.Signal(syscall.SIGTERM)
		command.Wait()
	}
	if line, err = bufio.NewReader(output).ReadString('\n'); err != nil {
		stop()
		return "", nil, fmt.Errorf("%s did not start: %s", command, &problems)
	}
	return strings.TrimSpace(line), stop, nil
}

func startServer(dataDir string, flags ...string) (url string, stop func(), err error) {
	command := exec.Command(os.Getenv("TARN_BINARY"), append([]string{"serve", "--listen", "127.0.0.1:0", "--data-dir", dataDir}, flags...)...)
	command.Env = []string{"TARN_ADMIN_TOKEN=" + adminToken, "PATH=" + os.Getenv("PATH"), "HOME=" + home}
	line, stop, err := start(command)
	return strings.TrimPrefix(line, "listening on "), stop, err
}

// realSource starts one of the project's test servers, and gives what it says of itself.
func realSource(t *testing.T, name string) (facts object) {
	t.Helper()
	line, stop, err := start(exec.Command("python3", "../../../tests/servers/serve.py", name))
	must(t, err)
	t.Cleanup(stop)
	must(t, json.Unmarshal([]byte(line), &facts))
	return facts
}

// object is JSON. The tests use the JSON API, so that they share no code with the provider.
type object = map[string]any

// at follows a dotted path of keys and indexes, and gives what it finds as text.
func at(value any, path string) string {
	for step := range strings.SplitSeq(path, ".") {
		switch holder := value.(type) {
		case object:
			value = holder[step]
		case []any:
			value = nil
			for i, item := range holder {
				if fmt.Sprint(i) == step {
					value = item
				}
			}
		default:
			value = nil
		}
	}
	return fmt.Sprint(value)
}

func try(t *testing.T, token, method string, request object) (reply object) {
	t.Helper()
	body, err := json.Marshal(request)
	must(t, err)
	call, err := http.NewRequest("POST", serverURL+"/tarn.v1."+method, bytes.NewReader(body))
	must(t, err)
	call.Header.Set("authorization", "Bearer "+token)
	answer, err := http.DefaultClient.Do(call)
	must(t, err)
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	must(t, err)
	must(t, json.Unmarshal(text, &reply))
	return reply
}

// call acts outside Terraform.
func call(t *testing.T, method string, request object) object {
	t.Helper()
	reply := try(t, adminToken, method, request)
	if reply["error"] != nil {
		t.Fatalf("%s %v: %s", method, request, at(reply, "error.message"))
	}
	return reply
}

func get(t *testing.T, method, name string) object {
	t.Helper()
	return call(t, method, object{"name": name})
}

func expectGone(t *testing.T, method, name string) {
	t.Helper()
	expect(t, try(t, adminToken, method, object{"name": name}), "error.status", "NOT_FOUND")
}

// expect takes pairs of a path and what must be there.
func expect(t *testing.T, value any, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if found := at(value, pairs[i]); found != pairs[i+1] {
			t.Errorf("%s is %s, not %s, in %v", pairs[i], found, pairs[i+1], value)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newMetalake(t *testing.T, name string) string {
	t.Helper()
	return at(call(t, "MetalakeService/CreateMetalake", object{"metalake_id": name}), "name")
}

func runToEnd(t *testing.T, item string) {
	t.Helper()
	run := call(t, "RunService/StartRun", object{"item": item})
	for deadline := time.Now().Add(time.Minute); run["end_time"] == nil && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
		run = get(t, "RunService/GetRun", at(run, "name"))
	}
	expect(t, run, "state", "RUN_STATE_SUCCEEDED")
}

// shopDatabase makes a SQLite file that the server may read.
func shopDatabase(t *testing.T) string {
	t.Helper()
	path := filepath.Join(home, "files", t.Name()+".db")
	const schema = `CREATE TABLE orders (id INTEGER PRIMARY KEY, email TEXT, total REAL);
		CREATE TABLE scratch_tmp (id INTEGER);
		CREATE VIEW big_orders AS SELECT id AS order_id FROM orders WHERE total > 100;`
	must(t, exec.Command("python3", "-c", "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])", path, schema).Run())
	return path
}
