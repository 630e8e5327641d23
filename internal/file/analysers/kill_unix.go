//go:build unix

package analysers

import (
	"os/exec"
	"syscall"
)

// killTreeOnCancel gives cmd a process group, because a bundled Python program
// does its work in a child.
func killTreeOnCancel(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
