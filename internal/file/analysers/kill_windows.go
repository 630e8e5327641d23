package analysers

import (
	"os/exec"
	"strconv"
)

// killTreeOnCancel ends cmd's children too, because a bundled Python program
// does its work in one.
func killTreeOnCancel(cmd *exec.Cmd) {
	cmd.Cancel = func() error {
		if exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run() == nil {
			return nil
		}
		return cmd.Process.Kill()
	}
}
