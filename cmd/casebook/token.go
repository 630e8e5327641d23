package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/app/server"
	"github.com/casebook/casebook/internal/store/inputs"
)

// issued is the result of token --json.
type issued struct {
	Name  string `json:"name"`
	Role  string `json:"role"`
	Token string `json:"token"`
}

func (a *app) tokenCommand() *cobra.Command {
	var role, path string
	command := &cobra.Command{
		Use:   "token NAME --role ROLE --tokens FILE",
		Short: "Make a named token for casebook serve",
		Long: `Print a new token, once, and add its hash to the file. To revoke one, delete its
line. The server reads the file when it starts.

  webhook   delivers webhooks, and nothing else
  reader    reads cases
  analyst   also starts and resumes them, and adds notes
  approver  also approves and denies`,
		Example: "  casebook token alertmanager --role webhook --tokens tokens.txt\n  casebook token \"$USER\" --role approver --tokens tokens.txt",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || role == "" {
				return errors.New("give the name of the token's holder, and a --role")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			token, line, err := server.NewToken(args[0], role)
			if err == nil && path == "" {
				err = errors.New("give the file with --tokens")
			}
			if err != nil {
				return usage(err)
			}
			if old, _ := os.ReadFile(path); len(old) > 0 && old[len(old)-1] != '\n' { // a fault shows when it is opened
				line = "\n" + line
			}
			f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
			if err == nil {
				_, err = f.WriteString(line)
				err = errors.Join(err, f.Close())
			}
			if err != nil {
				return fmt.Errorf("--tokens %s: %w", path, inputs.Cause(err))
			}
			return a.print(issued{args[0], role, token}, "%s", token)
		},
	}
	command.Flags().Var(oneOf(&role, server.Roles()...), "role", "the holder's `role`: "+strings.Join(server.Roles(), ", "))
	command.Flags().StringVar(&path, "tokens", "", "the `file` of tokens")
	return command
}
