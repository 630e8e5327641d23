package main

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/app/mcpserver"
)

func (a *app) mcpCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Offer the investigations to a coding agent, over MCP on stdio",
		Long: `Speak the Model Context Protocol on standard input and output. An agent can start
and resume investigations, read handoffs and search. It cannot approve anything,
and can name only paths in the working folder, or in those given with --allow.`,
		Example: "  casebook mcp\n  casebook mcp --offline --allow /var/log --allow ~/src/shop",
		Args:    cobra.NoArgs,
	}
	flags := a.deskFlags(command, ".")
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx, stop := interruptible(command.Context())
		defer stop()
		d, err := flags.open(ctx, a)
		if err != nil {
			return err
		}
		return mcpserver.New(d, version()).Run(ctx, &mcp.StdioTransport{})
	}
	return command
}
