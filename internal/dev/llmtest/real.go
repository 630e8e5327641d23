package llmtest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/ollama/ollama/api"

	"github.com/casebook/casebook/internal/client/llm"
	"github.com/casebook/casebook/internal/dev/testenv"
)

// ContextTokens is the context of the real servers. The tiny model has one
// token for each byte.
const ContextTokens = 32768

// Ollama runs the real ollama, with the tiny model, until the test ends. Its
// replies follow the schema and mean nothing: each list has one item, and
// each free string is empty.
func Ollama(tb testing.TB) llm.Config {
	tb.Helper()
	program, home, address := testenv.Program(tb, "ollama"), tb.TempDir(), freeAddress(tb)
	base := &url.URL{Scheme: "http", Host: address}
	serve(tb, home, base.String(), []string{program, "serve"},
		"OLLAMA_HOST="+address, "OLLAMA_MODELS="+filepath.Join(home, "models"), "OLLAMA_NO_CLOUD=1")

	client, weights := api.NewClient(base, http.DefaultClient), tinyModel()
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(weights))
	if err := client.CreateBlob(tb.Context(), digest, bytes.NewReader(weights)); err != nil {
		tb.Fatalf("upload the model: %v", err)
	}
	err := client.Create(tb.Context(), &api.CreateRequest{
		Model:      Model,
		Files:      map[string]string{Model + ".gguf": digest},
		Template:   "{{ range .Messages }}{{ .Role }}: {{ .Content }}\n{{ end }}",
		Parameters: map[string]any{"num_thread": 1},
	}, func(api.ProgressResponse) error { return nil })
	if err != nil {
		tb.Fatalf("create the model: %v", err)
	}
	return llm.Config{Provider: "ollama", Model: Model, BaseURL: base.String(), ContextTokens: ContextTokens}
}

// LlamaServer is like [Ollama], for llama.cpp's llama-server. The server is
// given a folder of models, because with a single one it answers to any name.
func LlamaServer(tb testing.TB) llm.Config {
	tb.Helper()
	program, home, address := testenv.Program(tb, "llama-server"), tb.TempDir(), freeAddress(tb)
	if err := os.WriteFile(filepath.Join(home, Model+".gguf"), tinyModel(), 0o600); err != nil {
		tb.Fatal(err)
	}
	host, port, _ := net.SplitHostPort(address)
	serve(tb, home, "http://"+address+"/health", []string{
		program, "--models-dir", home, "--host", host, "--port", port, "--offline",
		"--ctx-size", strconv.Itoa(ContextTokens), "--parallel", "1", "--threads", "1",
	})
	return llm.Config{Provider: "openai-compatible", Model: Model, BaseURL: "http://" + address + "/v1"}
}

func freeAddress(tb testing.TB) string {
	tb.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}

// serve starts a program with none of the user's settings, and returns once
// healthURL answers. A test that fails shows the end of the program's log.
func serve(tb testing.TB, home, healthURL string, args []string, env ...string) {
	tb.Helper()
	log, err := os.Create(filepath.Join(home, "log"))
	if err != nil {
		tb.Fatal(err)
	}
	defer log.Close()
	cmd := exec.CommandContext(tb.Context(), args[0], args[1:]...)
	cmd.Env = append([]string{"HOME=" + home, "USERPROFILE=" + home, "PATH=" + os.Getenv("PATH")}, env...)
	cmd.Stdout, cmd.Stderr = log, log
	// Each program has children, which only it can stop.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 15 * time.Second
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it ends by our interrupt
		close(exited)
	}()
	tb.Cleanup(func() {
		<-exited
		if data, err := os.ReadFile(log.Name()); err == nil && tb.Failed() {
			tb.Logf("the log of %s ends:\n%s", args[0], data[max(0, len(data)-4000):])
		}
	})

	for giveUp := time.After(2 * time.Minute); !healthy(healthURL); {
		select {
		case <-exited:
			tb.Fatalf("%s exited", args[0])
		case <-giveUp:
			tb.Fatalf("%s did not come up", args[0])
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func healthy(url string) bool {
	resp, err := (&http.Client{Timeout: 5 * time.Second}).Get(url)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}
