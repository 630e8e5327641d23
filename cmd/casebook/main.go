// Casebook investigates incidents, alerts, files and domains, and keeps every step
// in a transcript that can be resumed, verified and replayed. Run "casebook help".
package main

import (
	"context"
	"os"
	goruntime "runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func main() {
	delayFirstCollection()
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	command, err := a.root().ExecuteContextC(context.Background())
	if err != nil && !a.parsed {
		err = usage(err)
	}
	os.Exit(a.exit(command, err))
}

// delayFirstCollection lets the heap reach about 32 MB before the collector works
// as usual. Most commands end below that, and are a sixth quicker for it.
func delayFirstCollection() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(800)
		goruntime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "casebook",
		Short: "Investigate, and keep a transcript that can be resumed, verified and replayed",
		Long: `casebook investigates for on-call engineers and security analysts. It reads and
recommends, and never changes what it investigates. It needs no model and no keys.

Exit codes:
  0    finished, whatever the verdict
  1    an error, a damaged transcript, or a replay whose conclusions differ
  2    wrong usage
  3    finished, but a check failed or, with --fail-on, there was too little to go on
  4    the verdict reached --fail-on
  130  interrupted; casebook resume goes on`,
		Example:       "  casebook demo\n  casebook incident page.yaml --evidence ./exports",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			if err := command.ValidateFlagGroups(); err != nil {
				return err
			}
			a.parsed = true
			return a.configure(command.Flags())
		},
	}
	root.PersistentFlags().StringVar(&a.sessions, "sessions", "", "the store's `folder` (default $CASEBOOK_SESSIONS, else casebook in your data folder)")
	root.PersistentFlags().StringVar(&a.config, "config", "", "the config `file` (default $CASEBOOK_CONFIG, else casebook/config.yaml in your config folder)")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON")

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Investigate:", a.incidentCommand(), a.alertCommand(), a.fileCommand(), a.osintCommand(), a.demoCommand())
	group("Go on with a case:", a.addCommand(), a.askCommand(), a.noteCommand(), a.recheckCommand(), a.closeCommand(), a.forkCommand(), a.resumeCommand())
	group("Read and decide:", a.listCommand(), a.searchCommand(), a.showCommand(), a.handoffCommand(), a.diffCommand(), a.pivotCommand(), a.decideCommand(true), a.decideCommand(false), a.renewCommand(), a.deleteCommand())
	group("Share:", a.exportCommand(), a.importCommand())
	group("Serve a team:", a.serveCommand(), a.workerCommand(), a.tokenCommand(), a.mcpCommand())
	group("Check:", a.verifyCommand(), a.replayCommand(), a.evalCommand())
	group("Set up:", a.doctorCommand(), a.rulesCommand(), a.toolsCommand(), a.skillsCommand(), a.versionCommand())
	useHeadings(root)
	a.teachShell(root)
	return root
}
