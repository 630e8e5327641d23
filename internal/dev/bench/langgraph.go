//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed langgraph.mjs
var chainScript []byte

// langGraph returns the command that runs a chain of steps in the peer. The first
// use installs it from npm, and compiles SQLite, in the user's cache folder.
func (l *lab) langGraph(steps, runs int) *exec.Cmd {
	dir := filepath.Join(must(os.UserCacheDir()), "casebook-bench", "langgraph")
	check(os.MkdirAll(dir, 0o700))
	if _, err := os.Stat(filepath.Join(dir, "node_modules", "better-sqlite3", "build", "Release", "better_sqlite3.node")); err != nil {
		execute(exec.Command("npm", "install", "--prefix", dir, "--ignore-scripts", "@langchain/langgraph@1.7.5", "@langchain/langgraph-checkpoint-sqlite@1.0.4"))
		rebuild := exec.Command("npm", "rebuild", "--prefix", dir, "better-sqlite3")
		headers := filepath.Dir(filepath.Dir(must(filepath.EvalSymlinks(must(exec.LookPath("node"))))))
		rebuild.Env = append(os.Environ(), "npm_config_build_from_source=true", "npm_config_nodedir="+headers)
		execute(rebuild)
	}
	script := filepath.Join(dir, "chain.mjs")
	check(os.WriteFile(script, chainScript, 0o600))
	return exec.Command("node", script, filepath.Join(l.folder(), "checkpoints.db"), fmt.Sprint(steps), fmt.Sprint(runs))
}
