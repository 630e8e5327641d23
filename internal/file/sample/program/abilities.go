package program

import (
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/file/sample/trait"
)

// An ability is a set of imports that says more than any one of them.
type ability struct {
	signal, family string
	weight         float64
	attack         string
	summary        string
	// needs lists the functions, with "|" between alternatives.
	needs string
	// among, if set, is the most imports that the program may have. A large
	// program has all of these functions for unrelated reasons.
	among int
}

var knownAbilities = [...]ability{
	{
		"process_hollowing", "injection", 0.6, "T1055.012",
		"It imports what it takes to empty another process and run other code in its place.",
		"NtUnmapViewOfSection|ZwUnmapViewOfSection WriteProcessMemory|NtWriteVirtualMemory SetThreadContext|Wow64SetThreadContext|NtSetContextThread", 0,
	},
	{
		"process_injection", "injection", 0.5, "T1055",
		"A small program imports what it takes to write code into another process and start it there.",
		remoteThread, 150,
	},
	{
		"remote_thread", "injection", 0.3, "T1055",
		"It imports what it takes to start code in another process, as debuggers and injectors do.",
		remoteThread, 0,
	},
	{
		"download_and_run", "download", 0.5, "T1105",
		"A small program imports what it takes to download a file and run it.",
		"URLDownloadToFile|URLDownloadToCacheFile WinExec|ShellExecute|ShellExecuteEx|CreateProcess", 100,
	},
	{
		"key_logging", "capture", 0.3, "T1056.001",
		"It imports what it takes to record the keys pressed in other programs.",
		"SetWindowsHookEx GetAsyncKeyState|GetKeyboardState GetForegroundWindow GetWindowText", 150,
	},
	{
		"memory_dumping", "credentials", 0.3, "T1003.001",
		"It imports what it takes to find a privileged process and dump its memory.",
		"MiniDumpWriteDump AdjustTokenPrivileges|RtlAdjustPrivilege OpenProcess CreateToolhelp32Snapshot|EnumProcesses", 150,
	},
	{
		"socket_shell", "remote_shell", 0.5, "T1059.004",
		"It imports little but what it takes to tie another program to a network connection.",
		"socket connect|accept dup2 execve|execl|execv|execvp|execlp", 25,
	},
	{
		"runs_from_memory", "injection", 0.3, "T1620",
		"It imports what it takes to run a program that is never written to disk.",
		"memfd_create fexecve|execveat", 100,
	},
}

const remoteThread = "VirtualAllocEx|NtAllocateVirtualMemory WriteProcessMemory|NtWriteVirtualMemory " +
	"CreateRemoteThread|CreateRemoteThreadEx|NtCreateThreadEx|RtlCreateUserThread"

func (img *image) abilities(place string) (traits []trait.Trait) {
	imported := make(map[string]bool, len(img.imports))
	for _, name := range img.imports {
		imported[name] = true
	}
	for _, a := range knownAbilities {
		found := a.match(imported)
		outweighed := slices.ContainsFunc(traits, func(t trait.Trait) bool { return t.Family == a.family })
		if found != nil && !outweighed {
			traits = append(traits, trait.Trait{
				Signal: a.signal, Family: a.family, Weight: a.weight, Summary: a.summary, Attack: []string{a.attack},
				Observation: trait.Observation{Place: place, Quote: strings.Join(found, ", ")},
			})
		}
	}
	return traits
}

// match returns the imports that meet every need, or nil.
func (a ability) match(imported map[string]bool) (found []string) {
	if a.among > 0 && len(imported) > a.among {
		return nil
	}
	for need := range strings.FieldsSeq(a.needs) {
		var spellings []string
		for name := range strings.SplitSeq(need, "|") {
			spellings = append(spellings, name, name+"A", name+"W")
		}
		i := slices.IndexFunc(spellings, func(name string) bool { return imported[name] })
		if i < 0 {
			return nil
		}
		found = append(found, spellings[i])
	}
	return found
}
