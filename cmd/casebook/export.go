package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/store/bundle"
	"github.com/casebook/casebook/internal/store/disk"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
)

// exported is what export --json prints.
type exported struct {
	Session string `json:"session"`
	Path    string `json:"path"`
	// Signer is the store's public key.
	Signer string `json:"signer"`
}

func (a *app) exportCommand() *cobra.Command {
	var output string
	var confirmed bool
	command := &cobra.Command{
		Use:   "export ID",
		Short: "Write a case as one archive, for casebook import",
		Long: `Write a session's transcript, and for a batch those of its items, as one zip
archive, and print its path. Samples and big inputs are not in it; the lines that
were cited are. It is signed with the store's key, which is made on first use.`,
		Example: "  casebook export 7Q3ZK\n  casebook export 7Q3ZK -o case.zip",
	}
	command.Flags().StringVarP(&output, "output", "o", "", "the `file` to write, or - for standard output (default <id>"+bundle.Extension+")")
	command.Flags().BoolVar(&confirmed, "yes", false, "export even a transcript that holds a credential")
	return a.onSessions(command, nil, func(rt *runtime.Runtime, ids []string) error {
		if secret, err := bundle.HoldsSecret(rt.Store, ids[0]); err != nil {
			return err
		} else if secret && !confirmed {
			return withHint(errors.New("the transcript holds a credential, which can't be masked without breaking its hash chain"),
				"share the handoff, which is masked, or export it all the same with --yes")
		}
		signer, err := bundle.PublicKey(rt.Store)
		if err != nil {
			return err
		}
		a.say("signing with this store's key: %s", signer)
		if output == "-" {
			if a.atTerminal() {
				return usage(errors.New("an archive is not for a terminal: redirect it, or name a file"))
			}
			return bundle.Write(a.stdout, rt.Store, ids[0])
		}
		var archive bytes.Buffer
		if err := bundle.Write(&archive, rt.Store, ids[0]); err != nil {
			return err
		}
		path := cmp.Or(output, ids[0]+bundle.Extension)
		if err := keepArchive(path, &archive); err != nil {
			return fmt.Errorf("write %s: %w", path, inputs.Cause(err))
		}
		return a.print(exported{Session: ids[0], Path: path, Signer: signer}, "%s", path)
	})
}

// keepArchive replaces a file whole or not at all, and never a folder, a link or a device.
func keepArchive(path string, archive io.Reader) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a plain file")
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return disk.Keep(disk.OS{}, path, archive)
}
