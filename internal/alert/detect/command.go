package detect

import (
	"bytes"
	"strings"

	"github.com/casebook/casebook/internal/alert/activity"
	"github.com/casebook/casebook/internal/read/logs"
)

// command returns the command line or script that the record says ran.
func (v *view) command() []byte {
	switch {
	case v.Format == logs.Windows:
		return v.windowsCommand()
	case v.Format == logs.Auditd && string(v.first("type")) == "EXECVE":
		return v.arguments()
	case v.Format == logs.Auditd && !v.Restated:
		return v.first("proctitle", "cmd", "data")
	case v.Result != "":
		return v.first("CommandLine", "requestParameters.parameters.commands")
	case v.Source.Service == "sudo":
		return v.first("COMMAND")
	case v.Source.Service == "auth" && string(v.Program) == "pkexec":
		_, command, _ := bytes.Cut(v.Message, []byte("[COMMAND="))
		return bytes.TrimSuffix(command, []byte("]"))
	case v.Source.Service == "cron":
		_, command, _ := bytes.Cut(v.Message, []byte("CMD "))
		return command
	}
	return nil
}

func (v *view) windowsCommand() []byte {
	switch {
	case v.Source.Service == "sysmon" && (v.activity.Kind == activity.AutostartAdded || v.activity.Kind == activity.ServiceInstalled):
		return v.first("Details")
	case v.activity.Kind == activity.TaskCreated:
		_, actions, _ := bytes.Cut(v.first("TaskContent", "TaskContentNew"), []byte("<Exec>"))
		return bytes.TrimSpace(actions)
	case v.Source.Service == "powershell" && v.first("Payload") != nil:
		return v.invocations(v.first("Payload"))
	case v.Source.Service == "powershell-classic":
		if command := v.first("CommandLine"); len(command) > 0 {
			return command
		}
		return v.first("HostApplication")
	}
	return v.first("CommandLine", "ScriptBlockText", "ImagePath", "ServiceFileName")
}

// arguments joins a0, a1 and so on.
func (v *view) arguments() []byte {
	start := len(v.scratch)
	for name, value := range v.Fields() {
		if len(name) > 1 && name[0] == 'a' && isDigit(name[1]) && !strings.HasSuffix(name, "_len") {
			if strings.HasSuffix(name, "]") && !strings.HasSuffix(name, "[0]") && len(v.scratch) > start {
				v.scratch = v.scratch[:len(v.scratch)-1] // a long argument comes in pieces
			}
			v.scratch = append(append(v.scratch, value...), ' ')
		}
	}
	return v.scratch[start:]
}

// invocations turns PowerShell's module log back into a pipeline. The log has a line
// for each command, and under it one for each parameter:
//
//	CommandInvocation(Stop-Service): "Stop-Service"
//	ParameterBinding(Stop-Service): name="Name"; value="Fax"
func (v *view) invocations(log []byte) []byte {
	start := len(v.scratch)
	for line := range bytes.Lines(log) {
		kind, rest, _ := bytes.Cut(bytes.TrimSpace(line), []byte("): "))
		name, value, named := bytes.Cut(bytes.TrimPrefix(rest, []byte(`name="`)), []byte(`"; value="`))
		switch {
		case bytes.HasPrefix(kind, []byte("CommandInvocation(")):
			if len(v.scratch) > start {
				v.scratch = append(v.scratch, " | "...)
			}
			v.scratch = append(v.scratch, bytes.Trim(rest, `"`)...)
		case named && string(name) != "InputObject": // which is the output of the command before
			v.scratch = append(append(append(v.scratch, " -"...), name...), ' ')
			v.scratch = append(v.scratch, bytes.TrimSuffix(value, []byte(`"`))...)
		}
	}
	return v.scratch[start:]
}
